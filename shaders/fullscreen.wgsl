// Shared by the passes that write the final image: a full-screen triangle, and the compositing of lines and labels.

override HAS_TRANSPARENT_SKY = false;

// Lines and labels, in premultiplied sRGB.
@group(0) @binding(4) var annotations: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// Composites the lines and labels over an sRGB colour. The result is premultiplied.
fn composite_annotations(color: vec3<f32>, coords: vec2<i32>, is_sky: bool) -> vec4<f32> {
    let annotation = textureLoad(annotations, coords, 0);
    return annotation + (1.0 - annotation.a) * vec4(saturate(color), 1.0) * f32(!(HAS_TRANSPARENT_SKY && is_sky));
}
