// Casts each surfel's rays, and keeps a moving average of the light that they find.
//
// A ray that hits the terrain or an object returns the sunlit colour there, plus the ambient light of the surfels
// there. Where there are no surfels, such as out of view, the ray bounces on as in a path tracer.

override HAS_COLOR_BLEEDING = false;

// The maximum number of rays that one surfel casts in one frame.
const MAX_RAYS = 32.0;
// The lengths of the long-term and the short-term moving averages, in rays.
const MAX_AVERAGED_RAYS = 600.0;
const RECENT_RAYS = 24.0;
// The steps of a low-discrepancy sequence, as fractions of 2³²: Roberts's R2 sequence for a ray's direction, and √2
// and √7 for its origin.
const SEQUENCE_STEPS = vec4(3242174889u, 2447445414u, 1779033704u, 2773480762u);

// An orthonormal basis of two tangents and the normal, by the method of Duff and others.
fn tangent_basis(normal: vec3<f32>) -> mat3x3<f32> {
    let z_sign = select(-1.0, 1.0, normal.z >= 0.0);
    let scale = -1.0 / (z_sign + normal.z);
    let tangent = vec3(
        1.0 + z_sign * scale * normal.x * normal.x,
        z_sign * scale * normal.x * normal.y,
        -z_sign * normal.x,
    );
    return mat3x3(tangent, cross(normal, tangent), normal);
}

// A direction in the hemisphere around a normal, with probability proportional to the cosine of the angle between them.
fn cosine_weighted_direction(normal: vec3<f32>, random: vec2<f32>) -> vec3<f32> {
    let azimuth = 6.2831853 * random.y;
    return tangent_basis(normal) * vec3(vec2(cos(azimuth), sin(azimuth)) * sqrt(random.x), sqrt(1.0 - random.x));
}

// Converts random bits to four numbers in [0, 1).
fn unit_floats(bits: vec4<u32>) -> vec4<f32> {
    return vec4<f32>(bits >> vec4(8u)) / 16777216.0;
}

fn four_hashes(seed: u32) -> vec4<u32> {
    return vec4(hash(seed), hash(seed + 1u), hash(seed + 2u), hash(seed + 3u));
}

// The result of one surfel's rays in one frame.
struct RayBatch {
    ambient: vec4<f32>,
    mean_square_brightness: f32,
    // xyz: the normal of the nearest wall. w: the distance to that wall.
    nearest_wall: vec4<f32>,
}

// A point on a surface where a path starts or bounces.
struct PathVertex {
    // The terrain at the vertex, or below it.
    terrain: TerrainPoint,
    relative: vec3<f32>,
    normal: vec3<f32>,
    albedo: vec3<f32>,
    is_on_terrain: bool,
}

fn vertex_on_terrain(point: TerrainPoint) -> PathVertex {
    return PathVertex(point, relative_at_height(point.xy, point.height), normal_at(point), vec3(0.0), true);
}

// The true height at which a ray leaves a vertex. It clears the terrain by `bias_scale` times the usual bias.
fn ray_start_height(origin: PathVertex, bias_scale: f32) -> f32 {
    let rounding_margin = bias_scale * globals.height_step_m * f32(bias_scale < 1.0);
    let min_height = origin.terrain.height + bias_scale * ray_bias(origin.terrain) + rounding_margin;
    return select(max(true_height(origin.relative), min_height), min_height, origin.is_on_terrain);
}

