//! The steps that a height tile's layers are made of, and what is known of the tile after some of them.

use std::cell::OnceCell;

use multiversion::multiversion;

use super::header::{HeightHeader, SampleKind, UNIT_CONVEXITY_SCALE};
use super::intervals::Intervals;
use super::lattice::append_heights;
use super::outliers::Outliers;
use super::shading_surface::without_terraces;
use super::{SIDE, bordered_index, row_starts};
use crate::coding::bit_planes::{BitPlanes, MAX_PLANES};
use crate::coding::exact_texels::code_exact_texels;
use crate::coding::range_coder::BitCoder;
use crate::coding::rounded_byte;
use crate::heights::{BoundsTree, NODATA_TEXEL, slope_map};
use crate::{TEXELS, TILE_SAMPLES};

/// The step of the last bit plane of the slopes' correction, in steps of a byte.
pub const CORRECTION_STEP: f32 = 3.0;
/// See [`Intervals::estimates`]. This gives about the least RMS error.
const SHADING_FREEDOM: f32 = 0.3;
/// No tile needs more steps than this, and a decoder takes no more.
const MAX_STEPS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum HeightStep {
    EndOfLayer,
    /// A bit plane of the wavelet surface, from which both the heights and the slopes come at first.
    SurfacePlane,
    Outliers,
    /// A bit plane of the difference between the true slopes and those that the surface or the heights give.
    CorrectionPlane,
    FirstIntervals,
    SplitIntervals,
    /// From here on, the slopes come from the intervals, and not from the surface.
    ShadeFromIntervals,
    ExactHeights,
    /// The exact bounds and slope map.
    ExactRest,
}

impl HeightStep {
    pub const ALL: [Self; 9] = [
        Self::EndOfLayer,
        Self::SurfacePlane,
        Self::Outliers,
        Self::CorrectionPlane,
        Self::FirstIntervals,
        Self::SplitIntervals,
        Self::ShadeFromIntervals,
        Self::ExactHeights,
        Self::ExactRest,
    ];
}

/// What the encoder codes. It fills in each part before the first step that needs it. The decoder's is empty.
#[derive(Default)]
pub struct HeightInput<'a> {
    pub surface: Vec<i32>,
    pub outliers: Outliers,
    pub correction: [Vec<i32>; 2],
    pub correction_planes: u32,
    /// See [`Intervals::code_first`].
    pub width_levels: [u32; 2],
    /// The role and the index in the lattice of each sample of the bordered grid.
    pub roles: Vec<u8>,
    pub indices: Vec<i32>,
    /// The tile's own samples, all finite.
    pub heights: &'a [f32],
    pub bounds: Option<BoundsTree>,
    pub slopes: &'a [[u8; 4]],
}

pub struct PartialHeights {
    pub header: HeightHeader,
    step_count: usize,
    planes: BitPlanes,
    surface: OnceCell<Vec<f32>>,
    outliers: Outliers,
    correction: Option<[BitPlanes; 2]>,
    pub intervals: Option<Intervals>,
    pub shades_from_intervals: bool,
    /// The bordered grid, in metres.
    exact_heights: Option<Vec<f32>>,
    pub exact_rest: Option<(Box<BoundsTree>, Vec<[u8; 4]>)>,
}

impl PartialHeights {
    pub fn new(header: HeightHeader) -> Self {
        Self {
            planes: BitPlanes::new(SIDE, header.surface_planes),
            header,
            step_count: 0,
            surface: OnceCell::new(),
            outliers: Outliers::default(),
            correction: None,
            intervals: None,
            shades_from_intervals: false,
            exact_heights: None,
            exact_rest: None,
        }
    }

    /// Codes which step is next, and then the step. `None` if it is damaged or out of order.
    pub fn code_step(
        &mut self,
        coder: &mut impl BitCoder,
        step: HeightStep,
        input: &HeightInput,
    ) -> Option<HeightStep> {
        self.step_count = Some(self.step_count + 1).filter(|&count| count <= MAX_STEPS)?;
        let step = HeightStep::ALL[coder.choice(HeightStep::ALL.len() as u32, step as u32) as usize];
        match step {
            HeightStep::EndOfLayer => {}
            HeightStep::SurfacePlane if self.intervals.is_none() => {
                self.planes.code_plane(coder, &input.surface)?;
                self.surface.take();
                self.outliers = Outliers::default();
            }
            HeightStep::Outliers => self.outliers = input.outliers.code(coder)?,
            HeightStep::CorrectionPlane => {
                let correction = self.correction.get_or_insert_with(|| {
                    let plane_count = coder.up_to(MAX_PLANES, input.correction_planes);
                    std::array::from_fn(|_| BitPlanes::new(TEXELS, plane_count))
                });
                correction
                    .iter_mut()
                    .zip(&input.correction)
                    .try_for_each(|(planes, input)| planes.code_plane(coder, input))?;
            }
            HeightStep::FirstIntervals if self.intervals.is_none() => {
                self.intervals = Some(Intervals::code_first(
                    coder,
                    self.surface(),
                    input.width_levels,
                    &input.roles,
                    &input.indices,
                ));
            }
            HeightStep::SplitIntervals => {
                self.intervals.as_mut()?.code_split(coder, self.surface.get()?, &input.indices)?
            }
            HeightStep::ShadeFromIntervals => self.shades_from_intervals = true,
            HeightStep::ExactHeights if self.exact_heights.is_none() => {
                let intervals = self.intervals.as_ref()?;
                self.exact_heights =
                    Some(intervals.code_floats(coder, self.surface(), self.header.lattice, input.heights));
            }
            HeightStep::ExactRest if self.exact_rest.is_none() => self.code_exact_rest(coder, input)?,
            _ => return None,
        }
        Some(step)
    }

