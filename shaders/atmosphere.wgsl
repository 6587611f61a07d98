// The sky and the haze, in linear light. Both fade to the same colour at the horizon.

const ZENITH = vec3(0.13, 0.29, 0.66);
const HORIZON = vec3(0.63, 0.73, 0.85);
// What shows below the horizon where there is no ground.
const BACKDROP = vec3(0.80, 0.83, 0.87);
// At the lowest ground, haze dims light by a factor e over this distance.
const HAZE_REACH_M = 60000.0;
// It thins by a factor e over this height.
const HAZE_DEPTH_M = 2500.0;

// The share of daylight left as the sun sets.
fn daylight() -> f32 {
    return mix(0.03, 1.0, smoothstep(-0.15, 0.25, globals.toward_sun.z));
}

fn sunlight() -> vec3<f32> {
    let height = globals.toward_sun.z;
    return mix(vec3(1.0, 0.55, 0.28), vec3(1.0, 0.94, 0.84), smoothstep(0.0, 0.5, height)) * smoothstep(-0.02, 0.05, height);
}

fn haze_color(direction: vec3<f32>) -> vec3<f32> {
    let nearness = max(dot(direction, globals.toward_sun), 0.0);
    let squared = nearness * nearness;
    return HORIZON * daylight() + 0.2 * squared * squared * sunlight();
}

fn sky_color(direction: vec3<f32>) -> vec3<f32> {
    let haze = haze_color(direction);
    let blue = max(direction.z, 0.0) / (max(direction.z, 0.0) + 0.22) * 1.22;
    let nearness = dot(direction, globals.toward_sun);
    let glare = 0.0004 / (1.00002 - nearness) * sunlight();
    let above = mix(haze, ZENITH * daylight(), blue) + glare;
    return mix(above, BACKDROP * daylight(), smoothstep(0.02, 0.7, -direction.z));
}

// The share of a point's light that reaches the eye.
fn transmittance(relative: vec3<f32>) -> f32 {
    let ends = max(vec2(globals.eye_height.x, true_height(relative)) - globals.height_range.x, vec2(0.0)) / HAZE_DEPTH_M;
    let rise = max(abs(ends.x - ends.y), 0.001);
    let mean_density = exp(-min(ends.x, ends.y)) * (1.0 - exp(-rise)) / rise;
    return exp(-globals.fog * mean_density * length(relative) / HAZE_REACH_M);
}
