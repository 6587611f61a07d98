//! The rasters of one layer, from one file or from many tiles.

use std::sync::Arc;

use super::opening::Opening;
use super::{Claim, Position, Raster, VoidHint};
use crate::Result;
use crate::pyramid::Cache;
use crate::scene::Layer;
use crate::source::{Findings, Stamps};
use crate::space::Rect;

pub struct Mosaic {
    /// One for each lattice, the largest first. There is at least one.
    pub rasters: Vec<Arc<Raster>>,
    pub position: Position,
    pub traits: Traits,
    pub findings: Findings,
    pub stamps: Stamps,
}

/// What the files are like, and what was chosen for them.
#[derive(Default)]
pub struct Traits {
    pub band_count: usize,
    pub bands: Vec<usize>,
    pub stretch: Option<[f32; 2]>,
    pub attribution: Option<String>,
    pub(crate) claim: Claim,
    /// If it was made from a drawing, the unit that the drawing was taken to be in.
    pub(crate) drawing_unit_m: Option<f64>,
    pub(super) collar: Option<VoidHint>,
}

impl Mosaic {
    pub fn open(layer: &Layer, cache: &Cache) -> Result<Self> {
        Opening::new(layer, cache).and_then(Opening::finish).map_err(|fault| fault.within(&layer.path))
    }

    pub fn main(&self) -> &Arc<Raster> {
        &self.rasters[0]
    }

    pub(crate) fn has(&self, raster: &Raster) -> bool {
        self.rasters.iter().any(|own| own.fingerprint == raster.fingerprint)
    }

    /// Of the rasters in the main one's CRS.
    pub fn extent(&self) -> Rect {
        let alike = self.rasters.iter().filter(|raster| raster.crs == self.main().crs);
        alike.map(|raster| raster.pixel_rect().mapped(raster.map_from_pixel)).fold(Rect::EMPTY, Rect::union)
    }

    /// A mark that only a later read meets is found then.
    pub fn void_hint(&self) -> Option<VoidHint> {
        let hint = |&mark: &f32| VoidHint {
            value: mark.into(),
            why: format!("{mark} is read as a height, but looks like a void"),
        };
        self.main().suspect.get().map(hint).or(self.traits.collar.clone()).filter(|_| self.position != Position::Bare)
    }
}
