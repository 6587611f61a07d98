// Computes the fraction of the sun that each pixel sees, by casting rays at the terrain and at objects. Each output
// texel holds the pixel's depth, with that fraction in place of the low byte.

@group(0) @binding(5) var shadows_out: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(8, 8)
fn cast_shadows(@builtin(global_invocation_id) id_in_slice: vec3<u32>) {
    let id = id_in_pass(id_in_slice);
    let pixel = read_pixel(vec2<i32>(id.xy) * globals.light_stride);
    // Shadows fall on the water's surface, and not on its bed.
    let water = intersect_water_level(pixel.relative);
    let is_under_water = water.w > 0.0 && true_height(pixel.relative) < light.water_level;
    let relative = select(pixel.relative, water.xyz, is_under_water);
    let cell_m = view_distance(relative) * SHADOW_CELL_PX * f32(globals.light_stride) / globals.focal_px;
    let level = level_for_cell_width(cell_m);
    let coarser_weight = saturate((fract(level) - 1.0) / LEVEL_BLEND_FRACTION + 1.0);
    let receives_shadows = pixel.depth > 0.0 && pixel.kind != SURFACE_SKIRT;
    // A terrain pixel's ray starts from the heightfield. An object's ray starts from the object.
    let surface_height = select(true_height(relative), light.water_level, pixel.kind == SURFACE_TERRAIN);
    let min_height = max(light.water_level, surface_height);
    var visibility = 0.0;
    let level_count = select(0u, 1u + u32(coarser_weight > 0.0), receives_shadows);
    for (var levels_up = 0u; levels_up < level_count; levels_up++) {
        let point = terrain_point_at(relative.xy, u32(level) + levels_up);
        let weight = select(1.0 - coarser_weight, coarser_weight, levels_up == 1u);
        visibility += terrain_sun_visibility(point, max(point.height, min_height) + ray_bias(point)) * weight;
    }
    visibility = select(1.0, apply_object_shadows(visibility, relative, pixel.normal), receives_shadows);
    let word = (bitcast<u32>(pixel.depth) & ~255u) | u32(saturate(visibility) * 255.0 + 0.5);
    textureStore(shadows_out, id.xy, vec4(word));
}
