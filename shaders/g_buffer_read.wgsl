// Reads and unpacks the G-buffer, for the passes that light it.

@group(0) @binding(1) var depths: texture_depth_2d;
@group(0) @binding(2) var colors: texture_2d<f32>;
@group(0) @binding(3) var surfaces: texture_2d<u32>;

struct Pixel {
    // Depth is reversed: greater is nearer, and the sky is zero.
    depth: f32,
    relative: vec3<f32>,
    normal: vec3<f32>,
    // One of the `SURFACE_` constants, or zero for the sky.
    kind: u32,
    // The kind's own data. `g_buffer.wgsl` has the functions that unpack it.
    data: u32,
}

fn clamp_to_region(coords: vec2<i32>) -> vec2<i32> {
    return clamp(coords, vec2(0), vec2<i32>(globals.region_size) - 1);
}

fn read_pixel(coords: vec2<i32>) -> Pixel {
    let clamped = clamp_to_region(coords);
    let depth = textureLoad(depths, clamped, 0);
    let surface = textureLoad(surfaces, clamped, 0).xy;
    let relative = unproject(vec2<f32>(clamped) + 0.5, select(depth, 1.0, depth == 0.0 && !is_orthographic()));
    return Pixel(depth, relative, unpack_normal(surface.x), surface.y & 255u, surface.y >> 8u);
}
