// What lies between the eye and the ground: haze, even fog and valley fog.
//
// Haze tends to the colour of the sky behind it, and the fogs cover sky and ground alike, so no
// line shows at the horizon.

override HAS_FOG = false;

// Even fog reaches this far above the eye and the highest ground.
const FOG_CEILING_M = 800.0;
// Valley fog thins out over about this height.
const VALLEY_FOG_EDGE_M = 18.0;
const VALLEY_FOG_FADE_M = 30000.0;
const FOG_ALBEDO = 0.8;
// How far off the sky counts as, for fog.
const SKY_DISTANCE_M = 300000.0;

// The sky as it is shown. About a low sun it is many times brighter than the ground, and is held
// back as by a photographer's graded filter, so that it keeps its colours.
fn shown_sky(direction: vec3<f32>) -> vec3<f32> {
    const BRIGHTEST = 0.72;
    let sky = sky_radiance(direction);
    let excess = dot(sky, vec3(0.4, 0.45, 0.15)) / BRIGHTEST;
    return sky * inverseSqrt(sqrt(1.0 + excess * excess * excess * excess));
}

// The mean density, between two heights, of air that thins by a factor e every `scale_m`.
fn mean_density(ends: vec2<f32>, scale_m: f32) -> f32 {
    let rise = max(abs(ends.x - ends.y) / scale_m, 0.001);
    return exp(-max(min(ends.x, ends.y), 0.0) / scale_m) * (1.0 - exp(-rise)) / rise;
}

fn haze_transmittance(relative: vec3<f32>) -> vec3<f32> {
    let ends = vec2(globals.eye_height.x, true_height(relative));
    let distance = length(relative);
    let extinction = RAYLEIGH_PER_M * mean_density(ends, RAYLEIGH_HEIGHT_M) + MIE_PER_M * mean_density(ends, MIE_HEIGHT_M);
    // A view from above crosses all of the air, whose true haze would wash out a map.
    let steepness = saturate(-relative.z / distance * 3.0);
    return exp(-light.haze * extinction * distance * mix(1.0, 0.3, steepness));
}

// The optical depths of the even fog and of the valley fog, on the way to a true height.
fn fog_depths(distance: f32, height: f32) -> vec2<f32> {
    let eye = globals.eye_height.x;
    let ceiling = max(eye, globals.height_range.y) + FOG_CEILING_M;
    let under_ceiling = (ceiling - eye) / (max(height, ceiling) - eye);
    // Density is a logistic curve of height, whose integral is the softplus.
    let ends = (light.valley_fog_top - vec2(min(eye, height), max(eye, height) + 0.5)) / VALLEY_FOG_EDGE_M;
    let below = max(ends, vec2(0.0)) + log(1.0 + exp(-abs(ends)));
    return distance * vec2(light.fog * under_ceiling, light.valley_fog * (below.x - below.y) / max(ends.x - ends.y, 0.01));
}

// The share of a point's own colour that reaches the eye.
fn clarity(relative: vec3<f32>) -> f32 {
    let fogs = fog_depths(length(relative), true_height(relative));
    return haze_transmittance(relative).g * exp(-fogs.x - fogs.y);
}

// `sky` is the sky's colour in that direction.
fn fogged(radiance: vec3<f32>, direction: vec3<f32>, sky: vec3<f32>, fogs: vec2<f32>) -> vec3<f32> {
    let sunward = max(dot(direction, globals.toward_sun), 0.0);
    let glow = light.sun * (0.06 + 0.2 * pow(sunward, 8.0));
    let color = FOG_ALBEDO * (light.on_level + 0.6 * glow);
    // Seen from above, the top of the valley fog fades into the haze as ground would.
    let to_top = max(globals.eye_height.x - light.valley_fog_top, 0.0) * globals.exaggeration / max(-direction.z, 1e-4);
    let top = mix(sky, color, exp(-to_top / VALLEY_FOG_FADE_M));
    return mix(color, mix(top, radiance, exp(-fogs.y)), exp(-fogs.x));
}

// What the eye sees along a ray: the sky, or else a point that gives off `radiance`.
fn through_air(radiance: vec3<f32>, relative: vec3<f32>, ray: vec3<f32>, is_sky: bool) -> vec3<f32> {
    let direction = normalize(select(relative, ray, is_sky));
    let sky = shown_sky(direction);
    // The disc is 0.27° in radius.
    let from_sun = distance(direction, globals.toward_sun);
    let disc = 40.0 * (1.0 - smoothstep(0.004, 0.0055, from_sun)) + 0.5 * exp(-from_sun * 60.0);
    let with_sun = sky + light.sun * disc * smoothstep(-0.004, 0.0, direction.z);
    let seen = select(mix(sky, radiance, haze_transmittance(relative)), with_sun, is_sky);
    if !HAS_FOG {
        return seen;
    }
    let sky_height = globals.eye_height.x + direction.z * SKY_DISTANCE_M / globals.exaggeration;
    let fogs = fog_depths(select(length(relative), SKY_DISTANCE_M, is_sky), select(true_height(relative), sky_height, is_sky));
    return fogged(seen, direction, sky, fogs);
}
