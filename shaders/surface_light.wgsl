// The light that leaves a surface in the natural preset, and the colour in which light is displayed.

// The albedo of terrain that has no materials. `imagery` is a linear colour whose alpha is its coverage.
fn ramp_albedo(height: f32, imagery: vec4<f32>) -> vec3<f32> {
    return mix(linear_from_srgb(elevation_color(height)), imagery.rgb, imagery.a);
}

// `base_normal` is the surface's normal without its detail textures.
fn diffuse_radiance(
    surface: SurfaceDetail,
    base_normal: vec3<f32>,
    imagery_coverage: f32,
    sun_visibility: f32,
    ambient: vec4<f32>,
) -> vec3<f32> {
    // A stone in a detail texture may face the sun on a slope that does not. The stone must stay in shadow.
    let sunlit = sun_visibility * smoothstep(-0.06, 0.04, dot(base_normal, globals.toward_sun));
    // Imagery keeps this fraction of the lighting that it was captured in.
    let prelit = (1.0 - light.relight) * imagery_coverage;
    return surface.albedo * mix(irradiance(surface.normal, sunlit, ambient), light.horizontal_irradiance, prelit);
}

// The light that glass reflects toward the eye.
fn gloss_radiance(relative: vec3<f32>, normal: vec3<f32>, ambient: vec4<f32>) -> vec3<f32> {
    let view_direction = normalize(line_of_sight(relative));
    let fresnel = 0.1 + 0.9 * pow(1.0 - saturate(-dot(view_direction, normal)), 5.0);
    let reflected = reflect(view_direction, normal);
    return fresnel * select(2.0 * ambient.rgb, sky_radiance(reflected) * ambient.a, reflected.z > 0.0);
}

// The light that leaves transmit, besides what they reflect.
fn leaf_radiance(albedo: vec3<f32>) -> vec3<f32> {
    return albedo * light.horizontal_irradiance * 0.12;
}

// Up to half an eight-bit step of Jimenez's interleaved gradient noise, which hides banding in the sky.
fn dither(pixel: vec2<f32>) -> f32 {
    return (fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715)))) - 0.5) / 255.0;
}

// The sRGB colour of the light that reaches the eye at a pixel of the region.
fn display_color(radiance: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    return srgb_from_linear(tone_map(radiance)) + dither(pixel + globals.region_origin);
}

// The debug views show light at half its value.
fn debug_light_color(shown_light: vec3<f32>) -> vec3<f32> {
    return srgb_from_linear(shown_light / 2.0);
}
