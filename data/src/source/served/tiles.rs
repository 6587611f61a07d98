//! A served pyramid of heights or imagery, on the grid of the scene that was served.

use std::sync::Arc;

use escarp_core::{Grid, TileKey};
use escarp_tiles::Coverage;
use glam::DVec2;

use super::{ContentClient, ContentSet, SetDescription, SetId, TilesDescription};
use crate::space::LocalFrame;

/// Two machines may place a grid this many cells apart, since their versions of PROJ round differently.
const GRID_TOLERANCE_CELLS: f64 = 1e-3;
const PLACE_TOLERANCE_DEGREES: f64 = 1e-7;

pub struct ServedTiles {
    pub set: ContentSet,
    pub grid: Grid,
    pub coverage: Coverage,
    pub texel_shift: DVec2,
    /// For heights, what was blended: see [`TerrainDescription::inputs`](super::TerrainDescription::inputs).
    pub inputs: Vec<Vec<SetId>>,
    place: Option<[f64; 2]>,
}

impl ServedTiles {
    /// `None` if the description is not valid.
    pub fn new(
        client: &Arc<ContentClient>,
        description: &TilesDescription,
        inputs: Vec<Vec<SetId>>,
    ) -> Option<Arc<Self>> {
        let TilesDescription { set, grid, place, texel_shift, .. } = *description;
        let coverage = description.coverage()?;
        let set = client.set(SetDescription { id: set, root: coverage.root });
        Some(Arc::new(Self { set, grid, coverage, texel_shift: texel_shift.into(), inputs, place }))
    }

    /// Whether these tiles can be drawn as they are in a site that has this frame and grid.
    pub fn fits(&self, frame: &LocalFrame, grid: Grid) -> bool {
        let is_near = |a: DVec2, b: DVec2| a.abs_diff_eq(b, GRID_TOLERANCE_CELLS * grid.cell_m);
        let has_same_place = match self.place.zip(frame.place) {
            Some((own, other)) => DVec2::from(own).abs_diff_eq(other.into(), PLACE_TOLERANCE_DEGREES),
            None => self.place == frame.place,
        };
        has_same_place
            && self.grid.size == grid.size
            && [DVec2::ZERO, grid.size]
                .into_iter()
                .all(|corner| is_near(self.grid.to_scene(corner), grid.to_scene(corner)))
    }

    /// The tile that covers the same area as `key` in the most detail. `None` if there is no data there.
    pub fn tile_for(&self, key: TileKey) -> Option<TileKey> {
        self.coverage.finest_level(key).and_then(|_| self.coverage.nearest_existing_tile(key))
    }
}
