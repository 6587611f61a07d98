// Labels: light letters in a dark halo.

// Two texels a word, each the letters' coverage and the halo's.
@group(0) @binding(1) var<storage> letters: array<u32>;

const HALO = vec4(0.06, 0.07, 0.09, 1.0) * 0.78;

struct Label {
    // Its corner, and the size of the target.
    @location(0) frame: vec4<f32>,
    // Its width and height in texels, and its first texel.
    @location(1) sprite: vec3<u32>,
    // Its relative place, and its opacity.
    @location(2) place: vec4<f32>,
}

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    // The corner, and the opacity.
    @location(0) @interpolate(flat) corner: vec3<f32>,
    @location(1) @interpolate(flat) sprite: vec3<u32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, label: Label) -> Fragment {
    let pixel = label.frame.xy + vec2<f32>(vec2(index >> 1u, index & 1u) * label.sprite.xy);
    let clip = (pixel / label.frame.zw * 2.0 - 1.0) * vec2(1.0, -1.0);
    // Only fog that hides a place hides its name.
    let opacity = label.place.w * smoothstep(0.02, 0.15, clarity(label.place.xyz));
    return Fragment(vec4(clip, 0.0, 1.0), vec3(label.frame.xy, opacity), label.sprite);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let at = min(vec2<u32>(max(in.clip.xy - in.corner.xy, vec2(0.0))), in.sprite.xy - 1u);
    let texel = in.sprite.z + at.y * in.sprite.x + at.x;
    let coverage = unpack4x8unorm(letters[texel / 2u] >> (texel % 2u * 16u)).xy;
    return mix(HALO * coverage.y, vec4(1.0), pow(coverage.x, 0.7)) * in.corner.z;
}
