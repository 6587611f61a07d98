//! Generates the default material textures from noise, blades of grass and stones.
//!
//! A near texture is 2 m wide. A far texture is tiled at every larger scale, so it shows nothing of a recognisable
//! size. Colours are relative: only their departures from the mean are kept.

use std::f32::consts::TAU;
use std::ops::Range;

use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3, Vec4};

use super::texture::MaterialTexture;
use super::tiling_grid::{TEXTURE_SIZE, TilingGrid};

type TextureGenerator = fn(&mut Rng) -> MaterialTexture;

/// The generators of each material's near and far textures, in the order of [`super::MATERIALS`].
pub const GENERATORS: [[TextureGenerator; 2]; 5] =
    [[near_grass, far_grass], [near_soil, far_soil], [near_scree, far_scree], [rock, rock], [snow, snow]];

/// The direction of a colour shift from green toward straw, or from grey toward rust.
const WARM_HUE_SHIFT: Vec3 = Vec3::new(1.0, 0.3, -0.1);

/// Four independent channels of noise, from -1 to 1.
pub fn noise() -> Vec<Vec4> {
    let random = &mut Rng::with_seed(u64::MAX);
    let [x, y, z, w] = [(); 4].map(|()| TilingGrid::noise(random, 8, TEXTURE_SIZE / 4, 0.72).0);
    let texel = |index: usize| Vec4::new(x[index], y[index], z[index], w[index]) * 0.3;
    (0..TEXTURE_SIZE * TEXTURE_SIZE).map(|index| texel(index).clamp(Vec4::NEG_ONE, Vec4::ONE)).collect()
}

fn near_grass(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.4, 0.1, 0.0);
    builder.colors.iter_mut().for_each(|color| *color *= Vec3::new(0.55, 0.4, 0.5));
    let lean = TilingGrid::noise(random, 16, 32, 0.7);
    let dryness = TilingGrid::noise(random, 16, 64, 0.8);
    for _ in 0..1900 {
        let root = random_position(random);
        let tuft_length = random_in(random, 10.0..30.0);
        let tuft_brightness = random_in(random, 0.85..1.15);
        for _ in 0..14 {
            let mut step = Vec2::from_angle(lean.at(root.as_ivec2()) + random_in(random, -2.4..2.4));
            let length = tuft_length * random_in(random, 0.5..1.2);
            let curl = Vec2::from_angle(random_in(random, -0.05..0.05));
            let blade_dryness = (dryness.at(root.as_ivec2()) * 0.12 + random_in(random, -0.7..0.35)).max(0.0) * 3.0;
            let color =
                (1.0 + blade_dryness * Vec3::new(1.2, 0.45, 1.3)) * tuft_brightness * random_in(random, 0.75..1.25);
            let mut position = root + step * random_in(random, 0.0..5.0);
            let rise = random_in(random, 1.0..2.2);
            for index in 0..length as i32 {
                let along = index as f32 / length;
                builder.set_if_higher(position.as_ivec2(), 1.0 + rise * along, color * (0.6 + 0.7 * along));
                position += step;
                step = curl.rotate(step);
            }
        }
    }
    builder.finish(0.45, 0.0)
}

fn far_grass(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.16, 0.07, 0.11);
    let shrubs = TilingGrid::noise(random, 16, 256, 1.0);
    for (index, shrub) in shrubs.0.iter().map(|value| (value - 1.0).clamp(0.0, 0.8)).enumerate() {
        builder.heights.0[index] += shrub * 0.5;
        builder.colors[index] *= 1.0 - shrub * Vec3::new(0.45, 0.33, 0.35);
    }
    builder.finish(1.0, 0.1)
}

fn near_soil(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.35, 0.13, 0.05);
    builder.scatter_stones(random, 7000, 1.2..18.0, 0.7, 0.26);
    builder.finish(0.9, 0.12)
}

fn far_soil(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.24, 0.11, 0.06);
    builder.scatter_stones(random, 1600, 1.0..5.0, 0.6, 0.28);
    builder.finish(0.9, 0.12)
}

fn near_scree(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.3, 0.08, 0.03);
    builder.scatter_stones(random, 11_000, 4.0..34.0, 0.75, 0.22);
    builder.finish(0.8, 0.12)
}

fn far_scree(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.16, 0.06, 0.03);
    builder.scatter_stones(random, 9000, 1.0..5.0, 0.6, 0.16);
    builder.finish(0.6, 0.1)
}

/// Rock made of slabs of three sizes. The smaller slabs are added on top of the larger ones.
fn rock(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.35, 0.07, 0.05);
    let warp = [(); 2].map(|()| TilingGrid::noise(random, 16, 128, 0.55));
    for (count, radius) in [(130, 60.0), (900, 22.0), (5000, 8.0)] {
        let mut slabs = TextureBuilder {
            heights: TilingGrid(vec![0.0; TEXTURE_SIZE * TEXTURE_SIZE]),
            colors: vec![Vec3::ONE; TEXTURE_SIZE * TEXTURE_SIZE],
        };
        slabs.scatter_stones(random, count, radius * 0.6..radius * 1.4, 0.24, 0.07);
        for (index, texel) in TilingGrid::texel_coords().enumerate() {
            let source = TilingGrid::index(texel + (Vec2::new(warp[0].at(texel), warp[1].at(texel)) * 2.5).as_ivec2());
            builder.heights.0[index] += slabs.heights.0[source];
            builder.colors[index] *= slabs.colors[source];
        }
    }
    builder.heights = builder.heights.blurred(1);
    builder.finish(0.9, 0.1)
}

