//! Read access to the loaded part of the terrain: a site's pyramids, with their tiles looked up in the pool.

use escarp_data::paging::Pool;
use escarp_data::pyramid::{Bounds, Coverage, PyramidId, Surface, TileId, TileSource};
use escarp_data::site::Site;
use escarp_data::space::{Grid, TileKey};
use escarp_data::vector::VectorTile;
use glam::DVec2;

use crate::residency::{HEIGHTS_BYTES, IMAGE_BYTES, Resident};

/// The depth of the skirts below the lowest terrain, as a fraction of the site's longer side.
const PLINTH: f64 = 0.012;

/// The facts about one pyramid that are needed to look up and request its tiles.
#[derive(Clone, Copy)]
pub struct Tiles<'a> {
    pub pyramid: PyramidId,
    pub coverage: &'a Coverage,
    /// The expected memory cost of one tile.
    pub bytes: usize,
}

impl Tiles<'_> {
    pub fn id(&self, key: TileKey) -> TileId {
        TileId { pyramid: self.pyramid, key }
    }
}

/// A site's raster pyramids, together with the pool that holds their resident tiles.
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
        let imagery = site.imagery.as_ref();
        let imagery =
            imagery.map(|source| Tiles { pyramid: source.id(), coverage: source.coverage(), bytes: IMAGE_BYTES });
        let [water, paint] = [&site.water, &site.paint].map(|source| {
            source.as_ref().map(|source| Tiles { pyramid: source.id(), coverage: &source.coverage, bytes: IMAGE_BYTES })
        });
        Self { grid: site.grid, heights, imagery, water, paint, pool }
    }

    /// The pyramids that are draped over the terrain as textures: imagery, water and paint.
    pub fn drapes(&self) -> [Option<Tiles<'a>>; 3] {
        [self.imagery, self.water, self.paint]
    }

    /// Whether a tile is resident and known to be one colour, so that finer tiles would add nothing.
    pub fn is_even(&self, id: TileId) -> bool {
        matches!(self.pool.get(id), Some(Resident::Image { is_even: true, .. }))
    }

    pub fn vector(&self, id: TileId) -> Option<&'a VectorTile> {
        if let Resident::Vector(tile) = self.pool.get(id)? { Some(tile) } else { None }
    }

    /// The finest imagery tile that has this key or contains it, whether or not it is resident.
    pub fn image_over(&self, key: TileKey) -> Option<TileKey> {
        let coverage = self.imagery?.coverage;
        (key.level..=coverage.root.level).map(|level| key.ancestor(level)).find(|&tile| coverage.has(tile))
    }

    /// The samples of a height tile, if the tile is resident.
    pub fn surface(&self, key: TileKey) -> Option<&'a Surface> {
        Resident::surface(self.pool, self.heights.id(key))
    }

    /// The height bounds of the whole terrain. `None` until the root tile is resident, or if it is all void.
    pub fn bounds(&self) -> Option<Bounds> {
        self.surface(self.grid.root()).map(Surface::whole_bounds).filter(|bounds| !bounds.is_empty())
    }

    /// The unexaggerated height of the bottom of the skirts.
    pub fn floor(&self, exaggeration: f64) -> f32 {
        let depth = PLINTH * self.grid.size.max_element() * self.grid.cell_m / exaggeration;
        self.bounds().map_or(0.0, |bounds| bounds.low - depth as f32)
    }

    /// The finest loaded height at a position in grid coordinates. `None` over a void or outside the grid.
    pub fn height(&self, grid_pos: DVec2) -> Option<f64> {
        let root = self.grid.root();
        if !self.grid.rect().contains(grid_pos) {
            return None;
        }
        // A position on the east or south edge belongs to the last tile, so it is moved just inside.
        let inside = grid_pos.min(self.grid.size - 1e-6);
        let levels = (self.grid.finest_level()..=root.level).rev();
        let coarsest_first = levels.map(|level| TileKey::containing(level, inside));
        let existing = coarsest_first.take_while(|&key| self.heights.coverage.has(key));
        let (key, samples) = existing.filter_map(|key| Some((key, self.surface(key)?))).last()?;
        let tile_pos = (grid_pos - key.corner()) / key.cell();
        samples.is_ground(tile_pos).then(|| samples.height(tile_pos))
    }
}
