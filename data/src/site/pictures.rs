//! Projects the imagery layers into the frame, and adds a tint over them that marks filled voids.

use std::sync::Arc;

use super::{OpenLayer, misses};
use crate::Result;
use crate::pyramid::Laid;
use crate::scene::Role;
use crate::source::Placed;
use crate::space::{Frame, Rect};

/// Returns the inputs of the imagery pyramid, bottom first. `extent` bounds the DEMs' sample points, and `outer_extent`
/// bounds their whole cells.
pub fn place_pictures(
    layers: &mut [OpenLayer],
    dems: &[Laid],
    frame: &Frame,
    extent: Rect,
    outer_extent: Rect,
) -> Vec<Laid> {
    let mut images = Vec::new();
    for open in &mut *layers {
        let Some(mosaic) = open.shown(Role::Imagery) else { continue };
        let rasters = mosaic.rasters.iter().map(|raster| Placed::draped(raster.clone(), frame, outer_extent));
        let Some(rasters) = open.attempt(rasters.collect::<Result<Vec<_>>>()) else { continue };
        let opacity = open.layer.style.opacity.unwrap_or(1.0);
        let count_before = images.len();
        for projected in rasters {
            let footprint = projected.footprint(extent);
            if footprint.overlaps(extent) {
                images.push(Laid { opacity, ..Laid::new(projected, footprint) });
            }
        }
        if images.len() == count_before {
            misses::warn(open, frame, extent, &mosaic.main().crs, mosaic.extent());
        }
    }
    for dem in dems.iter().filter(|dem| !dem.fillers.is_empty()) {
        let raster = &dem.placed.raster;
        let owns_raster = |open: &&OpenLayer| {
            let Some(mosaic) = open.mosaic() else { return false };
            mosaic.rasters.iter().any(|member| Arc::ptr_eq(member, raster))
        };
        let Some(OpenLayer { layer, .. }) = layers.iter().find(owns_raster) else { continue };
        if layer.mark_fill == Some(false) {
            continue;
        }
        let interpolated = layer.fill_from.is_none().then(|| dem.fillers[0].raster.clone());
        let tint = Placed::new(Arc::new(raster.void_marks(interpolated)), frame);
        images.extend(tint.ok().map(|tint| Laid::new(tint, dem.footprint)));
    }
    images
}
