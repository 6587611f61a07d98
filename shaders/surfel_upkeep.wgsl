// Keeping the view covered with surfels: listing those in sight, and spawning more where they are thin.

// A draft tries fewer pixels of each tile. Were their number a uniform, lavapipe would unroll the
// loop, and compile the shader afresh, in every frame.
override IS_DRAFT = false;

// A tile spawns while some pixel has less coverage than this, unless it is crowded with surfels that face other ways.
const ENOUGH = 1.25;
const CROWDED = 4.0;
const TRUSTED_RAYS = 24.0;
// What a surfel remembers of a light that has changed.
const RAYS_KEPT = 6.0;

fn pixel_of(tiles: vec2<f32>) -> vec2<i32> {
    return vec2<i32>(floor((tiles - vec2<f32>(view.tiles) / 2.0) * view.tile_angle * globals.focal_px + globals.piece_size / 2.0));
}

fn is_hidden(place: vec3<f32>) -> bool {
    let at = pixel_of(place.xy);
    // On open ground the pixel above shows something farther off.
    let depth = min(textureLoad(depths, within_piece(at), 0), textureLoad(depths, within_piece(at - vec2(0, 2)), 0));
    let behind = ray_through(vec2<f32>(at)) * NEAR_M / max(depth, 1e-12);
    return place.z > grid_place(behind).z + RADIUS;
}

@compute @workgroup_size(64)
fn list(@builtin(global_invocation_id) id: vec3<u32>) {
    var surfel = surfels[id.x];
    let relative = surfel_relative(surfel);
    if surfel.born_m == 0.0 || !is_in_view(relative) {
        return;
    }
    // As the eye draws back, surfels are thinned to keep their density; as it comes close, they are
    // replaced by ones that lie on the finer mesh.
    let growth = length(relative) * view.tile_angle / surfel.born_m;
    let luck = fraction(hash(id.x));
    let may_be_adrift = surfel.layout_epoch != view.layout_epoch && (surfel.kind == OBJECT || surfel.fence != 0u);
    surfel.layout_epoch = view.layout_epoch;
    if growth * growth * luck > 1.6 || growth < 0.15 + 0.25 * luck || may_be_adrift {
        surfels[id.x].born_m = 0.0;
        return;
    }
    let place = grid_place(relative);
    let was_away = view.frame - surfel.last_seen > LINGER;
    if !is_hidden(place) {
        surfel.last_seen = view.frame;
    } else if was_away {
        return;
    }
    if surfel.epoch != view.epoch {
        surfel.memory = select(min(surfel.memory, RAYS_KEPT), 0.0, was_away);
        surfel.rays = select(surfel.rays, 0u, was_away);
        surfel.epoch = view.epoch;
    }
    surfels[id.x] = surfel;
    let trust = saturate(f32(surfel.rays) / TRUSTED_RAYS);
    let wall = unpack_normal(surfel.fence) * f32(surfel.fence != 0u);
    let fence = vec4(wall, surfel.fence_m * 1.01 - dot(wall, relative));
    // One ray that is blocked on its way to the sky's brightest part would make a young surfel black.
    let sky_share = max(surfel.ambient.a, 0.5 - f32(surfel.rays) / (4.0 * TRUSTED_RAYS));
    discs[id.x] = Disc(place, surfel.normal, pack_ambient(vec4(surfel.ambient.rgb, sky_share)), trust * trust, surfel.color, fence);

    let first = cell_of(place - RADIUS);
    for (var index = 0; index < i32(CELLS_PER_SURFEL); index++) {
        let entry = id.x * CELLS_PER_SURFEL + u32(index);
        links[entry] = atomicExchange(&heads[list_of(first + vec3(index % 3, index / 3 % 3, index / 9))], entry + 1u);
    }

    // Rays go first to the new, and then to those whose noise would show against the sky's light.
    let noise = sqrt(surfel.variance / (surfel.memory + 1.0)) / (brightness(surfel.ambient, unpack_normal(surfel.normal)) + 1e-4);
    let need = u32(256.0 * clamp(16.0 / (surfel.memory + 1.0) + 12.0 * noise, 0.05, 2.0));
    atomicAdd(&jobs.total_need, need);
    jobs.list[atomicAdd(&jobs.count, 1u)] = vec2(id.x, need);
}

// Each frame a tile has a column of the pool to itself, so no two threads contend for a slot.
fn free_slot(tile: u32) -> u32 {
    var best = SURFEL_COUNT;
    var longest_unseen = LINGER;
    for (var slot = (tile + view.frame * 2731u) % MOST_TILES; slot < SURFEL_COUNT; slot += MOST_TILES) {
        let unseen = select(view.frame - surfels[slot].last_seen, 0xffffffffu, surfels[slot].born_m == 0.0);
        if unseen > longest_unseen {
            best = slot;
            longest_unseen = unseen;
        }
    }
    return best;
}

@compute @workgroup_size(8, 8)
fn spawn(@builtin(global_invocation_id) in_slice: vec3<u32>) {
    let id = unsliced(in_slice);
    if any(id.xy >= view.tiles) {
        return;
    }
    let tile = id.y * view.tiles.x + id.x;
    let seed = hash(tile + hash(view.frame));
    let shift = vec2(fraction(seed), fraction(hash(seed)));
    var least = ENOUGH;
    var chosen = vec2(0);
    let probes = select(4u, 2u, IS_DRAFT);
    for (var probe = 0u; probe < probes * probes; probe++) {
        let within = fract(vec2<f32>(vec2(probe % probes, probe / probes)) / f32(probes) + shift);
        let at = within_piece(pixel_of(vec2<f32>(id.xy) + within));
        let pixel = pixel_at(at);
        let near = blend(pixel.relative, pixel.normal, bears_surfels(pixel.kind));
        if bears_surfels(pixel.kind) && near.coverage < least && near.crowding < CROWDED {
            least = near.coverage;
            chosen = at;
        }
    }
    let slot = free_slot(tile);
    if least < ENOUGH && slot < SURFEL_COUNT {
        let pixel = pixel_at(chosen);
        var surfel: Surfel;
        surfel.lattice = globals.anchor + vec2<i32>(round(lattice_from_anchor(pixel.relative.xy)));
        surfel.height = true_height(pixel.relative);
        surfel.normal = pack_normal(pixel.normal);
        surfel.born_m = length(pixel.relative) * view.tile_angle;
        surfel.color = pack4x8unorm(sqrt(ground_albedo(surfel.height, pixel.normal, textureLoad(colors, chosen, 0))).rgbb);
        surfel.last_seen = view.frame;
        surfel.kind = pixel.kind;
        surfel.layout_epoch = view.layout_epoch;
        surfels[slot] = surfel;
    }
}
