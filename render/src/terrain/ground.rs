//! The ground as far as it is loaded: a site's pyramids, seen through the pool.

use escarp_data::paging::Pool;
use escarp_data::pyramid::{Bounds, Coverage, PyramidId, Surface, TileId, TileSource};
use escarp_data::site::Site;
use escarp_data::space::{Grid, TileKey};
use escarp_data::vector::VectorTile;
use glam::DVec2;

use crate::residency::{HEIGHTS_BYTES, IMAGE_BYTES, Resident};

/// The depth of the walls below the lowest ground, as a share of the site's width.
const PLINTH: f64 = 0.012;

#[derive(Clone, Copy)]
pub struct Tiles<'a> {
    pub pyramid: PyramidId,
    pub coverage: &'a Coverage,
    /// What one tile is expected to cost.
    pub bytes: usize,
}

impl Tiles<'_> {
    pub fn id(&self, key: TileKey) -> TileId {
        TileId { pyramid: self.pyramid, key }
    }
}

#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub grid: Grid,
    pub heights: Tiles<'a>,
    pub imagery: Option<Tiles<'a>>,
    pub water: Option<Tiles<'a>>,
    pub paint: Option<Tiles<'a>>,
    pub pool: &'a Pool<Resident>,
}

impl<'a> Ground<'a> {
    pub fn of(site: &'a Site, pool: &'a Pool<Resident>) -> Self {
        let heights = Tiles { pyramid: site.heights.id(), coverage: site.heights.coverage(), bytes: HEIGHTS_BYTES };
        let imagery =
            site.imagery.as_ref().map(|it| Tiles { pyramid: it.id(), coverage: it.coverage(), bytes: IMAGE_BYTES });
        let [water, paint] = [&site.water, &site.paint]
            .map(|it| it.as_ref().map(|it| Tiles { pyramid: it.id(), coverage: &it.coverage, bytes: IMAGE_BYTES }));
        Self { grid: site.grid, heights, imagery, water, paint, pool }
    }

    /// What lies on the heights as texels.
    pub fn drapes(&self) -> [Option<Tiles<'a>>; 3] {
        [self.imagery, self.water, self.paint]
    }

    pub fn is_even(&self, id: TileId) -> bool {
        matches!(self.pool.get(id), Some(Resident::Image { is_even: true, .. }))
    }

    pub fn vector(&self, id: TileId) -> Option<&'a VectorTile> {
        if let Resident::Vector(tile) = self.pool.get(id)? { Some(tile) } else { None }
    }

    /// The finest tile of imagery that is this square or contains it, loaded or not.
    pub fn image_over(&self, key: TileKey) -> Option<TileKey> {
        let coverage = self.imagery?.coverage;
        (key.level..=coverage.root.level).map(|level| key.ancestor(level)).find(|&tile| coverage.has(tile))
    }

    pub fn surface(&self, key: TileKey) -> Option<&'a Surface> {
        Resident::surface(self.pool, self.heights.id(key))
    }

    /// The bounds of all of it; `None` until the first tile arrives, or if it is all void.
    pub fn bounds(&self) -> Option<Bounds> {
        self.surface(self.grid.root()).map(Surface::whole_bounds).filter(|bounds| !bounds.is_empty())
    }

    /// The true height at which the walls round the edge end.
    pub fn floor(&self, exaggeration: f64) -> f32 {
        let depth = PLINTH * self.grid.size.max_element() * self.grid.cell_m / exaggeration;
        self.bounds().map_or(0.0, |bounds| bounds.low - depth as f32)
    }

    /// The finest loaded height at a place in the grid; `None` over a void or outside.
    pub fn height(&self, at: DVec2) -> Option<f64> {
        let root = self.grid.root();
        if !self.grid.rect().contains(at) {
            return None;
        }
        // The far edges belong to the last tiles.
        let inside = at.min(self.grid.size - 1e-6);
        let column = (self.grid.finest_level()..=root.level).rev().map(|level| TileKey::containing(level, inside));
        let existing = column.take_while(|&key| self.heights.coverage.has(key));
        let (key, surface) = existing.filter_map(|key| Some((key, self.surface(key)?))).last()?;
        let in_tile = (at - key.corner()) / key.cell();
        surface.is_ground(in_tile).then(|| surface.height(in_tile))
    }
}
