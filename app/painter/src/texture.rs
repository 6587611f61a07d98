//! Copies of egui's textures, and their filtering.

use epaint::textures::{TextureFilter, TextureOptions, TextureWrapMode};
use epaint::{ImageData, ImageDelta};
use glam::{IVec2, USizeVec2, Vec2};

use crate::canvas::ALTERNATE_CHANNELS;

/// Positions between texels are rounded to this many bits, as a GPU rounds them.
const FRACTION_BITS: u32 = 8;
const ONE_TEXEL: i32 = 1 << FRACTION_BITS;

pub struct PainterTexture {
    /// Premultiplied sRGB, with red in the lowest byte. There is at least one.
    texels: Vec<u32>,
    pub size: IVec2,
    pub options: TextureOptions,
    /// Differs from that of every other texture, and changes with each update.
    pub version: u64,
}

impl Default for PainterTexture {
    fn default() -> Self {
        Self { texels: vec![0], size: IVec2::ONE, options: TextureOptions::default(), version: 0 }
    }
}

impl PainterTexture {
    /// Replaces the whole texture, or a part of it.
    pub fn update(&mut self, delta: &ImageDelta, version: u64) {
        let ImageData::Color(image) = &delta.image;
        let size = USizeVec2::from(delta.image.resolution()).max(USizeVec2::ONE);
        if delta.pos.is_none() {
            (self.size, self.texels) = (size.as_ivec2(), vec![0; size.element_product()]);
        }
        let [left, top] = delta.pos.unwrap_or_default();
        let rows = self.texels.chunks_exact_mut(self.size.x as usize).skip(top);
        for (row, colors) in rows.zip(image.pixels().chunks_exact(size.x)) {
            let pairs = row.iter_mut().skip(left).zip(colors);
            pairs.for_each(|(texel, color)| *texel = u32::from_le_bytes(color.to_array()));
        }
        (self.options, self.version) = (delta.options, version);
    }

    /// The colour at a position in texels from the top left corner.
    #[inline]
    pub fn sample(&self, position: Vec2, filter: TextureFilter) -> [u8; 4] {
        let scaled = position * ONE_TEXEL as f32;
        let rounded = (scaled + Vec2::splat(0.5).copysign(scaled)).as_ivec2();
        let from_center = rounded.saturating_sub(IVec2::splat(ONE_TEXEL / 2));
        let (first, weights) = (from_center >> FRACTION_BITS, (from_center & (ONE_TEXEL - 1)).as_uvec2());
        // Text is aligned with the pixels, so it takes this path too.
        if filter == TextureFilter::Nearest || weights.max_element() == 0 {
            let nearest = rounded >> FRACTION_BITS;
            return self.texels[self.row_start(nearest.y) + self.wrap(nearest.x, self.size.x)].to_le_bytes();
        }
        let (left, right) = (self.wrap(first.x, self.size.x), self.wrap(first.x + 1, self.size.x));
        let mix_in_row = |start: usize| mix(self.texels[start + left], self.texels[start + right], weights.x);
        mix(mix_in_row(self.row_start(first.y)), mix_in_row(self.row_start(first.y + 1)), weights.y).to_le_bytes()
    }

    fn row_start(&self, row: i32) -> usize {
        self.wrap(row, self.size.y) * self.size.x as usize
    }

    /// Brings an index into `0..length`.
    fn wrap(&self, index: i32, length: i32) -> usize {
        (match self.options.wrap_mode {
            _ if (0..length).contains(&index) => index,
            TextureWrapMode::ClampToEdge => index.clamp(0, length - 1),
            TextureWrapMode::Repeat => index.rem_euclid(length),
            TextureWrapMode::MirroredRepeat => index.rem_euclid(2 * length).min((-1 - index).rem_euclid(2 * length)),
        }) as usize
    }
}

/// Interpolates the four channels. `weight` is that of `to`, in 256ths.
fn mix(from: u32, to: u32, weight: u32) -> u32 {
    let mix_pair = |from: u32, to: u32| {
        let sum = (from & ALTERNATE_CHANNELS) * (256 - weight) + (to & ALTERNATE_CHANNELS) * weight;
        (sum + 0x0080_0080) >> 8 & ALTERNATE_CHANNELS
    };
    mix_pair(from, to) | mix_pair(from >> 8, to >> 8) << 8
}
