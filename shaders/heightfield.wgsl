// Ray marching through the terrain's heightfield, for shadows, bounced light and reflections.
//
// Each layer of `height_tiles` holds one tile's height samples. Beside them are the maximum heights of the tile's
// squares of 2, 4 … 256 cells. A square of tier n is 2ⁿ cells wide. `page_table` locates the tiles that are present.
// A ray reads coarser levels of the pyramid as it travels, and reads the next coarser level where a tile is absent.

@group(0) @binding(30) var height_tiles: texture_2d_array<f32>;
// Each texel is one page:
// x: a tag that identifies the tile, since the table wraps around.
// y: the tile's layer in `height_tiles` (low 16 bits) and its slope map's layer in `atlas` (high 16 bits).
// z: the layer in `atlas` of the imagery over the tile, or 0xffffffff if there is none.
// w: how many levels coarser than the tile that imagery is.
@group(0) @binding(31) var page_table: texture_2d<u32>;

const MAX_MARCH_STEPS = 240;

// A point on the heightfield's surface. Rays start from this surface and not from the drawn mesh, so they never hit the
// terrain that they start on, and shadows do not move when the mesh changes.
struct TerrainPoint {
    // Relative to the eye.
    xy: vec2<f32>,
    // A true height.
    height: f32,
    level: u32,
    // The cell at `level` that holds the point, and the point's position in that cell, from 0 to 1.
    cell: vec2<i32>,
    cell_fraction: vec2<f32>,
    page: vec4<u32>,
}

struct MarchResult {
    // From -1 if the ray is fully blocked, to 1 if no terrain comes within the ray's width.
    clearance: f32,
    // The horizontal distances, in metres, at which the ray entered and left the last cell.
    span: vec2<f32>,
    // The ray's height above the terrain where it left the last cell.
    last_gap: f32,
    level: u32,
}

// The page table's entry for a cell. The entry may be blank or belong to another tile: see `page_holds_cell`.
fn read_page(cell: vec2<i32>, level: u32) -> vec4<u32> {
    let slot = vec2<u32>(cell >> vec2(TILE_TIERS)) % PAGE_TABLE_WIDTH;
    return textureLoad(page_table, vec2(slot.x, slot.y + level * PAGE_TABLE_WIDTH), 0);
}

fn page_holds_cell(page: vec4<u32>, cell: vec2<i32>) -> bool {
    let tag = vec2<u32>(cell >> vec2(TILE_TIERS)) / PAGE_TABLE_WIDTH + 1u;
    return page.x == (tag.x & 0xffffu) + (tag.y << 16u);
}

fn read_height(page: vec4<u32>, texel: vec2<i32>) -> f32 {
    return textureLoad(height_tiles, texel, page.y & 0xffffu, 0).x;
}

// The texel that holds the maximum height of the square, of a tier from 1 up, that contains a cell.
fn max_height_texel(cell_in_tile: vec2<i32>, tier: u32) -> vec2<i32> {
    return vec2(TILE_CELLS + 1, TILE_CELLS - ((2 * TILE_CELLS) >> tier)) + (cell_in_tile >> vec2(tier));
}

// The fractional level whose cells are `cell_m` wide, clamped to the levels that exist.
fn level_for_cell_width(cell_m: f32) -> f32 {
    return clamp(log2(cell_m / globals.vertex_unit_m), f32(globals.level_range.x), f32(globals.level_range.y));
}

fn cell_width_m(level: u32) -> f32 {
    return globals.vertex_unit_m * f32(1u << level);
}

// The terrain at `xy`, clamped to the site. It is read from the first level, from `finest_level` up, that has the tile.
fn terrain_point_at(xy: vec2<f32>, finest_level: u32) -> TerrainPoint {
    let clamped_xy = clamp(xy, globals.site_bounds.xy, globals.site_bounds.zw);
    var point = TerrainPoint(clamped_xy, 0.0, finest_level, vec2(0), vec2(0.0), vec4(0u));
    loop {
        let anchor_cell = globals.anchor >> vec2(point.level);
        let anchor_in_cell = vec2<f32>(globals.anchor - (anchor_cell << vec2(point.level)));
        let cells_from_anchor = (grid_steps_from_anchor(point.xy) + anchor_in_cell) / f32(1u << point.level);
        let last_cell = (TILE_CELLS << (globals.level_range.y - point.level)) - 1;
        point.cell = clamp(anchor_cell + vec2<i32>(floor(cells_from_anchor)), vec2(0), vec2(last_cell));
        point.cell_fraction = saturate(cells_from_anchor - vec2<f32>(point.cell - anchor_cell));
        point.page = read_page(point.cell, point.level);
        if page_holds_cell(point.page, point.cell) || point.level >= globals.level_range.y {
            break;
        }
        point.level++;
    }
    let texel = point.cell & vec2(TILE_CELLS - 1);
    let west = vec2(read_height(point.page, texel), read_height(point.page, texel + vec2(0, 1)));
    let east = vec2(read_height(point.page, texel + vec2(1, 0)), read_height(point.page, texel + 1));
    let north_south = west + (east - west) * point.cell_fraction.x;
    point.height = north_south.x + (north_south.y - north_south.x) * point.cell_fraction.y;
    return point;
}

