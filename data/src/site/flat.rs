//! Flat ground, for layers that have no DEM to lie on.

use std::sync::Arc;

use glam::DVec2;

use super::OpenLayer;
use crate::Result;
use crate::pyramid::Laid;
use crate::scene::{Role, Unit};
use crate::source::{Placed, Raster, Source, is_web_map};
use crate::space::{Crs, EARTH_RADIUS_M, Frame, Rect, WIDEST_SCENE_M};

/// The least margin round a table's shapes.
const MARGIN_M: f64 = 50.0;

/// A pale stone, which cannot be taken for a picture of the place.
const COLOR: [u8; 4] = [186, 182, 172, 255];

/// Ground for one layer, in its own CRS.
struct Plot {
    raster: Arc<Raster>,
    frame: Frame,
    width_m: f64,
    /// If the layer has heights of its own.
    lowest_m: Option<f64>,
    is_web_map: bool,
}

/// The ground's frame, its heights and its colour. It spans the widest layer, and all that lie near that.
/// A web map counts only if it is alone.
pub fn ground(layers: &mut [OpenLayer]) -> Option<(Frame, [Laid; 2])> {
    let mut plots: Vec<_> =
        layers.iter_mut().filter(|it| it.is_shown()).filter_map(|it| it.attempt(Plot::of(it))?).collect();
    plots.sort_by_key(|it| (it.is_web_map, it.frame.place.is_none(), -it.width_m as i64));
    let first = plots.first()?;
    let (frame, mut extent) = (&first.frame, Rect::EMPTY);
    for plot in plots.iter().filter(|plot| plot.is_web_map == first.is_web_map) {
        let wider = Placed::new(plot.raster.clone(), frame).map_or(extent, |placed| extent.union(placed.extent()));
        if extent.is_empty() || (plot.frame.place.is_some() && wider.size().max_element() < WIDEST_SCENE_M) {
            extent = wider;
        }
    }
    let unit_m = frame.crs.metres_per_unit()?;
    let in_map = Rect { min: extent.min / unit_m, max: extent.max / unit_m };
    let height_m = plots.iter().filter_map(|it| it.lowest_m).reduce(f64::min).unwrap_or(0.0);
    let raster = Raster::level(&first.raster.path, frame.crs.clone(), in_map, height_m as f32);
    let cell_m = raster.map_from_pixel.x_axis.x.min(-raster.map_from_pixel.y_axis.y) * unit_m;
    let frame = Frame { cell_m, sample: extent.corners()[3].into(), ..frame.clone() };
    let laid = |raster| Some(Laid::new(Placed::new(Arc::new(raster), &frame).ok()?, extent));
    let (color, heights) = (laid(raster.painted(COLOR))?, laid(raster)?);
    Some((frame, [heights, color]))
}

impl Plot {
    fn of(open: &OpenLayer) -> Result<Option<Self>> {
        let Ok(source) = &open.source else { return Ok(None) };
        let mut extent = source.extent();
        if extent.is_empty() {
            return Ok(None);
        }
        let is_in_degrees = source.role() == Role::Vector && extent.corners().into_iter().all(Crs::may_be_degrees);
        let unstated =
            || Crs::parse(if is_in_degrees && extent.size().max_element() < 1.0 { "EPSG:4326" } else { Crs::UNPLACED });
        let crs = source.crs().cloned().map_or_else(unstated, Ok)?;
        let unit_m = crs.metres_per_unit().unwrap_or(EARTH_RADIUS_M.to_radians());
        let (margin_m, lowest_m) = match source {
            Source::Raster(_) => (None, None),
            Source::Table(table) => {
                let heights =
                    table.sample.iter().filter(|it| it.altitude.is_none()).flat_map(|it| it.points()).map(|at| at.z);
                let z_unit_m = table.vertical.z_unit_m(&open.layer, &crs);
                (Some(MARGIN_M), heights.filter(|z| *z != 0.0 && z.abs() < 1e9).map(|z| z * z_unit_m).reduce(f64::min))
            }
            Source::Model(model) => {
                let own_unit_m = open.layer.unit.map(Unit::metres).or(model.unit_m).unwrap_or(unit_m);
                let scale = if model.map_from_model.is_some() { 1.0 } else { own_unit_m / unit_m };
                extent = Rect { min: extent.min * scale, max: extent.max * scale };
                let lowest = model.bounds().min;
                (
                    Some(1.0),
                    Some(model.map_from_model.map_or(lowest.z * own_unit_m, |it| it.transform_point3(lowest).z)),
                )
            }
        };
        extent =
            extent.grown(margin_m.map_or(0.0, |least_m| (extent.size().max_element() / 8.0).max(least_m / unit_m)));
        if crs.is_geographic() {
            // Its outermost samples must not meet round the world, or pass a pole.
            let most = DVec2::new(179.99, 89.99);
            let middle = DVec2::new(extent.center().x, 0.0);
            extent = extent.intersection(Rect { min: middle - most, max: middle + most });
        }
        let raster = Arc::new(Raster::level(&open.layer.path, crs, extent, 0.0));
        let frame = Frame::of(&raster)?;
        let width_m = Placed::new(raster.clone(), &frame)?.extent().size().max_element();
        Ok(Some(Self { raster, frame, width_m, lowest_m, is_web_map: is_web_map(&open.layer.path) }))
    }
}
