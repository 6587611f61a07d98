// Draws each tree as a quad that faces the eye and blends the impostors of the two nearest elevations. Each texel has
// its own depth, so trees intersect the terrain and each other as solid trees would.

const BARK_COLOR = vec3(0.5, 0.42, 0.34);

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
    let parallel_sight = offset_from_relative(globals.view_axis) * globals.ortho_distance_m;
    let sight = select(center, parallel_sight, is_orthographic());
    let axes = impostor_axes(-sight);
    let radius = abs(corner.position.x);
    let half_size = min(vec2(radius, 0.5 * axes[1].z + radius * axes[2].z + 0.05), vec2(IMPOSTOR_HALF_WIDTH));
    let position = corner.uv * half_size;
    let relative = relative_from_offset(center + axes * vec3(position, 0.0) * height_m);
    let texels_per_px = IMPOSTOR_TEXELS / (2.0 * IMPOSTOR_HALF_WIDTH * height_m) * length(sight) / globals.focal_px;
    // The lowest bit of the tint's green mirrors half of the trees, for variety.
    let mirror = select(-1.0, 1.0, fract(instance.tint.g * 127.5 + 0.25) < 0.5);
    let mip = clamp(log2(texels_per_px) + globals.mip_bias, 0.0, 6.0);
    let tree = vec4(impostor_layer(instance.tint.a, axes), mip, height_m, mirror);
    return Fragment(project_to_clip(relative), position, tree, axes[2], instance.tint.rgb);
}

@fragment
fn fragment(in: Fragment) -> GBufferWithDepth {
    let layer = in.tree.x;
    let mip = in.tree.y;
    let height_m = in.tree.z;
    let position = in.position * vec2(in.tree.w, 1.0);
    let next_weight = smoothstep(0.4, 0.6, fract(layer));
    let this_view = sample_impostor(position, layer, mip);
    let next_view = sample_impostor(position, layer + 0.999, mip);
    let blended = mix(this_view, next_view, next_weight);
    // The threshold varies from sample to sample, so that the mean of the samples has the leaves' true coverage.
    if blended.a < 0.42 + 0.6 * globals.jitter.x {
        discard;
    }
    // r: the brightness. g: the depth toward the viewer. b: the fraction that is bark.
    let texel = blended.rgb / blended.a;
    let depth = (texel.g - 0.5) * 2.0 * IMPOSTOR_HALF_WIDTH;
    let axes = impostor_axes(in.toward_eye);
    let from_center = axes * vec3(in.position, depth);
    let outward = from_center * vec3(1.0, 1.0, 0.35) + axes[2] * 0.02;
    let normal = exaggerated_normal(normalize(outward) + vec3(0.0, 0.0, (texel.r - 0.3) * 1.5 * (1.0 - texel.b)));
    let color = mix(in.leaf_color, BARK_COLOR, texel.b) * (0.3 + texel.r);
    let g_buffer = pack_g_buffer(vec4(color, 1.0), normal, SURFACE_FOLIAGE, 0u);
    let quad_distance = NEAR_M / in.clip.z;
    let texel_distance = max(quad_distance - depth * height_m, 0.2 * quad_distance + NEAR_M);
    let ortho_depth = in.clip.z + depth * height_m / globals.ortho_depth_span_m;
    let texel_depth = select(NEAR_M / texel_distance, ortho_depth, is_orthographic());
    return GBufferWithDepth(g_buffer.color, g_buffer.surface, texel_depth);
}
