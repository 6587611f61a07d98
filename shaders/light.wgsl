// The sun and the sky, and the settings of the look.
//
// Light is linear and already exposed: it is the value that a white surface shows, so irradiance is
// divided by π.

struct Materials {
    // Each material's mean albedo.
    colors: array<vec4<f32>, MATERIAL_COUNT>,
    // For each layer of the detail textures, how blue follows from red and green.
    blues: array<vec4<f32>, 2 * MATERIAL_COUNT>,
    // For each band, where the eye lies in its tiles, and their width in metres.
    bands: array<vec4<f32>, BAND_COUNT>,
}

struct Light {
    // For each channel, the sky's light on an open surface as a quadratic form of its normal.
    sky_on: array<mat4x4<f32>, 3>,
    // On a surface that faces the sun.
    sun: vec3<f32>,
    // The share of a photo that is lit afresh.
    relight: f32,
    // Sun and sky on open, level ground.
    on_level: vec3<f32>,
    // The strength of the air's own haze.
    haze: f32,
    // Extinction in a metre, of the even fog and of the valley fog.
    fog: f32,
    valley_fog: f32,
    // True heights.
    valley_fog_top: f32,
    water_level: f32,
    // The level direction in which the ground gets least sun, as long as that matters to snow.
    poleward: vec2<f32>,
    snow_line: f32,
    detail: f32,
    materials: Materials,
}

@group(0) @binding(20) var<uniform> light: Light;
@group(0) @binding(21) var sky_table: texture_2d<f32>;
@group(0) @binding(22) var bilinear: sampler;

// Past the edge of the data, the land is taken to be level and of this albedo.
const UNKNOWN_ALBEDO = 0.16;

// Without the sun's disc. Below the horizon it is the colour of endless haze.
fn sky_radiance(direction: vec3<f32>) -> vec3<f32> {
    let sunward = globals.toward_sun.xy;
    let cosine = dot(direction.xy, sunward) * inverseSqrt(max(dot(direction.xy, direction.xy) * dot(sunward, sunward), 1e-12));
    // Square roots crowd the table's entries toward the sun and the horizon.
    let place = vec2(sqrt(saturate(0.5 - 0.5 * cosine)), 0.5 + 0.5 * sign(direction.z) * sqrt(abs(direction.z)));
    return textureSampleLevel(sky_table, bilinear, (place * (SKY_TABLE_SIZE - 1.0) + 0.5) / SKY_TABLE_SIZE, 0.0).rgb;
}

fn sky_irradiance(normal: vec3<f32>) -> vec3<f32> {
    let n = vec4(normal, 1.0);
    return max(vec3(dot(n, light.sky_on[0] * n), dot(n, light.sky_on[1] * n), dot(n, light.sky_on[2] * n)), vec3(0.0));
}

// Ambient light is held as the light bounced from the ground, and the share of the sky's light that
// is not blocked. This is that of a slope with nothing about it.
fn open_ambient(normal: vec3<f32>) -> vec4<f32> {
    return vec4(UNKNOWN_ALBEDO * light.on_level * (0.5 - 0.5 * normal.z), 1.0);
}

// Where a ray from the eye comes down to the water level; the last part is 1 if it does, and else 0.
fn water_level_along(ray: vec3<f32>) -> vec4<f32> {
    let drop = (globals.eye_height.x - light.water_level) * globals.exaggeration;
    let discriminant = ray.z * ray.z - 4.0 * globals.bend * dot(ray.xy, ray.xy) * drop;
    let surface = ray * (2.0 * drop / max(sqrt(max(discriminant, 0.0)) - ray.z, 1e-9));
    return vec4(surface, f32(drop > 0.0 && discriminant > 0.0 && ray.z < 0.0));
}

// The one lighting function, for every surface.
fn irradiance(normal: vec3<f32>, sun_share: f32, ambient: vec4<f32>) -> vec3<f32> {
    let sun = light.sun * max(dot(normal, globals.toward_sun), 0.0) * sun_share;
    return sun + sky_irradiance(normal) * ambient.a + ambient.rgb;
}
