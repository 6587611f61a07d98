// What every pass knows about the frame. "Relative" positions are metres from the eye, x east,
// y north and z up, after exaggeration and curvature.

struct Globals {
    clip_from_relative: mat4x4<f32>,
    // The ray through a pixel, scaled to reach one metre along the view's axis.
    ray_at_corner: vec3<f32>,
    focal_px: f32,
    ray_per_column: vec3<f32>,
    exaggeration: f32,
    ray_per_row: vec3<f32>,
    // The ground drops by this times the square of its distance.
    bend: f32,
    toward_sun: vec3<f32>,
    fog: f32,
    // The point of the vertex lattice nearest the eye, and where that is from the eye.
    anchor: vec2<i32>,
    anchor_from_eye: vec2<f32>,
    // The eye's true height, and what f32 drops of it.
    eye_height: vec2<f32>,
    // The true heights of the lowest and the highest ground.
    height_range: vec2<f32>,
    // The part of the whole picture that is being drawn, in pixels.
    piece_corner: vec2<f32>,
    piece_size: vec2<f32>,
    vertex_unit_m: f32,
    preset: u32,
    // How many times longer than wide a pixel's footprint may be before a coarser mip is read.
    anisotropy: f32,
    mip_bias: f32,
    error_px: f32,
}

@group(0) @binding(0) var<uniform> globals: Globals;

fn ray_through(pixel: vec2<f32>) -> vec3<f32> {
    return globals.ray_at_corner + pixel.x * globals.ray_per_column + pixel.y * globals.ray_per_row;
}

fn true_height(relative: vec3<f32>) -> f32 {
    let rise = relative.z + globals.bend * dot(relative.xy, relative.xy);
    return globals.eye_height.x + rise / globals.exaggeration;
}
