// What the ground is made of, judged from its slope, its height and its photo.

// How strongly soil, scree, rock and snow each claim a place. The last that is above zero has it;
// if none is, grass. `noise` has four independent parts about zero, which make the borders ragged.
fn claims(height: f32, normal: vec3<f32>, photo: vec4<f32>, noise: vec4<f32>) -> vec4<f32> {
    let fall = normal.xy / max(normal.z, 0.05) / globals.exaggeration;
    let slope = length(fall);
    // Kilometres above the snow line. A slope that faces the pole is as cold as a higher one.
    let cold = (height - light.snow_line) / 1000.0 + 0.22 * dot(normal.xy, light.poleward);
    let bare = vec4(
        slope * 0.5 + noise.x * 0.55 - 0.46,
        clamp(cold + 0.55, -1.1, 0.6) * 0.75 + (slope - 0.5) * 0.8 + noise.y * 0.3,
        slope - 0.9 + clamp(cold + 0.6, -0.3, 0.4) * 0.25 + noise.z * 0.3,
        min(cold + 0.1 - slope * 0.35, 1.0 - slope) + noise.w * 0.2,
    );

    let shade = sqrt(photo.rgb);
    let brightest = max(shade.r, max(shade.g, shade.b));
    let saturation = 1.0 - min(shade.r, min(shade.g, shade.b)) / max(brightest, 0.02);
    let barren = 0.12 - 6.0 * (shade.g - max(0.97 * shade.r, shade.b)) / max(brightest, 0.1);
    let pictured = vec4(
        barren + noise.x * 0.4,
        min(barren, max(slope - 0.4, 0.08 - saturation) * 2.0) + noise.y * 0.3,
        slope - 0.85 + clamp(barren, -0.5, 0.15) + noise.z * 0.3,
        min(brightest - 0.82, 0.14 - saturation) * 4.0,
    );
    return mix(bare, pictured, photo.a);
}

fn material_of(claim: vec4<f32>) -> u32 {
    let last = select(vec4(GRASS), vec4(SOIL, SCREE, ROCK, SNOW), claim > vec4(0.0));
    return max(max(last.x, last.y), max(last.z, last.w));
}

// The albedo before any texture. Borders are blurred over claims within `blur` of zero.
fn cover_color(height: f32, photo: vec4<f32>, claim: vec4<f32>, noise: vec4<f32>, blur: f32) -> vec3<f32> {
    // Grass is lush in the valleys and turns to straw toward the tops.
    let range = globals.height_range;
    let dryness = saturate((height - range.x) / max(range.y - range.x, 300.0) * 1.3 + (noise.x - noise.w) * 0.35);
    let shares = smoothstep(vec4(-blur), vec4(blur), claim * vec4(0.6, 1.0, 1.0, 2.0));
    var color = light.materials.colors[GRASS].rgb * mix(vec3(0.62, 0.76, 0.66), vec3(1.62, 1.26, 1.4), dryness);
    color = mix(color, light.materials.colors[SOIL].rgb, shares.x);
    color = mix(color, light.materials.colors[SCREE].rgb * (1.0 + noise.x * vec3(0.3, 0.2, 0.1)), shares.y);
    color = mix(color, light.materials.colors[ROCK].rgb * (1.0 + noise.y * vec3(0.4, 0.25, 0.15)), shares.z);
    color = mix(color, light.materials.colors[SNOW].rgb, shares.w);
    return mix(select(linear_from_srgb(elevation_color(height)), color, light.detail > 0.0), photo.rgb, photo.a);
}

// The mean albedo about a place, as it is seen from afar.
fn ground_albedo(height: f32, normal: vec3<f32>, texel: vec4<f32>) -> vec3<f32> {
    let photo = unmultiplied(texel);
    return cover_color(height, photo, claims(height, normal, photo, vec4(0.0)), vec4(0.0), 0.2);
}
