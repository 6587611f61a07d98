//! Rasterises the faces of a triangulated surface (a TIN), one window at a time.
//!
//! No grid is kept in memory, so a surface costs what its faces cost, however small its cells are.

use std::ops::RangeInclusive;

use escarp_core::Rect;
use glam::{DVec2, DVec3, UVec2};
use rstar::{AABB, RTree, RTreeObject};

use crate::driver::PixelWindow;

/// A sample this far outside a face, as a barycentric coordinate, counts as inside. So no sample is lost to rounding.
const EDGE_TOLERANCE: f64 = 1e-6;

pub struct TinRasteriser(RTree<Face>);

/// A triangle whose X and Y are sample coordinates, and whose Z is a height.
struct Face([DVec3; 3]);

impl TinRasteriser {
    /// The faces must be in sample coordinates. Vertical faces are left out.
    pub fn new(faces: Vec<[DVec3; 3]>) -> Self {
        Self(RTree::bulk_load(faces.into_iter().map(Face).filter(|face| face.twice_area().abs() > 1e-9).collect()))
    }

    /// The height of the highest face at each sample, or NaN. Samples are skipped if `size` is smaller than the window.
    pub fn read(&self, window: PixelWindow, size: UVec2) -> Vec<f32> {
        let columns: Vec<_> = window.sample_centres(size.with_y(1)).map(|centre| centre.x.floor()).collect();
        let rows: Vec<_> = window.sample_centres(size.with_x(1)).map(|centre| centre.y.floor()).collect();
        let [min, max] = [window.corner, window.corner + window.size].map(|corner| corner.as_dvec2().to_array());
        let mut heights = vec![f32::NAN; columns.len() * rows.len()];
        for face in self.0.locate_in_envelope_intersecting(AABB::from_corners(min, max)) {
            let bounds = face.bounds();
            let face_heights = DVec3::from(face.0.map(|vertex| vertex.z));
            let step = face.barycentric_step();
            for (row, y) in indexed_within(&rows, bounds.min.y..=bounds.max.y) {
                let at_left = face.barycentric(DVec2::new(bounds.min.x, y));
                let [first, last] = span_inside(at_left, step).map(|offset| bounds.min.x + offset);
                for (column, x) in indexed_within(&columns, first..=last.min(bounds.max.x)) {
                    let height = &mut heights[row * columns.len() + column];
                    *height = height.max((at_left + step * (x - bounds.min.x)).dot(face_heights) as f32);
                }
            }
        }
        heights
    }
}

impl Face {
    fn corners(&self) -> [DVec2; 3] {
        self.0.map(DVec3::truncate)
    }

    fn bounds(&self) -> Rect {
        Rect::bounding(self.corners()).grown(1e-3)
    }

    /// Negative if the corners are clockwise.
    fn twice_area(&self) -> f64 {
        let [a, b, c] = self.corners();
        (b - a).perp_dot(c - a)
    }

    fn barycentric(&self, point: DVec2) -> DVec3 {
        let [a, b, c] = self.corners().map(|corner| corner - point);
        DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / self.twice_area()
    }

    /// The change in the barycentric coordinates from one column to the next.
    fn barycentric_step(&self) -> DVec3 {
        let [a, b, c] = self.corners();
        DVec3::new(b.y - c.y, c.y - a.y, a.y - b.y) / self.twice_area()
    }
}

impl RTreeObject for Face {
    type Envelope = AABB<[f64; 2]>;

    fn envelope(&self) -> Self::Envelope {
        let bounds = self.bounds();
        AABB::from_corners(bounds.min.to_array(), bounds.max.to_array())
    }
}

/// The first and last offsets along a row at which no barycentric coordinate is negative. `start` is at offset zero.
fn span_inside(start: DVec3, step: DVec3) -> [f64; 2] {
    let mut span = [0.0, f64::INFINITY];
    for (coordinate, step) in (start + EDGE_TOLERANCE).to_array().into_iter().zip(step.to_array()) {
        if step > 0.0 {
            span[0] = f64::max(span[0], -coordinate / step);
        } else if step < 0.0 {
            span[1] = f64::min(span[1], -coordinate / step);
        } else if coordinate < 0.0 {
            span[1] = f64::NEG_INFINITY;
        }
    }
    span
}

/// The values of a sorted list that are within a range, each with its index.
fn indexed_within(sorted: &[f64], range: RangeInclusive<f64>) -> impl Iterator<Item = (usize, f64)> {
    let first = sorted.partition_point(|value| value < range.start());
    (first..).zip(sorted[first..].iter().copied()).take_while(move |(_, value)| value <= range.end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sample_has_the_height_of_the_highest_face_over_it_in_any_window() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut vertex = || DVec3::new(random.f64(), random.f64(), random.f64()) * 60.0;
        let faces: Vec<_> = (0..12).map(|_| [vertex(), vertex(), vertex()]).collect();
        let expected_at = |sample: DVec2| {
            let heights = faces.iter().filter_map(|&[a, b, c]| {
                let weights =
                    glam::DMat2::from_cols((b - a).truncate(), (c - a).truncate()).inverse() * (sample - a.truncate());
                let is_inside = weights.min_element() >= 0.0 && weights.element_sum() <= 1.0;
                is_inside.then_some(a.z + weights.x * (b.z - a.z) + weights.y * (c.z - a.z))
            });
            heights.fold(f64::NAN, f64::max)
        };
        let rasteriser = TinRasteriser::new(faces.clone());
        let window = PixelWindow { corner: UVec2::new(7, 11), size: UVec2::new(50, 40) };
        for size in [window.size, UVec2::new(17, 9)] {
            for (centre, height) in window.sample_centres(size).zip(rasteriser.read(window, size)) {
                let expected = expected_at(centre.floor());
                assert!((f64::from(height) - expected).abs() < 1e-4 || (height.is_nan() && expected.is_nan()));
            }
        }
    }
}
