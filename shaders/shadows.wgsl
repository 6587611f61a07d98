// The share of the sun that each pixel sees, in a byte below its depth.

@group(0) @binding(5) var shadows_out: texture_storage_2d<r32uint, write>;

// Over this last part of each level's range of distances, its shadows fade into the next level's.
const FADE = 0.3;

@compute @workgroup_size(8, 8)
fn cast_shadows(@builtin(global_invocation_id) in_slice: vec3<u32>) {
    let id = unsliced(in_slice);
    let pixel = pixel_at(vec2<i32>(id.xy) * globals.light_stride);
    // Shadows fall on the water, and not on its bed.
    let water = water_level_along(pixel.relative);
    let relative = select(pixel.relative, water.xyz, water.w > 0.0 && true_height(pixel.relative) < light.water_level);
    let level = level_for(length(relative) * SHADOW_CELL_PX * f32(globals.light_stride) / globals.focal_px);
    let coarser = saturate((fract(level) - 1.0) / FADE + 1.0);
    let is_lit = pixel.depth > 0.0 && pixel.kind != WALL;
    let least_height = max(light.water_level, select(true_height(relative), light.water_level, pixel.kind == GROUND));
    var share = 0.0;
    let count = select(0u, 1u + u32(coarser > 0.0), is_lit);
    for (var up = 0u; up < count; up++) {
        let here = footing(relative.xy, u32(level) + up);
        share += sun_share(here, max(here.height, least_height) + lift(here)) * select(1.0 - coarser, coarser, up == 1u);
    }
    share = select(1.0, past_objects(share, relative, pixel.normal), is_lit);
    textureStore(shadows_out, id.xy, vec4((bitcast<u32>(pixel.depth) & ~255u) | u32(saturate(share) * 255.0 + 0.5)));
}
