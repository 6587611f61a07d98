// The sRGB colour of terrain that has no imagery: a ramp from valley green through straw and brown to pale stone.

// The colour of the vertical faces that close the terrain's outer edge.
const SKIRT_COLOR = vec3<f32>(0.52, 0.47, 0.42);

fn elevation_color(height: f32) -> vec3<f32> {
    let range = globals.height_range;
    // Nearly flat terrain uses only the bottom of the ramp, so that small bumps are not coloured like peaks.
    let stop = 5.0 * (height - range.x) / max(range.y - range.x, 60.0);
    var color = vec3(0.31, 0.44, 0.29);
    color = mix(color, vec3(0.45, 0.54, 0.33), saturate(stop));
    color = mix(color, vec3(0.66, 0.64, 0.43), saturate(stop - 1.0));
    color = mix(color, vec3(0.68, 0.57, 0.43), saturate(stop - 2.0));
    color = mix(color, vec3(0.68, 0.63, 0.59), saturate(stop - 3.0));
    return mix(color, vec3(0.92, 0.91, 0.90), saturate(stop - 4.0));
}
