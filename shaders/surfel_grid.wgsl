// The surfels in view, and the hashed grid that finds those near a point.
//
// The grid's x and y follow the screen tiles, and its z is logarithmic in depth, so cells grow with distance as the
// surfels do. A surfel therefore has the same radius in grid units everywhere. One unit of depth is several times a
// tile's width, so terrain seen at a low angle needs no extra surfels. In an orthographic view, all surfels have
// one size, and z is linear in depth.

struct SurfelUniforms {
    // The product's xy is the position in screen tiles from the image's corner, times the depth. Its z is the depth.
    // In an orthographic view, xy is the position in screen tiles from the image's centre.
    tiles_from_relative: mat3x3<f32>,
    tile_count: vec2<u32>,
    // The angle that a screen tile spans, in radians.
    tile_angle: f32,
    // The grid does not distinguish depths much smaller than this, since the data has no detail at that scale.
    near_m: f32,
    frame: u32,
    // This counter advances when the lighting changes.
    light_epoch: u32,
    // The number of rays that all surfels share in this frame.
    ray_budget: f32,
    // This counter advances when objects are added, moved or removed.
    object_epoch: u32,
}

// The part of a surfel that shading reads, rebuilt in every frame.
struct VisibleSurfel {
    grid_position: vec3<f32>,
    normal: u32,
    ambient: vec2<u32>,
    // Confidence rises from 0 to 1 with the surfel's first rays, so a new surfel fades in and does not flash.
    confidence: f32,
    color: u32,
    // The plane of a wall within the surfel's radius. The surfel lights nothing behind it. With no wall, xyz is zero.
    wall_plane: vec4<f32>,
}

@group(0) @binding(50) var<uniform> surfel_view: SurfelUniforms;
@group(0) @binding(51) var<storage, read_write> visible_surfels: array<VisibleSurfel>;
// Each bucket of the grid is a linked list of entries. Links count from one, and zero ends a list. Each surfel owns
// `CELLS_PER_SURFEL` consecutive entries.
@group(0) @binding(52) var<storage, read_write> bucket_heads: array<atomic<u32>>;
@group(0) @binding(53) var<storage, read_write> next_entries: array<u32>;

// The radius and the cell size are in grid units.
const SURFEL_RADIUS = 1.5;
const SURFEL_CELL_SIZE = vec3(SURFEL_RADIUS, SURFEL_RADIUS, 2.0 * SURFEL_RADIUS);
// One grid unit of depth is this many times a screen tile's width.
const DEPTH_STRETCH = 5.0;
// Sums are in fixed point, so that they do not depend on the order of a list.
const FIXED_POINT_SCALE = 16384.0;

// Foliage holds no surfels, because leaves are too small.
fn can_hold_surfels(kind: u32) -> bool {
    return kind == SURFACE_TERRAIN || kind == SURFACE_OBJECT;
}

fn surfel_grid_position(relative: vec3<f32>) -> vec3<f32> {
    let projected = surfel_view.tiles_from_relative * relative;
    let depth = max(projected.z, NEAR_M);
    let tiles = select(projected.xy / depth, projected.xy + vec2<f32>(surfel_view.tile_count) / 2.0, is_orthographic());
    let z = select(log(depth + surfel_view.near_m), projected.z / globals.ortho_distance_m, is_orthographic());
    return vec3(tiles, z / (surfel_view.tile_angle * DEPTH_STRETCH));
}

// Whether a point is in the view frustum, widened by one surfel radius.
fn is_in_view(relative: vec3<f32>) -> bool {
    let projected = surfel_view.tiles_from_relative * relative;
    if is_orthographic() {
        return all(abs(projected.xy) < vec2<f32>(surfel_view.tile_count) / 2.0 + SURFEL_RADIUS);
    }
    return all(projected.xy > vec2(-SURFEL_RADIUS * projected.z))
        && all(projected.xy < (vec2<f32>(surfel_view.tile_count) + SURFEL_RADIUS) * projected.z);
}

fn surfel_grid_cell(grid_position: vec3<f32>) -> vec3<i32> {
    return vec3<i32>(floor(grid_position / SURFEL_CELL_SIZE));
}

// Hash collisions do no harm, because the other cell's surfels are too far away to have any weight.
fn bucket_of(cell: vec3<i32>) -> u32 {
    return u32(dot(cell, vec3(1, 101, 7919))) % GRID_BUCKETS;
}

struct SurfelBlend {
    ambient: vec4<f32>,
    // The total weight of the surfels in `ambient`, which includes their confidence.
    weight: f32,
    // The total weight of the nearby surfels that face the same way as the point, whatever their confidence.
    coverage: f32,
    // The total weight of the nearby surfels, whichever way they face.
    crowding: f32,
}

fn unpack_ambient(words: vec2<u32>) -> vec4<f32> {
    return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}

fn pack_ambient(ambient: vec4<f32>) -> vec2<u32> {
    return vec2(pack2x16float(ambient.xy), pack2x16float(ambient.zw));
}

// Blends the surfels around a point, weighted by distance and by normal. The result is zero unless `is_enabled`.
fn blend_surfels(relative: vec3<f32>, normal: vec3<f32>, is_enabled: bool) -> SurfelBlend {
    let position = surfel_grid_position(relative);
    var ambient = vec4(0);
    var weights = vec3(0);
    let first_entry = atomicLoad(&bucket_heads[bucket_of(surfel_grid_cell(position))]);
    var entry = select(0u, first_entry, is_enabled && is_in_view(relative));
    while entry != 0u {
        let surfel = visible_surfels[(entry - 1u) / CELLS_PER_SURFEL];
        let offset = surfel.grid_position - position;
        let is_behind_wall = HAS_OBJECTS && dot(surfel.wall_plane, vec4(relative, 1.0)) < 0.0;
        let nearness = max(1.0 - dot(offset, offset) / (SURFEL_RADIUS * SURFEL_RADIUS), 0.0) * f32(!is_behind_wall);
        let alignment = max(dot(unpack_normal(surfel.normal), normal), 0.0);
        let coverage = nearness * nearness * (alignment * alignment * alignment + 0.005);
        ambient += vec4<i32>(unpack_ambient(surfel.ambient) * coverage * surfel.confidence * FIXED_POINT_SCALE + 0.5);
        let surfel_weights = vec3(coverage * surfel.confidence, coverage, nearness * nearness);
        weights += vec3<i32>(surfel_weights * FIXED_POINT_SCALE + 0.5);
        entry = next_entries[entry - 1u];
    }
    let sums = vec3<f32>(weights) / FIXED_POINT_SCALE;
    return SurfelBlend(vec4<f32>(ambient) / max(f32(weights.x), 1.0), sums.x, sums.y, sums.z);
}
