// Keeps the view covered with surfels: lists the visible surfels in the grid, and spawns more where they are sparse.

// A draft frame probes fewer pixels in each screen tile. If the number of probes were a uniform, lavapipe would unroll
// the loop and recompile the shader in every frame.
override IS_DRAFT = false;

// A screen tile spawns a surfel while some pixel has less than `MIN_COVERAGE`, unless that pixel is already crowded
// with surfels that face other ways.
const MIN_COVERAGE = 1.25;
const MAX_CROWDING = 4.0;
// A surfel has full confidence once it has cast this many rays.
const CONFIDENT_RAYS = 24.0;
// When the lighting changes, a surfel's old average keeps the weight of at most this many rays.
const RAYS_KEPT_ON_LIGHT_CHANGE = 6.0;

fn pixel_from_tiles(tiles: vec2<f32>) -> vec2<i32> {
    let tiles_from_center = tiles - vec2<f32>(surfel_view.tile_count) / 2.0;
    return vec2<i32>(floor(tiles_from_center * surfel_view.tile_angle * globals.focal_px + globals.region_size / 2.0));
}

fn is_occluded(grid_position: vec3<f32>) -> bool {
    let coords = pixel_from_tiles(grid_position.xy);
    // On unoccluded terrain, a pixel just above shows something farther away, so the farther of the two is used.
    let depth = min(
        textureLoad(depths, clamp_to_region(coords), 0),
        textureLoad(depths, clamp_to_region(coords + vec2<i32>(round(2.0 * globals.up_in_image))), 0),
    );
    let visible_surface = unproject(vec2<f32>(coords), max(depth, 1e-12));
    return grid_position.z > surfel_grid_position(visible_surface).z + SURFEL_RADIUS;
}

// Runs once for each slot of the pool. It frees unsuitable surfels, and adds visible ones to the grid and the ray jobs.
@compute @workgroup_size(64)
fn list_surfels(@builtin(global_invocation_id) id: vec3<u32>) {
    var surfel = surfels[id.x];
    let relative = surfel_relative(surfel);
    if surfel.spawn_tile_m == 0.0 || !is_in_view(relative) {
        return;
    }
    // As the eye moves away, surfels are thinned to keep their density on the screen. As it comes closer, they are
    // replaced by surfels that lie on the finer mesh.
    let growth = view_distance(relative) * surfel_view.tile_angle / surfel.spawn_tile_m;
    let random = unit_float(hash(id.x));
    let object_may_have_moved = surfel.object_epoch != surfel_view.object_epoch
        && (surfel.kind == SURFACE_OBJECT || surfel.wall_normal != 0u);
    surfel.object_epoch = surfel_view.object_epoch;
    if growth * growth * random > 1.6 || growth < 0.15 + 0.25 * random || object_may_have_moved {
        surfels[id.x].spawn_tile_m = 0.0;
        return;
    }
    let position = surfel_grid_position(relative);
    let is_stale = surfel_view.frame - surfel.last_seen_frame > RECYCLE_AFTER_FRAMES;
    if !is_occluded(position) {
        surfel.last_seen_frame = surfel_view.frame;
    } else if is_stale {
        return;
    }
    if surfel.light_epoch != surfel_view.light_epoch {
        surfel.averaged_rays = select(min(surfel.averaged_rays, RAYS_KEPT_ON_LIGHT_CHANGE), 0.0, is_stale);
        surfel.total_rays = select(surfel.total_rays, 0u, is_stale);
        surfel.light_epoch = surfel_view.light_epoch;
    }
    surfels[id.x] = surfel;
    let maturity = saturate(f32(surfel.total_rays) / CONFIDENT_RAYS);
    let wall_normal = unpack_normal(surfel.wall_normal) * f32(surfel.wall_normal != 0u);
    let wall_plane = vec4(wall_normal, surfel.wall_distance_m * 1.01 - dot(wall_normal, relative));
    // Without this minimum, one blocked ray toward the brightest part of the sky would make a new surfel black.
    let sky_visibility = max(surfel.ambient.a, 0.5 - f32(surfel.total_rays) / (4.0 * CONFIDENT_RAYS));
    let ambient = pack_ambient(vec4(surfel.ambient.rgb, sky_visibility));
    let confidence = maturity * maturity;
    visible_surfels[id.x] = VisibleSurfel(position, surfel.normal, ambient, confidence, surfel.color, wall_plane);

    let first_cell = surfel_grid_cell(position - SURFEL_RADIUS);
    for (var index = 0; index < i32(CELLS_PER_SURFEL); index++) {
        let entry = id.x * CELLS_PER_SURFEL + u32(index);
        let cell = first_cell + vec3(index % 3, index / 3 % 3, index / 9);
        next_entries[entry] = atomicExchange(&bucket_heads[bucket_of(cell)], entry + 1u);
    }

    // Rays go first to new surfels, and then to surfels whose noise is large for their brightness.
    let standard_error = sqrt(surfel.variance / (surfel.averaged_rays + 1.0));
    let noise = standard_error / (ambient_brightness(surfel.ambient, unpack_normal(surfel.normal)) + 1e-4);
    let priority = u32(256.0 * clamp(16.0 / (surfel.averaged_rays + 1.0) + 12.0 * noise, 0.05, 2.0));
    atomicAdd(&ray_jobs.total_priority, priority);
    ray_jobs.list[atomicAdd(&ray_jobs.count, 1u)] = vec2(id.x, priority);
}

