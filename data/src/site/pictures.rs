//! Draping the imagery, and the marks of filled ground over that.

use std::sync::Arc;

use super::{OpenLayer, misses};
use crate::Result;
use crate::pyramid::Laid;
use crate::scene::Role;
use crate::source::Placed;
use crate::space::{Frame, Rect};

/// Bottom first. `ground` bounds the DEMs' samples, and `outer` their cells.
pub fn place_pictures(layers: &mut [OpenLayer], dems: &[Laid], frame: &Frame, ground: Rect, outer: Rect) -> Vec<Laid> {
    let mut pictures = Vec::new();
    for open in &mut *layers {
        let Some(mosaic) = open.shown(Role::Imagery) else { continue };
        let placed = mosaic.rasters.iter().map(|raster| Placed::draped(raster.clone(), frame, outer));
        let Some(placed) = open.attempt(placed.collect::<Result<Vec<_>>>()) else { continue };
        let (opacity, count) = (open.layer.style.opacity.unwrap_or(1.0), pictures.len());
        let laid = placed.into_iter().map(|placed| (placed.footprint(ground), placed));
        pictures.extend(
            laid.filter(|(it, _)| it.overlaps(ground)).map(|(it, placed)| Laid { opacity, ..Laid::new(placed, it) }),
        );
        if pictures.len() == count {
            misses::warn(open, frame, ground, &mosaic.main().crs, mosaic.extent());
        }
    }
    for dem in dems.iter().filter(|dem| !dem.fillers.is_empty()) {
        let raster = &dem.placed.raster;
        let is_its =
            |open: &&OpenLayer| open.mosaic().is_some_and(|it| it.rasters.iter().any(|it| Arc::ptr_eq(it, raster)));
        let Some(layer) = layers.iter().find(is_its).map(|open| &open.layer).filter(|it| it.mark_fill != Some(false))
        else {
            continue;
        };
        let interpolated = layer.fill_from.is_none().then(|| dem.fillers[0].raster.clone());
        let marks = Placed::new(Arc::new(raster.void_marks(interpolated)), frame);
        pictures.extend(marks.ok().map(|marks| Laid::new(marks, dem.footprint)));
    }
    pictures
}
