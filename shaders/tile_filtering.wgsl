// How the textures of tiles are filtered. Anisotropic filtering is written out so that every renderer gives the same
// result, and stays within the tile's border.

// A pixel's footprint, from the change in position to the next column and row. xy: its major axis. z: its width across
// that axis.
fn pixel_footprint(per_column: vec2<f32>, per_row: vec2<f32>) -> vec3<f32> {
    let major_axis = select(per_column, per_row, dot(per_row, per_row) > dot(per_column, per_column));
    let area = abs(per_column.x * per_row.y - per_column.y * per_row.x);
    return vec3(major_axis, area / max(length(major_axis), 1e-12));
}

fn single_tap_filter_width(footprint: vec3<f32>) -> f32 {
    return max(footprint.z, length(footprint.xy) / globals.anisotropy);
}

// x: the filter width of each tap. y: the number of taps.
fn anisotropic_filtering(footprint: vec3<f32>) -> vec2<f32> {
    let major_length = length(footprint.xy);
    let filter_width = max(footprint.z, major_length / (globals.anisotropy * globals.max_imagery_taps));
    let taps = ceil(major_length / (filter_width * globals.anisotropy + 1e-12) - 0.01);
    return vec2(filter_width, clamp(taps, 1.0, globals.max_imagery_taps));
}

// The line along which the taps are spread. `texels_per_unit` converts the footprint's unit to texels.
fn anisotropic_axis(footprint: vec3<f32>, texels_per_unit: f32) -> vec2<f32> {
    return footprint.xy * min(1.0, 2.0 * TILE_BORDER / (length(footprint.xy) * texels_per_unit + 1e-6));
}

// Sharpens a magnified water mask, so that its edge is one pixel wide.
fn sharpen_shoreline(mask: f32, filter_width_texels: f32) -> f32 {
    return saturate((mask - 0.5) * max(1.0, 1.0 / (filter_width_texels + 1e-3)) + 0.5);
}
