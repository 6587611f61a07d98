// The developer's overlay: a hue for each level, the wireframe, and the windows' tiles in white.

// How nearly a pixel lies on a line where one of the values is a whole number.
fn on_lines(values: vec3<f32>, width_px: f32) -> f32 {
    let away_px = abs(fract(values + 0.5) - 0.5) / fwidth(values);
    return saturate(width_px / 2.0 + 0.5 - min(away_px.x, min(away_px.y, away_px.z)));
}

fn with_overlay(color: vec3<f32>, cell: vec2<f32>, relief_uv: vec2<f32>, level: i32, is_in_window: bool) -> vec3<f32> {
    let hue = 0.55 + 0.4 * cos(2.4 * f32(level) + vec3(0.0, 2.1, 4.2));
    var shown = mix(color, hue, 0.55);
    shown *= 1.0 - 0.35 * on_lines(vec3(cell, cell.x - cell.y), 0.5);
    shown *= 1.0 - 0.8 * on_lines(cell.xyy / f32(BLOCK_CELLS), 1.0);
    let in_tile = (relief_uv - 0.5) * TEXELS / f32(TILE_CELLS) + 0.5;
    return mix(shown, vec3(1.0), on_lines(in_tile.xyy, 4.0) * f32(is_in_window));
}
