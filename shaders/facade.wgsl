// A procedural building wall with windows and doors. It is evaluated at each pixel, so it is sharp at any distance.
//
// `uv` counts bays along the wall and storeys up the wall. `pixel_size` is in the same units.

// The fraction of a pixel that lies in a stripe. The stripe runs from `stripe.x` to `stripe.y`, and repeats every unit.
fn stripe_coverage(position: f32, stripe: vec2<f32>, pixel_size: f32) -> f32 {
    let pixel_edges = position + vec2(-0.5, 0.5) * pixel_size;
    let integral = floor(pixel_edges) * (stripe.y - stripe.x) + clamp(fract(pixel_edges), stripe.xx, stripe.yy);
    return saturate((integral.y - integral.x) / pixel_size);
}

// The fraction of a pixel that lies in a repeating rectangle. `rect` holds the left, right, bottom and top edges.
fn rect_coverage(uv: vec2<f32>, rect: vec4<f32>, pixel_size: vec2<f32>) -> f32 {
    return stripe_coverage(uv.x, rect.xy, pixel_size.x) * stripe_coverage(uv.y, rect.zw, pixel_size.y);
}

// Returns the sRGB colour, and in alpha the fraction of the pixel that is glass.
fn facade(wall_color: vec3<f32>, uv: vec2<f32>) -> vec4<f32> {
    let pixel_size = fwidth(uv) * 0.7 + 1e-4;
    const WINDOW = vec4(0.3, 0.7, 0.3, 0.76);
    const DOOR = vec4(0.34, 0.66, 0.0, 0.72);
    let cell = floor(uv);
    let nearness = 1.0 - smoothstep(0.3, 1.0, max(pixel_size.x, pixel_size.y));
    let random = mix(0.5, fract(sin(dot(cell, vec2(12.9, 78.2)) + wall_color.r * 40.0) * 437.5), nearness);
    let is_door = cell.y == 0.0 && cell.x % 5.0 == 1.0 && nearness > 0.0;
    let opening = select(WINDOW, DOOR, is_door);
    // A wall that is too short for one bay is blank.
    let has_openings = f32(uv.y > 0.0 && uv.x > 0.0);
    let mortar_lines = stripe_coverage(uv.y * 12.0, vec2(0.0, 0.12), pixel_size.y * 12.0);
    let floor_line = stripe_coverage(uv.y, vec2(0.0, 0.05), pixel_size.y);
    var color = wall_color * (1.0 - 0.07 * mortar_lines - 0.07 * floor_line) * select(1.0, 0.74, uv.y < 0.08);
    let frame_rect = opening + vec4(-0.025, 0.025, -0.04 * f32(!is_door), 0.025);
    let frame = rect_coverage(uv, frame_rect, pixel_size) * has_openings;
    color = mix(color, vec3(0.78, 0.77, 0.74), frame);
    let vertical_bar = stripe_coverage(uv.x, vec2(0.492, 0.508), pixel_size.x);
    let horizontal_bar = stripe_coverage(uv.y, vec2(0.6, 0.614), pixel_size.y);
    let bars = max(vertical_bar, horizontal_bar) * f32(!is_door);
    let pane = rect_coverage(uv, opening, pixel_size) * (1.0 - bars) * has_openings;
    let pane_color = select(vec3(0.13, 0.16, 0.19) + 0.16 * random * random, vec3(0.3, 0.22, 0.17), is_door);
    let lintel_shadow = stripe_coverage(uv.y, opening.ww - vec2(0.04, 0.0), pixel_size.y);
    return vec4(mix(color, pane_color * (1.0 - 0.5 * lintel_shadow), pane), pane * f32(!is_door));
}
