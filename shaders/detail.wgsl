// Detail textures: the grain of the ground, below the resolution of its data.
//
// A material is laid in bands, each several times the size of the last. A pixel takes three: the
// finest fades in while its tiles are still too large on the screen for a repeat to show, and the
// coarsest fades out as it blurs. Texels are ratios to their mean, so the ground keeps its colour.

// Red and green over their means, and two slopes. Each material has a near and a far layer; the
// last layer is noise.
@group(0) @binding(41) var details: texture_2d_array<f32>;

const NOISE_LAYER = 2u * MATERIAL_COUNT;
// A band begins to show when its tile is this wide.
const SMALLEST_TILE_PX = 36.0;

struct Grain {
    albedo: vec3<f32>,
    normal: vec3<f32>,
}

// `place` is relative, but for the Earth's curve, and `axes` are the texture's.
fn band_texel(layer: u32, band: u32, place: vec3<f32>, axes: mat2x3<f32>, width_m: f32) -> vec4<f32> {
    let tiles = light.materials.bands[band];
    let straight = (place / tiles.w + tiles.xyz) * axes;
    // A slow wave bends the rows of tiles, which the eye would otherwise pick out.
    let bent = straight + 0.3 * sin(straight.yx * (6.2831853 / BAND_PERIOD) * vec2(10.0, 7.0));
    let mip = log2(width_m / tiles.w * DETAIL_SIDE) + globals.mip_bias;
    return (textureSampleLevel(details, repeating, bent, layer, max(mip, 0.0)) * 255.0 - 128.0) / 127.0;
}

const FROM_ABOVE = mat2x3(1.0, 0.0, 0.0, 0.0, 1.0, 0.0);

// Fixed to the ground at every distance, unlike the bands of a material.
fn ground_noise(place: vec3<f32>, width_m: f32) -> vec4<f32> {
    var noise = vec4(0.0);
    for (var band = 1u; band <= 4u; band++) {
        noise = noise.yzwx + band_texel(NOISE_LAYER, band, place, FROM_ABOVE, width_m) * (0.5 + 0.12 * f32(band));
    }
    return noise;
}

// Steep ground is textured from the side that it faces, so nothing is stretched.
fn texture_axes(normal: vec3<f32>, noise: vec4<f32>) -> mat2x3<f32> {
    let facing = abs(normal) + vec3(noise.w * 0.12, 0.0, noise.z * 0.12);
    let is_side = max(facing.x, facing.y) > facing.z;
    let across = select(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), is_side && facing.x > facing.y);
    return mat2x3(across, select(vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0), is_side));
}

fn uncurved(relative: vec3<f32>) -> vec3<f32> {
    return vec3(relative.xy, relative.z + globals.bend * dot(relative.xy, relative.xy));
}

// The width of the filter that suits a pixel's footprint on a surface.
fn footprint_m(relative: vec3<f32>, normal: vec3<f32>) -> f32 {
    let distance = length(relative);
    let squareness = max(abs(dot(normal, relative)) / distance, 0.01);
    return distance / globals.focal_px * max(1.0, 1.0 / (squareness * globals.anisotropy));
}

fn grain(pixel: Pixel, photo: vec4<f32>) -> Grain {
    let place = uncurved(pixel.relative);
    let height = true_height(pixel.relative);
    let pixel_m = length(pixel.relative) / globals.focal_px;
    let width_m = footprint_m(pixel.relative, pixel.normal);
    let noise = ground_noise(place, width_m);
    let crest = convexity(pixel.data);
    let claim = claims(height, pixel.normal, crest, photo, noise);
    let material = material_of(claim);
    let axes = texture_axes(pixel.normal, noise);
    let data_cell_m = cell_width(globals.levels.x);

    let faded = clamp(log2(pixel_m * SMALLEST_TILE_PX / light.materials.bands[0].w) / log2(BAND_RATIO), -1.0, f32(BAND_COUNT) - 3.01);
    var ratio = vec3(1.0);
    var slope = vec2(0.0);
    for (var band = u32(faded + 1.0); band < u32(faded + 1.0) + 3u; band++) {
        let tile_m = light.materials.bands[band].w;
        // Where the data has detail of its own, none is invented.
        let under_photo = 1.0 - photo.a * smoothstep(10.0, 60.0, tile_m / photo_texel_m(pixel.data));
        let under_heights = 1.0 - smoothstep(8.0, 80.0, tile_m / data_cell_m);
        let strength = saturate(f32(band) - faded) * saturate(faded + 3.0 - f32(band)) * under_photo * light.detail;
        let layer = 2u * material + min(band, 1u);
        let texel = band_texel(layer, band, place, axes, width_m) * strength;
        let tint = vec3(texel.xy, dot(texel.xy, light.materials.blues[layer].xy));
        ratio *= max(1.0 + tint * mix(0.5, 1.0, under_heights), vec3(0.0));
        slope += texel.zw * STEEPEST_DETAIL * under_heights;
    }
    let tilt = axes * slope;
    let normal = normalize(pixel.normal * (1.0 + dot(tilt, pixel.normal)) - tilt);
    let blur = clamp(0.035 * log2(1.0 + pixel_m), 0.015, 0.2);
    return Grain(cover_color(height, pixel.normal, crest, photo, claim, noise, blur) * ratio, normal);
}
