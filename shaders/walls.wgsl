// The cut faces round the edge of the ground.

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) @interpolate(flat) outward: vec2<f32>,
}

// Each end is the top of the wall, and its height.
@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(0) start: vec4<f32>, @location(1) end: vec4<f32>) -> Fragment {
    let top = select(end, start, index >= 2u);
    let relative = vec3(top.xy, top.z - top.w * f32(index & 1u));
    let along = end.xy - start.xy;
    return Fragment(clip_of(relative), vec2(-along.y, along.x) / max(length(along), 1e-9));
}

@fragment
fn fragment(in: Fragment) -> GBuffer {
    return g_buffer(vec4(0.52, 0.47, 0.42, 1.0), vec3(in.outward, 0.0), WALL, 0u);
}
