// The layout of the G-buffer, which opaque surfaces write and the lighting passes read.

struct GBuffer {
    // Premultiplied sRGB. Where terrain is not opaque here, its materials or the elevation ramp show through.
    @location(0) color: vec4<f32>,
    // x: the packed normal. y: the kind of surface in the low byte, and that kind's own data in the other three.
    @location(1) surface: vec2<u32>,
}

// `kind` is one of the `SURFACE_` constants.
fn pack_g_buffer(color: vec4<f32>, normal: vec3<f32>, kind: u32, data: u32) -> GBuffer {
    return GBuffer(color, vec2(pack_normal(normal), kind | (data << 8u)));
}

// The data of a terrain pixel: the fraction that is water, the size of the imagery's texels, and the convexity.
fn pack_terrain_data(water_coverage: f32, imagery_texel_m: f32, convexity: f32) -> u32 {
    return pack4x8unorm(vec4(water_coverage, (log2(imagery_texel_m) * 8.0 + 128.0) / 255.0, convexity, 0.0));
}

// The data of an object's pixel is its glossiness, from 0 to 1.
fn unpack_gloss(data: u32) -> f32 {
    return f32(data) / 255.0;
}

fn unpack_water_coverage(data: u32) -> f32 {
    return f32(data & 255u) / 255.0;
}

fn unpack_imagery_texel_m(data: u32) -> f32 {
    return exp2(f32((data >> 8u) & 255u) / 8.0 - 16.0);
}

// Convexity runs from -1 in a gully to 1 on a crest.
fn unpack_convexity(data: u32) -> f32 {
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
