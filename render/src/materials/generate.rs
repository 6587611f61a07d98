//! Generates the default material textures from noise, blades of grass and stones.
//!
//! A near texture is 2 m wide. A far texture is tiled at every larger scale, so it shows nothing of a recognisable
//! size. Colours are relative: only their departures from the mean are kept.

use std::f32::consts::TAU;
use std::ops::Range;

use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3, Vec4};

use super::plane::{Plane, SIDE};
use super::swatch::Swatch;

type Recipe = fn(&mut Rng) -> Swatch;

/// The generators of each material's near and far textures, in the order of [`super::MATERIALS`].
pub const RECIPES: [[Recipe; 2]; 5] =
    [[blades, tussocks], [grit, mottled_earth], [rubble, boulder_field], [crags, crags], [drifts, drifts]];

/// The direction of a colour shift from green toward straw, or from grey toward rust.
const WARMTH: Vec3 = Vec3::new(1.0, 0.3, -0.1);

/// Four independent channels of noise, from -1 to 1.
pub fn noise() -> Vec<Vec4> {
    let random = &mut Rng::with_seed(u64::MAX);
    let [x, y, z, w] = [(); 4].map(|()| Plane::noise(random, 8, SIDE / 4, 0.72).0);
    let texel = |index: usize| Vec4::new(x[index], y[index], z[index], w[index]) * 0.3;
    (0..SIDE * SIDE).map(|index| texel(index).clamp(Vec4::NEG_ONE, Vec4::ONE)).collect()
}

fn blades(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.4, 0.1, 0.0);
    builder.colors.iter_mut().for_each(|color| *color *= Vec3::new(0.55, 0.4, 0.5));
    let lean = Plane::noise(random, 16, 32, 0.7);
    let dryness = Plane::noise(random, 16, 64, 0.8);
    for _ in 0..1900 {
        let root = anywhere(random);
        let tuft_length = within(random, 10.0..30.0);
        let tuft_brightness = within(random, 0.85..1.15);
        for _ in 0..14 {
            let mut step = Vec2::from_angle(lean.at(root.as_ivec2()) + within(random, -2.4..2.4));
            let length = tuft_length * within(random, 0.5..1.2);
            let curl = Vec2::from_angle(within(random, -0.05..0.05));
            let blade_dryness = (dryness.at(root.as_ivec2()) * 0.12 + within(random, -0.7..0.35)).max(0.0) * 3.0;
            let color =
                (1.0 + blade_dryness * Vec3::new(1.2, 0.45, 1.3)) * tuft_brightness * within(random, 0.75..1.25);
            let mut position = root + step * within(random, 0.0..5.0);
            let rise = within(random, 1.0..2.2);
            for index in 0..length as i32 {
                let along = index as f32 / length;
                builder.dab(position.as_ivec2(), 1.0 + rise * along, color * (0.6 + 0.7 * along));
                position += step;
                step = curl.rotate(step);
            }
        }
    }
    builder.finished(0.45, 0.0)
}

fn tussocks(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.16, 0.07, 0.11);
    let shrubs = Plane::noise(random, 16, 256, 1.0);
    for (index, shrub) in shrubs.0.iter().map(|value| (value - 1.0).clamp(0.0, 0.8)).enumerate() {
        builder.heights.0[index] += shrub * 0.5;
        builder.colors[index] *= 1.0 - shrub * Vec3::new(0.45, 0.33, 0.35);
    }
    builder.finished(1.0, 0.1)
}

fn grit(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.35, 0.13, 0.05);
    builder.scatter(random, 7000, 1.2..18.0, 0.7, 0.26);
    builder.finished(0.9, 0.12)
}

fn mottled_earth(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.24, 0.11, 0.06);
    builder.scatter(random, 1600, 1.0..5.0, 0.6, 0.28);
    builder.finished(0.9, 0.12)
}

fn rubble(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.3, 0.08, 0.03);
    builder.scatter(random, 11_000, 4.0..34.0, 0.75, 0.22);
    builder.finished(0.8, 0.12)
}

fn boulder_field(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.16, 0.06, 0.03);
    builder.scatter(random, 9000, 1.0..5.0, 0.6, 0.16);
    builder.finished(0.6, 0.1)
}

/// Rock made of slabs of three sizes. Each smaller set breaks up the larger.
fn crags(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.35, 0.07, 0.05);
    let warp = [(); 2].map(|()| Plane::noise(random, 16, 128, 0.55));
    for (count, radius) in [(130, 60.0), (900, 22.0), (5000, 8.0)] {
        let mut slabs = Painting { heights: Plane(vec![0.0; SIDE * SIDE]), colors: vec![Vec3::ONE; SIDE * SIDE] };
        slabs.scatter(random, count, radius * 0.6..radius * 1.4, 0.24, 0.07);
        for (index, texel) in Plane::places().enumerate() {
            let source = Plane::index(texel + (Vec2::new(warp[0].at(texel), warp[1].at(texel)) * 2.5).as_ivec2());
            builder.heights.0[index] += slabs.heights.0[source];
            builder.colors[index] *= slabs.colors[source];
        }
    }
    builder.heights = builder.heights.blurred(1);
    builder.finished(0.9, 0.1)
}

