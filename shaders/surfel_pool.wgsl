// The surfels themselves: discs on the ground and on objects that last from frame to frame.

struct Surfel {
    // Its place on the vertex lattice, and its true height.
    lattice: vec2<i32>,
    height: f32,
    normal: u32,
    // The long-term mean of its ambient light.
    ambient: vec4<f32>,
    // The width of a tile there when it was spawned; zero for a free slot. Its radius is that now.
    born_m: f32,
    color: u32,
    last_seen: u32,
    epoch: u32,
    // The short-term mean, and the variance of one ray, both of brightness.
    recent: f32,
    variance: f32,
    // How many rays `ambient` is the mean of, and how many it has ever cast.
    memory: f32,
    rays: u32,
    // The packed normal of the nearest wall that its rays have found, or zero; and how far off that is.
    fence: u32,
    fence_m: f32,
    kind: u32,
    layout_epoch: u32,
}

// The surfels that are listed this frame, each with its need of rays.
struct Jobs {
    count: atomic<u32>,
    total_need: atomic<u32>,
    list: array<vec2<u32>>,
}

@group(0) @binding(54) var<storage, read_write> surfels: array<Surfel>;
@group(0) @binding(55) var<storage, read_write> jobs: Jobs;

// One that has been out of sight for this many frames may be recycled.
const LINGER = 6u;

fn surfel_relative(surfel: Surfel) -> vec3<f32> {
    return relative_at(relative_of_lattice(surfel.lattice), surfel.height);
}

fn brightness(ambient: vec4<f32>, normal: vec3<f32>) -> f32 {
    let received = ambient.rgb + ambient.a * sky_irradiance(normal);
    return (received.r + received.g + received.b) / 3.0;
}

// Jarzynski and Olano's PCG hash.
fn hash(seed: u32) -> u32 {
    let state = seed * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

fn fraction(bits: u32) -> f32 {
    return f32(bits >> 8u) / 16777216.0;
}