// Chooses where a path starts. Paths start from all over the surfel's disc, so that its light is not that of a single
// point. They never start beyond a wall, and `nearest_wall` records the nearest wall found.
fn first_vertex(
    surfel: Surfel,
    random: vec2<f32>,
    tile_m: f32,
    level: u32,
    nearest_wall: ptr<function, vec4<f32>>,
) -> PathVertex {
    let center = surfel_relative(surfel);
    let normal = unpack_normal(surfel.normal);
    let spread = select(0.5, 1.0, surfel.kind == SURFACE_TERRAIN);
    var offset = tangent_basis(normal) * vec3((random - 0.5) * tile_m * spread, 0.0);
    if HAS_OBJECTS {
        let max_distance = 2.0 * SURFEL_RADIUS * tile_m / max(length(offset), 1e-6);
        let wall = trace_objects(center + normal * 0.15 * tile_m, offset, max_distance, false);
        let wall_distance_m = -dot(wall.normal, offset) * wall.distance;
        if wall.distance < max_distance && wall_distance_m > 0.0 && dot(wall.normal, normal) < 0.7 {
            *nearest_wall = select(*nearest_wall, vec4(wall.normal, wall_distance_m), wall_distance_m < nearest_wall.w);
            offset *= min(0.8 * wall.distance, 1.0);
        }
    }
    var origin = vertex_on_terrain(terrain_point_at(center.xy + offset.xy, level));
    if HAS_OBJECTS && surfel.kind != SURFACE_TERRAIN {
        origin = PathVertex(origin.terrain, center + offset, normal, vec3(0.0), false);
    }
    return origin;
}

// The first surface that a ray hits. The result's normal is zero if the ray hits nothing.
fn next_vertex(origin: PathVertex, direction: vec3<f32>) -> PathVertex {
    let height = ray_start_height(origin, 0.3);
    let marched = march(origin.terrain, height, direction, THIN_RAY, GROWING_CELLS);
    var next = origin;
    next.normal = direction * f32(is_hit(marched));
    if HAS_COLOR_BLEEDING && is_hit(marched) {
        next = vertex_on_terrain(terrain_hit_point(origin.terrain, height, direction, marched));
        next.albedo = terrain_albedo(next.terrain.height, next.normal, imagery_at(next.terrain));
    }
    if HAS_OBJECTS {
        let start = nudge_off_surface(origin.relative, origin.normal * 0.3);
        let max_distance = select(UNLIMITED, marched.span.y / max(length(direction.xy), 1e-4), is_hit(marched));
        let hit = trace_objects(start, direction, max_distance, false);
        let relative = start + direction * hit.distance;
        // The last cell of the march can hold both a wall and the terrain hit, so the two distances are compared.
        if hit.distance < max_distance
            && !(HAS_COLOR_BLEEDING && is_hit(marched) && distance(next.relative, start) < hit.distance) {
            let normal = select(hit.normal, -direction, all(hit.normal == vec3(0.0)));
            let terrain = terrain_point_at(relative.xy, origin.terrain.level);
            next = PathVertex(terrain, relative, normal, linear_from_srgb(hit.color), false);
        }
    }
    return next;
}

fn cast_rays(index: u32, surfel: Surfel, ray_count: u32) -> RayBatch {
    let surfel_normal = unpack_normal(surfel.normal);
    let tile_m = view_distance(surfel_relative(surfel)) * surfel_view.tile_angle;
    let level = u32(level_for_cell_width(tile_m / CELLS_PER_SCREEN_TILE));
    let sequence_start = four_hashes(4u * index);

    var batch = RayBatch();
    var nearest_wall = vec4(0.0, 0.0, 0.0, UNLIMITED);
    var path_light = vec4(0.0);
    var throughput = vec3(0.0);
    var current: PathVertex;
    var is_new_path = true;
    var seed = hash(index + hash(surfel_view.frame));
    // One loop runs every segment of every path, which keeps neighbouring threads from diverging.
    for (var ray = 0u; ray < ray_count; ray += u32(is_new_path)) {
        seed = hash(seed);
        let sequence_bits = sequence_start + SEQUENCE_STEPS * (surfel.total_rays + ray);
        let random = unit_floats(select(four_hashes(seed), sequence_bits, is_new_path));
        if is_new_path {
            current = first_vertex(surfel, random.zw, tile_m, level, &nearest_wall);
            path_light = vec4(0.0, 0.0, 0.0, 1.0);
            throughput = vec3(1.0);
        }
        let normal = current.normal;
        let direction = cosine_weighted_direction(normal, random.xy);
        current = next_vertex(current, direction);
        let sky = sky_radiance(direction) * f32(direction.z > 0.0);
        var continues = false;
        if all(current.normal == vec3(0.0)) {
            // The sky's direct light on the surfel is known exactly, so a path's first ray samples only its occlusion.
            let off_site_land = off_site_radiance() * f32(direction.z <= 0.0);
            path_light += vec4(throughput * (off_site_land + sky * f32(!is_new_path)), 0.0);
        } else {
            path_light.a -= f32(is_new_path) * luminance(sky) / max(luminance(sky_irradiance(normal)), 1e-6);
            if HAS_COLOR_BLEEDING {
                throughput *= current.albedo;
                let nearby = blend_surfels(current.relative, current.normal, true);
                let has_surfels = nearby.weight > 0.5;
                let past_terrain = terrain_sun_visibility(current.terrain, ray_start_height(current, 1.0));
                let sun_visibility = apply_object_shadows(past_terrain, current.relative, current.normal);
                let ambient = nearby.ambient * f32(has_surfels);
                path_light += vec4(throughput * irradiance(current.normal, sun_visibility, ambient), 0.0);
                // Russian roulette ends the path without bias.
                let survival_chance = min(2.0 * max(throughput.r, max(throughput.g, throughput.b)), 0.9);
                continues = !has_surfels && unit_float(hash(~seed)) < survival_chance;
                throughput /= max(survival_chance, 1e-6);
            }
        }
        is_new_path = !continues;
        if is_new_path {
            let brightness = ambient_brightness(path_light, surfel_normal);
            batch = RayBatch(
                batch.ambient + path_light / f32(ray_count),
                batch.mean_square_brightness + brightness * brightness / f32(ray_count),
                nearest_wall,
            );
        }
    }
    return batch;
}

