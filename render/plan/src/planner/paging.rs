//! Chooses the sources that the planner loads tiles from, and turns the loaded tiles into updates for the backend.

use std::sync::Arc;
use std::time::Duration;

use escarp_tiles::{PrefetchRings, ReceivedTiles, TileId, TileSource};
use glam::DVec3;

use super::Planner;
use crate::residency::{ResidentTile, max_vector_tile_bytes};
use crate::terrain::ResidentTerrain;
use crate::{FrameRequest, TileUpdates, Viewpoint};

/// Tiles are prefetched around the camera's position predicted this far ahead.
const PREFETCH_LOOKAHEAD_SECS: f64 = 0.5;

/// Indexing a vector file occupies a CPU core, so a live view requests no vector tiles until the terrain is shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StartupPhase {
    TerrainOnly,
    TerrainShown,
    Complete,
}

impl StartupPhase {
    /// The sources that tiles may be loaded from. A request without a velocity is not from a live view, so it ends the
    /// startup.
    pub fn sources(&mut self, request: &FrameRequest) -> Vec<Arc<dyn TileSource>> {
        if request.velocity.is_none() {
            *self = Self::Complete;
        }
        if *self == Self::Complete { request.content.sources() } else { request.content.raster_sources() }
    }
}

impl Planner {
    /// Makes at most `max_tiles` loaded tiles resident, waiting up to `timeout` for the first. The backend must be
    /// given the updates. A new tile can evict others, so if any arrived, call [`Self::select`] before [`Self::plan`].
    #[must_use]
    pub fn receive(&mut self, max_tiles: usize, timeout: Duration) -> (ReceivedTiles, TileUpdates) {
        let mut updates = TileUpdates::default();
        let make_resident = |id, tile| {
            let (resident, added) = ResidentTile::split(id, tile);
            updates.added.extend(added);
            resident
        };
        let root = self.plan.as_ref().map(|plan| plan.terrain.grid.root());
        let cost_bytes = |id: TileId, tile: &_| {
            let max_vector_bytes =
                max_vector_tile_bytes(self.limits.tile_bytes, self.pyramid_count, Some(id.key) == root);
            ResidentTile::cost_bytes(tile, max_vector_bytes)
        };
        let mut received = self.pager.receive_with_ids(max_tiles, timeout, cost_bytes, make_resident);
        // The pool evicts only to make room for a new tile.
        if received.count > 0 {
            updates.evicted.extend(self.backend_tiles.extract_if(|&id| self.pager.pool.get(id).is_none()));
            self.backend_tiles.extend(updates.added.iter().map(|tile| tile.id));
        }
        match self.materials.receive() {
            Some(Ok(textures)) => {
                updates.material_textures = Some(textures);
                received.count += 1;
            }
            Some(Err(error)) => received.failures.push(error),
            None => {}
        }
        if self.startup_phase == StartupPhase::TerrainShown {
            self.startup_phase = StartupPhase::Complete;
            // A nonzero count makes the caller select again, which requests the vector tiles.
            received.count += 1;
        }
        (received, updates)
    }

    /// Allows the tiles that failed to load to be requested again. Returns false if no tile had failed.
    pub fn retry_failed_tiles(&mut self) -> bool {
        self.pager.pool.clear_failures()
    }

    /// Records that a backend has begun to draw the plan. A live view loads no vector tiles until a plan with terrain
    /// has been drawn.
    pub fn mark_drawn(&mut self) {
        let has_terrain = self.plan.as_ref().is_some_and(|plan| plan.terrain.bounds.is_some());
        if has_terrain && self.startup_phase == StartupPhase::TerrainOnly {
            self.startup_phase = StartupPhase::TerrainShown;
        }
    }
}

/// The rings of tiles to keep resident around a camera that moves at `velocity`.
pub(super) fn prefetch_rings(terrain: &ResidentTerrain, viewpoint: &Viewpoint, velocity: DVec3) -> PrefetchRings {
    let grid = &terrain.grid;
    let eye = viewpoint.camera.eye;
    let camera = grid.to_grid(eye.truncate());
    let lookahead = grid.to_grid((eye + velocity * PREFETCH_LOOKAHEAD_SECS).truncate()) - camera;
    let height_below =
        terrain.height(grid.rect().nearest(camera)).or(terrain.bounds().map(|bounds| bounds.high.into()));
    // An orthographic eye may be anywhere on its axis, so its height says nothing about the detail that is needed.
    let clearance_m = viewpoint.plan_m.or(height_below.map(|height| (eye.z - height).max(0.0)));
    let clearance_cells = clearance_m.map_or(f64::INFINITY, |clearance_m| clearance_m / grid.cell_m);
    PrefetchRings::new(grid, camera, lookahead, clearance_cells)
}
