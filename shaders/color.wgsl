// Between sRGB and linear light, and the tone mapper.

fn linear_from_srgb(color: vec3<f32>) -> vec3<f32> {
    return select(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, color <= vec3(0.04045));
}

fn srgb_from_linear(color: vec3<f32>) -> vec3<f32> {
    return select(1.055 * pow(max(color, vec3(1e-6)), vec3(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3(0.0031308));
}

// A premultiplied sRGB texel as a linear colour, and its share.
fn unmultiplied(texel: vec4<f32>) -> vec4<f32> {
    return vec4(linear_from_srgb(saturate(texel.rgb / max(texel.a, 1e-3))), texel.a);
}

fn luminance(color: vec3<f32>) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// Everything below the knee is left alone, so a photo stays itself. Above it each channel rolls off
// by itself, as on film: scaling by the strongest would draw a bright band wherever two cross in the sky.
fn tone_mapped(radiance: vec3<f32>) -> vec3<f32> {
    const KNEE = 0.65;
    let over = max(radiance - KNEE, vec3(0.0));
    return radiance - over + over * (1.0 - KNEE) / (over + 1.0 - KNEE);
}