fn is_void(point: TerrainPoint) -> bool {
    return read_height(point.page, max_height_texel(point.cell & vec2(TILE_CELLS - 1), 1u)) <= VOID_HEIGHT;
}

// Samples, at a point, a layer of the atlas whose tile is `levels_up` levels coarser than the point's own tile.
fn sample_atlas_at(point: TerrainPoint, layer: u32, levels_up: u32) -> vec4<f32> {
    let cell_in_tile = point.cell & vec2((TILE_CELLS << levels_up) - 1);
    let texels = (vec2<f32>(cell_in_tile) + point.cell_fraction) / f32(1u << levels_up);
    return textureSampleLevel(atlas, trilinear, (texels + TILE_BORDER) / TILE_TEXELS, layer, 0.0);
}

fn normal_at(point: TerrainPoint) -> vec3<f32> {
    return normal_from_slope_map(sample_atlas_at(point, point.page.y >> 16u, 0u));
}

// Premultiplied sRGB, which is transparent where there is no imagery.
fn imagery_at(point: TerrainPoint) -> vec4<f32> {
    return select(vec4(0.0), sample_atlas_at(point, point.page.z & 0xffffu, point.page.w), point.page.z <= 0xffffu);
}

// How far above the heightfield a ray starts, in metres before exaggeration. The bias includes the DEM's rounding step,
// so that the terraces in rounded heights cast no shadow.
fn ray_bias(point: TerrainPoint) -> f32 {
    return SHADOW_SOFTNESS_CELLS * cell_width_m(point.level) / globals.exaggeration + globals.height_step_m;
}

// The true height that a ray gains over a horizontal distance. The Earth curves away from the ray's own start.
fn height_gain(direction: vec3<f32>, distance: f32) -> f32 {
    let slope = direction.z / max(length(direction.xy), 1e-4);
    return distance * (slope + globals.curvature_per_m * distance) / globals.exaggeration;
}

