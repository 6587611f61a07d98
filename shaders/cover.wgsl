// What the ground is made of, judged from its slope, its height and its photo.

// Kilometres above the snow line. A slope that faces the pole is as cold as a higher one.
fn coldness(height: f32, normal: vec3<f32>) -> f32 {
    return (height - light.snow_line) / 1000.0 + 0.22 * dot(normal.xy, light.poleward);
}

// Plants cover all but the steepest ground up to about a kilometre below the snow.
fn barrenness(cold: f32) -> f32 {
    return smoothstep(-1.5, -0.6, cold);
}

// How strongly soil, scree, rock and snow each claim a place. The last that is above zero has it;
// if none is, grass. `noise` has four independent parts about zero, which make the borders ragged.
// Crests are worn to the rock, and gullies keep their snow.
fn claims(height: f32, normal: vec3<f32>, crest: f32, photo: vec4<f32>, noise: vec4<f32>) -> vec4<f32> {
    // Wide cells understate how steep the ground is.
    let data_cell_m = globals.vertex_unit_m * f32(1u << globals.levels.x);
    let slope = length(normal.xy) / max(normal.z, 0.05) / globals.exaggeration * clamp(pow(data_cell_m / 10.0, 0.15), 0.9, 1.4);
    let cold = coldness(height, normal);
    let exposed = barrenness(cold);
    let bare = vec4(
        slope * 0.4 + exposed * (0.12 + crest * 0.5) + noise.x * 0.3 - 0.55,
        clamp(cold + 0.55, -1.3, 0.6) * 0.75 + (slope - 0.5) * 0.8 + noise.y * 0.25,
        slope - 1.25 + exposed * (0.4 + crest * 0.8) + noise.z * 0.25,
        min(cold + 0.1 - slope * 0.35, 1.05 + 0.15 * cold - slope) + noise.w * 0.2 - crest * 0.8,
    );

    let shade = sqrt(photo.rgb);
    let brightest = max(shade.r, max(shade.g, shade.b));
    let saturation = 1.0 - min(shade.r, min(shade.g, shade.b)) / max(brightest, 0.02);
    let barren = 0.12 - 6.0 * (shade.g - max(0.97 * shade.r, shade.b)) / max(brightest, 0.1);
    let pictured = vec4(
        barren + noise.x * 0.4,
        min(barren, (slope - 0.42) * 2.0) + noise.y * 0.4,
        slope - 0.8 + clamp(barren, -0.5, 0.15) + crest * 0.8 + noise.z * 0.3,
        min(brightest - 0.82, 0.14 - saturation) * 4.0,
    );
    return mix(bare, pictured, photo.a);
}

fn material_of(claim: vec4<f32>) -> u32 {
    let last = select(vec4(GRASS), vec4(SOIL, SCREE, ROCK, SNOW), claim > vec4(0.0));
    return max(max(last.x, last.y), max(last.z, last.w));
}

// The albedo before any texture. Borders are blurred over claims within `blur` of zero.
fn cover_color(height: f32, normal: vec3<f32>, crest: f32, photo: vec4<f32>, claim: vec4<f32>, noise: vec4<f32>, blur: f32) -> vec3<f32> {
    // Growth is dark and lush in valleys and on shaded slopes, and turns to straw toward the tops.
    let range = globals.height_range;
    let up_the_site = (height - range.x) / max(range.y - range.x, 300.0);
    let sunny = -dot(normal.xy, light.poleward);
    let dryness = saturate(0.15 + up_the_site * 0.6 + 0.35 * barrenness(coldness(height, normal)) + 0.3 * sunny + (noise.x - noise.w) * 0.3 + 0.4 * crest);
    let shares = smoothstep(vec4(-blur), vec4(blur), claim * vec4(0.6, 1.0, 1.0, 2.0));
    var color = light.materials.colors[GRASS].rgb * mix(vec3(0.36, 0.5, 0.56), vec3(1.75, 1.32, 1.55), dryness);
    color = mix(color, light.materials.colors[SOIL].rgb, shares.x);
    color = mix(color, light.materials.colors[SCREE].rgb * (1.0 + noise.x * vec3(0.16, 0.11, 0.06)), shares.y);
    color = mix(color, light.materials.colors[ROCK].rgb * (1.0 + noise.y * vec3(0.24, 0.15, 0.09)), shares.z);
    color = mix(color, light.materials.colors[SNOW].rgb, shares.w);
    return mix(select(linear_from_srgb(elevation_color(height)), color, light.detail > 0.0), photo.rgb, photo.a);
}

// The mean albedo about a place, as it is seen from afar.
fn cover_of(height: f32, normal: vec3<f32>, crest: f32, photo: vec4<f32>) -> vec3<f32> {
    return cover_color(height, normal, crest, photo, claims(height, normal, crest, photo, vec4(0.0)), vec4(0.0), 0.2);
}

fn ground_albedo(height: f32, normal: vec3<f32>, texel: vec4<f32>) -> vec3<f32> {
    return cover_of(height, normal, 0.0, unmultiplied(texel));
}
