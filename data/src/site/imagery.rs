//! Projects imagery into the frame, and makes the tint that marks filled voids.

use std::sync::Arc;

use escarp_core::{Rect, Result};
use escarp_scene::LayerEntry;

use super::OpenLayer;
use super::dems::ProjectedDem;
use super::raster_shape::{check_pixel_shape, check_projected_size};
use crate::kinds::outside_terrain_warning;
use crate::pyramid::{ImageryLayer, PyramidInput};
use crate::source::{Mosaic, ProjectedRaster};
use crate::space::LocalFrame;

/// The terrain that imagery is draped over, in scene coordinates.
#[derive(Clone, Copy)]
pub struct DrapeArea {
    /// The bounds of the DEMs' sample points.
    pub extent: Rect,
    /// The bounds of the DEMs' whole cells. Imagery with no georeferencing is stretched over these.
    pub outer_extent: Rect,
}

/// Projects one mosaic of a layer, and warns if none of it is on the terrain. `None` if the layer fails.
pub fn drape(open_layer: &mut OpenLayer, mosaic: &Mosaic, frame: &LocalFrame, area: DrapeArea) -> Option<ImageryLayer> {
    let rasters = mosaic.rasters.iter().map(|raster| {
        check_pixel_shape(raster)?;
        ProjectedRaster::draped(raster.clone(), frame, area.outer_extent)
    });
    let mut inputs = Vec::new();
    for projected in open_layer.ok_or_fail(rasters.collect::<Result<Vec<_>>>())? {
        let footprint = projected.footprint(area.extent);
        if footprint.overlaps(area.extent) {
            open_layer.ok_or_fail(check_projected_size(&projected, footprint))?;
            open_layer.raster_footprint = open_layer.raster_footprint.union(footprint);
            inputs.push(PyramidInput::new(projected, footprint));
        }
    }
    if inputs.is_empty() {
        let warning =
            outside_terrain_warning(&open_layer.layer, frame, area.extent, &mosaic.main().crs, mosaic.extent());
        open_layer.diagnostics.push(warning);
    }
    Some(ImageryLayer { inputs, opacity: open_layer.layer.style.opacity.unwrap_or(1.0) })
}

/// The tint over the filled voids of one DEM. `None` if the layer turns the tint off.
pub fn void_tint(dem: &ProjectedDem, entry: &LayerEntry, frame: &LocalFrame) -> Option<ImageryLayer> {
    let tint = |input: &PyramidInput| {
        let first_filler = input.fillers.first()?;
        let interpolated = (!dem.fills_from_other_dem).then(|| first_filler.raster.clone());
        let projected = ProjectedRaster::new(Arc::new(input.placed.raster.void_overlay(interpolated)), frame).ok()?;
        Some(PyramidInput::new(projected, input.footprint))
    };
    (entry.mark_fill != Some(false))
        .then(|| ImageryLayer { inputs: dem.rasters.iter().filter_map(tint).collect(), opacity: 1.0 })
}