fn snow(random: &mut Rng) -> MaterialTexture {
    let mut builder = TextureBuilder::from_noise(random, 0.02, 0.008, 0.0);
    let drifts = TilingGrid::noise(random, 16, 256, 0.5);
    for (height, drift) in builder.heights.0.iter_mut().zip(drifts.0) {
        *height += drift;
    }
    builder.finish(0.8, 0.0)
}

/// A texture that is being generated. Its heights are measured in texels.
struct TextureBuilder {
    heights: TilingGrid,
    colors: Vec<Vec3>,
}

impl TextureBuilder {
    /// Starts from noise. The arguments scale the variation in height, brightness and hue. No feature is nearly as
    /// large as the tile, or the tiling would show.
    fn from_noise(random: &mut Rng, roughness: f32, brightness_variation: f32, hue_variation: f32) -> Self {
        let height_noise = TilingGrid::noise(random, 32, TEXTURE_SIZE, 0.8);
        let brightness_noise = TilingGrid::noise(random, 16, TEXTURE_SIZE, 1.05);
        let hue_noise = TilingGrid::noise(random, 16, 256, 0.95);
        let color = |(brightness, hue): (f32, f32)| {
            1.0 + brightness * brightness_variation + hue * hue_variation * WARM_HUE_SHIFT
        };
        Self {
            heights: TilingGrid(height_noise.0.into_iter().map(|height| height * roughness * 2.0).collect()),
            colors: brightness_noise.0.into_iter().zip(hue_noise.0).map(color).collect(),
        }
    }

    /// Sets a texel, if `height` is above the texel's current height.
    fn set_if_higher(&mut self, texel: IVec2, height: f32, color: Vec3) {
        let index = TilingGrid::index(texel);
        if height > self.heights.0[index] {
            self.heights.0[index] = height;
            self.colors[index] = color;
        }
    }

    /// Adds angular stones, most of them small. Each stone is the minimum of a few planes. `radii` are in texels.
    fn scatter_stones(
        &mut self,
        random: &mut Rng,
        count: usize,
        radii: Range<f32>,
        tallness: f32,
        color_variation: f32,
    ) {
        let speckle = self.colors.clone();
        for _ in 0..count {
            // The number of stones above a radius falls as its square, so every size covers the same area.
            let radius = random_in(random, radii.end.powi(-2)..radii.start.powi(-2)).sqrt().recip();
            let center = random_position(random);
            let rotation = random.f32();
            let sides: [Vec2; 6] = std::array::from_fn(|side| {
                Vec2::from_angle((rotation + (side as f32 + random_in(random, -0.4..0.4)) / 6.0) * TAU)
                    / random_in(random, 0.45..0.9)
            });
            let tilt = Vec2::from_angle(random.f32() * TAU) * random_in(random, 0.2..1.0);
            let brightness = 1.0 + random_in(random, -1.5..1.5) * color_variation;
            let color = brightness + random_in(random, -0.5..0.5) * color_variation * WARM_HUE_SHIFT;
            let top = random_in(random, 0.4..1.0);
            let extent = radius.ceil() as i32;
            for offset in (-extent..=extent).flat_map(|y| (-extent..=extent).map(move |x| IVec2::new(x, y))) {
                let texel = center.as_ivec2() + offset;
                let in_stone = (offset.as_vec2() - center.fract() + 0.5) / radius;
                let inside =
                    1.0 - sides.iter().fold(in_stone.length_squared(), |max, side| max.max(side.dot(in_stone)));
                if inside > 0.0 {
                    let height = (inside * 3.0).min(top + tilt.dot(in_stone)) * radius * tallness;
                    self.set_if_higher(texel, height, color * speckle[TilingGrid::index(texel)]);
                }
            }
        }
    }

    /// Converts the heights to slopes. Hollows are darkened by `occlusion` for each texel of their depth, since little
    /// of the sky's light reaches them.
    fn finish(self, slope_scale: f32, occlusion: f32) -> MaterialTexture {
        let blurred = self.heights.blurred(3);
        let depths = self.heights.0.iter().zip(blurred.0).map(|(height, mean)| (mean - height).clamp(-1.0, 6.0));
        MaterialTexture {
            colors: self
                .colors
                .iter()
                .zip(depths)
                .map(|(color, depth)| color * (-depth * occlusion * 2.0).exp())
                .collect(),
            slopes: TilingGrid::texel_coords().map(|texel| self.heights.slope(texel) * slope_scale).collect(),
        }
    }
}

fn random_in(random: &mut Rng, range: Range<f32>) -> f32 {
    range.start + random.f32() * (range.end - range.start)
}

/// A random position, offset by one tile so that shapes drawn around it never have a negative coordinate.
fn random_position(random: &mut Rng) -> Vec2 {
    (Vec2::new(random.f32(), random.f32()) + 1.0) * TEXTURE_SIZE as f32
}
