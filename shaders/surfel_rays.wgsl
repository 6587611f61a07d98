// Each surfel's rays, and the moving average of what they find.
//
// A ray that meets the ground returns that ground's sunlit colour, and the ambient light of the
// surfels there. Where there are none, as out of view, it carries on as a path.

override BLEEDS = false;

const MOST_RAYS = 32.0;
const LONGEST_MEMORY = 600.0;
const RECENT_RAYS = 24.0;
// Steps, as fractions of 2³²: Roberts's R2 sequence for a ray's direction, √2 and √7 for its start.
const SEQUENCE = vec4(3242174889u, 2447445414u, 1779033704u, 2773480762u);

// A direction about a normal, as likely as the light from it counts.
fn cosine_weighted(normal: vec3<f32>, dice: vec2<f32>) -> vec3<f32> {
    // The frame of Duff and others; ground never faces straight down.
    let squeeze = -1.0 / (1.0 + normal.z);
    let east = vec3(1.0 + squeeze * normal.x * normal.x, squeeze * normal.x * normal.y, -normal.x);
    let turn = 6.2831853 * dice.y;
    return (east * cos(turn) + cross(normal, east) * sin(turn)) * sqrt(dice.x) + normal * sqrt(1.0 - dice.x);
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
}

fn cast_rays(index: u32, surfel: Surfel, count: u32) -> Batch {
    let middle = surfel_relative(surfel);
    let facing = unpack_normal(surfel.normal);
    let tile_m = length(middle) * view.tile_angle;
    let level = u32(level_for(tile_m / CELLS_PER_TILE));
    let offsets = four_hashes(4u * index);

    var batch = Batch();
    var path = vec4(0.0);
    var carried = vec3(0.0);
    var here: Footing;
    var is_first = true;
    var seed = hash(index + hash(view.frame));
    // One loop runs every leg of every path, which keeps neighbouring threads in step.
    for (var ray = 0u; ray < count; ray += u32(is_first)) {
        seed = hash(seed);
        let dice = fractions(select(four_hashes(seed), offsets + SEQUENCE * (surfel.rays + ray), is_first));
        if is_first {
            // Rays leave from all over the disc, or its light would be that of one chance spot.
            here = footing(middle.xy + (dice.zw - 0.5) * tile_m * facing.z, level);
            path = vec4(0.0, 0.0, 0.0, 1.0);
            carried = vec3(1.0);
        }
        let normal = normal_at(here);
        let direction = cosine_weighted(normal, dice.xy);
        let height = here.height + 0.3 * lift(here) + 0.3 * globals.height_step_m;
        let found = march(here, height, direction, THIN, FAR_GRAIN);
        let sky = sky_radiance(direction) * f32(direction.z > 0.0);
        var goes_on = false;
        if !is_hit(found) {
            // The sky's own light on the surfel is known exactly; only what blocks it is sampled.
            let unknown_land = UNKNOWN_ALBEDO * light.on_level * f32(direction.z <= 0.0);
            path += vec4(carried * (unknown_land + sky * f32(!is_first)), 0.0);
        } else {
            path.a -= f32(is_first) * luminance(sky) / max(luminance(sky_irradiance(normal)), 1e-6);
            if BLEEDS {
                here = landing(here, height, direction, found);
                let met = normal_at(here);
                carried *= ground_albedo(here.height, met, photo_at(here));
                let near = blend(relative_at(here.xy, here.height), met, true);
                let is_known = near.trust > 0.5;
                path += vec4(carried * irradiance(met, sun_share(here, here.height + lift(here)), near.ambient * f32(is_known)), 0.0);
                let odds = min(2.0 * max(carried.r, max(carried.g, carried.b)), 0.9);
                goes_on = !is_known && fraction(hash(~seed)) < odds;
                carried /= max(odds, 1e-6);
            }
        }
        is_first = !goes_on;
        if is_first {
            let bright = brightness(path, facing);
            batch = Batch(batch.ambient + path / f32(count), batch.mean_square + bright * bright / f32(count));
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
    return surfel;
}

@compute @workgroup_size(64)
fn trace(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= atomicLoad(&jobs.count) {
        return;
    }
    let job = jobs.list[id.x];
    let due = view.ray_budget * f32(job.y) / f32(atomicLoad(&jobs.total_need));
    let count = floor(min(due + fraction(hash(job.x ^ hash(view.frame))), MOST_RAYS));
    if count > 0.0 {
        surfels[job.x] = averaged(surfels[job.x], cast_rays(job.x, surfels[job.x], u32(count)), count);
    }
}
