// The picture in the plain and fast presets: hillshade and unlit.

const PAPER = vec3(0.93, 0.94, 0.95);
const MAP_WATER = vec3(0.56, 0.72, 0.85);

// Level ground keeps its colour, whatever the height of the sun.
fn hillshade(normal: vec3<f32>) -> f32 {
    const AMBIENT = 0.2;
    return sqrt((AMBIENT + max(dot(normal, globals.toward_sun), 0.0)) / (AMBIENT + max(globals.toward_sun.z, 0.2)));
}

@fragment
fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let at = vec2<i32>(position.xy);
    let pixel = pixel_at(at);
    let color = textureLoad(colors, at, 0);
    let height = true_height(pixel.relative);
    var shown = color.rgb + (1.0 - color.a) * elevation_color(height);
    if globals.preset == HILLSHADE {
        shown *= hillshade(pixel.normal);
    }
    if pixel.kind == GROUND {
        shown = mix(shown, MAP_WATER, max(water_share(pixel.data), f32(height < light.water_level)));
    }
    return with_ink(select(shown, PAPER, pixel.depth == 0.0), at, pixel.depth == 0.0);
}
