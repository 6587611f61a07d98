// Each surfel's rays, and the moving average of what they find.
//
// A ray that meets the ground or an object returns its sunlit colour, and the ambient light of the
// surfels there. Where there are none, as out of view, it carries on as a path.

override BLEEDS = false;

const MOST_RAYS = 32.0;
const LONGEST_MEMORY = 600.0;
const RECENT_RAYS = 24.0;
// Steps, as fractions of 2³²: Roberts's R2 sequence for a ray's direction, √2 and √7 for its start.
const SEQUENCE = vec4(3242174889u, 2447445414u, 1779033704u, 2773480762u);

// Two tangents and the normal, by the method of Duff and others.
fn frame_of(normal: vec3<f32>) -> mat3x3<f32> {
    let side = select(-1.0, 1.0, normal.z >= 0.0);
    let squeeze = -1.0 / (side + normal.z);
    let east = vec3(1.0 + side * squeeze * normal.x * normal.x, side * squeeze * normal.x * normal.y, -side * normal.x);
    return mat3x3(east, cross(normal, east), normal);
}

// A direction about a normal, as likely as the light from it counts.
fn cosine_weighted(normal: vec3<f32>, dice: vec2<f32>) -> vec3<f32> {
    let turn = 6.2831853 * dice.y;
    return frame_of(normal) * vec3(vec2(cos(turn), sin(turn)) * sqrt(dice.x), sqrt(1.0 - dice.x));
}

fn fractions(bits: vec4<u32>) -> vec4<f32> {
    return vec4<f32>(bits >> vec4(8u)) / 16777216.0;
}

fn four_hashes(seed: u32) -> vec4<u32> {
    return vec4(hash(seed), hash(seed + 1u), hash(seed + 2u), hash(seed + 3u));
}

struct Batch {
    ambient: vec4<f32>,
    // Of brightness.
    mean_square: f32,
    // The normal of the nearest wall, and how far off it is.
    fence: vec4<f32>,
}

// Where a ray leaves from.
struct Spot {
    // The ground there, or below.
    here: Footing,
    relative: vec3<f32>,
    normal: vec3<f32>,
    albedo: vec3<f32>,
    is_ground: bool,
}

fn on_ground(here: Footing) -> Spot {
    return Spot(here, relative_at(here.xy, here.height), normal_at(here), vec3(0.0), true);
}

// A true height that is `share` of the usual way clear of the ground.
fn start_height(spot: Spot, share: f32) -> f32 {
    let least = spot.here.height + share * lift(spot.here) + share * globals.height_step_m * f32(share < 1.0);
    return select(max(true_height(spot.relative), least), least, spot.is_ground);
}

// Rays leave from all over the disc, or its light would be that of one chance spot; but not from
// beyond a wall, which becomes the surfel's fence.
fn first_spot(surfel: Surfel, dice: vec2<f32>, tile_m: f32, level: u32, fence: ptr<function, vec4<f32>>) -> Spot {
    let middle = surfel_relative(surfel);
    let facing = unpack_normal(surfel.normal);
    var offset = frame_of(facing) * vec3((dice - 0.5) * tile_m * select(0.5, 1.0, surfel.kind == GROUND), 0.0);
    if HAS_OBJECTS {
        let limit = 2.0 * RADIUS * tile_m / max(length(offset), 1e-6);
        let wall = trace_objects(middle + facing * 0.15 * tile_m, offset, limit, false);
        let away_m = -dot(wall.normal, offset) * wall.distance;
        if wall.distance < limit && away_m > 0.0 && dot(wall.normal, facing) < 0.7 {
            *fence = select(*fence, vec4(wall.normal, away_m), away_m < fence.w);
            offset *= min(0.8 * wall.distance, 1.0);
        }
    }
    var spot = on_ground(footing(middle.xy + offset.xy, level));
    if HAS_OBJECTS && surfel.kind != GROUND {
        spot = Spot(spot.here, middle + offset, facing, vec3(0.0), false);
    }
    return spot;
}

// The first surface along a ray. Its normal is zero if there is none.
fn next_spot(spot: Spot, direction: vec3<f32>) -> Spot {
    let height = start_height(spot, 0.3);
    let found = march(spot.here, height, direction, THIN, FAR_GRAIN);
    var met = spot;
    met.normal = direction * f32(is_hit(found));
    if BLEEDS && is_hit(found) {
        met = on_ground(landing(spot.here, height, direction, found));
        met.albedo = ground_albedo(met.here.height, met.normal, photo_at(met.here));
    }
    if HAS_OBJECTS {
        let start = off_surface(spot.relative, spot.normal * 0.3);
        let limit = select(ENDLESS, found.span.y / max(length(direction.xy), 1e-4), is_hit(found));
        let hit = trace_objects(start, direction, limit, false);
        let relative = start + direction * hit.distance;
        // The ground's own cell can hold both a wall and the place where the ray lands.
        if hit.distance < limit && !(BLEEDS && is_hit(found) && distance(met.relative, start) < hit.distance) {
            let normal = select(hit.normal, -direction, all(hit.normal == vec3(0.0)));
            met = Spot(footing(relative.xy, spot.here.level), relative, normal, linear_from_srgb(hit.color), false);
        }
    }
    return met;
}

