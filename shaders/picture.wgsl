// What the passes that write the picture share: one triangle over all of it, and the lines on top.

override HAS_CLEAR_SKY = false;

@group(0) @binding(4) var inks: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// Premultiplied.
fn with_ink(shown: vec3<f32>, pixel: vec2<i32>, is_sky: bool) -> vec4<f32> {
    let ink = textureLoad(inks, pixel, 0);
    return ink + (1.0 - ink.a) * vec4(saturate(shown), 1.0) * f32(!(HAS_CLEAR_SKY && is_sky));
}
