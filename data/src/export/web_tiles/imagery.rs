//! Resamples imagery for a web tile. Where there is no imagery, the tile is transparent.

use escarp_core::{Grid, Result, TileKey};
use escarp_tiles::{BORDER, ImageTile, TEXELS};
use glam::{DVec2, Vec4};

use super::on_grid;
use super::pixel_grid::PixelGrid;
use super::tile_reader::{LevelReader, RecentTiles};

/// Where the pyramid's coarsest level is finer than the pixels, a pixel is the mean of up to this many samples each way.
const MAX_SAMPLES_PER_SIDE: u32 = 16;

/// The RGBA colours of a tile's pixels. Alpha is not premultiplied.
pub(super) fn imagery_colors(tiles: &RecentTiles<ImageTile>, grid: Grid, pixels: &PixelGrid) -> Result<Vec<[u8; 4]>> {
    let mut reader = LevelReader::new(tiles, grid.level_for(pixels.pixel_cells * grid.cell_m), |_| true);
    let texel_shift = tiles.pyramid.sources.texel_shift;
    // The grid ends at the centres of the DEM's outer pixels.
    let extent = grid.rect().grown(0.5);
    let reach = extent.grown(pixels.pixel_cells);
    let offsets = sample_offsets(pixels.pixel_cells, grid.root().cell());
    let mut colors = vec![[0; 4]; pixels.centers.len()];
    for (color, &center) in colors.iter_mut().zip(&pixels.centers).filter(|(_, center)| reach.contains(**center)) {
        let mut sum = Vec4::ZERO;
        for point in offsets.iter().map(|offset| center + offset).filter(|&point| extent.contains(point)) {
            if let Some((key, tile)) = reader.tile_at(on_grid(grid, point))? {
                sum += interpolate(tile, key, point - texel_shift);
            }
        }
        let straight = (sum * (255.0 / sum.w.max(1.0))).with_w(sum.w / offsets.len() as f32);
        *color = (straight + 0.5).to_array().map(|channel| channel as u8);
    }
    Ok(colors)
}

/// The positions of a pixel's samples around its centre, in base cells.
fn sample_offsets(pixel_cells: f64, coarsest_texel_cells: f64) -> Vec<DVec2> {
    let side = ((pixel_cells / coarsest_texel_cells) as u32).clamp(1, MAX_SAMPLES_PER_SIDE);
    let offset = |index: u32| {
        ((DVec2::new((index % side).into(), (index / side).into()) + 0.5) / f64::from(side) - 0.5) * pixel_cells
    };
    (0..side * side).map(offset).collect()
}

/// The premultiplied colour at a point in grid coordinates, interpolated bilinearly.
#[inline]
fn interpolate(tile: &ImageTile, key: TileKey, point: DVec2) -> Vec4 {
    let in_texels = (point - key.corner()) / key.cell() + (BORDER as f64 - 0.5);
    let in_texels = in_texels.as_vec2().clamp(glam::Vec2::ZERO, glam::Vec2::splat((TEXELS - 2) as f32));
    let first = in_texels.as_uvec2();
    let weights = in_texels - first.as_vec2();
    let index = first.y as usize * TEXELS + first.x as usize;
    let color_at = |index: usize| Vec4::from(tile.0.values[index].map(f32::from));
    let [upper, lower] = [index, index + TEXELS].map(|index| color_at(index).lerp(color_at(index + 1), weights.x));
    upper.lerp(lower, weights.y)
}
