// Strokes: capsules of a width in pixels, hidden where the ground hides their middle line.
//
// An ordinary depth test would cut off the near half of any line seen at a low angle.

override HAS_DASHES = false;

@group(0) @binding(1) var depths: texture_depth_2d;

// Depths within this many pixels' width of each other count as the same place.
const SAME_PLACE_PX = 3.0;

struct Stroke {
    // Each end's pixel, its depth, and its distance along the line.
    start: vec4<f32>,
    end: vec4<f32>,
    // The width, and the length of a dash: zero for none, and negative for a dot.
    size_px: vec2<f32>,
    color: u32,
}

@group(0) @binding(2) var<storage> strokes: array<Stroke>;

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) @interpolate(flat) start: vec4<f32>,
    @location(1) @interpolate(flat) end: vec4<f32>,
    // How far from its middle line it has any ink, and the dash.
    @location(2) @interpolate(flat) size_px: vec2<f32>,
    @location(3) color: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let stroke = strokes[index / 4u];
    let color = unpack4x8unorm(stroke.color);
    let span = stroke.end.xy - stroke.start.xy;
    let along = select(vec2(1.0, 0.0), normalize(span), dot(span, span) > 1e-8);
    let is_end = index % 4u >= 2u;
    let tip = select(stroke.start, stroke.end, is_end);
    let outward = select(-along, along, is_end) + vec2(-along.y, along.x) * (f32(index & 1u) * 2.0 - 1.0);
    // A line thinner than a pixel is drawn one pixel wide, and fainter.
    let reach_px = max(stroke.size_px.x, 1.0) / 2.0 + 0.5;
    let clip = ((tip.xy + outward * reach_px) / globals.piece_size * 2.0 - 1.0) * vec2(1.0, -1.0);
    let opacity = color.a * min(stroke.size_px.x, 1.0) * clarity(ray_through(tip.xy) * NEAR_M / tip.z);
    return Fragment(vec4(clip, 0.0, 1.0), stroke.start, stroke.end, vec2(reach_px, stroke.size_px.y), vec4(color.rgb, opacity));
}

// Dashes are a power of two metres long, so they stay put on the ground as the eye moves.
fn dashed(in: Fragment, share: f32, depth: f32) -> f32 {
    let length_m = in.end.w - in.start.w;
    let along_m = in.start.w + length_m * share * in.end.z / depth;
    let m_per_px = max(length_m * in.start.z * in.end.z / (depth * depth * max(distance(in.start.xy, in.end.xy), 1e-4)), 1e-6);
    let dash_m = exp2(round(log2(max(in.size_px.y, 1.0) * m_per_px)));
    return saturate((abs(fract(along_m / dash_m / 2.0) - 0.5) - 0.25) * 2.0 * dash_m / m_per_px + 0.5);
}

fn depth_at(pixel: vec2<f32>) -> f32 {
    return textureLoad(depths, vec2<i32>(clamp(pixel, vec2(0.0), globals.piece_size - 1.0)), 0);
}

// On open ground, some pixel about a point shows ground that is farther off than the point.
fn is_in_sight(point: vec3<f32>) -> bool {
    // Beside a coarser block the triangles stray from the heights that lines are laid on.
    let lift = 1.25 + globals.error_px / 4.0;
    let above = min(depth_at(point.xy + vec2(-1.0, -lift)), depth_at(point.xy + vec2(1.0, -lift)));
    let farthest = min(above, depth_at(point.xy + vec2(0.0, 1.0)));
    return farthest <= point.z * (1.0 + SAME_PLACE_PX / globals.focal_px);
}

struct Ink {
    @location(0) color: vec4<f32>,
    @builtin(frag_depth) coverage: f32,
}

@fragment
fn fragment(in: Fragment) -> Ink {
    let span = (in.end - in.start).xyz;
    let beyond = dot(in.clip.xy - in.start.xy, span.xy) / max(dot(span.xy, span.xy), 1e-8);
    let nearest = in.start.xyz + saturate(beyond) * span;
    let inside_px = in.size_px.x - distance(in.clip.xy, nearest.xy);
    let coverage = saturate(inside_px) * select(1.0, dashed(in, beyond, nearest.z), HAS_DASHES && in.size_px.y > 0.0);
    let rim = f32(in.size_px.y < 0.0) * saturate(0.28 * in.size_px.x + 0.5 - inside_px);
    if coverage <= 0.0 || !is_in_sight(nearest) {
        discard;
    }
    // Coarse steps of opacity let the upper of two layers win, though haze dims the two differently.
    let rank = coverage * ceil(in.color.a * 4.0) / 4.0;
    return Ink(vec4(in.color.rgb * (1.0 - 0.8 * rim), 1.0) * coverage * in.color.a, rank);
}
