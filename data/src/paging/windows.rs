//! The nine-tile windows: at each level, the tile under the camera and its eight neighbours.
//!
//! They are wanted whichever way the camera faces, so turning round never shows a hole.

use glam::{DVec2, IVec2};

use crate::pyramid::Coverage;
use crate::space::{Grid, TileKey};

/// Where the windows lie. All lengths are in base cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Windows {
    under_camera: DVec2,
    lead: DVec2,
    finest_level: i32,
}

impl Windows {
    /// `lead` is how far the camera is about to move, and `clearance` its height above the ground.
    pub fn new(grid: &Grid, camera: DVec2, lead: DVec2, clearance: f64) -> Self {
        let under_camera = grid.rect().nearest(camera);
        // A window narrower than the camera is far from it would fill little of any view.
        let distance = under_camera.distance(camera).hypot(clearance);
        let levels = grid.finest_level()..grid.root().level;
        let finest_level = levels.into_iter().find(|&level| TileKey { level, x: 0, y: 0 }.span() >= distance);
        Self { under_camera, lead, finest_level: finest_level.unwrap_or(grid.root().level) }
    }

    /// The window's middle tile leads by at most half a tile, so the camera stays inside.
    fn middle(&self, level: i32) -> TileKey {
        let reach = TileKey { level, x: 0, y: 0 }.span() / 2.0;
        TileKey::containing(level, self.under_camera + self.lead.clamp_length_max(reach))
    }

    pub fn contains(&self, key: TileKey) -> bool {
        key.level >= self.finest_level && (key.xy() - self.middle(key.level).xy()).abs().max_element() <= 1
    }

    /// The tiles of one pyramid that lie in the windows, coarsest first.
    pub fn tiles(&self, coverage: &Coverage) -> impl Iterator<Item = TileKey> {
        let window = |middle: TileKey| (0..9).map(move |at| middle.offset(IVec2::new(at % 3 - 1, at / 3 - 1)));
        let levels = (self.finest_level..=coverage.root.level).rev();
        levels.flat_map(move |level| window(self.middle(level))).filter(|&key| coverage.has(key))
    }
}
