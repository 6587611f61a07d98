// Stretches the rendered image over the viewport. The shader is kept this simple so that a software driver recognises
// it as a copy.

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let uv = vec2<f32>(vec2(index >> 1u, index & 1u));
    return Fragment(vec4((uv * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0), uv);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return textureSample(image, image_sampler, in.uv);
}
