// The quad that shows a tree, and the surface that each of its texels stands for. Lengths are in tree heights.

const BARK_COLOR = vec3(0.5, 0.42, 0.34);

struct TreeQuad {
    // The axes of `impostor_axes`, in offset coordinates.
    axes: mat3x3<f32>,
    half_size: vec2<f32>,
    // The impostor's fractional layer.
    layer: f32,
    mip: f32,
    // -1 if the impostor is mirrored, and otherwise 1.
    mirror: f32,
}

struct TreeSurface {
    // In sRGB.
    color: vec3<f32>,
    normal: vec3<f32>,
    // The distance in front of the quad.
    depth: f32,
}

// `center` is in offset coordinates, `radius` is the crown's, and `tint` is the instance's.
fn tree_quad(center: vec3<f32>, height_m: f32, radius: f32, tint: vec4<f32>) -> TreeQuad {
    let parallel_sight = offset_from_relative(globals.view_axis) * globals.ortho_distance_m;
    let sight = select(center, parallel_sight, is_orthographic());
    let axes = impostor_axes(-sight);
    let half_size = min(vec2(radius, 0.5 * axes[1].z + radius * axes[2].z + 0.05), vec2(IMPOSTOR_HALF_WIDTH));
    let texels_per_px = IMPOSTOR_TEXELS / (2.0 * IMPOSTOR_HALF_WIDTH * height_m) * length(sight) / globals.focal_px;
    // The lowest bit of the tint's green mirrors half of the trees, for variety.
    let mirror = select(-1.0, 1.0, fract(tint.g * 127.5 + 0.25) < 0.5);
    let mip = clamp(log2(texels_per_px) + globals.mip_bias, 0.0, 6.0);
    return TreeQuad(axes, half_size, impostor_layer(tint.a, axes), mip, mirror);
}

// The weight of the higher of the two views that a fractional layer lies between.
fn next_view_weight(layer: f32) -> f32 {
    return smoothstep(0.4, 0.6, fract(layer));
}

// The threshold varies from sample to sample, so that the mean of the samples has the leaves' true coverage.
fn is_tree_covered(coverage: f32) -> bool {
    return coverage >= 0.42 + 0.6 * globals.jitter.x;
}

// `impostor` is the texel at `position`, which is measured from the tree's centre.
fn tree_surface(impostor: vec4<f32>, position: vec2<f32>, axes: mat3x3<f32>, leaf_color: vec3<f32>) -> TreeSurface {
    // r: the brightness. g: the depth toward the viewer. b: the fraction that is bark.
    let texel = impostor.rgb / impostor.a;
    let depth = (texel.g - 0.5) * 2.0 * IMPOSTOR_HALF_WIDTH;
    let outward = axes * vec3(position, depth) * vec3(1.0, 1.0, 0.35) + axes[2] * 0.02;
    let normal = exaggerated_normal(normalize(outward) + vec3(0.0, 0.0, (texel.r - 0.3) * 1.5 * (1.0 - texel.b)));
    return TreeSurface(mix(leaf_color, BARK_COLOR, texel.b) * (0.3 + texel.r), normal, depth);
}

// The value in the depth buffer of a point that is `distance_m` in front of a quad with this depth.
fn depth_before_quad(quad_depth: f32, distance_m: f32) -> f32 {
    let quad_distance = NEAR_M / quad_depth;
    let perspective_depth = NEAR_M / max(quad_distance - distance_m, 0.2 * quad_distance + NEAR_M);
    return select(perspective_depth, quad_depth + distance_m / globals.ortho_depth_span_m, is_orthographic());
}