// The slot that is free or has been unseen longest, or `SURFEL_COUNT` if none can be recycled. In each frame, every
// screen tile searches different slots of the pool, so no two threads contend for a slot.
fn find_free_slot(tile: u32) -> u32 {
    var best_slot = SURFEL_COUNT;
    var longest_unseen = RECYCLE_AFTER_FRAMES;
    let first_slot = (tile + surfel_view.frame * 2731u) % MAX_SCREEN_TILES;
    for (var slot = first_slot; slot < SURFEL_COUNT; slot += MAX_SCREEN_TILES) {
        let is_free = surfels[slot].spawn_tile_m == 0.0;
        let frames_unseen = select(surfel_view.frame - surfels[slot].last_seen_frame, 0xffffffffu, is_free);
        if frames_unseen > longest_unseen {
            best_slot = slot;
            longest_unseen = frames_unseen;
        }
    }
    return best_slot;
}

// Runs once for each screen tile. It probes a few pixels, and may spawn a surfel at the least covered.
@compute @workgroup_size(8, 8)
fn spawn_surfels(@builtin(global_invocation_id) id_in_slice: vec3<u32>) {
    let id = id_in_pass(id_in_slice);
    if any(id.xy >= surfel_view.tile_count) {
        return;
    }
    let tile = id.y * surfel_view.tile_count.x + id.x;
    let seed = hash(tile + hash(surfel_view.frame));
    let jitter = vec2(unit_float(seed), unit_float(hash(seed)));
    var lowest_coverage = MIN_COVERAGE;
    var best_coords = vec2(0);
    let probes_across = select(4u, 2u, IS_DRAFT);
    for (var probe = 0u; probe < probes_across * probes_across; probe++) {
        let probe_xy = vec2(probe % probes_across, probe / probes_across);
        let position_in_tile = fract(vec2<f32>(probe_xy) / f32(probes_across) + jitter);
        let coords = clamp_to_region(pixel_from_tiles(vec2<f32>(id.xy) + position_in_tile));
        let pixel = read_pixel(coords);
        let nearby = blend_surfels(pixel.relative, pixel.normal, can_hold_surfels(pixel.kind));
        if can_hold_surfels(pixel.kind) && nearby.coverage < lowest_coverage && nearby.crowding < MAX_CROWDING {
            lowest_coverage = nearby.coverage;
            best_coords = coords;
        }
    }
    let slot = find_free_slot(tile);
    if lowest_coverage < MIN_COVERAGE && slot < SURFEL_COUNT {
        let pixel = read_pixel(best_coords);
        var surfel: Surfel;
        surfel.vertex_grid_xy = globals.anchor + vec2<i32>(round(grid_steps_from_anchor(pixel.relative.xy)));
        surfel.height = true_height(pixel.relative);
        surfel.normal = pack_normal(pixel.normal);
        surfel.spawn_tile_m = view_distance(pixel.relative) * surfel_view.tile_angle;
        let albedo = terrain_albedo(surfel.height, pixel.normal, textureLoad(colors, best_coords, 0));
        surfel.color = pack4x8unorm(sqrt(albedo).rgbb);
        surfel.last_seen_frame = surfel_view.frame;
        surfel.kind = pixel.kind;
        surfel.object_epoch = surfel_view.object_epoch;
        surfels[slot] = surfel;
    }
}