// Marches a ray that starts at a true `height` over `start`. Squares that lie wholly under the ray are skipped.
//
// The ray is a cone. Its half width, in metres before exaggeration, starts at `half_width.x` and grows by
// `half_width.y` per metre. The cells that it reads start `cell_size.x` metres wide and grow by `cell_size.y` per
// metre.
fn march(
    start: TerrainPoint,
    height: f32,
    direction: vec3<f32>,
    half_width: vec2<f32>,
    cell_size: vec2<f32>,
) -> MarchResult {
    let start_cell_m = cell_width_m(start.level);
    let horizontal = select(direction.xy, vec2(1e-6), abs(direction.xy) < vec2(1e-6));
    // Rows of cells run south.
    let heading = normalize(horizontal) * vec2(1.0, -1.0);
    // For each axis, 1 if the ray leaves a cell by its high side, and 0 if by its low side.
    let exit_side = vec2<i32>(heading > vec2(0.0));
    let slope = direction.z / max(length(direction.xy), 1e-4) / globals.exaggeration;
    let curvature = globals.curvature_per_m / globals.exaggeration;
    let site_edges = select(globals.site_bounds.xy, globals.site_bounds.zw, horizontal > vec2(0.0));
    let to_site_edges = (site_edges - start.xy) / normalize(horizontal);
    let to_max_height = (globals.height_range.y + half_width.x - height) / max(slope - half_width.y, 1e-6);
    let max_distance = min(min(to_site_edges.x, to_site_edges.y), select(1e9, to_max_height, slope > half_width.y));

    var result = MarchResult(1.0, vec2(0.0), 0.0, start.level);
    var tier = 1u;
    for (var step = 0; step < MAX_MARCH_STEPS && result.span.y < max_distance && result.clearance > -1.0; step++) {
        let travelled = result.span.y;
        let wanted_cell_m = cell_size.x + cell_size.y * travelled;
        let level_by_distance = start.level + firstLeadingBit(u32(wanted_cell_m / start_cell_m) | 1u);
        result.level = min(max(result.level, level_by_distance), globals.level_range.y);
        let levels_up = result.level - start.level;
        // `cell_span`, `position` and the exit distances are measured in cells of the start's level.
        let cell_span = f32(1u << levels_up);
        let position = start.cell_fraction + heading * (travelled / start_cell_m) + sign(heading) * cell_span * 0.004;
        let cell = (start.cell + vec2<i32>(floor(position))) >> vec2(levels_up);
        let page = read_page(cell, result.level);

        let far_sides = (cell >> vec2(tier)) + exit_side;
        let exits = (vec2<f32>((far_sides << vec2(levels_up + tier)) - start.cell) - start.cell_fraction) / heading;
        let exit = min(exits.x, exits.y);
        // At tier 0, the terrain's height is interpolated along the edge of the cell by which the ray leaves.
        // At higher tiers, it is the square's maximum.
        let along_edge = select(vec2(1, 0), vec2(0, 1), exits.x < exits.y);
        let exit_in_cell = start.cell_fraction + heading * exit - vec2<f32>((cell << vec2(levels_up)) - start.cell);
        let cell_in_tile = cell & vec2(TILE_CELLS - 1);
        let square_texel = max_height_texel(cell_in_tile, max(tier, 1u));
        let texel = select(square_texel, cell_in_tile + exit_side * (1 - along_edge), tier == 0u);
        let edge_heights = vec2(read_height(page, texel), read_height(page, texel + along_edge * i32(tier == 0u)));
        let edge_fraction = saturate(dot(exit_in_cell, vec2<f32>(along_edge)) / cell_span);
        let terrain_height = edge_heights.x + (edge_heights.y - edge_heights.x) * edge_fraction;

        let span = vec2(travelled, exit * start_cell_m);
        let gaps = height - terrain_height + span * (slope + curvature * span);
        let clearances = gaps / (half_width.x + half_width.y * span);
        if !page_holds_cell(page, cell) {
            // The tile is absent, so try the next coarser level. Past the root, the march ends.
            result.level++;
            result.span.y = select(travelled, max_distance, result.level > globals.level_range.y);
        } else if tier > 0u && min(clearances.x, clearances.y) < result.clearance {
            // The square may block more of the ray, so descend into it.
            tier--;
        } else {
            result = MarchResult(min(result.clearance, clearances.y), span, gaps.y, result.level);
            let leaves_parent = (dot(far_sides, 1 - along_edge) & 1) == 0;
            tier = min(tier + u32(leaves_parent), TILE_TIERS);
        }
    }
    return result;
}

// A `cell_size` for `march`: cells double in width whenever the ray has crossed `RAY_CELLS_PER_LEVEL` of them.
const GROWING_CELLS = vec2(0.0, 2.0 / RAY_CELLS_PER_LEVEL);
// A `half_width` for `march`: a ray with no soft edge.
const THIN_RAY = vec2(1e-3, 0.0);

fn is_hit(marched: MarchResult) -> bool {
    return marched.clearance <= -1.0;
}

// The point where a blocked ray meets the terrain.
fn terrain_hit_point(start: TerrainPoint, height: f32, direction: vec3<f32>, marched: MarchResult) -> TerrainPoint {
    let heading = direction.xy / max(length(direction.xy), 1e-6);
    let entry = terrain_point_at(start.xy + heading * marched.span.x, marched.level);
    let entry_gap = max(height + height_gain(direction, marched.span.x) - entry.height, 0.0);
    let hit_distance = mix(marched.span.x, marched.span.y, entry_gap / max(entry_gap - marched.last_gap, 1e-6));
    return terrain_point_at(start.xy + heading * hit_distance, marched.level);
}

// The fraction of the sun that the terrain leaves visible from a true height over a point.
fn terrain_sun_visibility(point: TerrainPoint, height: f32) -> f32 {
    let cos_elevation_squared = max(dot(globals.toward_sun.xy, globals.toward_sun.xy), 0.01);
    let softness_m = SHADOW_SOFTNESS_CELLS * cell_width_m(point.level);
    let half_width = vec2(softness_m, PENUMBRA_HALF_ANGLE / cos_elevation_squared) / globals.exaggeration;
    return smoothstep(-1.0, 1.0, march(point, height, globals.toward_sun, half_width, GROWING_CELLS).clearance);
}
