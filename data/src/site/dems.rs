//! Chooses the site's frame, projects the DEMs into it, and orders them from coarse to fine for blending.

use std::sync::Arc;

use glam::DVec2;

use super::{OpenLayer, SkipReason};
use crate::pyramid::PyramidInput;
use crate::scene::Role;
use crate::source::{Mosaic, ProjectedRaster};
use crate::space::{Grid, LocalFrame, MAX_TRUE_SCALE_WIDTH_M, Rect};
use crate::{Error, Result};

/// Cell sizes within this factor of each other count as the same resolution.
const SIMILAR_CELL_RATIO: f64 = 1.4;
/// A coarse DEM is blended to meet a fine DEM over this many coarse cells.
const BLEND_COARSE_CELLS: f64 = 4.0;
/// The smallest and largest width of that blend, in cells of the fine DEM.
const BLEND_FINE_CELLS: [f64; 2] = [16.0, 64.0];

/// One DEM layer's rasters, projected into the frame.
struct ProjectedDem {
    /// The layer's index in the scene.
    layer_index: usize,
    rasters: Vec<PyramidInput>,
    extent: Rect,
    cell_m: f64,
}

/// Chooses the site's frame. `current` is kept if its DEM is still in the scene. Otherwise the frame is that of the
/// widest DEM, with visible DEMs preferred. Ties go to the finer DEM, then to the first by path.
pub fn base_frame(layers: &mut [OpenLayer], current: Option<&LocalFrame>) -> Option<LocalFrame> {
    let candidate = |open: &mut OpenLayer| {
        let mosaic = open.mosaic().filter(|_| open.role() == Some(Role::Elevation) && open.aside.is_none())?.clone();
        let frame = open.ok_or_record_error(LocalFrame::for_dem(mosaic.main()))?;
        let extent = open
            .ok_or_record_error(ProjectedRaster::new(mosaic.main().clone(), &frame))?
            .extent()
            .grown(frame.cell_m / 2.0);
        let negated_width = -extent.size().max_element().round() as i64;
        let rank = (!open.layer.visible, negated_width, frame.cell_m.to_bits(), open.layer.path.clone());
        Some((rank, frame))
    };
    let mut candidates: Vec<_> = layers.iter_mut().filter_map(candidate).collect();
    let is_current = |frame: &LocalFrame| Some(frame) == current;
    candidates.sort_by_key(|(rank, frame)| (!is_current(frame), rank.clone()));
    candidates.into_iter().next().map(|(_, frame)| frame)
}

/// Projects the rasters of the DEMs that are shown, and returns them with the finest last. DEMs of equal resolution
/// keep their layer order. A DEM that duplicates a higher layer is skipped.
pub fn place_dems(layers: &mut [OpenLayer], frame: &LocalFrame) -> Vec<PyramidInput> {
    let project = |(index, open): (usize, &mut OpenLayer)| {
        let mosaic = open.shown_mosaic(Role::Elevation)?;
        open.ok_or_record_error(ProjectedDem::new(index, &mosaic, frame))
    };
    let mut dems: Vec<_> = layers.iter_mut().enumerate().filter_map(project).collect();
    for index in (0..dems.len()).rev() {
        if let Some(duplicate) = dems[index + 1..].iter().rfind(|other| other.duplicates(&dems[index])) {
            let shown = layers[duplicate.layer_index].layer.clone();
            let skipped = &mut layers[dems.remove(index).layer_index];
            skipped.aside = Some(SkipReason::Behind(shown.id));
            let note = format!("it is the same ground as {}, which is shown until that is hidden", shown.name);
            skipped.findings.notes.push(note);
        }
    }
    dems.retain_mut(|dem| {
        let result = dem.attach_fillers(layers, frame);
        layers[dem.layer_index].ok_or_record_error(result).is_some()
    });
    // Cell sizes are compared in steps of about 4%, so that nearly equal sizes keep their layer order.
    dems.sort_by_key(|dem| -(dem.cell_m.log2() * 16.0).round() as i64);
    let mut tier = 0;
    let mut inputs = Vec::new();
    let extents_and_cells: Vec<_> = dems.iter().map(|dem| (dem.extent, dem.cell_m)).collect();
    for (index, dem) in dems.into_iter().enumerate() {
        // A lower DEM is background to this DEM if it is coarser, or if it covers more than half of this DEM.
        let is_background = |&(extent, cell_m): &(Rect, f64)| {
            cell_m > SIMILAR_CELL_RATIO * dem.cell_m || extent.intersection(dem.extent).area() > 0.5 * dem.extent.area()
        };
        let lower_dems = &extents_and_cells[..index];
        let backgrounds = lower_dems.iter().filter(|lower| lower.0.overlaps(dem.extent) && is_background(lower));
        let [min_m, max_m] = BLEND_FINE_CELLS.map(|cells| cells * dem.cell_m);
        let blend_m =
            backgrounds.map(|(_, cell_m)| (BLEND_COARSE_CELLS * cell_m).clamp(min_m, max_m)).fold(0.0, f64::max);
        tier += usize::from(lower_dems.last().is_some_and(is_background));
        inputs.extend(dem.rasters.into_iter().map(|input| PyramidInput { tier, blend_m, ..input }));
    }
    inputs
}

