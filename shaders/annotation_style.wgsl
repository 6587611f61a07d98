// How strokes and labels look. `Stroke` in `lines.wgsl` describes the ends of a stroke.

// Two depths count as equal if they differ by less than the width of this many pixels at that distance.
const DEPTH_TOLERANCE_PX = 3.0;
const HALO_COLOR = vec4(0.06, 0.07, 0.09, 1.0) * 0.78;

// The distance from the centreline at which coverage falls to zero. A thin line is drawn one pixel wide, and fainter.
fn stroke_radius_px(width_px: f32) -> f32 {
    return max(width_px, 1.0) / 2.0 + 0.5;
}

// The factor on a stroke's opacity at one of its ends.
fn stroke_opacity(end: vec3<f32>, width_px: f32) -> f32 {
    let ortho_relative = point_on_ray(end.xy) + globals.view_axis * end.z;
    return min(width_px, 1.0) * air_transmittance(select(unproject(end.xy, end.z), ortho_relative, is_orthographic()));
}

// The dash pattern's coverage at a `fraction` of the way along the stroke on the screen. A dash's length in metres is a
// power of two, so dashes stay fixed to the terrain as the eye moves.
fn dash_coverage(start: vec4<f32>, end: vec4<f32>, dash_px: f32, fraction: f32, depth: f32) -> f32 {
    let length_m = end.w - start.w;
    let length_px = max(distance(start.xy, end.xy), 1e-4);
    // The weights that correct for perspective: at the start, at the end, and at this fragment.
    let weights = select(vec3(start.z, end.z, depth), vec3(1.0), is_orthographic());
    let along_m = start.w + length_m * fraction * weights.y / weights.z;
    let m_per_px = max(length_m * weights.x * weights.y / (weights.z * weights.z * length_px), 1e-6);
    let dash_m = exp2(round(log2(max(dash_px, 1.0) * m_per_px)));
    return saturate((abs(fract(along_m / dash_m / 2.0) - 0.5) - 0.25) * 2.0 * dash_m / m_per_px + 0.5);
}

// The factor on the colour of a point marker, which has a dark outline.
fn marker_shade(radius_px: f32, inside_px: f32) -> f32 {
    return 1.0 - 0.8 * saturate(0.28 * radius_px + 0.5 - inside_px);
}

// Where strokes overlap, a pixel shows the last one with the highest priority. Opacity is rounded to quarters so that
// the upper of two layers wins, even where haze dims the two differently.
fn stroke_priority(coverage: f32, opacity: f32) -> f32 {
    return coverage * ceil(opacity * 4.0) / 4.0;
}

// The three pixels whose depths decide whether a point of a centreline is visible.
fn depth_test_pixels(pixel: vec2<f32>) -> mat3x2<f32> {
    // Beside a coarser block, the drawn triangles differ from the heights on which lines are draped.
    let upward_px = 1.25 + globals.error_px / 4.0;
    let up = globals.up_in_image;
    let right = vec2(-up.y, up.x);
    return mat3x2(pixel + (up * upward_px - right), pixel + (up * upward_px + right), pixel - up);
}

// `z` is that of a stroke, and `surface_depth` is from the depth buffer.
fn is_stroke_in_front(z: f32, surface_depth: f32) -> bool {
    let tolerance = DEPTH_TOLERANCE_PX / globals.focal_px;
    let is_before_surface = ortho_view_z(surface_depth) >= z - tolerance * globals.ortho_distance_m;
    return select(surface_depth <= z * (1.0 + tolerance), surface_depth == 0.0 || is_before_surface, is_orthographic());
}

// A label fades only when fog nearly hides the labelled point.
fn label_fog_fade(relative: vec3<f32>) -> f32 {
    return smoothstep(0.02, 0.15, air_transmittance(relative));
}

// Premultiplied sRGB, from the coverage of the text (x) and of its halo (y).
fn label_color(coverage: vec2<f32>) -> vec4<f32> {
    return mix(HALO_COLOR * coverage.y, vec4(1.0), pow(coverage.x, 0.7));
}
