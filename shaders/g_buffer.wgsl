// What an opaque surface writes for the lighting pass.

struct GBuffer {
    // sRGB, and the share of it that is a photograph, which holds light of its own.
    @location(0) color: vec4<f32>,
    // The packed normal, and the object's id.
    @location(1) surface: vec2<u32>,
}

fn g_buffer(color: vec3<f32>, photo_share: f32, normal: vec3<f32>, id: u32) -> GBuffer {
    let bits = vec3<u32>(normal * 511.0 + 512.5);
    return GBuffer(vec4(color, photo_share), vec2(bits.x | (bits.y << 10u) | (bits.z << 20u), id));
}

fn unpack_normal(word: u32) -> vec3<f32> {
    let bits = vec3(word, word >> 10u, word >> 20u) & vec3(1023u);
    return (vec3<f32>(bits) - 512.0) / 511.0;
}
