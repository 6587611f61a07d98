//! Joins the files that share a pixel grid into larger rasters, so that they are read without resampling.

use escarp_core::Rect;
use glam::{DAffine2, DVec2, UVec2};

use super::file::MAX_RASTER_SIDE;
use crate::driver::PixelWindow;
use crate::space::Crs;

/// The largest distance, in pixels, between a file's corners and the pixel corners of a grid that it shares.
const ALIGNMENT_TOLERANCE_PX: f64 = 0.02;
/// A joined raster is split until its files cover this fraction of it, so that the gaps between them cost little.
const MIN_COVERAGE: f64 = 1.0 / 8.0;

/// The pixel grid of one file.
pub struct FileGrid {
    pub crs: Crs,
    pub is_geographic: bool,
    pub map_from_pixel: DAffine2,
    pub size: UVec2,
}

/// The pixel grid of a raster that is joined from one or more files.
pub struct JoinedGrid {
    pub crs: Crs,
    pub map_from_pixel: DAffine2,
    pub size: UVec2,
    /// The index of each file, and the window that it covers in the joined raster.
    pub windows: Vec<(usize, PixelWindow)>,
}

/// The index of a file, and its bounds in the pixel coordinates of its group's reference grid.
type JoinedFile = (usize, Rect);

/// Joins files into as few rasters as possible. The raster with the most pixels comes first.
pub fn join_grids(grids: &[FileGrid]) -> Vec<JoinedGrid> {
    // The grid of the first file in each group is the reference grid of that group.
    let mut groups: Vec<(&FileGrid, Vec<JoinedFile>)> = Vec::new();
    for (index, grid) in grids.iter().enumerate() {
        match groups.iter_mut().find_map(|(reference, members)| Some((reference.aligned_bounds(grid)?, members))) {
            Some((rect, members)) => members.push((index, rect)),
            None => groups.push((grid, vec![(index, Rect { min: DVec2::ZERO, max: grid.size.as_dvec2() })])),
        }
    }
    let mut joined = Vec::new();
    while let Some((reference, mut members)) = groups.pop() {
        let bounds = members.iter().map(|&(_, rect)| rect).fold(Rect::EMPTY, Rect::union);
        let is_dense = members.iter().map(|(_, rect)| rect.area()).sum::<f64>() >= MIN_COVERAGE * bounds.area();
        if members.len() > 1 && (!is_dense || bounds.size().max_element() > f64::from(MAX_RASTER_SIDE)) {
            // Split the group at the middle of its longer side.
            let axis = bounds.size().max_position();
            members.sort_by(|(_, a), (_, b)| a.min[axis].total_cmp(&b.min[axis]));
            let middle = members.partition_point(|(_, rect)| rect.min[axis] < bounds.center()[axis]);
            let second_half = members.split_off(middle.clamp(1, members.len() - 1));
            groups.extend([(reference, second_half), (reference, members)]);
            continue;
        }
        members.sort_by_key(|&(index, _)| index);
        let window =
            |rect: Rect| PixelWindow { corner: (rect.min - bounds.min).as_uvec2(), size: rect.size().as_uvec2() };
        joined.push(JoinedGrid {
            crs: reference.crs.clone(),
            map_from_pixel: reference.map_from_pixel * DAffine2::from_translation(bounds.min),
            size: bounds.size().as_uvec2(),
            windows: members.into_iter().map(|(index, rect)| (index, window(rect))).collect(),
        });
    }
    joined.sort_by_key(|grid| (std::cmp::Reverse(grid.size.as_u64vec2().element_product()), grid.windows[0].0));
    joined
}

impl FileGrid {
    /// The bounds of `other` in this grid's pixel coordinates, if both have the same CRS and their pixels are aligned.
    fn aligned_bounds(&self, other: &Self) -> Option<Rect> {
        let mut map_from_other = other.map_from_pixel;
        if self.is_geographic {
            // Adjacent files may be on opposite sides of the antimeridian.
            let longitude = &mut map_from_other.translation.x;
            *longitude -= ((*longitude - self.map_from_pixel.translation.x) / 360.0).round() * 360.0;
        }
        let self_from_other = self.map_from_pixel.inverse() * map_from_other;
        let other_rect = Rect { min: DVec2::ZERO, max: other.size.as_dvec2() };
        let offset = self_from_other.translation.round();
        let is_on_grid = |&corner: &DVec2| {
            self_from_other.transform_point2(corner).abs_diff_eq(offset + corner, ALIGNMENT_TOLERANCE_PX)
        };
        let is_aligned = other_rect.corners().iter().all(is_on_grid);
        (is_aligned && self.crs == other.crs).then(|| Rect { min: offset, max: offset + other_rect.max })
    }
}
