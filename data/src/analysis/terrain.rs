//! Reads heights for an analysis from the source DEMs, one block at a time, at the resolution of the finest DEM in the
//! area.

use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::buildings::Buildings;
use super::net::{Net, SIDE, block_of};
use super::{Study, refusal};
use crate::Result;
use crate::pyramid::{Laid, Sources};
use crate::scene::Role;
use crate::site::{Heights, OpenLayer, Opened, Site};
use crate::source::{Mosaic, Patch, Placed, Window};
use crate::space::{Grid, Rect};

/// The capacity of the block cache, which comes to 64 MiB.
const MOST_KEPT: usize = 1024;
/// The largest area that an analysis may read whole: a square of 65,536 samples on a side.
const MOST_SAMPLES: f64 = 4_294_967_296.0;

pub struct Terrain {
    pub net: Net,
    /// The names of the DEMs in the area and the finest cell size, as shown to the user.
    pub name: String,
    sources: Sources,
    buildings: Option<Buildings>,
    kept: Option<Mutex<FxHashMap<IVec2, Arc<Vec<f32>>>>>,
}

impl Terrain {
    /// Reads the DEMs that are shown, without buildings.
    pub fn bare(loaded: &Opened, site: &Site, area: Rect) -> Self {
        let inputs = if site.heights_are == Heights::Absent { Vec::new() } else { site.heights.sources.laid.clone() };
        Self::of(loaded, site.grid, inputs, area)
    }

    /// Reads the DEMs that are shown, with buildings if the item's tool asks for them.
    pub fn new(analysis: Study, area: Rect) -> Result<Self> {
        let site = analysis.site()?;
        let mut reader = Self::bare(analysis.opened, site, area);
        if analysis.item.tool.has_buildings() {
            reader.buildings = Some(Buildings::of(site, analysis.scene));
            reader.name += ", with buildings";
        }
        Ok(reader)
    }

    /// Returns two readers: one of the shown DEMs except the DEM called `name`, and one of that DEM alone.
    pub fn apart(analysis: Study, name: &str, area: Rect) -> Result<[Self; 2]> {
        let site = analysis.site()?;
        let design = named(analysis.opened, name)?;
        let existing_inputs: Vec<_> =
            site.heights.sources.laid.iter().filter(|input| !design.has(&input.placed.raster)).cloned().collect();
        if existing_inputs.is_empty() {
            return Err(refusal(format!("{name} is the ground itself; choose another DEM to compare it with")));
        }
        let to_input = |projected: Placed| {
            let extent = projected.extent();
            Laid::new(projected, extent)
        };
        let design_inputs = design.rasters.iter().map(|raster| Placed::new(raster.clone(), &site.frame).map(to_input));
        let design_inputs = design_inputs.collect::<Result<_>>()?;
        Ok([existing_inputs, design_inputs].map(|inputs| Self::of(analysis.opened, site.grid, inputs, area)))
    }

    fn of(loaded: &Opened, grid: Grid, inputs: Vec<Laid>, area: Rect) -> Self {
        let sources = Sources::new(grid, inputs);
        let in_grid = grid.rect_to_grid(area).grown(0.5);
        let footprints = sources.laid.iter().zip(&sources.coverage.footprints);
        let overlapping: Vec<_> = footprints.filter(|(_, (rect, _))| rect.overlaps(in_grid)).collect();
        let finest_level = overlapping.iter().map(|(_, (_, level))| *level).min().unwrap_or(0);
        let sample_grid = Net::over(grid, finest_level, area);
        let name_if_used = |open: &OpenLayer| {
            let mosaic = open.mosaic()?;
            let (input, _) = overlapping.iter().find(|(input, _)| mosaic.has(&input.placed.raster))?;
            Some(format!("{}{}", open.layer.name, if input.fillers.is_empty() { "" } else { " (voids filled)" }))
        };
        let names: Vec<_> = loaded.layers.iter().filter_map(name_if_used).collect();
        let cell_sizes_m = overlapping.iter().map(|(input, _)| input.placed.cell_m(input.footprint.center()));
        let cell_m = (cell_sizes_m.fold(f64::INFINITY, f64::min) * 100.0).round() / 100.0;
        let name =
            if names.is_empty() { "no DEM".into() } else { format!("{}, {cell_m} m cells", names.join(" and ")) };
        Self { net: sample_grid, name, sources, buildings: None, kept: None }
    }

