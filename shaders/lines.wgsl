// Draws strokes as capsules whose width is in pixels. A fragment is hidden where the nearest point of its stroke's
// centreline is hidden.
//
// An ordinary depth test would cut off the near half of any line that is seen at a low angle.

override HAS_DASHES = false;

@group(0) @binding(1) var depths: texture_depth_2d;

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
    let radius_px = stroke_radius_px(width_px);
    let clip = ((tip.xy + outward * radius_px) / globals.region_size * 2.0 - 1.0) * vec2(1.0, -1.0);
    let opacity = color.a * stroke_opacity(tip.xyz, width_px);
    return Fragment(vec4(clip, 0.0, 1.0), stroke.start, stroke.end, vec2(radius_px, dash_px), vec4(color.rgb, opacity));
}

fn depth_at(pixel: vec2<f32>) -> f32 {
    return textureLoad(depths, vec2<i32>(clamp(pixel, vec2(0.0), globals.region_size - 1.0)), 0);
}

// A point, given as in `Stroke`, is visible if some nearby pixel shows a surface that is no nearer than it.
fn is_point_visible(point: vec3<f32>) -> bool {
    let tests = depth_test_pixels(point.xy);
    return is_stroke_in_front(point.z, min(min(depth_at(tests[0]), depth_at(tests[1])), depth_at(tests[2])));
}

struct LineOutput {
    @location(0) color: vec4<f32>,
    // The depth test keeps the fragment that covers the pixel most.
    @builtin(frag_depth) coverage: f32,
}

@fragment
fn fragment(in: Fragment) -> LineOutput {
    let radius_px = in.radius_and_dash_px.x;
    let dash_px = in.radius_and_dash_px.y;
    let span = (in.end - in.start).xyz;
    let fraction = dot(in.clip.xy - in.start.xy, span.xy) / max(dot(span.xy, span.xy), 1e-8);
    let nearest = in.start.xyz + saturate(fraction) * span;
    let inside_px = radius_px - distance(in.clip.xy, nearest.xy);
    let dash = select(1.0, dash_coverage(in.start, in.end, dash_px, fraction, nearest.z), HAS_DASHES && dash_px > 0.0);
    let coverage = saturate(inside_px) * dash;
    if coverage <= 0.0 || !is_point_visible(nearest) {
        discard;
    }
    let color = select(in.color.rgb, in.color.rgb * marker_shade(radius_px, inside_px), dash_px < 0.0);
    return LineOutput(vec4(color, 1.0) * coverage * in.color.a, stroke_priority(coverage, in.color.a));
}