// Adds a batch to a surfel's moving averages. The long-term average drops its history when the short-term mean drifts
// from it by more than noise explains.
fn accumulate(previous: Surfel, batch: RayBatch, ray_count: f32) -> Surfel {
    var surfel = previous;
    let normal = unpack_normal(surfel.normal);
    let batch_brightness = ambient_brightness(batch.ambient, normal);
    let recent_weight = ray_count / (ray_count + min(surfel.averaged_rays, RECENT_RAYS));
    surfel.recent_brightness = mix(surfel.recent_brightness, batch_brightness, recent_weight);

    let difference = abs(surfel.recent_brightness - ambient_brightness(surfel.ambient, normal));
    let expected_noise = sqrt(surfel.variance / RECENT_RAYS) + 0.02 * surfel.recent_brightness + 1e-6;
    let drift = difference / expected_noise;
    let kept_rays = mix(surfel.averaged_rays, min(surfel.averaged_rays, RECENT_RAYS), smoothstep(2.5, 5.0, drift));
    surfel.averaged_rays = min(kept_rays, MAX_AVERAGED_RAYS) + ray_count;
    surfel.ambient = mix(surfel.ambient, batch.ambient, ray_count / surfel.averaged_rays);

    let mean = ambient_brightness(surfel.ambient, normal);
    let batch_variance = max(batch.mean_square_brightness + mean * (mean - 2.0 * batch_brightness), 0.0);
    surfel.variance = mix(surfel.variance, batch_variance, ray_count / surfel.averaged_rays);
    surfel.total_rays += u32(ray_count);
    if batch.nearest_wall.w < select(surfel.wall_distance_m, UNLIMITED, surfel.wall_normal == 0u) {
        surfel.wall_normal = pack_normal(batch.nearest_wall.xyz);
        surfel.wall_distance_m = batch.nearest_wall.w;
    }
    return surfel;
}

@compute @workgroup_size(64)
fn trace_surfels(@builtin(global_invocation_id) id: vec3<u32>) {
    // Jobs are interleaved among the rows of workgroups, so every slice gets its share of even a short list.
    let index = (id.x / 64u * JOB_ROWS + id.y + globals.first_workgroup_row) * 64u + id.x % 64u;
    if index >= atomicLoad(&ray_jobs.count) {
        return;
    }
    let job = ray_jobs.list[index];
    let budget_share = surfel_view.ray_budget * f32(job.y) / f32(atomicLoad(&ray_jobs.total_priority));
    let ray_count = floor(min(budget_share + unit_float(hash(job.x ^ hash(surfel_view.frame))), MAX_RAYS));
    if ray_count > 0.0 {
        surfels[job.x] = accumulate(surfels[job.x], cast_rays(job.x, surfels[job.x], u32(ray_count)), ray_count);
    }
}