    fn code_exact_rest(&mut self, coder: &mut impl BitCoder, input: &HeightInput) -> Option<()> {
        let filled = self.heights();
        let mut samples = filled.clone();
        SampleKind::restore(&self.header.sample_kinds, &mut samples);
        let true_bounds = input.bounds.as_ref().unwrap_or(&BoundsTree::EMPTY);
        let bounds = self.header.tile.as_ref()?.bounds.code_exact(coder, &samples, &filled, true_bounds)?;
        let mut slopes = self.slopes()?;
        slopes.iter_mut().filter(|texel| texel[2] == 0).for_each(|texel| *texel = NODATA_TEXEL);
        code_exact_texels(coder, &mut slopes, [0, 1, 3], input.slopes);
        self.exact_rest = Some((bounds, slopes));
        Some(())
    }

    /// The wavelet surface on the bordered grid, in steps of the lattice.
    pub fn surface(&self) -> &[f32] {
        self.surface.get_or_init(|| self.planes.values(self.header.surface_step))
    }

    /// The tile's own samples, all finite.
    pub fn heights(&self) -> Vec<f32> {
        let lattice = self.header.lattice;
        let mut heights = Vec::with_capacity(TILE_SAMPLES * TILE_SAMPLES);
        if let Some(exact) = &self.exact_heights {
            row_starts().for_each(|start| heights.extend_from_slice(&exact[start..][..TILE_SAMPLES]));
            return heights;
        }
        let estimates = self.intervals.as_ref().map(|intervals| intervals.estimates(self.surface(), 0.0));
        let indices = estimates.as_deref().unwrap_or_else(|| self.surface());
        row_starts().for_each(|start| append_heights(lattice, &indices[start..][..TILE_SAMPLES], &mut heights));
        for (index, correction) in self.outliers.corrections().filter(|_| estimates.is_none()) {
            heights[index] = lattice.height_m((indices[bordered_index(index)] + correction).into());
        }
        heights
    }

    /// The slope map. `None` if there are only samples.
    pub fn slopes(&self) -> Option<Vec<[u8; 4]>> {
        let tile = self.header.tile.as_ref()?;
        let cell_steps = tile.cell_steps(self.header.lattice);
        let mut texels = match (self.shades_from_intervals, &self.exact_heights, &self.intervals) {
            (true, Some(heights), _) if tile.terrace_filter().radius() > 0 => slope_map(
                &without_terraces(heights, &self.header.sample_kinds, tile.terrace_filter()),
                None,
                tile.cell_m,
            ),
            (true, Some(heights), _) => slope_map(heights, None, tile.cell_m),
            (true, None, Some(intervals)) => {
                slope_map(&intervals.estimates(self.surface(), SHADING_FREEDOM), None, cell_steps)
            }
            _ => slope_map(self.surface(), None, cell_steps),
        }
        .values;
        let convexity_scale = if self.shades_from_intervals { UNIT_CONVEXITY_SCALE } else { tile.convexity_scale };
        set_coverage_and_convexity(&mut texels, &tile.coverage, convexity_scale.into());
        if let Some(correction) = &self.correction {
            correct_slopes(&mut texels, &correction.each_ref().map(|planes| planes.values(CORRECTION_STEP)));
        }
        Some(texels)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn set_coverage_and_convexity(texels: &mut [[u8; 4]], coverage: &[u8], scale: i32) {
    for (texel, &coverage) in texels.iter_mut().zip(coverage) {
        let word = u32::from_le_bytes(*texel);
        let convexity = 128 + ((((word >> 24) as i32 - 128) * scale + 32) >> UNIT_CONVEXITY_SCALE.ilog2());
        *texel = (word & 0xffff | u32::from(coverage) << 16 | (convexity as u32) << 24).to_le_bytes();
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn correct_slopes(texels: &mut [[u8; 4]], corrections: &[Vec<f32>; 2]) {
    for (texel, (east, north)) in texels.iter_mut().zip(corrections[0].iter().zip(&corrections[1])) {
        let word = u32::from_le_bytes(*texel);
        let corrected =
            |slope: u32, correction: f32| u32::from(rounded_byte((slope & 0xff) as i32 as f32 + correction, u8::MAX));
        *texel = (word & 0xffff_0000 | corrected(word, *east) | corrected(word >> 8, *north) << 8).to_le_bytes();
    }
}
