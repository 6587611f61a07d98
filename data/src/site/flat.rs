//! Makes flat terrain for a site that has layers but no DEM.

use std::sync::Arc;

use escarp_core::location::is_web_map;
use escarp_core::{Rect, Result};
use glam::DVec2;

use super::OpenLayer;
use crate::kinds::FlatTerrainRequest;
use crate::pyramid::PyramidInput;
use crate::source::{ProjectedRaster, Raster};
use crate::space::{Crs, LocalFrame};

/// A pale stone colour, which cannot be mistaken for imagery.
const COLOR: [u8; 4] = [186, 182, 172, 255];

pub struct FlatTerrainInputs {
    pub frame: LocalFrame,
    /// Whether the frame was derived from the layers, and is not one that the caller required.
    pub has_own_frame: bool,
    pub heights: PyramidInput,
    pub color: PyramidInput,
}

/// Flat terrain under one layer, in that layer's CRS.
struct FlatPatch {
    raster: Arc<Raster>,
    frame: LocalFrame,
    width_m: f64,
    /// The layer's lowest height, if it has heights of its own.
    lowest_m: Option<f64>,
    is_web_map: bool,
}

/// The terrain spans the widest layer and all layers near enough to fit in one scene. Web maps count only if there are
/// no other layers. With a `required_frame`, it spans only the layers that fit in that frame.
pub fn terrain_under(layers: &mut [OpenLayer], required_frame: Option<&LocalFrame>) -> Option<FlatTerrainInputs> {
    let in_own_frame = join_patches(&sorted_patches(layers, None), None);
    match required_frame {
        Some(frame) if in_own_frame.as_ref().is_none_or(|own| own.frame != *frame) => {
            join_patches(&sorted_patches(layers, Some(&frame.map_crs)), Some(frame))
        }
        _ => in_own_frame,
    }
}

/// The patch of each layer that is shown. The first patch is the best source of the frame.
fn sorted_patches(layers: &mut [OpenLayer], default_crs: Option<&Crs>) -> Vec<FlatPatch> {
    let shown = layers.iter_mut().filter(|open_layer| open_layer.is_shown());
    let mut patches: Vec<_> =
        shown.filter_map(|open_layer| open_layer.ok_or_fail(FlatPatch::for_layer(open_layer, default_crs))?).collect();
    patches.sort_by_key(|patch| (patch.is_web_map, patch.frame.place.is_none(), -patch.width_m as i64));
    patches
}

fn join_patches(patches: &[FlatPatch], required_frame: Option<&LocalFrame>) -> Option<FlatTerrainInputs> {
    let first = patches.first()?;
    let frame = required_frame.unwrap_or(&first.frame);
    let mut extent = Rect::EMPTY;
    for patch in patches.iter().filter(|patch| patch.is_web_map == first.is_web_map) {
        let Ok(projected) = ProjectedRaster::new(patch.raster.clone(), frame) else { continue };
        if required_frame.is_some() && !frame.stays_true_to_scale_with(&projected) {
            continue;
        }
        let wider = extent.union(projected.extent());
        if extent.is_empty()
            || (patch.frame.place.is_some() && wider.size().max_element() < frame.max_true_scale_width_m())
        {
            extent = wider;
        }
    }
    let unit_m = frame.crs.metres_per_unit().filter(|_| !extent.is_empty())?;
    let in_map = Rect { min: extent.min / unit_m, max: extent.max / unit_m };
    let height_m = patches.iter().filter_map(|patch| patch.lowest_m).reduce(f64::min).unwrap_or(0.0);
    let raster = Raster::flat(&first.raster.path, frame.crs.clone(), in_map, height_m as f32);
    let cell_m = raster.map_from_pixel.x_axis.x.min(-raster.map_from_pixel.y_axis.y) * unit_m;
    let own_frame = || LocalFrame { cell_m, sample: extent.corners()[3].into(), ..frame.clone() };
    let frame = required_frame.cloned().unwrap_or_else(own_frame);
    let to_input = |raster| Some(PyramidInput::new(ProjectedRaster::new(Arc::new(raster), &frame).ok()?, extent));
    let color = to_input(raster.solid_color(COLOR))?;
    let heights = to_input(raster)?;
    Some(FlatTerrainInputs { frame, has_own_frame: required_frame.is_none(), heights, color })
}

impl FlatPatch {
    /// `None` if the layer failed to open or has no extent. A layer with no CRS gets `default_crs`, if there is one.
    fn for_layer(open_layer: &OpenLayer, default_crs: Option<&Crs>) -> Result<Option<Self>> {
        let Some(data) = open_layer.data().filter(|data| !data.info().extent.is_empty()) else { return Ok(None) };
        let FlatTerrainRequest { crs, mut extent, lowest_m } = data.flat_terrain(&open_layer.layer)?;
        let is_unreferenced = crs == Crs::parse(Crs::UNREFERENCED_WKT)?;
        let crs = default_crs.filter(|default| is_unreferenced && !default.is_geographic()).cloned().unwrap_or(crs);
        if crs.is_geographic() {
            // The outermost samples must not meet around the globe, or go past a pole.
            let max_half_size = DVec2::new(179.99, 89.99);
            let center = DVec2::new(extent.center().x, 0.0);
            extent = extent.intersection(Rect { min: center - max_half_size, max: center + max_half_size });
        }
        let raster = Arc::new(Raster::flat(&open_layer.layer.path, crs, extent, 0.0));
        let frame = LocalFrame::for_dem(&raster)?;
        let width_m = ProjectedRaster::new(raster.clone(), &frame)?.extent().size().max_element();
        Ok(Some(Self { raster, frame, width_m, lowest_m, is_web_map: is_web_map(&open_layer.layer.path) }))
    }
}
