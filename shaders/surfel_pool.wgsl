// The pool of surfels. A surfel is a disc on the terrain or on an object that accumulates ambient light over many
// frames.

struct Surfel {
    // The position on the vertex grid, and the true height.
    vertex_grid_xy: vec2<i32>,
    height: f32,
    normal: u32,
    // The long-term mean of the ambient light.
    ambient: vec4<f32>,
    // The width of a screen tile at the surfel when it was spawned, or zero for a free slot. The surfel's radius
    // follows the tile's current width.
    spawn_tile_m: f32,
    // The square root of the albedo, for the debug view.
    color: u32,
    last_seen_frame: u32,
    light_epoch: u32,
    // The short-term mean of the brightness, and the variance of one ray's brightness.
    recent_brightness: f32,
    variance: f32,
    // The number of rays that `ambient` is the mean of, and the number that the surfel has cast in all.
    averaged_rays: f32,
    total_rays: u32,
    // The packed normal of the nearest wall that the surfel's rays have found, or zero; and the distance to that wall.
    wall_normal: u32,
    wall_distance_m: f32,
    // One of the `SURFACE_` constants.
    kind: u32,
    object_epoch: u32,
}

// The surfels that may cast rays in this frame.
struct RayJobs {
    count: atomic<u32>,
    total_priority: atomic<u32>,
    // x: the surfel's index. y: its priority, which sets its share of the ray budget.
    list: array<vec2<u32>>,
}

@group(0) @binding(54) var<storage, read_write> surfels: array<Surfel>;
@group(0) @binding(55) var<storage, read_write> ray_jobs: RayJobs;

// A surfel that has not been seen for more than this many frames may be recycled.
const RECYCLE_AFTER_FRAMES = 6u;

fn surfel_relative(surfel: Surfel) -> vec3<f32> {
    return relative_at_height(relative_from_vertex_grid(surfel.vertex_grid_xy), surfel.height);
}

// The ambient irradiance on a surface, averaged over the colour channels.
fn ambient_brightness(ambient: vec4<f32>, normal: vec3<f32>) -> f32 {
    let received = ambient.rgb + ambient.a * sky_irradiance(normal);
    return (received.r + received.g + received.b) / 3.0;
}

// Jarzynski and Olano's PCG hash.
fn hash(seed: u32) -> u32 {
    let state = seed * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

// Converts random bits to a number in [0, 1).
fn unit_float(bits: u32) -> f32 {
    return f32(bits >> 8u) / 16777216.0;
}
