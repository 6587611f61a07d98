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
    preset: u32,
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
    // The bounds of the site, relative to the eye: west, south, east and north.
    site: vec4<f32>,
    // How far this sample lies from each pixel's centre.
    jitter: vec2<f32>,
    // The finest and the coarsest level of heights. A cell at level n is 2ⁿ steps of the lattice.
    levels: vec2<u32>,
    vertex_unit_m: f32,
    // How many times longer than wide a pixel's footprint may be before a coarser mip is read.
    anisotropy: f32,
    mip_bias: f32,
    error_px: f32,
    // The most samples of a photo to take along a pixel's footprint.
    taps: f32,
    // Shadows are found at every nth pixel, and ambient light at every 2nth.
    light_stride: i32,
    // The step that the heights are rounded to.
    height_step_m: f32,
    // Where in the arena the objects begin; zero if there are none.
    objects: u32,
    // With parallel rays, the distance below the eye at which they meet those of the lens; or else zero.
    plan_m: f32,
    // The row of workgroups at which this slice of a compute pass starts.
    first_group: u32,
}

override HAS_OBJECTS = false;

@group(0) @binding(0) var<uniform> globals: Globals;
@group(0) @binding(42) var repeating: sampler;

// An invocation's place in the whole pass, with workgroups of 8x8.
fn unsliced(id: vec3<u32>) -> vec2<u32> {
    return id.xy + vec2(0u, 8u * globals.first_group);
}

fn ray_through(pixel: vec2<f32>) -> vec3<f32> {
    return globals.ray_at_corner + pixel.x * globals.ray_per_column + pixel.y * globals.ray_per_row;
}

// What a plan scales a point by, across and along the map, to cancel the perspective at its height.
fn plan_spread(relative: vec3<f32>) -> vec3<f32> {
    return vec3(vec2(select(1.0, -relative.z / globals.plan_m, globals.plan_m > 0.0)), 1.0);
}

fn clip_of(relative: vec3<f32>) -> vec4<f32> {
    return globals.clip_from_relative * vec4(relative * plan_spread(relative), 1.0);
}

fn true_height(relative: vec3<f32>) -> f32 {
    let rise = relative.z + globals.bend * dot(relative.xy, relative.xy);
    return globals.eye_height.x + rise / globals.exaggeration;
}

fn relative_at(xy: vec2<f32>, height: f32) -> vec3<f32> {
    let rise = (height - globals.eye_height.x - globals.eye_height.y) * globals.exaggeration;
    return vec3(xy, rise - globals.bend * dot(xy, xy));
}

// Objects are held in "offset" coordinates: true metres from the eye, before exaggeration and curvature.
fn relative_of_offset(offset: vec3<f32>) -> vec3<f32> {
    return vec3(offset.xy, offset.z * globals.exaggeration - globals.bend * dot(offset.xy, offset.xy));
}

fn offset_of(relative: vec3<f32>) -> vec3<f32> {
    return vec3(relative.xy, (relative.z + globals.bend * dot(relative.xy, relative.xy)) / globals.exaggeration);
}

// A normal in offset coordinates, as it is drawn.
fn drawn_normal(normal: vec3<f32>) -> vec3<f32> {
    return normalize(vec3(normal.xy, normal.z / globals.exaggeration));
}

// Steps of the vertex lattice from its anchor, east and south.
fn lattice_from_anchor(xy: vec2<f32>) -> vec2<f32> {
    return (xy - globals.anchor_from_eye) * vec2(1.0, -1.0) / globals.vertex_unit_m;
}

fn relative_of_lattice(point: vec2<i32>) -> vec2<f32> {
    return vec2<f32>(point - globals.anchor) * vec2(1.0, -1.0) * globals.vertex_unit_m + globals.anchor_from_eye;
}
