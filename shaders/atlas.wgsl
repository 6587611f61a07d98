// The texture array that holds the texels of every resident tile: slope maps, imagery, water masks and paint, which is
// rasterised fills, wide lines and analysis results.

@group(0) @binding(10) var atlas: texture_2d_array<f32>;
// A trilinear sampler that clamps at the texture's edges.
@group(0) @binding(11) var trilinear: sampler;

// Decodes a texel of a slope map to the terrain's normal, after exaggeration.
fn normal_from_slope_map(texel: vec4<f32>) -> vec3<f32> {
    let encoded = (texel.xy * 255.0 - 128.0) / 127.0;
    let slope = SLOPE_SOFTNESS * encoded / max(1.0 - abs(encoded), vec2(0.004));
    return normalize(vec3(-slope * globals.exaggeration, 1.0));
}
