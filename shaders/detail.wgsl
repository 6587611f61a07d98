// Detail textures, which give the terrain colour and normals below the resolution of its data.
//
// A material's texture is tiled at several scales, called bands, each several times larger than the last. A pixel
// samples three bands. The finest fades in while its tiles are still too large on the screen for repetition to show,
// and the coarsest fades out as it blurs. Texels are ratios to the texture's mean, so the terrain keeps its colour.

// A texel holds red and green as relative differences from their means, and two slopes. Each material has a near and a
// far layer. The last layer is noise.
@group(0) @binding(41) var detail_textures: texture_2d_array<f32>;

const NOISE_LAYER = 2u * MATERIAL_COUNT;
// A band begins to show when its tile is this wide on the screen.
const MIN_TILE_PX = 36.0;

struct SurfaceDetail {
    albedo: vec3<f32>,
    normal: vec3<f32>,
}

// Returns values from -1 to 1. `position` is relative, without the Earth's curvature. `axes` are the directions of the
// texture's u and v.
fn sample_band(layer: u32, band: u32, position: vec3<f32>, axes: mat2x3<f32>, filter_width_m: f32) -> vec4<f32> {
    let tiling = light.materials.bands[band];
    let uv = (position / tiling.w + tiling.xyz) * axes;
    // A long wave bends the rows of tiles, which would otherwise be easy to see.
    let warped_uv = uv + 0.3 * sin(uv.yx * (6.2831853 / BAND_PERIOD) * vec2(10.0, 7.0));
    let mip = log2(filter_width_m / tiling.w * DETAIL_TEXTURE_SIZE) + globals.mip_bias;
    let texel = textureSampleLevel(detail_textures, repeating, warped_uv, layer, max(mip, 0.0));
    return (texel * 255.0 - 128.0) / 127.0;
}

// The axes of a texture that is projected from above.
const TOP_DOWN_AXES = mat2x3(1.0, 0.0, 0.0, 0.0, 1.0, 0.0);

// The noise uses the same bands at every distance, unlike a material, so it stays fixed to the terrain.
fn terrain_noise(position: vec3<f32>, filter_width_m: f32) -> vec4<f32> {
    var noise = vec4(0.0);
    for (var band = 1u; band <= 4u; band++) {
        let texel = sample_band(NOISE_LAYER, band, position, TOP_DOWN_AXES, filter_width_m);
        noise = noise.yzwx + texel * (0.5 + 0.12 * f32(band));
    }
    return noise;
}

// Steep terrain is textured from the side that it faces, so the texture is not stretched.
fn texture_axes(normal: vec3<f32>, noise: vec4<f32>) -> mat2x3<f32> {
    let facing = abs(normal) + vec3(noise.w * 0.12, 0.0, noise.z * 0.12);
    let is_steep = max(facing.x, facing.y) > facing.z;
    let u_axis = select(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), is_steep && facing.x > facing.y);
    return mat2x3(u_axis, select(vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0), is_steep));
}

fn without_curvature(relative: vec3<f32>) -> vec3<f32> {
    return vec3(relative.xy, relative.z + globals.curvature_per_m * dot(relative.xy, relative.xy));
}

// The width of the texture filter that suits a pixel's footprint on a surface.
fn footprint_m(relative: vec3<f32>, normal: vec3<f32>) -> f32 {
    let distance = view_distance(relative);
    let cos_incidence = max(abs(dot(normal, line_of_sight(relative))) / distance, 0.01);
    return distance / globals.focal_px * max(1.0, 1.0 / (cos_incidence * globals.anisotropy));
}

// The albedo and the normal of a terrain pixel, with its material's detail textures applied.
fn terrain_detail(pixel: Pixel, imagery: vec4<f32>) -> SurfaceDetail {
    let position = without_curvature(pixel.relative);
    let height = true_height(pixel.relative);
    let pixel_m = view_distance(pixel.relative) / globals.focal_px;
    let filter_width_m = footprint_m(pixel.relative, pixel.normal);
    let noise = terrain_noise(position, filter_width_m);
    let convexity = unpack_convexity(pixel.data);
    let scores = material_scores(height, pixel.normal, convexity, imagery, noise);
    let material = choose_material(scores);
    let axes = texture_axes(pixel.normal, noise);
    let dem_cell_m = cell_width_m(globals.level_range.x);

    // Bands up to this fractional index are too small on the screen to show.
    let band_at_min_size = log2(pixel_m * MIN_TILE_PX / light.materials.bands[0].w) / log2(BAND_RATIO);
    let cutoff = clamp(band_at_min_size, -1.0, f32(BAND_COUNT) - 3.01);
    var albedo_ratio = vec3(1.0);
    var slope = vec2(0.0);
    for (var band = u32(cutoff + 1.0); band < u32(cutoff + 1.0) + 3u; band++) {
        let tile_m = light.materials.bands[band].w;
        // A band fades out at scales where the imagery or the DEM has detail of its own.
        let imagery_fade = 1.0 - imagery.a * smoothstep(10.0, 60.0, tile_m / unpack_imagery_texel_m(pixel.data));
        let dem_fade = 1.0 - smoothstep(8.0, 80.0, tile_m / dem_cell_m);
        let distance_fade = saturate(f32(band) - cutoff) * saturate(cutoff + 3.0 - f32(band));
        let strength = distance_fade * imagery_fade * light.detail_strength;
        let layer = 2u * material + min(band, 1u);
        let texel = sample_band(layer, band, position, axes, filter_width_m) * strength;
        let tint = vec3(texel.xy, dot(texel.xy, light.materials.blue_weights[layer].xy));
        albedo_ratio *= max(1.0 + tint * mix(0.5, 1.0, dem_fade), vec3(0.0));
        slope += texel.zw * MAX_DETAIL_SLOPE * dem_fade;
    }
    let tilt = axes * slope;
    let normal = normalize(pixel.normal * (1.0 + dot(tilt, pixel.normal)) - tilt);
    let blur = clamp(0.035 * log2(1.0 + pixel_m), 0.015, 0.2);
    let albedo = cover_albedo(height, pixel.normal, convexity, imagery, scores, noise, blur);
    return SurfaceDetail(albedo * albedo_ratio, normal);
}
