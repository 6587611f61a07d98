// The pictures that trees are drawn and traced from. `render/src/materials/trees.rs` says what they hold.

@group(0) @binding(61) var tree_views: texture_2d_array<f32>;

// The right, the up and the depth of the picture of a tree from some way. None is from below.
fn tree_axes(toward_viewer: vec3<f32>) -> mat3x3<f32> {
    let depth = normalize(vec3(toward_viewer.x, toward_viewer.y - 1e-6 * length(toward_viewer), max(toward_viewer.z, 0.0)));
    let right = normalize(vec3(-depth.y, depth.x, 0.0));
    return mat3x3(right, cross(depth, right), depth);
}

// With a fraction, between two.
fn tree_view(species: f32, axes: mat3x3<f32>) -> f32 {
    return species * TREE_VIEWS + asin(min(axes[2].z, 1.0)) / 1.5708 * (TREE_VIEWS - 1.0);
}

fn tree_texel(place: vec2<f32>, view: f32, mip: f32) -> vec4<f32> {
    // The sampler repeats, and would put the foot of the trunk in the sky above the tree.
    let inset = vec2(exp2(ceil(mip)) * 0.5 / TREE_SIDE);
    return textureSampleLevel(tree_views, repeating, clamp(0.5 + place / (2.0 * TREE_REACH), inset, 1.0 - inset), i32(view), mip);
}
