//! Projects the imagery layers into the frame, and adds a tint over them that marks filled voids.

use std::sync::Arc;

use super::{OpenLayer, extent_warnings};
use crate::Result;
use crate::pyramid::PyramidInput;
use crate::scene::Role;
use crate::source::ProjectedRaster;
use crate::space::{LocalFrame, Rect};

/// Returns the inputs of the imagery pyramid, bottom first. `extent` bounds the DEMs' sample points, and `outer_extent`
/// bounds their whole cells.
pub fn place_imagery(
    layers: &mut [OpenLayer],
    dems: &[PyramidInput],
    frame: &LocalFrame,
    extent: Rect,
    outer_extent: Rect,
) -> Vec<PyramidInput> {
    let mut images = Vec::new();
    for open in &mut *layers {
        let Some(mosaic) = open.shown_mosaic(Role::Imagery) else { continue };
        let rasters = mosaic.rasters.iter().map(|raster| ProjectedRaster::draped(raster.clone(), frame, outer_extent));
        let Some(rasters) = open.ok_or_record_error(rasters.collect::<Result<Vec<_>>>()) else { continue };
        let opacity = open.layer.style.opacity.unwrap_or(1.0);
        let count_before = images.len();
        for projected in rasters {
            let footprint = projected.footprint(extent);
            if footprint.overlaps(extent) {
                images.push(PyramidInput { opacity, ..PyramidInput::new(projected, footprint) });
            }
        }
        if images.len() == count_before {
            extent_warnings::warn_outside_terrain(open, frame, extent, &mosaic.main().crs, mosaic.extent());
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
        let tint = ProjectedRaster::new(Arc::new(raster.void_overlay(interpolated)), frame);
        images.extend(tint.ok().map(|tint| PyramidInput::new(tint, dem.footprint)));
    }
    images
}
