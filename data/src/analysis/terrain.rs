//! The ground at the cell of the finest DEM in an area, read from the sources a block at a time.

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

/// Blocks, which come to 64 MiB.
const MOST_KEPT: usize = 1024;
/// A square 65,536 on a side.
const MOST_SAMPLES: f64 = 4_294_967_296.0;

pub struct Terrain {
    pub net: Net,
    pub name: String,
    sources: Sources,
    buildings: Option<Buildings>,
    kept: Option<Mutex<FxHashMap<IVec2, Arc<Vec<f32>>>>>,
}

impl Terrain {
    /// The ground as it is shown.
    pub fn bare(opened: &Opened, site: &Site, area: Rect) -> Self {
        let laid = if site.heights_are == Heights::Absent { Vec::new() } else { site.heights.sources.laid.clone() };
        Self::of(opened, site.grid, laid, area)
    }

    /// The same, with buildings if the item asks for them.
    pub fn new(study: Study, area: Rect) -> Result<Self> {
        let site = study.site()?;
        let mut terrain = Self::bare(study.opened, site, area);
        if study.item.tool.has_buildings() {
            terrain.buildings = Some(Buildings::of(site, study.scene));
            terrain.name += ", with buildings";
        }
        Ok(terrain)
    }

    /// The ground without the DEM of this name, and that DEM alone.
    pub fn apart(study: Study, name: &str, area: Rect) -> Result<[Self; 2]> {
        let (site, mosaic) = (study.site()?, named(study.opened, name)?);
        let rest: Vec<_> =
            site.heights.sources.laid.iter().filter(|laid| !mosaic.has(&laid.placed.raster)).cloned().collect();
        if rest.is_empty() {
            return Err(refusal(format!("{name} is the ground itself; choose another DEM to compare it with")));
        }
        let lay = |placed: Placed| {
            let extent = placed.extent();
            Laid::new(placed, extent)
        };
        let own = mosaic.rasters.iter().map(|raster| Placed::new(raster.clone(), &site.frame).map(lay));
        Ok([rest, own.collect::<Result<_>>()?].map(|laid| Self::of(study.opened, site.grid, laid, area)))
    }

    fn of(opened: &Opened, grid: Grid, laid: Vec<Laid>, area: Rect) -> Self {
        let sources = Sources::new(grid, laid);
        let in_grid = grid.rect_to_grid(area).grown(0.5);
        let footprints = sources.laid.iter().zip(&sources.coverage.footprints);
        let near: Vec<_> = footprints.filter(|(_, (rect, _))| rect.overlaps(in_grid)).collect();
        let net = Net::over(grid, near.iter().map(|(_, (_, level))| *level).min().unwrap_or(0), area);
        let name_of = |open: &OpenLayer| {
            let (laid, _) =
                near.iter().find(|(laid, _)| open.mosaic().is_some_and(|mosaic| mosaic.has(&laid.placed.raster)))?;
            Some(format!("{}{}", open.layer.name, if laid.fillers.is_empty() { "" } else { " (voids filled)" }))
        };
        let names: Vec<_> = opened.layers.iter().filter_map(name_of).collect();
        let cells_m = near.iter().map(|(laid, _)| laid.placed.cell_m(laid.footprint.center()));
        let cell_m = (cells_m.fold(f64::INFINITY, f64::min) * 100.0).round() / 100.0;
        let name =
            if names.is_empty() { "no DEM".into() } else { format!("{}, {cell_m} m cells", names.join(" and ")) };
        Self { net, name, sources, buildings: None, kept: None }
    }

    /// For a job that reads all of it.
    pub fn bounded(self) -> Result<Self> {
        let too_many = || refusal(format!("{} makes over 4 billion cells; hide the finest DEM", self.name));
        if self.net.size().as_dvec2().element_product() > MOST_SAMPLES { Err(too_many()) } else { Ok(self) }
    }

    /// For a job that comes back to the same blocks.
    pub fn keeping(self) -> Self {
        Self { kept: Some(Mutex::default()), ..self }
    }

    /// NaN in a void and past the edge.
    pub fn aproned(&self, block: IVec2, apron: usize) -> Result<Vec<f32>> {
        let lattice = self.net.lattice(block, apron);
        let mut heights = self.sources.heights(self.net.level, lattice)?;
        self.buildings.iter().try_for_each(|buildings| buildings.raise(&mut heights, lattice))?;
        Ok(heights)
    }

    pub fn block(&self, block: IVec2) -> Result<Arc<Vec<f32>>> {
        if let Some(heights) = self.kept.as_ref().and_then(|kept| kept.lock().get(&block).cloned()) {
            return Ok(heights);
        }
        let heights = Arc::new(self.aproned(block, 0)?);
        if let Some(mut kept) = self.kept.as_ref().map(Mutex::lock) {
            // Sweeps pass over more than fits, in turn, so dropping the oldest would lose every one.
            let victim = kept.keys().nth(block.element_sum().unsigned_abs() as usize % MOST_KEPT).copied();
            victim.filter(|_| kept.len() == MOST_KEPT).map(|victim| kept.remove(&victim));
            kept.insert(block, heights.clone());
        }
        Ok(heights)
    }

    pub fn sounder(&self) -> Sounder<'_> {
        Sounder { terrain: self, held: None }
    }
}

/// Gives heights between the samples, quickly along a line.
pub struct Sounder<'a> {
    terrain: &'a Terrain,
    held: Option<(IVec2, Patch<f32>)>,
}

impl Sounder<'_> {
    /// Bilinear, like a probe.
    pub fn height(&mut self, in_scene: DVec2) -> Result<f64> {
        Ok(self.patch(in_scene)?.map_or(f64::NAN, |(patch, at)| patch.bilinear(at)))
    }

    /// False in the half cell beside a void or the edge, where the ground's slope is not known.
    pub fn is_firm(&mut self, in_scene: DVec2) -> Result<bool> {
        Ok(self.patch(in_scene)?.is_some_and(|(patch, at)| patch.surrounds(at)))
    }

    fn patch(&mut self, in_scene: DVec2) -> Result<Option<(&Patch<f32>, DVec2)>> {
        let net = self.terrain.net;
        let at = net.to_net(in_scene);
        if !net.grid.rect().grown(net.cell()).contains(at * net.cell()) {
            return Ok(None);
        }
        let block = block_of(at.floor().as_ivec2());
        let patch = match self.held.take().filter(|(held, _)| *held == block) {
            Some((_, patch)) => patch,
            None => {
                let size = UVec2::splat(SIDE as u32 + 2);
                Patch { values: self.terrain.aproned(block, 1)?, size, window: Window { corner: UVec2::ZERO, size } }
            }
        };
        Ok(Some((&self.held.insert((block, patch)).1, at - (block * SIDE - 1).as_dvec2())))
    }
}

/// The DEM of this name, shown or not.
pub fn named<'a>(opened: &'a Opened, name: &str) -> Result<&'a Arc<Mosaic>> {
    let open = opened.layers.iter().find(|open| open.layer.name == name && open.role() == Some(Role::Elevation));
    open.and_then(OpenLayer::mosaic).ok_or_else(|| refusal(format!("no DEM called {name} is open")))
}
