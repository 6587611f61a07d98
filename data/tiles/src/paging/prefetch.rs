//! Prefetch rings: at each level, the tile under the camera and its eight neighbours.
//!
//! These tiles are loaded whichever way the camera faces, so turning round never shows a hole.

use escarp_core::{Grid, TileKey};
use glam::{DVec2, IVec2};

use crate::Coverage;

/// The positions of the prefetch rings of all levels. Lengths are in base cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrefetchRings {
    under_camera: DVec2,
    /// The camera's predicted movement.
    lookahead: DVec2,
    /// The finest level that has a ring.
    finest_level: i32,
}

impl PrefetchRings {
    /// `camera` is in grid coordinates. `predicted_move` is how far the camera is about to move, and `clearance` is the
    /// camera's height above the terrain.
    pub fn new(grid: &Grid, camera: DVec2, predicted_move: DVec2, clearance: f64) -> Self {
        let under_camera = grid.rect().nearest(camera);
        // Tiles narrower than their distance from the camera would fill little of any view, so they get no ring.
        let distance = under_camera.distance(camera).hypot(clearance);
        let levels = grid.finest_level()..grid.root().level;
        let finest_level = levels.into_iter().find(|&level| TileKey { level, x: 0, y: 0 }.span() >= distance);
        Self { under_camera, lookahead: predicted_move, finest_level: finest_level.unwrap_or(grid.root().level) }
    }

    /// The centre tile of a level's ring. The lookahead is limited to half a tile, so the camera stays inside the ring.
    fn center_tile(&self, level: i32) -> TileKey {
        let max_lookahead = TileKey { level, x: 0, y: 0 }.span() / 2.0;
        TileKey::containing(level, self.under_camera + self.lookahead.clamp_length_max(max_lookahead))
    }

    pub fn contains(&self, key: TileKey) -> bool {
        key.level >= self.finest_level && (key.xy() - self.center_tile(key.level).xy()).abs().max_element() <= 1
    }

    /// The tiles of one pyramid that are in the rings, coarsest first.
    pub fn tiles(&self, coverage: &Coverage) -> impl Iterator<Item = TileKey> {
        let ring = |center: TileKey| (0..9).map(move |index| center.offset(IVec2::new(index % 3 - 1, index / 3 - 1)));
        let levels = (self.finest_level..=coverage.root.level).rev();
        levels.flat_map(move |level| ring(self.center_tile(level))).filter(|&key| coverage.has(key))
    }
}
