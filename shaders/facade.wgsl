// A wall of windows, worked out at each pixel so that it is sharp from any distance.

// How much of a pixel lies in a band that repeats at every whole number.
fn in_band(at: f32, band: vec2<f32>, pixel: f32) -> f32 {
    let ends = at + vec2(-0.5, 0.5) * pixel;
    let integral = floor(ends) * (band.y - band.x) + clamp(fract(ends), band.xx, band.yy);
    return saturate((integral.y - integral.x) / pixel);
}

// Its sides, then its foot and its head.
fn in_panel(at: vec2<f32>, panel: vec4<f32>, pixel: vec2<f32>) -> f32 {
    return in_band(at.x, panel.xy, pixel.x) * in_band(at.y, panel.zw, pixel.y);
}

// The sRGB colour, and how much of it is glass. `at` counts bays along the wall and storeys up it.
fn facade(wall: vec3<f32>, at: vec2<f32>, pixel: vec2<f32>) -> vec4<f32> {
    const WINDOW = vec4(0.3, 0.7, 0.3, 0.76);
    const DOOR = vec4(0.34, 0.66, 0.0, 0.72);
    let cell = floor(at);
    let nearness = 1.0 - smoothstep(0.3, 1.0, max(pixel.x, pixel.y));
    let luck = mix(0.5, fract(sin(dot(cell, vec2(12.9, 78.2)) + wall.r * 40.0) * 437.5), nearness);
    let is_door = cell.y == 0.0 && cell.x % 5.0 == 1.0 && nearness > 0.0;
    let opening = select(WINDOW, DOOR, is_door);
    // A wall too short for a bay is blank.
    let has_openings = f32(at.y > 0.0 && at.x > 0.0);
    let courses = in_band(at.y * 12.0, vec2(0.0, 0.12), pixel.y * 12.0);
    var color = wall * (1.0 - 0.07 * courses - 0.07 * in_band(at.y, vec2(0.0, 0.05), pixel.y)) * select(1.0, 0.74, at.y < 0.08);
    let frame = in_panel(at, opening + vec4(-0.025, 0.025, -0.04 * f32(!is_door), 0.025), pixel) * has_openings;
    color = mix(color, vec3(0.78, 0.77, 0.74), frame);
    let bars = max(in_band(at.x, vec2(0.492, 0.508), pixel.x), in_band(at.y, vec2(0.6, 0.614), pixel.y)) * f32(!is_door);
    let pane = in_panel(at, opening, pixel) * (1.0 - bars) * has_openings;
    let inside = select(vec3(0.13, 0.16, 0.19) + 0.16 * luck * luck, vec3(0.3, 0.22, 0.17), is_door);
    let under_lintel = in_band(at.y, opening.ww - vec2(0.04, 0.0), pixel.y);
    return vec4(mix(color, inside * (1.0 - 0.5 * under_lintel), pane), pane * f32(!is_door));
}
