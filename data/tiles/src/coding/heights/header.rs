//! The start of a height tile's first layer: what is exact in every prefix, and the scales of the later steps.

use super::block_bounds::RoundedBounds;
use super::lattice::HeightLattice;
use crate::coding::bit_planes::MAX_PLANES;
use crate::coding::code_version;
use crate::coding::mask::code_mask;
use crate::coding::range_coder::BitCoder;
use crate::{TEXELS, TILE_SAMPLES, TerraceFilter};

pub const UNIT_CONVEXITY_SCALE: u8 = 64;

/// A sample that is not finite is coded as its kind, and as a height that is copied from its neighbours.
#[derive(Clone, Copy)]
pub enum SampleKind {
    Finite,
    Void,
    Infinity,
    NegativeInfinity,
}

impl SampleKind {
    pub fn of(sample: f32) -> Self {
        match sample {
            f32::INFINITY => Self::Infinity,
            f32::NEG_INFINITY => Self::NegativeInfinity,
            _ if sample.is_nan() => Self::Void,
            _ => Self::Finite,
        }
    }

    pub fn restore(kinds: &[u8], heights: &mut [f32]) {
        for (height, &kind) in heights.iter_mut().zip(kinds) {
            *height = [*height, f32::NAN, f32::INFINITY, f32::NEG_INFINITY][usize::from(kind % 4)];
        }
    }
}

#[derive(Default)]
pub struct HeightHeader {
    pub lattice: HeightLattice,
    /// The step of the surface's last bit plane, in steps of the lattice.
    pub surface_step: f32,
    pub surface_planes: u32,
    /// The [`SampleKind`] of each sample.
    pub sample_kinds: Vec<u8>,
    /// `None` if there are only samples.
    pub tile: Option<HeightTileHeader>,
}

#[derive(Default)]
pub struct HeightTileHeader {
    pub cell_m: f32,
    /// The step to which a leaf's heights are rounded, if its slope map is that of the filtered heights. Otherwise zero.
    pub terrace_step_m: f32,
    /// The slope map's convexity over that which the surface gives, in 64ths. A merged tile's convexity is
    /// the mean of finer cells', and so is less.
    pub convexity_scale: u8,
    /// The third channel of the slope map.
    pub coverage: Vec<u8>,
    pub bounds: RoundedBounds,
}

impl HeightHeader {
    pub fn code(self, coder: &mut impl BitCoder) -> Option<Self> {
        code_version(coder)?;
        Some(Self {
            lattice: self.lattice.code(coder)?,
            surface_step: coder.float(self.surface_step).filter(|step| (0.0..1e9).contains(step))?,
            surface_planes: coder.up_to(MAX_PLANES, self.surface_planes),
            sample_kinds: code_mask(coder, TILE_SAMPLES, &self.sample_kinds),
            tile: if coder.flag(self.tile.is_some()) { Some(self.tile.unwrap_or_default().code(coder)?) } else { None },
        })
    }
}

impl HeightTileHeader {
    pub fn terrace_filter(&self) -> TerraceFilter {
        TerraceFilter::new(self.terrace_step_m.into(), self.cell_m.into())
    }

    /// The size of a cell in steps of the lattice, within the limits that keep arithmetic finite.
    pub fn cell_steps(&self, lattice: HeightLattice) -> f32 {
        (f64::from(self.cell_m) / lattice.step_m).clamp(1e-9, 1e12) as f32
    }

    fn code(self, coder: &mut impl BitCoder) -> Option<Self> {
        Some(Self {
            cell_m: coder.float(self.cell_m).filter(|&cell_m| cell_m > 0.0)?,
            terrace_step_m: coder.float(self.terrace_step_m)?,
            convexity_scale: coder.up_to(UNIT_CONVEXITY_SCALE.into(), self.convexity_scale.into()) as u8,
            coverage: code_mask(coder, TEXELS, &self.coverage),
            bounds: self.bounds.code(coder)?,
        })
    }
}
