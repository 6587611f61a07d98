// The developer's overlay on the terrain: a hue for each level, the wireframe, and white outlines around the tiles that
// are in the prefetch rings.

// A pixel's coverage by lines that are drawn wherever one of the values is a whole number.
fn grid_line_coverage(values: vec3<f32>, width_px: f32) -> f32 {
    let distance_px = abs(fract(values + 0.5) - 0.5) / fwidth(values);
    return saturate(width_px / 2.0 + 0.5 - min(distance_px.x, min(distance_px.y, distance_px.z)));
}

// `surface_color` is premultiplied sRGB, and so is the result.
fn apply_debug_overlay(
    surface_color: vec4<f32>,
    height: f32,
    cell: vec2<f32>,
    slope_map_uv: vec2<f32>,
    level: i32,
    is_prefetched: bool,
) -> vec4<f32> {
    let base_color = surface_color.rgb + (1.0 - surface_color.a) * elevation_color(height);
    let hue = 0.55 + 0.4 * cos(2.4 * f32(level) + vec3(0.0, 2.1, 4.2));
    var color = mix(base_color, hue, 0.55);
    color *= 1.0 - 0.35 * grid_line_coverage(vec3(cell, cell.x - cell.y), 0.5);
    color *= 1.0 - 0.8 * grid_line_coverage(cell.xyy / f32(BLOCK_CELLS), 1.0);
    let position_in_tile = (slope_map_uv - 0.5) * TILE_TEXELS / f32(TILE_CELLS) + 0.5;
    return vec4(mix(color, vec3(1.0), grid_line_coverage(position_in_tile.xyy, 4.0) * f32(is_prefetched)), 1.0);
}
