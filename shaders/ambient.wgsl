// Each pixel's ambient light, blended from the surfels about it and stored with its depth.

override SHOWS_SURFELS = false;

@group(0) @binding(6) var ambient_out: texture_storage_2d<rgba32uint, write>;

// Ground that surfels have yet to reach fades to the light of an open slope, which has this weight.
const OPEN_WEIGHT = 0.004;

// The lit colour of the nearest surfel, within a smaller disc than it reaches.
fn nearest_disc(relative: vec3<f32>) -> vec3<f32> {
    let place = grid_place(relative);
    var nearest = 0.3 * RADIUS;
    var shown = vec3(0.0);
    for (var entry = atomicLoad(&heads[list_of(cell_of(place))]); entry != 0u; entry = links[entry - 1u]) {
        let disc = discs[(entry - 1u) / CELLS_PER_SURFEL];
        if distance(disc.place, place) < nearest {
            let color = unpack4x8unorm(disc.color).rgb;
            nearest = distance(disc.place, place);
            shown = 8.0 * color * color * irradiance(unpack_normal(disc.normal), 0.0, unpack_ambient(disc.ambient));
        }
    }
    return shown;
}

@compute @workgroup_size(8, 8)
fn gather(@builtin(global_invocation_id) in_slice: vec3<u32>) {
    let id = unsliced(in_slice);
    let pixel = pixel_at(vec2<i32>(id.xy) * 2 * globals.light_stride);
    let near = blend(pixel.relative, pixel.normal, bears_surfels(pixel.kind));
    var ambient = mix(open_ambient(pixel.normal), near.ambient, near.trust / (near.trust + OPEN_WEIGHT));
    if SHOWS_SURFELS {
        ambient = vec4(nearest_disc(pixel.relative), 0.0);
    }
    textureStore(ambient_out, id.xy, vec4(bitcast<u32>(pixel.depth), pack_ambient(max(ambient, vec4(0.0))), 0u));
}
