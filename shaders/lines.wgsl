// Draws strokes as capsules whose width is in pixels. A fragment is hidden where the nearest point of its stroke's
// centreline is hidden.
//
// An ordinary depth test would cut off the near half of any line that is seen at a low angle.

override HAS_DASHES = false;

@group(0) @binding(1) var depths: texture_depth_2d;

// Two depths count as equal if they differ by less than the width of this many pixels at that distance.
const DEPTH_TOLERANCE_PX = 3.0;

struct Stroke {
    // For each end, xy is the pixel, z is the depth, and w is the distance along the line in metres. In an
    // orthographic view, z is the distance along the view axis in metres.
    start: vec4<f32>,
    end: vec4<f32>,
    // x: the width. y: the length of a dash, which is zero for a solid line and negative for a point marker.
    width_and_dash_px: vec2<f32>,
    color: u32,
}

@group(0) @binding(2) var<storage> strokes: array<Stroke>;

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) @interpolate(flat) start: vec4<f32>,
    @location(1) @interpolate(flat) end: vec4<f32>,
    // x: the distance from the centreline at which coverage falls to zero. y: the length of a dash, as in `Stroke`.
    @location(2) @interpolate(flat) radius_and_dash_px: vec2<f32>,
    @location(3) color: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let stroke = strokes[index / 4u];
    let width_px = stroke.width_and_dash_px.x;
    let dash_px = stroke.width_and_dash_px.y;
    let color = unpack4x8unorm(stroke.color);
    let span = stroke.end.xy - stroke.start.xy;
    let along = select(vec2(1.0, 0.0), normalize(span), dot(span, span) > 1e-8);
    let is_end = index % 4u >= 2u;
    let tip = select(stroke.start, stroke.end, is_end);
    let outward = select(-along, along, is_end) + vec2(-along.y, along.x) * (f32(index & 1u) * 2.0 - 1.0);
    // A line thinner than a pixel is drawn one pixel wide, and fainter.
    let radius_px = max(width_px, 1.0) / 2.0 + 0.5;
    let clip = ((tip.xy + outward * radius_px) / globals.region_size * 2.0 - 1.0) * vec2(1.0, -1.0);
    let ortho_relative = point_on_ray(tip.xy) + globals.view_axis * tip.z;
    let relative = select(unproject(tip.xy, tip.z), ortho_relative, is_orthographic());
    let opacity = color.a * min(width_px, 1.0) * air_transmittance(relative);
    return Fragment(vec4(clip, 0.0, 1.0), stroke.start, stroke.end, vec2(radius_px, dash_px), vec4(color.rgb, opacity));
}

// The dash pattern's coverage at a `fraction` of the way along the stroke on the screen. A dash's length in metres is a
// power of two, so dashes stay fixed to the terrain as the eye moves.
fn dash_coverage(in: Fragment, fraction: f32, depth: f32) -> f32 {
    let length_m = in.end.w - in.start.w;
    let length_px = max(distance(in.start.xy, in.end.xy), 1e-4);
    // The weights that correct for perspective: at the start, at the end, and at this fragment.
    let weights = select(vec3(in.start.z, in.end.z, depth), vec3(1.0), is_orthographic());
    let along_m = in.start.w + length_m * fraction * weights.y / weights.z;
    let m_per_px = max(length_m * weights.x * weights.y / (weights.z * weights.z * length_px), 1e-6);
    let dash_m = exp2(round(log2(max(in.radius_and_dash_px.y, 1.0) * m_per_px)));
    return saturate((abs(fract(along_m / dash_m / 2.0) - 0.5) - 0.25) * 2.0 * dash_m / m_per_px + 0.5);
}

fn depth_at(pixel: vec2<f32>) -> f32 {
    return textureLoad(depths, vec2<i32>(clamp(pixel, vec2(0.0), globals.region_size - 1.0)), 0);
}

// A point, given as in `Stroke`, is visible if some nearby pixel shows a surface that is no nearer than it.
fn is_point_visible(point: vec3<f32>) -> bool {
    // Beside a coarser block, the drawn triangles differ from the heights on which lines are draped.
    let upward_px = 1.25 + globals.error_px / 4.0;
    let up = globals.up_in_image;
    let right = vec2(-up.y, up.x);
    let above = min(depth_at(point.xy + (up * upward_px - right)), depth_at(point.xy + (up * upward_px + right)));
    let farthest = min(above, depth_at(point.xy - up));
    let tolerance = DEPTH_TOLERANCE_PX / globals.focal_px;
    let is_ortho_visible = farthest == 0.0 || ortho_view_z(farthest) >= point.z - tolerance * globals.ortho_distance_m;
    return select(farthest <= point.z * (1.0 + tolerance), is_ortho_visible, is_orthographic());
}

struct LineOutput {
    @location(0) color: vec4<f32>,
    // The depth test keeps the fragment that covers the pixel most.
    @builtin(frag_depth) coverage: f32,
}

@fragment
fn fragment(in: Fragment) -> LineOutput {
    let radius_px = in.radius_and_dash_px.x;
    let span = (in.end - in.start).xyz;
    let fraction = dot(in.clip.xy - in.start.xy, span.xy) / max(dot(span.xy, span.xy), 1e-8);
    let nearest = in.start.xyz + saturate(fraction) * span;
    let inside_px = radius_px - distance(in.clip.xy, nearest.xy);
    let dash = select(1.0, dash_coverage(in, fraction, nearest.z), HAS_DASHES && in.radius_and_dash_px.y > 0.0);
    let coverage = saturate(inside_px) * dash;
    let marker_outline = f32(in.radius_and_dash_px.y < 0.0) * saturate(0.28 * radius_px + 0.5 - inside_px);
    if coverage <= 0.0 || !is_point_visible(nearest) {
        discard;
    }
    // Opacity is rounded to quarters so that the upper of two layers wins, even where haze dims the two differently.
    let priority = coverage * ceil(in.color.a * 4.0) / 4.0;
    return LineOutput(vec4(in.color.rgb * (1.0 - 0.8 * marker_outline), 1.0) * coverage * in.color.a, priority);
}
