// The G-buffer, read back by the passes that light it.

@group(0) @binding(1) var depths: texture_depth_2d;
@group(0) @binding(2) var colors: texture_2d<f32>;
@group(0) @binding(3) var surfaces: texture_2d<u32>;

struct Pixel {
    // Zero for the sky.
    depth: f32,
    relative: vec3<f32>,
    normal: vec3<f32>,
    kind: u32,
    data: u32,
}

fn within_piece(pixel: vec2<i32>) -> vec2<i32> {
    return clamp(pixel, vec2(0), vec2<i32>(globals.piece_size) - 1);
}

fn pixel_at(wanted: vec2<i32>) -> Pixel {
    let at = within_piece(wanted);
    let depth = textureLoad(depths, at, 0);
    let surface = textureLoad(surfaces, at, 0).xy;
    let relative = ray_through(vec2<f32>(at) + 0.5) * NEAR_M / select(depth, 1.0, depth == 0.0);
    return Pixel(depth, relative / plan_spread(relative), unpack_normal(surface.x), surface.y & 255u, surface.y >> 8u);
}
