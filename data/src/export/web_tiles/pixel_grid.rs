//! Finds where each pixel of a web tile lies on the site's grid.
//!
//! PROJ is too slow to call for every pixel. So the tile is divided into squares, and a square's pixels are interpolated
//! between its corners, unless that would misplace its centre.

use escarp_core::Rect;
use glam::DVec2;

use super::mercator::{MercatorTransform, WEB_TILE_PIXELS, XyzTile, overlaps_wrapped, wrapped_near};

/// The number of pixels along the side of a square.
const SQUARE_PIXELS: usize = 32;
/// The greatest error that interpolation may have at the centre of a square, in pixels.
const MAX_ERROR_PIXELS: f64 = 0.01;

/// The centres of a tile's pixels, in grid coordinates.
pub(super) struct PixelGrid {
    /// Row by row. NaN for a pixel that is far from the site.
    pub centers: Vec<DVec2>,
    /// The width of a pixel, in base cells.
    pub pixel_cells: f64,
}

impl PixelGrid {
    /// Only the pixels within `reach`, which is in Mercator coordinates, are located. A projection may put a point on
    /// the far side of the world anywhere.
    pub fn new(tile: XyzTile, transform: &MercatorTransform, reach: Rect) -> Self {
        let tile_center = wrapped_near(tile.rect().center(), reach.center());
        let pixel_cells = transform.cells_per_unit(reach.nearest(tile_center)) * tile.pixel_size();
        let mut grid = Self { centers: vec![DVec2::NAN; WEB_TILE_PIXELS * WEB_TILE_PIXELS], pixel_cells };
        let starts = || (0..WEB_TILE_PIXELS).step_by(SQUARE_PIXELS);
        for (left, top) in starts().flat_map(|top| starts().map(move |left| (left, top))) {
            let corner = DVec2::new(left as f64, top as f64);
            let square = Rect { min: tile.point(corner), max: tile.point(corner + SQUARE_PIXELS as f64) };
            if overlaps_wrapped(square, reach) {
                let centers = grid.locate_square(square, transform, reach);
                let rows = grid.centers.chunks_exact_mut(WEB_TILE_PIXELS).skip(top);
                for (row, centers) in rows.zip(centers.chunks_exact(SQUARE_PIXELS)) {
                    row[left..][..SQUARE_PIXELS].copy_from_slice(centers);
                }
            }
        }
        grid
    }

    /// The centres of a square's pixels, row by row.
    fn locate_square(&self, square: Rect, transform: &MercatorTransform, reach: Rect) -> Vec<DVec2> {
        let [north_west, north_east, south_east, south_west] = square.corners();
        let mut known = [north_west, north_east, south_west, south_east, square.center()];
        transform.all_to_grid(&mut known);
        let interpolate = |at: DVec2| known[0].lerp(known[1], at.x).lerp(known[2].lerp(known[3], at.x), at.y);
        let fractions = (0..SQUARE_PIXELS * SQUARE_PIXELS).map(|index| {
            (DVec2::new((index % SQUARE_PIXELS) as f64, (index / SQUARE_PIXELS) as f64) + 0.5) / SQUARE_PIXELS as f64
        });
        // A conformal projection bends the two axes equally and oppositely, which cancels at the centre. But it then
        // makes the square's corners a trapezium, which shows the same error.
        let twist = (known[0] + known[3]).distance(known[1] + known[2]) / 8.0;
        if interpolate(DVec2::splat(0.5)).distance(known[4]) + twist <= MAX_ERROR_PIXELS * self.pixel_cells {
            return fractions.map(interpolate).collect();
        }
        let points: Vec<_> = fractions.map(|at| square.min + at * square.size()).collect();
        let is_in_reach = |point: &DVec2| reach.contains(wrapped_near(*point, reach.center()));
        let mut located: Vec<_> = points.iter().copied().filter(is_in_reach).collect();
        transform.all_to_grid(&mut located);
        let mut located = located.into_iter();
        points.iter().map(|point| is_in_reach(point).then(|| located.next()).flatten().unwrap_or(DVec2::NAN)).collect()
    }
}
