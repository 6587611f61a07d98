//! Makes flat terrain for a scene that has layers but no DEM.

use std::sync::Arc;

use glam::DVec2;

use super::OpenLayer;
use crate::Result;
use crate::pyramid::PyramidInput;
use crate::scene::{Role, Unit};
use crate::source::{ProjectedRaster, Raster, Source, is_web_map};
use crate::space::{Crs, EARTH_RADIUS_M, LocalFrame, MAX_TRUE_SCALE_WIDTH_M, Rect};

/// The smallest margin around a vector layer's features.
const MIN_MARGIN_M: f64 = 50.0;

/// A pale stone colour, which cannot be mistaken for imagery.
const COLOR: [u8; 4] = [186, 182, 172, 255];

/// Flat terrain under one layer, in that layer's CRS.
struct FlatPatch {
    raster: Arc<Raster>,
    frame: LocalFrame,
    width_m: f64,
    /// The layer's lowest height, if it has heights of its own.
    lowest_m: Option<f64>,
    is_web_map: bool,
}

/// Returns the flat terrain's frame, and its height and colour rasters. The terrain spans the widest layer and all
/// layers near enough to fit in one scene. Web maps count only if there are no other layers.
pub fn terrain_under(layers: &mut [OpenLayer]) -> Option<(LocalFrame, [PyramidInput; 2])> {
    let shown = layers.iter_mut().filter(|open| open.is_shown());
    let mut patches: Vec<_> = shown.filter_map(|open| open.ok_or_record_error(FlatPatch::for_layer(open))?).collect();
    patches.sort_by_key(|patch| (patch.is_web_map, patch.frame.place.is_none(), -patch.width_m as i64));
    let first = patches.first()?;
    let frame = &first.frame;
    let mut extent = Rect::EMPTY;
    for patch in patches.iter().filter(|patch| patch.is_web_map == first.is_web_map) {
        let wider = ProjectedRaster::new(patch.raster.clone(), frame)
            .map_or(extent, |projected| extent.union(projected.extent()));
        if extent.is_empty() || (patch.frame.place.is_some() && wider.size().max_element() < MAX_TRUE_SCALE_WIDTH_M) {
            extent = wider;
        }
    }
    let unit_m = frame.crs.metres_per_unit()?;
    let in_map = Rect { min: extent.min / unit_m, max: extent.max / unit_m };
    let height_m = patches.iter().filter_map(|patch| patch.lowest_m).reduce(f64::min).unwrap_or(0.0);
    let raster = Raster::flat(&first.raster.path, frame.crs.clone(), in_map, height_m as f32);
    let cell_m = raster.map_from_pixel.x_axis.x.min(-raster.map_from_pixel.y_axis.y) * unit_m;
    let frame = LocalFrame { cell_m, sample: extent.corners()[3].into(), ..frame.clone() };
    let to_input = |raster| Some(PyramidInput::new(ProjectedRaster::new(Arc::new(raster), &frame).ok()?, extent));
    let color = to_input(raster.solid_color(COLOR))?;
    let heights = to_input(raster)?;
    Some((frame, [heights, color]))
}

impl FlatPatch {
    /// `None` if the layer failed to open or has no extent.
    fn for_layer(open: &OpenLayer) -> Result<Option<Self>> {
        let Ok(source) = &open.source else { return Ok(None) };
        let mut extent = source.extent();
        if extent.is_empty() {
            return Ok(None);
        }
        let is_in_degrees = source.role() == Role::Vector && extent.corners().into_iter().all(Crs::may_be_degrees);
        let assumed_crs = || {
            Crs::parse(if is_in_degrees && extent.size().max_element() < 1.0 {
                "EPSG:4326"
            } else {
                Crs::UNREFERENCED_WKT
            })
        };
        let crs = source.crs().cloned().map_or_else(assumed_crs, Ok)?;
        let unit_m = crs.metres_per_unit().unwrap_or(EARTH_RADIUS_M.to_radians());
        let (min_margin_m, lowest_m) = match source {
            Source::Raster(_) => (None, None),
            Source::Table(table) => {
                let features = table.sample.iter().filter(|feature| feature.altitude.is_none());
                let heights = features.flat_map(|feature| feature.points()).map(|point| point.z);
                let z_unit_m = table.vertical.z_unit_m(&open.layer, &crs);
                let lowest_m = heights.filter(|z| *z != 0.0 && z.abs() < 1e9).map(|z| z * z_unit_m).reduce(f64::min);
                (Some(MIN_MARGIN_M), lowest_m)
            }
            Source::Model(model) => {
                let model_unit_m = open.layer.unit.map(Unit::metres).or(model.unit_m).unwrap_or(unit_m);
                let scale = if model.map_from_model.is_some() { 1.0 } else { model_unit_m / unit_m };
                extent = Rect { min: extent.min * scale, max: extent.max * scale };
                let lowest = model.bounds().min;
                let lowest_m = match model.map_from_model {
                    Some(map_from_model) => map_from_model.transform_point3(lowest).z,
                    None => lowest.z * model_unit_m,
                };
                (Some(1.0), Some(lowest_m))
            }
        };
        let margin = min_margin_m.map_or(0.0, |min_m| (extent.size().max_element() / 8.0).max(min_m / unit_m));
        extent = extent.grown(margin);
        if crs.is_geographic() {
            // The outermost samples must not meet around the globe, or go past a pole.
            let max_half_size = DVec2::new(179.99, 89.99);
            let center = DVec2::new(extent.center().x, 0.0);
            extent = extent.intersection(Rect { min: center - max_half_size, max: center + max_half_size });
        }
        let raster = Arc::new(Raster::flat(&open.layer.path, crs, extent, 0.0));
        let frame = LocalFrame::for_dem(&raster)?;
        let width_m = ProjectedRaster::new(raster.clone(), &frame)?.extent().size().max_element();
        Ok(Some(Self { raster, frame, width_m, lowest_m, is_web_map: is_web_map(&open.layer.path) }))
    }
}
