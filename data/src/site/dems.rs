//! Setting the DEMs into one frame.

use std::sync::Arc;

use glam::DVec2;

use super::OpenLayer;
use crate::Error;
use crate::scene::Role;
use crate::source::{Placed, Raster};
use crate::space::{Frame, Grid, Rect, WIDEST_SCENE_M};

/// The frame of the widest DEM; of two as wide, the finer; of two alike, the first by path. A bare
/// heightmap comes last.
pub fn base_frame(layers: &mut [OpenLayer]) -> Option<Frame> {
    let candidate = |open: &mut OpenLayer| {
        let raster = open.raster(Role::Elevation)?;
        let frame = open.attempt(Frame::of(&raster))?;
        let extent = open.attempt(Placed::new(raster.clone(), &frame))?.extent().grown(frame.cell_m / 2.0);
        let narrowness = -extent.size().max_element().round() as i64;
        Some(((raster.is_bare, narrowness, frame.cell_m.to_bits(), raster.path.clone()), frame))
    };
    layers.iter_mut().filter_map(candidate).min_by(|a, b| a.0.cmp(&b.0)).map(|(_, frame)| frame)
}

/// The DEMs with their extents, the finest last. Among equals the layer order holds.
pub fn place_dems(layers: &mut [OpenLayer], frame: &Frame) -> Vec<(Arc<Placed>, Rect)> {
    let place = |raster: Arc<Raster>| {
        let placed = Placed::new(raster, frame)?;
        let reach = placed.extent().union(Rect::around([frame.sample.into()]));
        if !placed.outline.iter().all(|point| point.is_finite()) || reach.size().max_element() > WIDEST_SCENE_M {
            let limit_km = WIDEST_SCENE_M / 1000.0;
            let cause = format!("it would make the scene more than {limit_km} km wide; open it in a scene of its own");
            return Err(Error::file(&placed.raster.path, cause));
        }
        let extent = placed.extent();
        Ok((Arc::new(placed), extent))
    };
    let mut dems: Vec<_> =
        layers.iter_mut().filter_map(|open| open.attempt(place(open.raster(Role::Elevation)?))).collect();
    dems.sort_by_cached_key(|(placed, extent)| -(placed.cell_m(extent.center()).log2() * 16.0).round() as i64);
    dems
}

/// The DEMs' outlines, less the parts where another DEM carries on.
pub fn outer_edge(dems: &[(Arc<Placed>, Rect)], grid: &Grid) -> Vec<[DVec2; 2]> {
    let mut edge = Vec::new();
    for (dem, extent) in dems {
        for ends in dem.outline.windows(2) {
            let is_clockwise = (ends[1] - ends[0]).perp_dot(extent.center() - ends[0]) < 0.0;
            let [from, to] = if is_clockwise { [ends[0], ends[1]] } else { [ends[1], ends[0]] };
            let beyond = from.midpoint(to) + (to - from).normalize().perp() * grid.cell_m;
            let carries_on = |(other, extent): &(Arc<Placed>, Rect)| {
                let is_near = !Arc::ptr_eq(other, dem) && extent.grown(grid.cell_m).contains(beyond);
                is_near && other.raster.pixel_rect().contains(other.to_pixel(beyond))
            };
            if !dems.iter().any(carries_on) {
                edge.push([grid.to_grid(from), grid.to_grid(to)]);
            }
        }
    }
    edge
}
