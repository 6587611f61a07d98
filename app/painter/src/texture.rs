//! Copies of egui's textures, and their filtering.

use epaint::textures::{TextureFilter, TextureOptions, TextureWrapMode};
use epaint::{ImageData, ImageDelta};
use glam::{IVec2, USizeVec2};

/// Positions between texels are rounded to this many bits, as a GPU rounds them.
const FRACTION_BITS: u32 = 8;
/// The number of positions across one texel.
pub const TEXEL_STEPS: i32 = 1 << FRACTION_BITS;
const SPREAD_CHANNELS: u64 = 0x00ff_00ff_00ff_00ff;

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

    /// The colour at a position, which is in [`TEXEL_STEPS`] from the top left corner.
    #[inline(always)]
    pub fn sample(&self, position: IVec2, filter: TextureFilter) -> [u8; 4] {
        let from_center = position.wrapping_sub(IVec2::splat(TEXEL_STEPS / 2));
        let (first, weights) = (from_center >> FRACTION_BITS, (from_center & (TEXEL_STEPS - 1)).as_uvec2());
        // Text is aligned with the pixels, so it takes this path too.
        if filter == TextureFilter::Nearest || weights.max_element() == 0 {
            let nearest = position >> FRACTION_BITS;
            return self.texels[self.row_start(nearest.y) + self.wrap(nearest.x, self.size.x)].to_le_bytes();
        }
        let (left, right) = (self.wrap(first.x, self.size.x), self.wrap(first.x + 1, self.size.x));
        let mix_in_row =
            |start: usize| mix(spread(self.texels[start + left]), spread(self.texels[start + right]), weights.x);
        let mixed = mix(mix_in_row(self.row_start(first.y)), mix_in_row(self.row_start(first.y + 1)), weights.y);
        ((mixed | mixed >> 24) as u32).to_le_bytes()
    }

    fn row_start(&self, row: i32) -> usize {
        self.wrap(row, self.size.y) * self.size.x as usize
    }

    /// Brings an index into `0..length`.
    #[inline(always)]
    fn wrap(&self, index: i32, length: i32) -> usize {
        (if (index as u32) < length as u32 { index } else { wrap_outside(index, length, self.options.wrap_mode) })
            as usize
    }
}

#[cold]
fn wrap_outside(index: i32, length: i32, mode: TextureWrapMode) -> i32 {
    match mode {
        TextureWrapMode::ClampToEdge => index.clamp(0, length - 1),
        TextureWrapMode::Repeat => index.rem_euclid(length),
        TextureWrapMode::MirroredRepeat => index.rem_euclid(2 * length).min((-1 - index).rem_euclid(2 * length)),
    }
}

/// Gives each channel of a texel 16 bits, so that one multiplication serves all four.
fn spread(texel: u32) -> u64 {
    (u64::from(texel) | u64::from(texel) << 24) & SPREAD_CHANNELS
}

/// Interpolates two spread texels. `weight` is that of `to`, in 256ths.
fn mix(from: u64, to: u64, weight: u32) -> u64 {
    (from * u64::from(256 - weight) + to * u64::from(weight) + 0x0080_0080_0080_0080) >> 8 & SPREAD_CHANNELS
}