    /// Fails if the area has too many samples. For analyses that read the whole area.
    pub fn bounded(self) -> Result<Self> {
        let too_many = || refusal(format!("{} makes over 4 billion cells; hide the finest DEM", self.name));
        if self.net.size().as_dvec2().element_product() > MOST_SAMPLES { Err(too_many()) } else { Ok(self) }
    }

    /// Turns on the block cache. For analyses that read the same blocks repeatedly.
    pub fn keeping(self) -> Self {
        Self { kept: Some(Mutex::default()), ..self }
    }

    /// Reads a block's heights, with `border` more samples on every side, bypassing the cache. A height is NaN in a
    /// void or outside the DEM.
    pub fn aproned(&self, block: IVec2, border: usize) -> Result<Vec<f32>> {
        let points = self.net.lattice(block, border);
        let mut heights = self.sources.heights(self.net.level, points)?;
        if let Some(buildings) = &self.buildings {
            buildings.raise(&mut heights, points)?;
        }
        Ok(heights)
    }

    /// A block's heights, row by row, through the cache if there is one.
    pub fn block(&self, block: IVec2) -> Result<Arc<Vec<f32>>> {
        if let Some(heights) = self.kept.as_ref().and_then(|cache| cache.lock().get(&block).cloned()) {
            return Ok(heights);
        }
        let heights = Arc::new(self.aproned(block, 0)?);
        if let Some(mut cache) = self.kept.as_ref().map(Mutex::lock) {
            // Evict an arbitrary block. Sweeps cycle through more blocks than fit, so evicting the oldest would drop
            // every block before its next use.
            let victim = cache.keys().nth(block.element_sum().unsigned_abs() as usize % MOST_KEPT).copied();
            if let Some(victim) = victim.filter(|_| cache.len() == MOST_KEPT) {
                cache.remove(&victim);
            }
            cache.insert(block, heights.clone());
        }
        Ok(heights)
    }

    pub fn sounder(&self) -> Sounder<'_> {
        Sounder { terrain: self, held: None }
    }
}

/// Interpolates heights between samples. It caches the last block, so consecutive points along a line are quick.
pub struct Sounder<'a> {
    terrain: &'a Terrain,
    held: Option<(IVec2, Patch<f32>)>,
}

impl Sounder<'_> {
    /// The bilinearly interpolated height, as [`Site::probe`] gives. NaN in a void or outside the DEM.
    pub fn height(&mut self, in_scene: DVec2) -> Result<f64> {
        Ok(self.patch(in_scene)?.map_or(f64::NAN, |(patch, in_patch)| patch.bilinear(in_patch)))
    }

    /// False within half a cell of a void or the edge of the DEM, where the slope is not known.
    pub fn is_firm(&mut self, in_scene: DVec2) -> Result<bool> {
        Ok(self.patch(in_scene)?.is_some_and(|(patch, in_patch)| patch.surrounds(in_patch)))
    }

    /// The block around a point, and the point's position in that block. `None` outside the site's grid.
    fn patch(&mut self, in_scene: DVec2) -> Result<Option<(&Patch<f32>, DVec2)>> {
        let sample_grid = self.terrain.net;
        let in_samples = sample_grid.to_net(in_scene);
        if !sample_grid.grid.rect().grown(sample_grid.cell()).contains(in_samples * sample_grid.cell()) {
            return Ok(None);
        }
        let block = block_of(in_samples.floor().as_ivec2());
        let patch = match self.held.take().filter(|(cached_block, _)| *cached_block == block) {
            Some((_, patch)) => patch,
            None => {
                let size = UVec2::splat(SIDE as u32 + 2);
                Patch { values: self.terrain.aproned(block, 1)?, size, window: Window { corner: UVec2::ZERO, size } }
            }
        };
        let in_patch = in_samples - (block * SIDE - 1).as_dvec2();
        let (_, patch) = self.held.insert((block, patch));
        Ok(Some((patch, in_patch)))
    }
}

/// The DEM layer with this name, whether or not it is shown.
pub fn named<'a>(loaded: &'a Opened, name: &str) -> Result<&'a Arc<Mosaic>> {
    let open = loaded.layers.iter().find(|open| open.layer.name == name && open.role() == Some(Role::Elevation));
    open.and_then(OpenLayer::mosaic).ok_or_else(|| refusal(format!("no DEM called {name} is open")))
}
