//! The layers of an image tile.
//!
//! The first layer holds the exact alpha. The colours are turned into a brightness and two colour differences, and each
//! layer holds bit planes of those. The last layer holds what is then left of each byte's error.

use multiversion::multiversion;

use super::bit_planes::{self, BitPlanes, MAX_PLANES};
use super::exact_texels::code_exact_texels;
use super::mask::code_mask;
use super::range_coder::{BitCoder, RangeDecoder, RangeEncoder};
use super::{CodingError, FIRST_LAYER_BYTES, QualityLayer, code_version, rounded_byte};
use crate::{ImageTile, TEXELS, Texels};

/// The brightness and the colour differences, from red, green and blue. The rows are orthonormal, so an error is as
/// large in either form.
const COMPONENTS: [[f32; 3]; 3] = [
    [0.577_350_26, 0.577_350_26, 0.577_350_26],
    [std::f32::consts::FRAC_1_SQRT_2, 0.0, -std::f32::consts::FRAC_1_SQRT_2],
    [0.408_248_3, -0.816_496_6, 0.408_248_3],
];
/// The step of the last bit plane, which leaves an error of about one step of a byte.
const LAST_STEP: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
enum ImageStep {
    EndOfLayer,
    Plane,
    Exact,
}

impl ImageStep {
    fn code(self, coder: &mut impl BitCoder) -> Self {
        [Self::EndOfLayer, Self::Plane, Self::Exact][coder.choice(3, self as u32) as usize]
    }
}

/// What the layers so far tell of the tile.
struct PartialImage {
    alpha: Vec<u8>,
    /// The colour that the components are relative to.
    mean: [u8; 3],
    components: [BitPlanes; 3],
}

impl PartialImage {
    fn code_header(coder: &mut impl BitCoder, alpha: &[u8], mean: [u8; 3], plane_count: u32) -> Option<Self> {
        code_version(coder)?;
        let plane_count = coder.up_to(MAX_PLANES, plane_count);
        Some(Self {
            alpha: code_mask(coder, TEXELS, alpha),
            mean: mean.map(|value| coder.choice(256, value.into()) as u8),
            components: std::array::from_fn(|_| BitPlanes::new(TEXELS, plane_count)),
        })
    }

    fn code_plane(&mut self, coder: &mut impl BitCoder, input: &[Vec<i32>; 3]) -> Option<()> {
        self.components.iter_mut().zip(input).try_for_each(|(planes, input)| planes.code_plane(coder, input))
    }

    fn texels(&self) -> Vec<[u8; 4]> {
        to_texels(&self.components.each_ref().map(|planes| planes.values(LAST_STEP)), self.mean, &self.alpha)
    }
}

/// No colour is above its alpha, so the texels are validly premultiplied.
#[multiversion(targets("x86_64+avx2"))]
fn to_texels(components: &[Vec<f32>; 3], mean: [u8; 3], alpha: &[u8]) -> Vec<[u8; 4]> {
    let [brightness, first, second] = components;
    let mut texels = vec![[0; 4]; alpha.len()];
    for ((texel, &alpha), ((brightness, first), second)) in
        texels.iter_mut().zip(alpha).zip(brightness.iter().zip(first).zip(second))
    {
        let mut word = u32::from(alpha) << 24;
        for channel in 0..3 {
            let offset =
                COMPONENTS[0][channel] * brightness + COMPONENTS[1][channel] * first + COMPONENTS[2][channel] * second;
            word |= u32::from(rounded_byte(f32::from(mean[channel]) + offset, alpha)) << (8 * channel);
        }
        *texel = word.to_le_bytes();
    }
    texels
}

