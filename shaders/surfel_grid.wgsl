// The surfels in view, and the grid that lists them.
//
// The grid is cut by the picture's tiles and by cascades of depth, so its cells grow with distance
// as the surfels do. A surfel reaches the same way in grid units wherever it is; a unit of depth is
// several times a tile's width, so that ground seen at a low angle needs no more of them.

struct SurfelView {
    // To tiles from the picture's corner, times the depth; and the depth.
    tiles_from_relative: mat3x3<f32>,
    tiles: vec2<u32>,
    // The angle that a tile spans.
    tile_angle: f32,
    // Depths well under this are not told apart, since the data has no detail there.
    near_m: f32,
    frame: u32,
    // Changes when the light does.
    epoch: u32,
    ray_budget: f32,
    // Changes when objects are added, moved or taken away.
    layout_epoch: u32,
}

// A surfel as the frame reads it.
struct Disc {
    place: vec3<f32>,
    normal: u32,
    ambient: vec2<u32>,
    // From 0 to 1 as its first rays come in, so that it fades in and does not flash.
    trust: f32,
    color: u32,
    // The plane of a wall within its reach, past which it lights nothing; or zero.
    fence: vec4<f32>,
}

@group(0) @binding(50) var<uniform> view: SurfelView;
@group(0) @binding(51) var<storage, read_write> discs: array<Disc>;
// Each cell's first entry, and each entry's next; zero ends a list. A surfel owns a run of entries.
@group(0) @binding(52) var<storage, read_write> heads: array<atomic<u32>>;
@group(0) @binding(53) var<storage, read_write> links: array<u32>;

const RADIUS = 1.5;
const CELL_SIZE = vec3(RADIUS, RADIUS, 2.0 * RADIUS);
const DEPTH_STRETCH = 5.0;
// Sums are of integers, so that they do not depend on the order of a list.
const FIXED = 16384.0;

// Leaves are too small to hold one.
fn bears_surfels(kind: u32) -> bool {
    return kind == GROUND || kind == OBJECT;
}

fn grid_place(relative: vec3<f32>) -> vec3<f32> {
    let projected = view.tiles_from_relative * relative;
    let depth = max(projected.z, NEAR_M);
    return vec3(projected.xy / depth, log(depth + view.near_m) / (view.tile_angle * DEPTH_STRETCH));
}

fn is_in_view(relative: vec3<f32>) -> bool {
    let projected = view.tiles_from_relative * relative;
    return all(projected.xy > vec2(-RADIUS * projected.z)) && all(projected.xy < (vec2<f32>(view.tiles) + RADIUS) * projected.z);
}

fn cell_of(place: vec3<f32>) -> vec3<i32> {
    return vec3<i32>(floor(place / CELL_SIZE));
}

// Cells that share a list do no harm: their surfels are too far apart to count.
fn list_of(cell: vec3<i32>) -> u32 {
    return u32(dot(cell, vec3(1, 101, 7919))) % GRID_LISTS;
}

struct Blend {
    ambient: vec4<f32>,
    // The weight behind `ambient`.
    trust: f32,
    // The weight of all surfels that face this way, and of all whatever way they face.
    coverage: f32,
    crowding: f32,
}

fn unpack_ambient(words: vec2<u32>) -> vec4<f32> {
    return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}

fn pack_ambient(ambient: vec4<f32>) -> vec2<u32> {
    return vec2(pack2x16float(ambient.xy), pack2x16float(ambient.zw));
}

// Blends the surfels about a point, by distance and by normal.
fn blend(relative: vec3<f32>, normal: vec3<f32>, is_wanted: bool) -> Blend {
    let place = grid_place(relative);
    var ambient = vec4(0);
    var weights = vec3(0);
    var entry = select(0u, atomicLoad(&heads[list_of(cell_of(place))]), is_wanted && is_in_view(relative));
    while entry != 0u {
        let disc = discs[(entry - 1u) / CELLS_PER_SURFEL];
        let offset = disc.place - place;
        let is_fenced_off = HAS_OBJECTS && dot(disc.fence, vec4(relative, 1.0)) < 0.0;
        let nearness = max(1.0 - dot(offset, offset) / (RADIUS * RADIUS), 0.0) * f32(!is_fenced_off);
        let alike = max(dot(unpack_normal(disc.normal), normal), 0.0);
        let coverage = nearness * nearness * (alike * alike * alike + 0.005);
        ambient += vec4<i32>(unpack_ambient(disc.ambient) * coverage * disc.trust * FIXED + 0.5);
        weights += vec3<i32>(vec3(coverage * disc.trust, coverage, nearness * nearness) * FIXED + 0.5);
        entry = links[entry - 1u];
    }
    let sums = vec3<f32>(weights) / FIXED;
    return Blend(vec4<f32>(ambient) / max(f32(weights.x), 1.0), sums.x, sums.y, sums.z);
}
