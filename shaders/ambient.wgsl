// Computes each pixel's ambient light by blending the nearby surfels, and stores it with the pixel's depth.

override SHOWS_SURFELS = false;

@group(0) @binding(6) var ambient_out: texture_storage_2d<rgba32uint, write>;

// Unoccluded ambient light is blended in with this weight, so it takes over where there are no surfels yet.
const UNOCCLUDED_WEIGHT = 0.004;

// For the debug view: the lit colour of the nearest surfel, drawn as a disc smaller than its radius of influence.
fn nearest_surfel_color(relative: vec3<f32>) -> vec3<f32> {
    let position = surfel_grid_position(relative);
    var nearest_distance = 0.3 * SURFEL_RADIUS;
    var lit_color = vec3(0.0);
    let first_entry = atomicLoad(&bucket_heads[bucket_of(surfel_grid_cell(position))]);
    for (var entry = first_entry; entry != 0u; entry = next_entries[entry - 1u]) {
        let surfel = visible_surfels[(entry - 1u) / CELLS_PER_SURFEL];
        if distance(surfel.grid_position, position) < nearest_distance {
            let color = unpack4x8unorm(surfel.color).rgb;
            nearest_distance = distance(surfel.grid_position, position);
            let received = irradiance(unpack_normal(surfel.normal), 0.0, unpack_ambient(surfel.ambient));
            lit_color = 8.0 * color * color * received;
        }
    }
    return lit_color;
}

@compute @workgroup_size(8, 8)
fn gather_ambient(@builtin(global_invocation_id) id_in_slice: vec3<u32>) {
    let id = id_in_pass(id_in_slice);
    let pixel = read_pixel(vec2<i32>(id.xy) * 2 * globals.light_stride);
    let nearby = blend_surfels(pixel.relative, pixel.normal, can_hold_surfels(pixel.kind));
    let unoccluded = unoccluded_ambient(pixel.normal);
    var ambient = mix(unoccluded, nearby.ambient, nearby.weight / (nearby.weight + UNOCCLUDED_WEIGHT));
    if SHOWS_SURFELS {
        ambient = vec4(nearest_surfel_color(pixel.relative), 0.0);
    }
    textureStore(ambient_out, id.xy, vec4(bitcast<u32>(pixel.depth), pack_ambient(max(ambient, vec4(0.0))), 0u));
}
