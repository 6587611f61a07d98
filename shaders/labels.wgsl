// Draws labels as light text with a dark halo. Each label is one quad that shows a sprite rasterised on the CPU.

// Each word holds two texels. A texel is one byte of text coverage and one byte of halo coverage.
@group(0) @binding(1) var<storage> label_texels: array<u32>;

struct LabelInstance {
    // xy: the label's top left corner. zw: the size of the render target. Both are in screen pixels.
    @location(0) corner_and_target_size: vec4<f32>,
    // xy: the sprite's width and height in texels. z: the index of its first texel.
    @location(1) sprite: vec3<u32>,
    // xyz: the relative position of the labelled point. w: the label's opacity.
    @location(2) relative_and_opacity: vec4<f32>,
}

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) @interpolate(flat) corner_and_opacity: vec3<f32>,
    @location(1) @interpolate(flat) sprite: vec3<u32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, label: LabelInstance) -> Fragment {
    let corner = label.corner_and_target_size.xy;
    let pixel = corner + vec2<f32>(vec2(index >> 1u, index & 1u) * label.sprite.xy);
    let clip = (pixel / label.corner_and_target_size.zw * 2.0 - 1.0) * vec2(1.0, -1.0);
    let opacity = label.relative_and_opacity.w * label_fog_fade(label.relative_and_opacity.xyz);
    return Fragment(vec4(clip, 0.0, 1.0), vec3(corner, opacity), label.sprite);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let texel = min(vec2<u32>(max(in.clip.xy - in.corner_and_opacity.xy, vec2(0.0))), in.sprite.xy - 1u);
    let index = in.sprite.z + texel.y * in.sprite.x + texel.x;
    let coverage = unpack4x8unorm(label_texels[index / 2u] >> (index % 2u * 16u)).xy;
    return label_color(coverage) * in.corner_and_opacity.z;
}
