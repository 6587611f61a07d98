//! Setting the DEMs into one frame.

use std::sync::Arc;

use glam::DVec2;

use super::{Aside, OpenLayer};
use crate::pyramid::Laid;
use crate::scene::Role;
use crate::source::{Mosaic, Placed};
use crate::space::{Frame, Grid, Rect, WIDEST_SCENE_M};
use crate::{Error, Result};

/// Cells within this factor of each other are of about one size.
const ALIKE: f64 = 1.4;
/// A coarse DEM is bent to meet a fine one over this many of its own cells, within these many of the fine one's.
const BLEND_CELLS: f64 = 4.0;
const BLEND_FINE_CELLS: [f64; 2] = [16.0, 64.0];

/// One layer's rasters in the frame.
struct Dem {
    index: usize,
    rasters: Vec<Laid>,
    extent: Rect,
    cell_m: f64,
}

/// `kept` if its DEM is still in the scene. Otherwise the frame of the widest DEM that is shown; of two as
/// wide, the finer; of two alike, the first by path.
pub fn base_frame(layers: &mut [OpenLayer], kept: Option<&Frame>) -> Option<Frame> {
    let candidate = |open: &mut OpenLayer| {
        let mosaic = open.mosaic().filter(|_| open.role() == Some(Role::Elevation) && open.aside.is_none())?.clone();
        let frame = open.attempt(Frame::of(mosaic.main()))?;
        let extent = open.attempt(Placed::new(mosaic.main().clone(), &frame))?.extent().grown(frame.cell_m / 2.0);
        let narrowness = -extent.size().max_element().round() as i64;
        Some(((!open.layer.visible, narrowness, frame.cell_m.to_bits(), open.layer.path.clone()), frame))
    };
    let mut candidates: Vec<_> = layers.iter_mut().filter_map(candidate).collect();
    let is_kept = |frame: &Frame| Some(frame) == kept;
    candidates.sort_by_key(|(rank, frame)| (!is_kept(frame), rank.clone()));
    candidates.into_iter().next().map(|(_, frame)| frame)
}

/// The rasters of the DEMs that are shown, the finest last. Among equals the layer order holds.
pub fn place_dems(layers: &mut [OpenLayer], frame: &Frame) -> Vec<Laid> {
    let place = |(index, open): (usize, &mut OpenLayer)| {
        let mosaic = open.shown(Role::Elevation)?;
        open.attempt(Dem::new(index, &mosaic, frame))
    };
    let mut dems: Vec<_> = layers.iter_mut().enumerate().filter_map(place).collect();
    for at in (0..dems.len()).rev() {
        if let Some(rival) = dems[at + 1..].iter().rfind(|other| other.repeats(&dems[at])) {
            let (shown, open) = (layers[rival.index].layer.clone(), &mut layers[dems.remove(at).index]);
            open.aside = Some(Aside::Behind(shown.id));
            open.findings
                .notes
                .push(format!("it is the same ground as {}, which is shown until that is hidden", shown.name));
        }
    }
    dems.retain_mut(|dem| {
        let filled = dem.fill(layers, frame);
        layers[dem.index].attempt(filled).is_some()
    });
    dems.sort_by_key(|dem| -(dem.cell_m.log2() * 16.0).round() as i64);
    let (mut tier, mut laid) = (0, Vec::new());
    let sizes: Vec<_> = dems.iter().map(|dem| (dem.extent, dem.cell_m)).collect();
    for (at, dem) in dems.into_iter().enumerate() {
        let is_coarser = |cell_m: f64| cell_m > ALIKE * dem.cell_m;
        let surrounds = |extent: Rect| extent.intersection(dem.extent).area() > 0.5 * dem.extent.area();
        let under = sizes[..at]
            .iter()
            .filter(|&&(extent, cell_m)| extent.overlaps(dem.extent) && (is_coarser(cell_m) || surrounds(extent)));
        let [least_m, most_m] = BLEND_FINE_CELLS.map(|cells| cells * dem.cell_m);
        let blend_m = under.map(|(_, cell_m)| (BLEND_CELLS * cell_m).clamp(least_m, most_m)).fold(0.0, f64::max);
        tier += usize::from(at > 0 && (is_coarser(sizes[at - 1].1) || surrounds(sizes[at - 1].0)));
        laid.extend(dem.rasters.into_iter().map(|it| Laid { tier, blend_m, ..it }));
    }
    laid
}

