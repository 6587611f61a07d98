// Conversions between sRGB and linear colour, and the tone mapper.

fn linear_from_srgb(color: vec3<f32>) -> vec3<f32> {
    return select(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, color <= vec3(0.04045));
}

fn srgb_from_linear(color: vec3<f32>) -> vec3<f32> {
    let curved = 1.055 * pow(max(color, vec3(1e-6)), vec3(1.0 / 2.4)) - 0.055;
    return select(curved, color * 12.92, color <= vec3(0.0031308));
}

// Converts a premultiplied sRGB texel to linear colour with straight alpha.
fn linear_from_premultiplied(texel: vec4<f32>) -> vec4<f32> {
    return vec4(linear_from_srgb(saturate(texel.rgb / max(texel.a, 1e-3))), texel.a);
}

fn luminance(color: vec3<f32>) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// Values below the knee are unchanged, so imagery keeps its colours. Above the knee each channel rolls off separately,
// as on film. Scaling by the strongest channel would draw a bright band in the sky wherever two channels cross.
fn tone_map(radiance: vec3<f32>) -> vec3<f32> {
    const KNEE = 0.65;
    let excess = max(radiance - KNEE, vec3(0.0));
    return radiance - excess + excess * (1.0 - KNEE) / (excess + 1.0 - KNEE);
}
