// Draws each tree as a quad that faces the eye and blends the impostors of the two nearest elevations. Each texel has
// its own depth, so trees intersect the terrain and each other as solid trees would.

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    // The position in the impostor, from the centre of a tree that is one unit tall.
    @location(0) position: vec2<f32>,
    // x: the impostor's fractional layer. y: the mip. z: the tree's height in metres. w: -1 if mirrored, otherwise 1.
    @location(1) @interpolate(flat) tree: vec4<f32>,
    @location(2) @interpolate(flat) toward_eye: vec3<f32>,
    @location(3) @interpolate(flat) leaf_color: vec3<f32>,
}

struct GBufferWithDepth {
    @location(0) color: vec4<f32>,
    @location(1) surface: vec2<u32>,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(instance: ObjectInstance, corner: Vertex) -> Fragment {
    let center = offset_from_mesh(instance, vec3(0.0, 0.0, 0.5));
    let height_m = instance.row_z.z;
    let quad = tree_quad(center, height_m, abs(corner.position.x), instance.tint);
    let position = corner.uv * quad.half_size;
    let relative = relative_from_offset(center + quad.axes * vec3(position, 0.0) * height_m);
    let tree = vec4(quad.layer, quad.mip, height_m, quad.mirror);
    return Fragment(project_to_clip(relative), position, tree, quad.axes[2], instance.tint.rgb);
}

@fragment
fn fragment(in: Fragment) -> GBufferWithDepth {
    let layer = in.tree.x;
    let mip = in.tree.y;
    let height_m = in.tree.z;
    let position = in.position * vec2(in.tree.w, 1.0);
    let this_view = sample_impostor(position, layer, mip);
    let next_view = sample_impostor(position, layer + 0.999, mip);
    let blended = mix(this_view, next_view, next_view_weight(layer));
    if !is_tree_covered(blended.a) {
        discard;
    }
    let surface = tree_surface(blended, in.position, impostor_axes(in.toward_eye), in.leaf_color);
    let g_buffer = pack_g_buffer(vec4(surface.color, 1.0), surface.normal, SURFACE_FOLIAGE, 0u);
    return GBufferWithDepth(g_buffer.color, g_buffer.surface, depth_before_quad(in.clip.z, surface.depth * height_m));
}
