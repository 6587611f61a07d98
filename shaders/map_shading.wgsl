// Shades the G-buffer in the two fast, map-like presets: hillshade and unlit.

@fragment
fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let coords = vec2<i32>(position.xy);
    let pixel = read_pixel(coords);
    let surface_color = textureLoad(colors, coords, 0);
    let water_coverage = unpack_water_coverage(pixel.data);
    let is_terrain = pixel.kind == SURFACE_TERRAIN;
    let is_sky = pixel.depth == 0.0;
    let color = map_color(surface_color, pixel.relative, pixel.normal, water_coverage, is_terrain, is_sky);
    return composite_annotations(color, coords, is_sky);
}
