//! The textures that the renderer holds, and how each kind is sampled. Every sample is bilinear, from one mip.

mod model;
mod repeating;
mod tile;

use std::sync::{LazyLock, Once};

use escarp_plan::TileUpdates;
use escarp_plan::materials::{IMPOSTOR_SIZE, TEXTURE_SIZE, impostor_layers};
use escarp_tiles::TileId;
pub use model::sample_model_texture;
pub use repeating::RepeatingTextures;
use rustc_hash::FxHashMap;
pub use tile::{CpuTile, TileHeights};

#[derive(Default)]
pub struct CpuTextures {
    pub tiles: FxHashMap<TileId, CpuTile>,
    /// The detail textures. `None` until the planner has built them.
    pub materials: Option<RepeatingTextures>,
}

impl CpuTextures {
    pub fn update(&mut self, updates: TileUpdates) {
        updates.evicted.iter().for_each(|id| _ = self.tiles.remove(id));
        self.tiles.extend(updates.added.into_iter().map(|tile| (tile.id, CpuTile::new(tile.texels, tile.heights))));
        if let Some(layers) = updates.material_textures {
            self.materials = Some(RepeatingTextures::new(TEXTURE_SIZE, layers));
        }
    }
}

/// The tree impostors, which are generated at their first use. Unless the caller `may_wait` for that, it happens on
/// another thread, and the result is `None` until it has.
pub fn tree_impostors(may_wait: bool) -> Option<&'static RepeatingTextures> {
    static IMPOSTORS: LazyLock<RepeatingTextures> =
        LazyLock::new(|| RepeatingTextures::new(IMPOSTOR_SIZE.x as usize, impostor_layers()));
    static STARTED: Once = Once::new();
    if may_wait {
        return Some(&IMPOSTORS);
    }
    STARTED.call_once(|| _ = std::thread::spawn(|| LazyLock::force(&IMPOSTORS)));
    LazyLock::get(&IMPOSTORS)
}
