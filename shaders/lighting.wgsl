// The picture in the natural preset: materials, light, water and air, and then the tone mapper.

override HAS_DETAIL = false;
override HAS_GRAIN = false;
override HAS_SURFELS = false;
override HAS_WATER = false;
override SHOWS_BOUNCE = false;
override SHOWS_IRRADIANCE = false;

@group(0) @binding(5) var shadows: texture_2d<u32>;
@group(0) @binding(6) var ambients: texture_2d<u32>;

// Shadows and ambient light are found once a picture, and not at every pixel. A sample takes them
// from the four texels about it, so far as those lie on the same surface.
fn texel_weight(place: vec2<f32>, at: vec2<i32>, depth: f32, depth_bits: u32) -> f32 {
    let nearness = 1.02 - abs(place - vec2<f32>(at));
    let step = abs(bitcast<f32>(depth_bits) - depth) / max(depth, 1e-20) + 0.01;
    return nearness.x * nearness.y / (step * step);
}

fn corner(place: vec2<f32>, index: i32, stride: i32) -> vec2<i32> {
    return clamp(vec2<i32>(floor(place)) + vec2(index & 1, index >> 1u), vec2(0), (vec2<i32>(globals.piece_size) - 1) / stride);
}

fn shadow_at(at: vec2<i32>, depth: f32) -> f32 {
    let place = max(vec2<f32>(at) + globals.jitter, vec2(0.0)) / f32(globals.light_stride);
    var sum = vec2(0.0);
    for (var index = 0; index < 4; index++) {
        let texel = corner(place, index, globals.light_stride);
        let word = textureLoad(shadows, texel, 0).x;
        sum += vec2(f32(word & 255u) / 255.0, 1.0) * texel_weight(place, texel, depth, word & ~255u);
    }
    return sum.x / sum.y;
}

fn ambient_at(at: vec2<i32>, depth: f32) -> vec4<f32> {
    let place = vec2<f32>(at) / f32(2 * globals.light_stride);
    var sum = vec4(0.0);
    var total = 0.0;
    for (var index = 0; index < 4; index++) {
        let texel = corner(place, index, 2 * globals.light_stride);
        let words = textureLoad(ambients, texel, 0);
        let weight = texel_weight(place, texel, depth, words.x);
        sum += vec4(unpack2x16float(words.y), unpack2x16float(words.z)) * weight;
        total += weight;
    }
    return sum / total;
}

fn surface_radiance(pixel: Pixel, photo: vec4<f32>, sun: f32, ambient: vec4<f32>) -> vec3<f32> {
    var surface = Grain(mix(linear_from_srgb(elevation_color(true_height(pixel.relative))), photo.rgb, photo.a), pixel.normal);
    if HAS_DETAIL {
        if HAS_GRAIN {
            surface = grain(pixel, photo);
        } else {
            surface.albedo = cover_of(true_height(pixel.relative), pixel.normal, convexity(pixel.data), photo);
        }
        if pixel.kind != GROUND {
            surface = Grain(photo.rgb, pixel.normal);
        }
    }
    // A stone may face the sun on a slope that does not.
    let reached = sun * smoothstep(-0.06, 0.04, dot(pixel.normal, globals.toward_sun));
    let as_taken = (1.0 - light.relight) * photo.a * f32(pixel.kind <= WALL);
    var radiance = surface.albedo * mix(irradiance(surface.normal, reached, ambient), light.on_level, as_taken);
    if HAS_OBJECTS {
        let view = normalize(pixel.relative);
        let fresnel = 0.1 + 0.9 * pow(1.0 - saturate(-dot(view, pixel.normal)), 5.0);
        let mirrored = reflect(view, pixel.normal);
        let beyond = select(2.0 * ambient.rgb, sky_radiance(mirrored) * ambient.a, mirrored.z > 0.0);
        radiance += f32(pixel.kind == OBJECT) * gloss(pixel.data) * fresnel * beyond;
        // Light comes through leaves as well as off them.
        radiance += f32(pixel.kind == FOLIAGE) * surface.albedo * light.on_level * 0.12;
    }
    return radiance;
}

// Half a level of noise, which breaks up bands in the sky (Jimenez's interleaved gradient).
fn dither(pixel: vec2<f32>) -> f32 {
    return (fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715)))) - 0.5) / 255.0;
}

@fragment
fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let at = vec2<i32>(position.xy);
    let pixel = pixel_at(at);
    let sun = shadow_at(at, pixel.depth);
    var ambient = open_ambient(pixel.normal);
    if HAS_SURFELS {
        ambient = ambient_at(at, pixel.depth);
    }
    if SHOWS_BOUNCE || SHOWS_IRRADIANCE {
        let shown = select(ambient.rgb, irradiance(pixel.normal, sun, ambient), SHOWS_IRRADIANCE);
        return vec4(srgb_from_linear(shown / 2.0) * f32(pixel.depth > 0.0), 1.0);
    }

    let ray = ray_through(position.xy);
    var radiance = surface_radiance(pixel, unmultiplied(textureLoad(colors, at, 0)), sun, ambient);
    var relative = pixel.relative;
    var is_sky = pixel.depth == 0.0;
    if HAS_WATER {
        let water = water_at(pixel, ray);
        if water.share > 0.0 {
            let bed = select(radiance, DEEP_WATER * light.on_level, is_sky);
            radiance = mix(bed, water_radiance(water, bed, sun), water.share);
            relative = water.relative;
            is_sky = false;
        }
    }
    let seen = through_air(radiance, relative, ray, is_sky);
    return with_ink(srgb_from_linear(tone_mapped(seen)) + dither(position.xy + globals.piece_corner), at, is_sky);
}
