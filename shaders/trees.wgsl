// Trees: a square that faces the eye, and shows the picture taken from nearest that height. Each
// texel has its own depth, so trees meet the ground and each other as solid ones would.

const BARK = vec3(0.5, 0.42, 0.34);

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    // In the picture, from the middle of a tree one unit tall.
    @location(0) place: vec2<f32>,
    // The view, the mip, the tree's height, and -1 if it is mirrored.
    @location(1) @interpolate(flat) tree: vec4<f32>,
    @location(2) @interpolate(flat) toward_eye: vec3<f32>,
    @location(3) @interpolate(flat) leaves: vec3<f32>,
}

struct Surface {
    @location(0) color: vec4<f32>,
    @location(1) surface: vec2<u32>,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(instance: Instance, corner: Vertex) -> Fragment {
    let middle = offset_in(instance, vec3(0.0, 0.0, 0.5));
    let height_m = instance.z.z;
    let axes = tree_axes(-middle);
    let radius = abs(corner.position.x);
    let place = corner.uv * min(vec2(radius, 0.5 * axes[1].z + radius * axes[2].z + 0.05), vec2(TREE_REACH));
    let relative = relative_of_offset(middle + axes * vec3(place, 0.0) * height_m);
    let texels_per_px = TREE_SIDE / (2.0 * TREE_REACH * height_m) * length(middle) / globals.focal_px;
    let mirror = select(-1.0, 1.0, fract(instance.tint.g * 127.5 + 0.25) < 0.5);
    let tree = vec4(tree_view(instance.tint.a, axes), clamp(log2(texels_per_px) + globals.mip_bias, 0.0, 6.0), height_m, mirror);
    return Fragment(clip_of(relative), place, tree, axes[2], instance.tint.rgb);
}

@fragment
fn fragment(in: Fragment) -> Surface {
    let place = in.place * vec2(in.tree.w, 1.0);
    let next = smoothstep(0.4, 0.6, fract(in.tree.x));
    let sum = mix(tree_texel(place, in.tree.x, in.tree.y), tree_texel(place, in.tree.x + 0.999, in.tree.y), next);
    // The threshold moves from sample to sample, so that their mean has the leaves' true coverage.
    if sum.a < 0.42 + 0.6 * globals.jitter.x {
        discard;
    }
    let texel = sum.rgb / sum.a;
    let depth = (texel.g - 0.5) * 2.0 * TREE_REACH;
    let axes = tree_axes(in.toward_eye);
    let from_middle = axes * vec3(in.place, depth);
    let outward = from_middle * vec3(1.0, 1.0, 0.35) + axes[2] * 0.02;
    let normal = drawn_normal(normalize(outward) + vec3(0.0, 0.0, (texel.r - 0.3) * 1.5 * (1.0 - texel.b)));
    let color = mix(in.leaves, BARK, texel.b) * (0.3 + texel.r);
    let buffer = g_buffer(vec4(color, 1.0), normal, FOLIAGE, 0u);
    let distance = NEAR_M / in.clip.z;
    return Surface(buffer.color, buffer.surface, NEAR_M / max(distance - depth * in.tree.z, 0.2 * distance + NEAR_M));
}
