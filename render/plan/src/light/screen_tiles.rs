//! The grid of screen tiles, each of which can spawn one surfel in a frame.

use glam::UVec2;

/// The limit on screen tiles. It allows tiles of 16 pixels in a 1920x1080 image. A larger image has larger tiles.
pub const MAX_SCREEN_TILES: u32 = 8192;
const MIN_SCREEN_TILE_PX: u32 = 16;

/// The width of a screen tile on a screen of this size, in screen pixels.
pub fn screen_tile_px(screen: UVec2) -> u32 {
    let fits = |tile_px: &u32| screen.map(|side| side.div_ceil(*tile_px)).element_product() <= MAX_SCREEN_TILES;
    (MIN_SCREEN_TILE_PX..).step_by(4).find(fits).unwrap_or(MIN_SCREEN_TILE_PX)
}
