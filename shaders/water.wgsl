// Shades water as a rippled, ray-traced reflection over a bed that fades with depth.

const DEEP_WATER_ALBEDO = vec3(0.014, 0.045, 0.055);
// The extinction per metre of depth, for light that travels down to the bed and back.
const WATER_EXTINCTION_PER_M = vec3(0.6, 0.25, 0.22);
const RIPPLE_SLOPE = 0.035;

struct Water {
    // The fraction of the pixel that is water.
    coverage: f32,
    // The position on the water's surface.
    relative: vec3<f32>,
    depth_m: f32,
}

// The water that a pixel shows. Water below the global water level is seen where the pixel's ray descends to that
// level. Water from a polygon layer is draped on the terrain, and has a fixed depth.
fn water_at(pixel: Pixel, on_ray: vec3<f32>) -> Water {
    let intersection = intersect_water_level(on_ray);
    let surface = intersection.xyz;
    let shows_bed = pixel.depth > 0.0 && pixel.kind != SURFACE_SKIRT;
    let level = u32(level_for_cell_width(view_distance(surface) * REFLECTION_CELL_PX / globals.focal_px));
    let bed = terrain_point_at(surface.xy, level);
    let depth_m = light.water_level - select(bed.height, true_height(pixel.relative), shows_bed);
    let is_over_terrain = shows_bed || (pixel.depth == 0.0 && all(bed.xy == surface.xy) && !is_void(bed));
    if intersection.w > 0.0 && is_over_terrain && depth_m > 0.0 {
        return Water(1.0, surface, depth_m);
    }
    return Water(select(0.0, unpack_water_coverage(pixel.data), pixel.kind == SURFACE_TERRAIN), pixel.relative, 8.0);
}

fn ripple_normal(relative: vec3<f32>) -> vec3<f32> {
    let filter_width_m = footprint_m(relative, vec3(0.0, 0.0, 1.0));
    let small_waves = sample_band(NOISE_LAYER, 1u, relative, TOP_DOWN_AXES, filter_width_m).xy;
    let large_waves = sample_band(NOISE_LAYER, 2u, relative, TOP_DOWN_AXES, filter_width_m).zw;
    let waves = small_waves + 0.5 * large_waves;
    // The wind ripples some areas and leaves others calm.
    let wind = saturate(0.6 + 1.5 * sample_band(NOISE_LAYER, 4u, relative, TOP_DOWN_AXES, filter_width_m).x);
    return normalize(vec3(waves * wind * RIPPLE_SLOPE, 1.0));
}

// The radiance of the object, terrain or sky that is seen from the water's surface in `direction`.
fn trace_reflection(water: Water, direction: vec3<f32>) -> vec3<f32> {
    let cell_angle = REFLECTION_CELL_PX / globals.focal_px;
    let cell_m = view_distance(water.relative) * cell_angle;
    let start = terrain_point_at(water.relative.xy, u32(level_for_cell_width(cell_m)));
    let height = max(true_height(water.relative), start.height) + 0.01 * cell_m;
    // Where there is no water, the ray starts above everything and ends at once.
    let start_height = select(1e9, height, water.coverage > 0.0);
    let cell_size = vec2(cell_m, cell_angle / max(length(direction.xy), 0.05));
    let marched = march(start, start_height, direction, THIN_RAY, cell_size);
    if HAS_OBJECTS {
        let max_distance = select(UNLIMITED, marched.span.y, is_hit(marched)) * f32(water.coverage > 0.0);
        let object = trace_objects(water.relative, direction, max_distance, false);
        if object.distance < max_distance {
            let foliage_normal = normalize(vec3(0.0, 0.0, 0.6) - direction);
            let normal = select(object.normal, foliage_normal, all(object.normal == vec3(0.0)));
            return linear_from_srgb(object.color) * irradiance(normal, 0.7, unoccluded_ambient(normal));
        }
    }
    if !is_hit(marched) {
        return displayed_sky(direction);
    }
    let hit = terrain_hit_point(start, height, direction, marched);
    let normal = normal_at(hit);
    let ambient = unoccluded_ambient(normal) * vec4(1.0, 1.0, 1.0, 0.9);
    let albedo = terrain_albedo(hit.height, normal, imagery_at(hit));
    let sun_visibility = terrain_sun_visibility(hit, hit.height + ray_bias(hit));
    let radiance = albedo * irradiance(normal, sun_visibility, ambient);
    // Only the haze beyond the water is applied here. The haze between the water and the eye is applied later.
    let transmittance = haze_transmittance(relative_at_height(hit.xy, hit.height)) / haze_transmittance(water.relative);
    return mix(displayed_sky(direction), radiance, saturate(transmittance));
}

fn water_radiance(water: Water, bed_radiance: vec3<f32>, sun_visibility: f32) -> vec3<f32> {
    let toward_eye = -normalize(line_of_sight(water.relative));
    let normal = ripple_normal(water.relative);
    let reflected = reflect(-toward_eye, normal);
    let direction = normalize(vec3(reflected.xy, max(abs(reflected.z), 0.002)));
    // Schlick's approximation. Still water reflects 2% head on, and ripples too small to draw raise that to 5%.
    let fresnel = 0.05 + 0.95 * pow(1.0 - saturate(dot(normal, toward_eye)), 5.0);
    let from_sun = direction - globals.toward_sun;
    let sun_glint = light.sun_irradiance * sun_visibility * 60.0 * exp(-dot(from_sun, from_sun) * 400.0);
    let deep_radiance = DEEP_WATER_ALBEDO * irradiance(vec3(0.0, 0.0, 1.0), sun_visibility, vec4(0.0, 0.0, 0.0, 1.0));
    let from_below = mix(deep_radiance, 0.7 * bed_radiance, exp(-WATER_EXTINCTION_PER_M * water.depth_m));
    return mix(from_below, trace_reflection(water, direction) + sun_glint, fresnel);
}
