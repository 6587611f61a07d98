// What an opaque surface writes for the lighting pass.

struct GBuffer {
    // Premultiplied sRGB. Ground shows its materials or the elevation ramp through it.
    @location(0) color: vec4<f32>,
    // The packed normal; and the kind of surface in the low byte, with that kind's own data above.
    @location(1) surface: vec2<u32>,
}

fn g_buffer(color: vec4<f32>, normal: vec3<f32>, kind: u32, data: u32) -> GBuffer {
    return GBuffer(color, vec2(pack_normal(normal), kind | (data << 8u)));
}

// The ground's data: how much of the pixel is water, the size of its photo's texels, and its relief's convexity.
fn ground_data(water: f32, texel_m: f32, convexity: f32) -> u32 {
    return pack4x8unorm(vec4(water, (log2(texel_m) * 8.0 + 128.0) / 255.0, convexity, 0.0));
}

// An object's data: how glossy it is.
fn gloss(data: u32) -> f32 {
    return f32(data) / 255.0;
}

fn water_share(data: u32) -> f32 {
    return f32(data & 255u) / 255.0;
}

fn photo_texel_m(data: u32) -> f32 {
    return exp2(f32((data >> 8u) & 255u) / 8.0 - 16.0);
}

// From -1 in a gully to 1 on a crest.
fn convexity(data: u32) -> f32 {
    return (f32(data >> 16u) - 128.0) / 127.0;
}

fn pack_normal(normal: vec3<f32>) -> u32 {
    let bits = vec3<u32>(normal * 511.0 + 512.5);
    return bits.x | (bits.y << 10u) | (bits.z << 20u);
}

fn unpack_normal(word: u32) -> vec3<f32> {
    let bits = vec3(word, word >> 10u, word >> 20u) & vec3(1023u);
    return (vec3<f32>(bits) - 512.0) / 511.0;
}
