//! Chooses the steps of a height tile's layers. It decodes as it goes, so the errors that it states are measured.

use super::errors::{height_errors, slope_rms};
use super::header::SampleKind;
use super::intervals::{TOP_WIDTH_LEVEL, is_round_width_level, width_of_level};
use super::lattice::ROUNDING_ALLOWANCE;
use super::outliers::Outliers;
use super::preparation::{PreparedHeights, SlopeSource, prepare};
use super::row_starts;
use super::steps::{CORRECTION_STEP, HeightInput, HeightStep, PartialHeights};
use crate::coding::range_coder::RangeEncoder;
use crate::coding::{CodingError, FIRST_LAYER_BYTES, HeightTileFacts, QualityLayer, bit_planes};
use crate::heights::fill_voids;
use crate::{HeightTile, TEXELS, TILE_SAMPLES, has_voids};

/// No later layer but the last is smaller than this.
const MIN_LAYER_BYTES: usize = 128;
/// A layer has at most one outlier for this many of its other bytes. An outlier takes about two.
const BYTES_PER_OUTLIER: usize = 24;
/// A view needs the heights to within this fraction of a cell, so they get there before the slopes are corrected.
const VISIBLE_ERROR_CELLS: f64 = 0.25;
/// Below this fraction of a cell, only each tenth of the error gets a layer.
const FINE_ERROR_CELLS: f64 = 0.002;
/// Heights that are not rounded become exact in one layer once their error is fine, and also within this.
const LEAST_ERROR_M: f64 = 0.005;
/// While the slopes' error is above this, every split gets a layer, because this is where most views stop.
const VISIBLE_SLOPE_RMS: f32 = 2.0;

pub fn encode_heights(tile: &HeightTile, facts: HeightTileFacts) -> Vec<QualityLayer> {
    let mut kinds = sample_kinds(&tile.surface.heights);
    for (kind, _) in kinds.iter_mut().zip(facts.voids).filter(|(_, is_void)| **is_void) {
        *kind = SampleKind::Void as u8;
    }
    encode(&tile.surface.heights, kinds, Some((tile, facts))).unwrap_or_default()
}

/// Codes [`TILE_SAMPLES`] rows of as many heights, with NaN in voids, and no slope map or bounds.
pub fn encode_samples(samples: &[f32]) -> Vec<QualityLayer> {
    encode(samples, sample_kinds(samples), None).unwrap_or_default()
}

fn sample_kinds(samples: &[f32]) -> Vec<u8> {
    samples.iter().map(|&sample| SampleKind::of(sample) as u8).collect()
}

struct HeightEncoder<'a> {
    input: HeightInput<'a>,
    /// A mesh crosses voids, so a tile has heights there. Samples alone have NaN.
    true_heights: &'a [f32],
    slope_source: SlopeSource,
    partial: PartialHeights,
    /// The error of the slopes, until a step changes them.
    slope_error: Option<f32>,
    coder: RangeEncoder,
    header_bytes: usize,
    layers: Vec<QualityLayer>,
}