impl ProjectedDem {
    fn new(index: usize, mosaic: &Mosaic, frame: &LocalFrame) -> Result<Self> {
        let mut rasters = Vec::new();
        for raster in &mosaic.rasters {
            let projected = ProjectedRaster::new(raster.clone(), frame)?;
            let extent = projected.extent();
            let is_finite = projected.outline.iter().all(|point| point.is_finite());
            let width_m = extent.union(Rect::bounding([frame.sample.into()])).size().max_element();
            if frame.is_true_to_scale
                && frame.place.is_some()
                && (!is_finite || width_m > 1.02 * MAX_TRUE_SCALE_WIDTH_M)
            {
                let limit_km = MAX_TRUE_SCALE_WIDTH_M / 1000.0;
                let cause =
                    format!("it would make the scene more than {limit_km} km wide; open it in a scene of its own");
                return Err(Error::file(&raster.path, cause));
            }
            rasters.push(PyramidInput::new(projected, extent));
        }
        let extent = rasters.iter().map(|input| input.footprint).fold(Rect::EMPTY, Rect::union);
        Ok(Self {
            layer_index: index,
            cell_m: rasters[0].placed.cell_m(rasters[0].footprint.center()),
            rasters,
            extent,
        })
    }

    /// Whether two DEMs cover the same area at about the same resolution, such as a DTM and its DSM.
    fn duplicates(&self, other: &Self) -> bool {
        let overlap_area = self.extent.intersection(other.extent).area();
        let cell_ratio = self.cell_m / other.cell_m;
        overlap_area > 0.9 * self.extent.union(other.extent).area()
            && (1.0 / SIMILAR_CELL_RATIO..SIMILAR_CELL_RATIO).contains(&cell_ratio)
    }

    /// Attaches the rasters that fill this DEM's voids: the DEM named by `fill_from`, then interpolated heights.
    fn attach_fillers(&mut self, layers: &[OpenLayer], frame: &LocalFrame) -> Result<()> {
        let layer = &layers[self.layer_index].layer;
        let fill_dem = layer.fill_from.as_ref().map(|name| {
            let is_named = |other: &&OpenLayer| {
                other.layer.name == *name && other.layer.id != layer.id && other.role() == Some(Role::Elevation)
            };
            let cause = format!("its voids cannot be filled from {name}, since no other DEM has that name");
            layers.iter().find(is_named).and_then(OpenLayer::mosaic).ok_or(Error::needs_setting(&layer.path, cause))
        });
        let fill_rasters = fill_dem.transpose()?.map_or(&[][..], |mosaic| &mosaic.rasters);
        for input in &mut self.rasters {
            let interpolated =
                (layer.fill_voids == Some(true)).then(|| input.placed.raster.with_voids_filled()).transpose()?;
            let fillers = fill_rasters.iter().cloned().chain(interpolated);
            input.fillers =
                fillers.map(|raster| ProjectedRaster::new(raster, frame).map(Arc::new)).collect::<Result<_>>()?;
        }
        Ok(())
    }
}

/// The outer boundary of the terrain in grid coordinates: the DEMs' outlines, without the segments beyond which a DEM
/// continues.
pub fn outer_edge(dems: &[PyramidInput], grid: &Grid) -> Vec<[DVec2; 2]> {
    let mut edge = Vec::new();
    for PyramidInput { placed: dem, footprint: extent, .. } in dems {
        for ends in dem.outline.windows(2) {
            let is_clockwise = (ends[1] - ends[0]).perp_dot(extent.center() - ends[0]) < 0.0;
            let [from, to] = if is_clockwise { [ends[0], ends[1]] } else { [ends[1], ends[0]] };
            let just_outside = from.midpoint(to) + (to - from).normalize().perp() * grid.cell_m;
            let continues = |PyramidInput { placed: other, footprint, .. }: &PyramidInput| {
                let covered = if Arc::ptr_eq(other, dem) { other.terrain_rect } else { other.raster.pixel_rect() };
                footprint.grown(grid.cell_m).contains(just_outside) && covered.contains(other.to_pixel(just_outside))
            };
            if just_outside.is_finite() && !dems.iter().any(continues) {
                edge.push([grid.to_grid(from), grid.to_grid(to)]);
            }
        }
    }
    edge
}