impl Dem {
    fn new(index: usize, mosaic: &Mosaic, frame: &Frame) -> Result<Self> {
        let mut rasters = Vec::new();
        for raster in &mosaic.rasters {
            let placed = Placed::new(raster.clone(), frame)?;
            let (extent, is_placed) = (placed.extent(), placed.outline.iter().all(|point| point.is_finite()));
            let width_m = extent.union(Rect::around([frame.sample.into()])).size().max_element();
            if frame.is_true_to_scale && frame.place.is_some() && (!is_placed || width_m > 1.02 * WIDEST_SCENE_M) {
                let limit_km = WIDEST_SCENE_M / 1000.0;
                let cause =
                    format!("it would make the scene more than {limit_km} km wide; open it in a scene of its own");
                return Err(Error::file(&raster.path, cause));
            }
            rasters.push(Laid::new(placed, extent));
        }
        let extent = rasters.iter().map(|it| it.footprint).fold(Rect::EMPTY, Rect::union);
        Ok(Self { index, cell_m: rasters[0].placed.cell_m(rasters[0].footprint.center()), rasters, extent })
    }

    /// Whether the two are versions of one ground, such as a DTM and its DSM.
    fn repeats(&self, other: &Self) -> bool {
        let (shared, ratio) = (self.extent.intersection(other.extent).area(), self.cell_m / other.cell_m);
        shared > 0.9 * self.extent.union(other.extent).area() && (1.0 / ALIKE..ALIKE).contains(&ratio)
    }

    fn fill(&mut self, layers: &[OpenLayer], frame: &Frame) -> Result<()> {
        let layer = &layers[self.index].layer;
        let other = layer.fill_from.as_ref().map(|name| {
            let is_named = |it: &&OpenLayer| {
                it.layer.name == *name && it.layer.id != layer.id && it.role() == Some(Role::Elevation)
            };
            let cause = format!("its voids cannot be filled from {name}, since no other DEM has that name");
            layers.iter().find(is_named).and_then(OpenLayer::mosaic).ok_or(Error::unsettled(&layer.path, cause))
        });
        let others = other.transpose()?.map_or(&[][..], |mosaic| &mosaic.rasters);
        for laid in &mut self.rasters {
            let interpolated =
                (layer.fill_voids == Some(true)).then(|| laid.placed.raster.interpolated()).transpose()?;
            let fillers = others.iter().cloned().chain(interpolated);
            laid.fillers = fillers.map(|it| Placed::new(it, frame).map(Arc::new)).collect::<Result<_>>()?;
        }
        Ok(())
    }
}

/// The DEMs' outlines, less the parts where another DEM carries on.
pub fn outer_edge(dems: &[Laid], grid: &Grid) -> Vec<[DVec2; 2]> {
    let mut edge = Vec::new();
    for Laid { placed: dem, footprint: extent, .. } in dems {
        for ends in dem.outline.windows(2) {
            let is_clockwise = (ends[1] - ends[0]).perp_dot(extent.center() - ends[0]) < 0.0;
            let [from, to] = if is_clockwise { [ends[0], ends[1]] } else { [ends[1], ends[0]] };
            let beyond = from.midpoint(to) + (to - from).normalize().perp() * grid.cell_m;
            let carries_on = |Laid { placed: other, footprint, .. }: &Laid| {
                let covered = if Arc::ptr_eq(other, dem) { other.solid } else { other.raster.pixel_rect() };
                footprint.grown(grid.cell_m).contains(beyond) && covered.contains(other.to_pixel(beyond))
            };
            if beyond.is_finite() && !dems.iter().any(carries_on) {
                edge.push([grid.to_grid(from), grid.to_grid(to)]);
            }
        }
    }
    edge
}
