// The height field that rays are marched through.
//
// A layer of `field` holds one tile's samples, and beside them the greatest heights of its squares
// of 2, 4 … 256 cells. `pages` says which tiles are there. A ray reads coarser levels the farther it
// has come, and where a tile is absent it reads the level above.

@group(0) @binding(30) var field: texture_2d_array<f32>;
// A tile's tag; its layers in the field and the atlas; and the layer of the imagery over it, with
// how many levels coarser that is.
@group(0) @binding(31) var pages: texture_2d<u32>;

const MOST_STEPS = 240;
// Half the angle of a shadow's soft edge, in radians: the sun's own radius, and the glare about it.
const PENUMBRA = 0.012;
// An edge is also this many cells soft, which hides the facets of the field.
const SOFTNESS = 0.14;

// A place on the field's own surface. Rays start from that, and not from the mesh, so they never
// meet the ground that they left, and a shadow stays put when the mesh changes.
struct Footing {
    xy: vec2<f32>,
    height: f32,
    level: u32,
    cell: vec2<i32>,
    within: vec2<f32>,
    page: vec4<u32>,
}

struct March {
    // From -1, if the ray is wholly blocked, to 1 if nothing comes within its width.
    clearance: f32,
    // The level distances, in metres, at which it entered and left the last cell; and its height
    // above the ground as it left.
    span: vec2<f32>,
    last_gap: f32,
    level: u32,
}

fn page_of(cell: vec2<i32>, level: u32) -> vec4<u32> {
    let at = vec2<u32>(cell >> vec2(TILE_TIERS)) % PAGES_ACROSS;
    return textureLoad(pages, vec2(at.x, at.y + level * PAGES_ACROSS), 0);
}

fn is_page_of(page: vec4<u32>, cell: vec2<i32>) -> bool {
    let tag = vec2<u32>(cell >> vec2(TILE_TIERS)) / PAGES_ACROSS + 1u;
    return page.x == (tag.x & 0xffffu) + (tag.y << 16u);
}

fn field_texel(page: vec4<u32>, at: vec2<i32>) -> f32 {
    return textureLoad(field, at, page.y & 0xffffu, 0).x;
}

fn greatest_at(local: vec2<i32>, tier: u32) -> vec2<i32> {
    return vec2(TILE_CELLS + 1, TILE_CELLS - ((2 * TILE_CELLS) >> tier)) + (local >> vec2(tier));
}

// The level, with a fraction, whose cells are this wide.
fn level_for(cell_m: f32) -> f32 {
    return clamp(log2(cell_m / globals.vertex_unit_m), f32(globals.levels.x), f32(globals.levels.y));
}

fn cell_width(level: u32) -> f32 {
    return globals.vertex_unit_m * f32(1u << level);
}

fn footing(wanted: vec2<f32>, finest: u32) -> Footing {
    var here = Footing(clamp(wanted, globals.site.xy, globals.site.zw), 0.0, finest, vec2(0), vec2(0.0), vec4(0u));
    loop {
        let anchor_cell = globals.anchor >> vec2(here.level);
        let rest = vec2<f32>(globals.anchor - (anchor_cell << vec2(here.level)));
        let cells = (lattice_from_anchor(here.xy) + rest) / f32(1u << here.level);
        here.cell = clamp(anchor_cell + vec2<i32>(floor(cells)), vec2(0), vec2((TILE_CELLS << (globals.levels.y - here.level)) - 1));
        here.within = saturate(cells - vec2<f32>(here.cell - anchor_cell));
        here.page = page_of(here.cell, here.level);
        if is_page_of(here.page, here.cell) || here.level >= globals.levels.y {
            break;
        }
        here.level++;
    }
    let at = here.cell & vec2(TILE_CELLS - 1);
    let west = vec2(field_texel(here.page, at), field_texel(here.page, at + vec2(0, 1)));
    let east = vec2(field_texel(here.page, at + vec2(1, 0)), field_texel(here.page, at + 1));
    let sides = west + (east - west) * here.within.x;
    here.height = sides.x + (sides.y - sides.x) * here.within.y;
    return here;
}

fn is_void(here: Footing) -> bool {
    return field_texel(here.page, greatest_at(here.cell & vec2(TILE_CELLS - 1), 1u)) <= VOID_HEIGHT;
}

// The texel under a place, of a tile that is `up` levels coarser.
fn texel_under(here: Footing, layer: u32, up: u32) -> vec4<f32> {
    let cells = (vec2<f32>(here.cell & vec2((TILE_CELLS << up) - 1)) + here.within) / f32(1u << up);
    return textureSampleLevel(atlas, trilinear, (cells + BORDER) / TEXELS, layer, 0.0);
}

fn normal_at(here: Footing) -> vec3<f32> {
    return relief_normal(texel_under(here, here.page.y >> 16u, 0u));
}

fn photo_at(here: Footing) -> vec4<f32> {
    return select(vec4(0.0), texel_under(here, here.page.z & 0xffffu, here.page.w), here.page.z <= 0xffffu);
}

