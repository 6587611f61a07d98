// Water: a rippled mirror over a bed that fades with depth.

const DEEP_WATER = vec3(0.014, 0.045, 0.055);
// Extinction in a metre of depth, there and back.
const MURK = vec3(0.6, 0.25, 0.22);
const RIPPLE_SLOPE = 0.035;

struct Water {
    // How much of the pixel it covers.
    share: f32,
    relative: vec3<f32>,
    depth_m: f32,
}

// A polygon's water lies on the ground. That of the level is where the pixel's ray comes down to it.
fn water_at(pixel: Pixel, ray: vec3<f32>) -> Water {
    let level = water_level_along(ray);
    let surface = level.xyz;
    let is_solid = pixel.depth > 0.0 && pixel.kind != WALL;
    let bed = footing(surface.xy, u32(level_for(length(surface) * MIRROR_CELL_PX / globals.focal_px)));
    let depth_m = light.water_level - select(bed.height, true_height(pixel.relative), is_solid);
    let is_over_ground = is_solid || (pixel.depth == 0.0 && all(bed.xy == surface.xy) && !is_void(bed));
    if level.w > 0.0 && is_over_ground && depth_m > 0.0 {
        return Water(1.0, surface, depth_m);
    }
    return Water(select(0.0, water_share(pixel.data), pixel.kind == GROUND), pixel.relative, 8.0);
}

fn rippled(relative: vec3<f32>) -> vec3<f32> {
    let width_m = footprint_m(relative, vec3(0.0, 0.0, 1.0));
    let waves = band_texel(NOISE_LAYER, 1u, relative, FROM_ABOVE, width_m).xy + 0.5 * band_texel(NOISE_LAYER, 2u, relative, FROM_ABOVE, width_m).zw;
    // The wind ruffles some stretches and leaves others calm.
    let wind = saturate(0.6 + 1.5 * band_texel(NOISE_LAYER, 4u, relative, FROM_ABOVE, width_m).x);
    return normalize(vec3(waves * wind * RIPPLE_SLOPE, 1.0));
}

fn mirrored(water: Water, direction: vec3<f32>) -> vec3<f32> {
    let angle = MIRROR_CELL_PX / globals.focal_px;
    let cell_m = length(water.relative) * angle;
    let here = footing(water.relative.xy, u32(level_for(cell_m)));
    let height = max(true_height(water.relative), here.height) + 0.01 * cell_m;
    // Where there is no water, the ray starts above everything and ends at once.
    let start = select(1e9, height, water.share > 0.0);
    let found = march(here, start, direction, THIN, vec2(cell_m, angle / max(length(direction.xy), 0.05)));
    if HAS_OBJECTS {
        let limit = select(ENDLESS, found.span.y, is_hit(found)) * f32(water.share > 0.0);
        let object = trace_objects(water.relative, direction, limit, false);
        if object.distance < limit {
            let normal = select(object.normal, normalize(vec3(0.0, 0.0, 0.6) - direction), all(object.normal == vec3(0.0)));
            return linear_from_srgb(object.color) * irradiance(normal, 0.7, open_ambient(normal));
        }
    }
    if !is_hit(found) {
        return shown_sky(direction);
    }
    let met = landing(here, height, direction, found);
    let normal = normal_at(met);
    let ambient = open_ambient(normal) * vec4(1.0, 1.0, 1.0, 0.9);
    let lit = ground_albedo(met.height, normal, photo_at(met)) * irradiance(normal, sun_share(met, met.height + lift(met)), ambient);
    let beyond = haze_transmittance(relative_at(met.xy, met.height)) / haze_transmittance(water.relative);
    return mix(shown_sky(direction), lit, saturate(beyond));
}

fn water_radiance(water: Water, bed: vec3<f32>, sun_share: f32) -> vec3<f32> {
    let toward_eye = -normalize(water.relative);
    let normal = rippled(water.relative);
    let reflected = reflect(-toward_eye, normal);
    let direction = normalize(vec3(reflected.xy, max(abs(reflected.z), 0.002)));
    // Schlick's approximation. Ripples too small to draw raise the 2% that still water has head on.
    let fresnel = 0.05 + 0.95 * pow(1.0 - saturate(dot(normal, toward_eye)), 5.0);
    let from_sun = direction - globals.toward_sun;
    let glitter = light.sun * sun_share * 60.0 * exp(-dot(from_sun, from_sun) * 400.0);
    let deep = DEEP_WATER * irradiance(vec3(0.0, 0.0, 1.0), sun_share, vec4(0.0, 0.0, 0.0, 1.0));
    let body = mix(deep, 0.7 * bed, exp(-MURK * water.depth_m));
    return mix(body, mirrored(water, direction) + glitter, fresnel);
}