fn drifts(random: &mut Rng) -> Swatch {
    let mut builder = Painting::mottled(random, 0.02, 0.008, 0.0);
    let drifts = Plane::noise(random, 16, 256, 0.5);
    for (height, drift) in builder.heights.0.iter_mut().zip(drifts.0) {
        *height += drift;
    }
    builder.finished(0.8, 0.0)
}

/// A texture that is being generated. Its heights are measured in texels.
struct Painting {
    heights: Plane,
    colors: Vec<Vec3>,
}

impl Painting {
    /// Starts from noise. The arguments scale the variation in height, brightness and hue. No feature is nearly as
    /// large as the tile, or the tiling would show.
    fn mottled(random: &mut Rng, roughness: f32, brightness_variation: f32, hue_variation: f32) -> Self {
        let height_noise = Plane::noise(random, 32, SIDE, 0.8);
        let brightness_noise = Plane::noise(random, 16, SIDE, 1.05);
        let hue_noise = Plane::noise(random, 16, 256, 0.95);
        let color =
            |(brightness, hue): (f32, f32)| 1.0 + brightness * brightness_variation + hue * hue_variation * WARMTH;
        Self {
            heights: Plane(height_noise.0.into_iter().map(|height| height * roughness * 2.0).collect()),
            colors: brightness_noise.0.into_iter().zip(hue_noise.0).map(color).collect(),
        }
    }

    /// Sets a texel, if `height` is above the texel's current height.
    fn dab(&mut self, texel: IVec2, height: f32, color: Vec3) {
        let index = Plane::index(texel);
        if height > self.heights.0[index] {
            self.heights.0[index] = height;
            self.colors[index] = color;
        }
    }

    /// Adds angular stones, most of them small. Each stone is the minimum of a few planes. `radii` are in texels.
    fn scatter(&mut self, random: &mut Rng, count: usize, radii: Range<f32>, tallness: f32, color_variation: f32) {
        let speckle = self.colors.clone();
        for _ in 0..count {
            // The number of stones above a radius falls as its square, so every size covers the same area.
            let radius = within(random, radii.end.powi(-2)..radii.start.powi(-2)).sqrt().recip();
            let center = anywhere(random);
            let rotation = random.f32();
            let sides: [Vec2; 6] = std::array::from_fn(|side| {
                Vec2::from_angle((rotation + (side as f32 + within(random, -0.4..0.4)) / 6.0) * TAU)
                    / within(random, 0.45..0.9)
            });
            let tilt = Vec2::from_angle(random.f32() * TAU) * within(random, 0.2..1.0);
            let brightness = 1.0 + within(random, -1.5..1.5) * color_variation;
            let color = brightness + within(random, -0.5..0.5) * color_variation * WARMTH;
            let top = within(random, 0.4..1.0);
            let extent = radius.ceil() as i32;
            for offset in (-extent..=extent).flat_map(|y| (-extent..=extent).map(move |x| IVec2::new(x, y))) {
                let texel = center.as_ivec2() + offset;
                let in_stone = (offset.as_vec2() - center.fract() + 0.5) / radius;
                let inside =
                    1.0 - sides.iter().fold(in_stone.length_squared(), |max, side| max.max(side.dot(in_stone)));
                if inside > 0.0 {
                    let height = (inside * 3.0).min(top + tilt.dot(in_stone)) * radius * tallness;
                    self.dab(texel, height, color * speckle[Plane::index(texel)]);
                }
            }
        }
    }

    /// Converts the heights to slopes. Hollows are darkened by `occlusion` for each texel of their depth, since little
    /// of the sky's light reaches them.
    fn finished(self, slope_scale: f32, occlusion: f32) -> Swatch {
        let blurred = self.heights.blurred(3);
        let depths = self.heights.0.iter().zip(blurred.0).map(|(height, mean)| (mean - height).clamp(-1.0, 6.0));
        Swatch {
            colors: self
                .colors
                .iter()
                .zip(depths)
                .map(|(color, depth)| color * (-depth * occlusion * 2.0).exp())
                .collect(),
            slopes: Plane::places().map(|texel| self.heights.slope(texel) * slope_scale).collect(),
        }
    }
}

fn within(random: &mut Rng, range: Range<f32>) -> f32 {
    range.start + random.f32() * (range.end - range.start)
}

/// A random position, offset by one tile so that shapes drawn around it never have a negative coordinate.
fn anywhere(random: &mut Rng) -> Vec2 {
    (Vec2::new(random.f32(), random.f32()) + 1.0) * SIDE as f32
}
