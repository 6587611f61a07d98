// Shades the G-buffer in the two fast, map-like presets: hillshade and unlit.

const BACKGROUND_COLOR = vec3(0.93, 0.94, 0.95);
const WATER_COLOR = vec3(0.56, 0.72, 0.85);

// The result is normalised so that flat terrain keeps its colour, unless the sun is very low.
fn hillshade(normal: vec3<f32>) -> f32 {
    const AMBIENT = 0.2;
    let on_slope = AMBIENT + max(dot(normal, globals.toward_sun), 0.0);
    let on_flat = AMBIENT + max(globals.toward_sun.z, 0.2);
    return sqrt(on_slope / on_flat);
}

@fragment
fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let coords = vec2<i32>(position.xy);
    let pixel = read_pixel(coords);
    let surface_color = textureLoad(colors, coords, 0);
    let height = true_height(pixel.relative);
    var color = surface_color.rgb + (1.0 - surface_color.a) * elevation_color(height);
    if globals.preset == PRESET_HILLSHADE {
        color *= hillshade(pixel.normal);
    }
    if pixel.kind == SURFACE_TERRAIN {
        color = mix(color, WATER_COLOR, max(unpack_water_coverage(pixel.data), f32(height < light.water_level)));
    }
    return composite_annotations(select(color, BACKGROUND_COLOR, pixel.depth == 0.0), coords, pixel.depth == 0.0);
}