/// The steps return `None` only for input that a decoder refuses, which is never given to them here.
fn encode(
    samples: &[f32],
    sample_kinds: Vec<u8>,
    tile: Option<(&HeightTile, HeightTileFacts)>,
) -> Option<Vec<QualityLayer>> {
    let finite: Vec<_> = samples.iter().map(|&sample| if sample.is_finite() { sample } else { f32::NAN }).collect();
    let heights = if has_voids(&finite) { fill_voids(finite.clone()) } else { finite.clone() };
    let true_heights = if tile.is_some() { &heights } else { &finite };
    let PreparedHeights { header, input, slope_source, is_rounded } = prepare(&heights, sample_kinds, tile);
    let mut coder = RangeEncoder::new();
    let partial = PartialHeights::new(header.code(&mut coder)?);
    let mut encoder = HeightEncoder {
        input,
        true_heights,
        slope_source,
        partial,
        slope_error: None,
        header_bytes: coder.byte_count(),
        coder,
        layers: Vec::new(),
    };

    encoder.code_surface()?;
    let cell_m = tile.map_or(1.0, |(_, facts)| facts.cell_m);
    if matches!(slope_source, SlopeSource::FilteredHeights | SlopeSource::Correction) {
        encoder.input.width_levels = [spread_width_level(encoder.partial.surface(), &encoder.input.indices); 2];
    }
    if slope_source == SlopeSource::Correction {
        encoder.code_visible_heights(VISIBLE_ERROR_CELLS * cell_m)?;
        encoder.code_correction(true)?;
    }
    encoder.code_intervals(FINE_ERROR_CELLS * cell_m, is_rounded)?;
    encoder.step(HeightStep::ExactHeights)?;
    if slope_source != SlopeSource::Nothing {
        if slope_source != SlopeSource::Correction {
            encoder.shade_from_intervals_if_better()?;
        }
        if slope_source == SlopeSource::FilteredHeights {
            // Near the edges, the filter lacked the neighbouring tiles' heights. That would show as a seam.
            encoder.code_correction(false)?;
        }
        // An analysis needs only the heights.
        encoder.end_layer_if_better()?;
        encoder.step(HeightStep::ExactRest)?;
    }
    encoder.end_layer(CodingError::EXACT)?;
    Some(encoder.layers)
}