pub fn encode_image(tile: &ImageTile) -> Vec<QualityLayer> {
    let input = &tile.0.values;
    let colors = with_colors_extended(input);
    let mean = [0, 1, 2]
        .map(|channel| (colors.iter().map(|color| u32::from(color[channel])).sum::<u32>() / colors.len() as u32) as u8);
    let coefficients = COMPONENTS.map(|weights| {
        let part =
            |color: &[u8; 4], channel: usize| (f32::from(color[channel]) - f32::from(mean[channel])) * weights[channel];
        let values = colors.iter().map(|color| part(color, 0) + part(color, 1) + part(color, 2)).collect();
        bit_planes::quantized(&bit_planes::coefficients(values, TEXELS), LAST_STEP)
    });
    let plane_count = coefficients.iter().map(|values| bit_planes::plane_count(values)).fold(0, u32::max);
    let alpha: Vec<_> = input.iter().map(|texel| texel[3]).collect();

    let mut layers: Vec<QualityLayer> = Vec::new();
    let mut coder = RangeEncoder::new();
    let Some(mut image) = PartialImage::code_header(&mut coder, &alpha, mean, plane_count) else { return layers };
    let mut end_layer = |coder: &mut RangeEncoder, error: CodingError| {
        if layers.last().is_none_or(|last| error.is_within(last.error)) {
            ImageStep::EndOfLayer.code(coder);
            layers.push(QualityLayer { bytes: std::mem::replace(coder, RangeEncoder::new()).finish(), error });
        }
    };
    let first_layer_bytes = coder.byte_count() + FIRST_LAYER_BYTES;
    let mut is_too_small = true;
    let mut texels = None;
    for _ in 0..plane_count {
        ImageStep::Plane.code(&mut coder);
        image.code_plane(&mut coder, &coefficients);
        is_too_small &= coder.byte_count() < first_layer_bytes;
        texels = (!is_too_small).then(|| image.texels());
        if let Some(texels) = texels.as_ref().filter(|&texels| texels != input) {
            end_layer(&mut coder, color_error(texels, input));
        }
    }
    ImageStep::Exact.code(&mut coder);
    code_exact_texels(&mut coder, &mut texels.unwrap_or_else(|| image.texels()), [1, 0, 2], input);
    end_layer(&mut coder, CodingError::default());
    layers
}

/// The RMS error is that of the texels that are not empty.
#[multiversion(targets("x86_64+avx2"))]
fn color_error(texels: &[[u8; 4]], input: &[[u8; 4]]) -> CodingError {
    let mut max = 0;
    let mut squares = 0;
    for (row, true_row) in texels.chunks_exact(TEXELS).zip(input.chunks_exact(TEXELS)) {
        let errors = row.as_flattened().iter().zip(true_row.as_flattened()).map(|(a, b)| a.abs_diff(*b));
        max = errors.clone().fold(max, u8::max);
        squares += u64::from(errors.map(|error| u32::from(error).pow(2)).sum::<u32>());
    }
    let count = 3 * input.iter().filter(|texel| texel[3] > 0).count().max(1);
    CodingError { max: max.into(), texel_rms: (squares as f32 / count as f32).sqrt() }
}

/// Gives each empty texel the colour to its north, or else that to its west. An edge would cost many bits.
fn with_colors_extended(texels: &[[u8; 4]]) -> Vec<[u8; 4]> {
    let mut colors = texels.to_vec();
    for (index, _) in texels.iter().enumerate().skip(1).filter(|(_, texel)| texel[3] == 0) {
        let north = index.checked_sub(TEXELS).filter(|&north| colors[north][3] > 0);
        colors[index] =
            north.map_or([colors[index - 1][0], colors[index - 1][1], colors[index - 1][2], 0], |north| colors[north]);
    }
    colors
}

/// `None` if there is no layer, or if a layer is damaged.
pub fn decode_image(layers: &[&[u8]]) -> Option<ImageTile> {
    let mut coders = layers.iter().map(|layer| RangeDecoder::new(layer));
    let mut coder = coders.next()?;
    let mut image = PartialImage::code_header(&mut coder, &[], [0; 3], 0)?;
    let mut exact = None;
    loop {
        match ImageStep::EndOfLayer.code(&mut coder) {
            ImageStep::EndOfLayer if coder.is_at_end() => match coders.next() {
                Some(next) => coder = next,
                None => return Some(ImageTile(Texels::new(exact.unwrap_or_else(|| image.texels())))),
            },
            ImageStep::Plane if exact.is_none() => image.code_plane(&mut coder, &Default::default())?,
            ImageStep::Exact if exact.is_none() => {
                code_exact_texels(&mut coder, exact.insert(image.texels()), [1, 0, 2], &[])
            }
            _ => return None,
        }
    }
}
