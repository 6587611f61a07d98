// Stretches a picture over the viewport. It is kept this bare so that a software driver takes it for a copy.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) place: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let place = vec2<f32>(vec2(index >> 1u, index & 1u));
    return Fragment(vec4((place * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0), place);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return textureSample(picture, filtering, in.place);
}