fn cast_rays(index: u32, surfel: Surfel, count: u32) -> Batch {
    let facing = unpack_normal(surfel.normal);
    let tile_m = length(surfel_relative(surfel)) * view.tile_angle;
    let level = u32(level_for(tile_m / CELLS_PER_TILE));
    let offsets = four_hashes(4u * index);

    var batch = Batch();
    var fence = vec4(0.0, 0.0, 0.0, ENDLESS);
    var path = vec4(0.0);
    var carried = vec3(0.0);
    var spot: Spot;
    var is_first = true;
    var seed = hash(index + hash(view.frame));
    // One loop runs every leg of every path, which keeps neighbouring threads in step.
    for (var ray = 0u; ray < count; ray += u32(is_first)) {
        seed = hash(seed);
        let dice = fractions(select(four_hashes(seed), offsets + SEQUENCE * (surfel.rays + ray), is_first));
        if is_first {
            spot = first_spot(surfel, dice.zw, tile_m, level, &fence);
            path = vec4(0.0, 0.0, 0.0, 1.0);
            carried = vec3(1.0);
        }
        let normal = spot.normal;
        let direction = cosine_weighted(normal, dice.xy);
        spot = next_spot(spot, direction);
        let sky = sky_radiance(direction) * f32(direction.z > 0.0);
        var goes_on = false;
        if all(spot.normal == vec3(0.0)) {
            // The sky's own light on the surfel is known exactly; only what blocks it is sampled.
            let unknown_land = UNKNOWN_ALBEDO * light.on_level * f32(direction.z <= 0.0);
            path += vec4(carried * (unknown_land + sky * f32(!is_first)), 0.0);
        } else {
            path.a -= f32(is_first) * luminance(sky) / max(luminance(sky_irradiance(normal)), 1e-6);
            if BLEEDS {
                carried *= spot.albedo;
                let near = blend(spot.relative, spot.normal, true);
                let is_known = near.trust > 0.5;
                let sun = past_objects(sun_share(spot.here, start_height(spot, 1.0)), spot.relative, spot.normal);
                path += vec4(carried * irradiance(spot.normal, sun, near.ambient * f32(is_known)), 0.0);
                let odds = min(2.0 * max(carried.r, max(carried.g, carried.b)), 0.9);
                goes_on = !is_known && fraction(hash(~seed)) < odds;
                carried /= max(odds, 1e-6);
            }
        }
        is_first = !goes_on;
        if is_first {
            let bright = brightness(path, facing);
            batch = Batch(batch.ambient + path / f32(count), batch.mean_square + bright * bright / f32(count), fence);
        }
    }
    return batch;
}

// The average forgets its past when the short-term mean drifts from it by more than noise explains.
fn averaged(before: Surfel, batch: Batch, count: f32) -> Surfel {
    var surfel = before;
    let normal = unpack_normal(surfel.normal);
    let fresh = brightness(batch.ambient, normal);
    surfel.recent = mix(surfel.recent, fresh, count / (count + min(surfel.memory, RECENT_RAYS)));
    let drift = abs(surfel.recent - brightness(surfel.ambient, normal)) / (sqrt(surfel.variance / RECENT_RAYS) + 0.02 * surfel.recent + 1e-6);
    surfel.memory = min(mix(surfel.memory, min(surfel.memory, RECENT_RAYS), smoothstep(2.5, 5.0, drift)), LONGEST_MEMORY) + count;
    surfel.ambient = mix(surfel.ambient, batch.ambient, count / surfel.memory);
    let mean = brightness(surfel.ambient, normal);
    surfel.variance = mix(surfel.variance, max(batch.mean_square + mean * (mean - 2.0 * fresh), 0.0), count / surfel.memory);
    surfel.rays += u32(count);
    if batch.fence.w < select(surfel.fence_m, ENDLESS, surfel.fence == 0u) {
        surfel.fence = pack_normal(batch.fence.xyz);
        surfel.fence_m = batch.fence.w;
    }
    return surfel;
}

@compute @workgroup_size(64)
fn trace(@builtin(global_invocation_id) id: vec3<u32>) {
    // Rows take turns, so that every slice has its share of the list, however short that is.
    let index = (id.x / 64u * JOB_ROWS + id.y + globals.first_group) * 64u + id.x % 64u;
    if index >= atomicLoad(&jobs.count) {
        return;
    }
    let job = jobs.list[index];
    let due = view.ray_budget * f32(job.y) / f32(atomicLoad(&jobs.total_need));
    let count = floor(min(due + fraction(hash(job.x ^ hash(view.frame))), MOST_RAYS));
    if count > 0.0 {
        surfels[job.x] = averaged(surfels[job.x], cast_rays(job.x, surfels[job.x], u32(count)), count);
    }
}
