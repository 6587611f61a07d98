// Turns the G-buffer into the picture: light, haze and tone, then the ink of the lines.

@group(0) @binding(1) var depths: texture_depth_2d;
@group(0) @binding(2) var colors: texture_2d<f32>;
@group(0) @binding(3) var surfaces: texture_2d<u32>;
@group(0) @binding(4) var inks: texture_2d<f32>;

// Under the default sun these add up to about one on level ground, so a photo keeps its tones.
const SUN_STRENGTH = 1.5;
const SKYLIGHT = vec3(0.19, 0.24, 0.33);
// A photo holds its own shading, so this share of it is left unlit.
const PHOTO_LIGHT = 0.25;
const PAPER = vec3(0.93, 0.94, 0.95);

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// A gamma of 2 is near enough to sRGB's for shading, undoes itself exactly, and needs no `pow`.
fn to_linear(color: vec3<f32>) -> vec3<f32> {
    return color * color;
}

// Leaves all but the highlights alone, and rolls those off toward white.
fn to_display(light: vec3<f32>) -> vec3<f32> {
    const KNEE = 0.75;
    let over = max(light - KNEE, vec3(0.0));
    return sqrt(light - over + over * (1.0 - KNEE) / (over + 1.0 - KNEE));
}

fn natural(color: vec4<f32>, normal: vec3<f32>, ray: vec3<f32>, depth: f32) -> vec3<f32> {
    let direction = normalize(ray);
    if depth == 0.0 {
        return sky_color(direction);
    }
    let sun = SUN_STRENGTH * sunlight() * max(dot(normal, globals.toward_sun), 0.0);
    let sky = SKYLIGHT * daylight() * (0.35 + 0.65 * normal.z);
    let lit = to_linear(color.rgb) * mix(sun + sky, vec3(daylight()), PHOTO_LIGHT * color.a);
    return mix(haze_color(direction), lit, transmittance(ray * NEAR_M / depth));
}

// Level ground keeps its colour, whatever the height of the sun.
fn hillshade(color: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    const AMBIENT = 0.2;
    let light = (AMBIENT + max(dot(normal, globals.toward_sun), 0.0)) / (AMBIENT + max(globals.toward_sun.z, 0.2));
    return color * sqrt(light);
}

// Half a level of noise, which breaks up bands in the sky (Jimenez's interleaved gradient).
fn dither(pixel: vec2<f32>) -> f32 {
    return (fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715)))) - 0.5) / 255.0;
}

@fragment
fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let pixel = vec2<i32>(position.xy);
    let depth = textureLoad(depths, pixel, 0);
    let color = textureLoad(colors, pixel, 0);
    let normal = unpack_normal(textureLoad(surfaces, pixel, 0).x);
    var shown = color.rgb;
    if globals.preset == NATURAL {
        shown = to_display(natural(color, normal, ray_through(position.xy), depth)) + dither(position.xy + globals.piece_corner);
    } else if depth == 0.0 {
        shown = PAPER;
    } else if globals.preset == HILLSHADE {
        shown = hillshade(color.rgb, normal);
    }
    let ink = textureLoad(inks, pixel, 0);
    return vec4(ink.rgb + (1.0 - ink.a) * saturate(shown), 1.0);
}
