// The texels of every resident tile: relief, imagery, water and paint.

@group(0) @binding(10) var atlas: texture_2d_array<f32>;
@group(0) @binding(11) var trilinear: sampler;

// The normal as it is drawn, after exaggeration.
fn relief_normal(relief: vec4<f32>) -> vec3<f32> {
    let stored = (relief.xy * 255.0 - 128.0) / 127.0;
    let slope = SLOPE_SOFTNESS * stored / max(1.0 - abs(stored), vec2(0.004));
    return normalize(vec3(-slope * globals.exaggeration, 1.0));
}