// How far above the field a ray starts, in true metres. Rounded heights are steps that cast no shadow.
fn lift(here: Footing) -> f32 {
    return SOFTNESS * cell_width(here.level) / globals.exaggeration + globals.height_step_m;
}

// A ray's true rise over a level distance. The Earth curves away about the ray's own start.
fn climb(direction: vec3<f32>, distance: f32) -> f32 {
    return distance * (direction.z / max(length(direction.xy), 1e-4) + globals.bend * distance) / globals.exaggeration;
}

// Follows a ray that starts at a true height over a place. Its half width, in true metres, is
// `width.x` and grows by `width.y` a metre; the cells that it reads are `grain.x` metres wide and
// grow by `grain.y` a metre. Squares that lie wholly under the ray are stepped over.
fn march(start: Footing, height: f32, direction: vec3<f32>, width: vec2<f32>, grain: vec2<f32>) -> March {
    let cell_m = cell_width(start.level);
    let level_part = select(direction.xy, vec2(1e-6), abs(direction.xy) < vec2(1e-6));
    let heading = normalize(level_part) * vec2(1.0, -1.0);
    let ahead = vec2<i32>(heading > vec2(0.0));
    let rise = direction.z / max(length(direction.xy), 1e-4) / globals.exaggeration;
    let curl = globals.bend / globals.exaggeration;
    let to_edges = (select(globals.site.xy, globals.site.zw, level_part > vec2(0.0)) - start.xy) / normalize(level_part);
    let to_top = (globals.height_range.y + width.x - height) / max(rise - width.y, 1e-6);
    let reach = min(min(to_edges.x, to_edges.y), select(1e9, to_top, rise > width.y));

    var found = March(1.0, vec2(0.0), 0.0, start.level);
    var tier = 1u;
    for (var step = 0; step < MOST_STEPS && found.span.y < reach && found.clearance > -1.0; step++) {
        let come = found.span.y;
        let by_distance = start.level + firstLeadingBit(u32((grain.x + grain.y * come) / cell_m) | 1u);
        found.level = min(max(found.level, by_distance), globals.levels.y);
        let up = found.level - start.level;
        let size = f32(1u << up);
        let place = start.within + heading * (come / cell_m) + sign(heading) * size * 0.004;
        let cell = (start.cell + vec2<i32>(floor(place))) >> vec2(up);
        let page = page_of(cell, found.level);

        let far_sides = (cell >> vec2(tier)) + ahead;
        let exits = (vec2<f32>((far_sides << vec2(up + tier)) - start.cell) - start.within) / heading;
        let exit = min(exits.x, exits.y);
        // In a single cell, the ground is that on the side by which the ray leaves.
        let along = select(vec2(1, 0), vec2(0, 1), exits.x < exits.y);
        let in_cell = start.within + heading * exit - vec2<f32>((cell << vec2(up)) - start.cell);
        let local = cell & vec2(TILE_CELLS - 1);
        let first = select(greatest_at(local, max(tier, 1u)), local + ahead * (1 - along), tier == 0u);
        let ends = vec2(field_texel(page, first), field_texel(page, first + along * i32(tier == 0u)));
        let ground = ends.x + (ends.y - ends.x) * saturate(dot(in_cell, vec2<f32>(along)) / size);

        let span = vec2(come, exit * cell_m);
        let gaps = height - ground + span * (rise + curl * span);
        let clearances = gaps / (width.x + width.y * span);
        if !is_page_of(page, cell) {
            found.level++;
            found.span.y = select(come, reach, found.level > globals.levels.y);
        } else if tier > 0u && min(clearances.x, clearances.y) < found.clearance {
            tier--;
        } else {
            found = March(min(found.clearance, clearances.y), span, gaps.y, found.level);
            let leaves_parent = (dot(far_sides, 1 - along) & 1) == 0;
            tier = min(tier + u32(leaves_parent), TILE_TIERS);
        }
    }
    return found;
}

// Cells that double in width each time that the ray has come `RAY_REACH` of them.
const FAR_GRAIN = vec2(0.0, 2.0 / RAY_REACH);
const THIN = vec2(1e-3, 0.0);

fn is_hit(found: March) -> bool {
    return found.clearance <= -1.0;
}

// Where a ray that was blocked meets the ground.
fn landing(start: Footing, height: f32, direction: vec3<f32>, found: March) -> Footing {
    let heading = direction.xy / max(length(direction.xy), 1e-6);
    let entry = footing(start.xy + heading * found.span.x, found.level);
    let gap = max(height + climb(direction, found.span.x) - entry.height, 0.0);
    return footing(start.xy + heading * mix(found.span.x, found.span.y, gap / max(gap - found.last_gap, 1e-6)), found.level);
}

// The share of the sun that is seen from a true height over a place.
fn sun_share(here: Footing, height: f32) -> f32 {
    let level_part = max(dot(globals.toward_sun.xy, globals.toward_sun.xy), 0.01);
    let width = vec2(SOFTNESS * cell_width(here.level), PENUMBRA / level_part) / globals.exaggeration;
    return smoothstep(-1.0, 1.0, march(here, height, globals.toward_sun, width, FAR_GRAIN).clearance);
}