impl HeightEncoder<'_> {
    fn step(&mut self, step: HeightStep) -> Option<()> {
        if matches!(step, HeightStep::SurfacePlane | HeightStep::CorrectionPlane) || self.partial.shades_from_intervals
        {
            self.slope_error = None;
        }
        self.partial.code_step(&mut self.coder, step, &self.input).map(drop)
    }

    fn code_surface(&mut self) -> Option<()> {
        for _ in 0..self.partial.header.surface_planes {
            self.step(HeightStep::SurfacePlane)?;
            if self.is_layer_large_enough() {
                let (errors_m, max_m) = height_errors(&self.partial.heights(), self.true_heights);
                let limit_m = self.last_error().max * ROUNDING_ALLOWANCE as f32;
                let budget = self.coder.byte_count() / BYTES_PER_OUTLIER;
                self.input.outliers =
                    Outliers::choose(&errors_m, max_m, limit_m, budget, self.partial.header.lattice.step_m);
                if !self.input.outliers.is_empty() {
                    self.step(HeightStep::Outliers)?;
                }
                self.end_layer_if_better()?;
            }
        }
        Some(())
    }

    /// Narrows the heights to within `max_m`, if the surface left any further off.
    fn code_visible_heights(&mut self, max_m: f64) -> Option<()> {
        if f64::from(height_errors(&self.partial.heights(), self.true_heights).1) <= max_m {
            return Some(());
        }
        self.input.width_levels[0] =
            (0..=TOP_WIDTH_LEVEL).rfind(|&width_level| self.width_level_error_m(width_level) <= max_m).unwrap_or(0);
        self.step(HeightStep::FirstIntervals)?;
        self.end_layer_if_better()
    }

    /// Codes all the bit planes of what the slopes still lack.
    fn code_correction(&mut self, may_end_layers: bool) -> Option<()> {
        let derived = self.partial.slopes()?;
        self.input.correction = [0, 1].map(|channel| {
            let difference = |(texel, derived): (&[u8; 4], &[u8; 4])| {
                if texel[2] == 0 { 0.0 } else { f32::from(texel[channel]) - f32::from(derived[channel]) }
            };
            let differences = self.input.slopes.iter().zip(&derived).map(difference).collect();
            bit_planes::quantized(&bit_planes::coefficients(differences, TEXELS), CORRECTION_STEP)
        });
        self.input.correction_planes =
            self.input.correction.iter().map(|values| bit_planes::plane_count(values)).max()?;
        for _ in 0..self.input.correction_planes {
            self.step(HeightStep::CorrectionPlane)?;
            if may_end_layers {
                self.end_layer_if_better()?;
            }
        }
        Some(())
    }

    /// Narrows the heights a level at a time, until only their last bits are left.
    fn code_intervals(&mut self, fine_m: f64, is_rounded: bool) -> Option<()> {
        if self.partial.intervals.is_none() {
            self.step(HeightStep::FirstIntervals)?;
        }
        for width_level in (0..=self.partial.intervals.as_ref()?.width_level).rev() {
            let error_m = self.width_level_error_m(width_level);
            let are_slopes_improving =
                self.slope_source == SlopeSource::Heights && self.last_error().texel_rms > VISIBLE_SLOPE_RMS;
            let is_decade = width_level % 4 == 0;
            let is_exact = is_rounded && width_level == 0;
            if !is_exact
                && (is_decade || are_slopes_improving || (is_round_width_level(width_level) && error_m > fine_m))
            {
                if self.slope_source == SlopeSource::Heights {
                    self.shade_from_intervals_if_better()?;
                }
                self.end_layer_if_better()?;
            }
            if width_level == 0 || is_decade && !is_rounded && error_m <= fine_m.min(LEAST_ERROR_M) {
                break;
            }
            self.step(HeightStep::SplitIntervals)?;
        }
        Some(())
    }

    fn width_level_error_m(&self, width_level: u32) -> f64 {
        f64::from(width_of_level(width_level)) * self.partial.header.lattice.step_m / 2.0
    }

    fn shade_from_intervals_if_better(&mut self) -> Option<()> {
        if self.partial.shades_from_intervals {
            return Some(());
        }
        self.partial.shades_from_intervals = true;
        let slope_error = self.measure_slopes();
        self.partial.shades_from_intervals = false;
        if slope_error < self.last_error().texel_rms {
            self.step(HeightStep::ShadeFromIntervals)?;
            self.slope_error = Some(slope_error);
        }
        Some(())
    }

    fn measure_slopes(&self) -> f32 {
        self.partial.slopes().map_or(0.0, |slopes| slope_rms(&slopes, self.input.slopes))
    }

    fn last_error(&self) -> CodingError {
        self.layers.last().map_or(CodingError::ANY, |last| last.error)
    }

    fn is_layer_large_enough(&self) -> bool {
        let least_bytes = if self.layers.is_empty() { self.header_bytes + FIRST_LAYER_BYTES } else { MIN_LAYER_BYTES };
        self.coder.byte_count() >= least_bytes
    }

    /// Ends the layer here, unless it is tiny, or an error has risen, or neither has fallen by much.
    fn end_layer_if_better(&mut self) -> Option<()> {
        if !self.is_layer_large_enough() {
            return Some(());
        }
        let error = CodingError {
            max: height_errors(&self.partial.heights(), self.true_heights).1,
            texel_rms: *self.slope_error.insert(self.slope_error.unwrap_or_else(|| self.measure_slopes())),
        };
        let last = self.last_error();
        let has_fallen = error.max < 0.8 * last.max || error.texel_rms < 0.85 * last.texel_rms;
        if has_fallen && error.is_within(last) && error != CodingError::EXACT {
            self.end_layer(error)
        } else {
            Some(())
        }
    }

    fn end_layer(&mut self, error: CodingError) -> Option<()> {
        self.step(HeightStep::EndOfLayer)?;
        let steps = std::mem::replace(&mut self.coder, RangeEncoder::new()).finish();
        self.layers.push(QualityLayer { bytes: [&error.max.to_le_bytes(), &steps[..]].concat(), error });
        Some(())
    }
}

/// The narrowest range around the surface that holds most samples.
fn spread_width_level(surface: &[f32], indices: &[i32]) -> u32 {
    let distances = row_starts()
        .flat_map(|start| start..start + TILE_SAMPLES)
        .step_by(7)
        .map(|index| (indices[index] as f32 - surface[index]).abs());
    let mean = distances.sum::<f32>() * 7.0 / (TILE_SAMPLES * TILE_SAMPLES) as f32;
    (0..TOP_WIDTH_LEVEL)
        .filter(|&width_level| is_round_width_level(width_level))
        .find(|&width_level| width_of_level(width_level) as f32 >= 3.0 * mean)
        .unwrap_or(TOP_WIDTH_LEVEL)
}
