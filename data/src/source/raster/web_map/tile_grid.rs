//! How a web map's raster is divided into tiles at each zoom level.

use escarp_core::Rect;
use glam::{DVec2, UVec2};

use crate::driver::PixelWindow;

/// The largest width or height of a web map, in pixels. GDAL counts pixels in 32-bit signed integers.
pub const MAX_SIDE: u32 = 1 << 30;
/// As in GDAL, a level is used if its pixels are at most this much larger than those that a read asks for.
const MAX_MAGNIFICATION: f64 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WebTileId {
    /// Level 0 is the finest. The pixels of each further level are twice as large.
    pub level: u32,
    /// The column and the row, from the top left.
    pub index: UVec2,
}

impl WebTileId {
    pub fn ancestor(self, levels_up: u32) -> Self {
        Self { level: self.level + levels_up, index: self.index >> levels_up }
    }
}

pub struct TileGrid {
    /// The bounds in map coordinates, with x to the east.
    pub extent: Rect,
    /// The size of the raster in pixels of level 0.
    pub size: UVec2,
    /// The width and height of a tile in its own pixels.
    pub tile_px: u32,
}

impl TileGrid {
    /// The level at which one tile covers the whole map.
    pub fn coarsest_level(&self) -> u32 {
        self.size.max_element().div_ceil(self.tile_px).next_power_of_two().ilog2()
    }

    /// The level from which to read samples that are `step` pixels apart.
    pub fn level_for_step(&self, step: f64) -> u32 {
        ((step * MAX_MAGNIFICATION).log2() as u32).min(self.coarsest_level())
    }

    pub fn tile_at(&self, pixel: UVec2, level: u32) -> WebTileId {
        WebTileId { level, index: pixel / (self.tile_px << level) }
    }

    /// The part of the raster that a tile covers. Tiles are cut off at the raster's edge.
    pub fn window(&self, tile: WebTileId) -> PixelWindow {
        let side = self.tile_px << tile.level;
        let corner = tile.index * side;
        PixelWindow { corner, size: (self.size - corner).min(UVec2::splat(side)) }
    }

    /// The map coordinates of a pixel's top left corner.
    pub fn to_map(&self, pixel: UVec2) -> DVec2 {
        let offset = pixel.as_dvec2() / self.size.as_dvec2() * self.extent.size();
        DVec2::new(self.extent.min.x + offset.x, self.extent.max.y - offset.y)
    }
}
