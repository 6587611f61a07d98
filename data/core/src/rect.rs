//! An axis-aligned rectangle, and the clipping of segments and polygons to it.

use glam::{DAffine2, DVec2};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub min: DVec2,
    pub max: DVec2,
}

impl Rect {
    /// Contains no point. Its union with any rectangle is that rectangle.
    pub const EMPTY: Self = Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY };

    /// The bounding rectangle of `points`. Points that are not finite are ignored.
    pub fn bounding(points: impl IntoIterator<Item = DVec2>) -> Self {
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite.fold(Self::EMPTY, |rect, point| rect.union(Self { min: point, max: point }))
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Moves each side outwards by `margin`, or inwards if `margin` is negative.
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// Whether the interiors intersect. Rectangles that only touch do not overlap.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmplt(other.max).all() && other.min.cmplt(self.max).all()
    }

    pub fn contains(self, point: DVec2) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    pub fn size(self) -> DVec2 {
        self.max - self.min
    }

    pub fn area(self) -> f64 {
        self.size().max(DVec2::ZERO).element_product()
    }

    /// The bounding rectangle of this rectangle after an affine transform.
    pub fn transformed(self, transform: DAffine2) -> Self {
        Self::bounding(self.corners().map(|corner| transform.transform_point2(corner)))
    }

    pub fn center(self) -> DVec2 {
        self.min.midpoint(self.max)
    }

    /// The point in the rectangle that is closest to `point`.
    pub fn nearest(self, point: DVec2) -> DVec2 {
        point.max(self.min).min(self.max)
    }

    /// The corners in order around the rectangle, starting at `min` and moving along x first.
    pub fn corners(self) -> [DVec2; 4] {
        [self.min, self.min.with_x(self.max.x), self.max, self.min.with_y(self.max.y)]
    }

    /// The boundary as a closed ring, with each side divided into `steps` segments.
    pub fn ring(self, steps: usize) -> Vec<DVec2> {
        let corners = self.corners();
        let point = |index: usize| {
            let side = index / steps;
            corners[side % 4].lerp(corners[(side + 1) % 4], (index % steps) as f64 / steps as f64)
        };
        (0..=4 * steps).map(point).collect()
    }

    /// Clips a polygon ring to the rectangle, by the Sutherland-Hodgman algorithm.
    pub fn clip_ring(self, ring: &[DVec2]) -> Vec<DVec2> {
        let sides = [(0, self.min, 1.0), (1, self.min, 1.0), (0, self.max, -1.0), (1, self.max, -1.0)];
        sides.into_iter().fold(ring.to_vec(), |ring, (axis, corner, inward)| {
            // Signed distance from this side: positive inside the rectangle.
            let distance = |point: DVec2| (point[axis] - corner[axis]) * inward;
            let clip_edge = |(&from, &to): (&DVec2, &DVec2)| {
                let crosses = (distance(from) < 0.0) != (distance(to) < 0.0);
                [
                    (distance(from) >= 0.0).then_some(from),
                    crosses.then(|| from.lerp(to, distance(from) / (distance(from) - distance(to)))),
                ]
            };
            ring.iter().zip(ring.iter().cycle().skip(1)).flat_map(clip_edge).flatten().collect()
        })
    }

    /// The part of a segment that is inside the rectangle, if any.
    pub fn clip(self, [from, to]: [DVec2; 2]) -> Option<[DVec2; 2]> {
        self.clip_fractions([from, to]).map(|fractions| fractions.map(|fraction| from + (to - from) * fraction))
    }

    /// The fractions (0 to 1) along a segment at which it enters and leaves the rectangle, by the Liang-Barsky
    /// algorithm. Returns `None` if the segment misses the rectangle.
    pub fn clip_fractions(self, [from, to]: [DVec2; 2]) -> Option<[f64; 2]> {
        let direction = to - from;
        let mut enter = 0.0_f64;
        let mut leave = 1.0_f64;
        for axis in 0..2 {
            let to_min = self.min[axis] - from[axis];
            let to_max = self.max[axis] - from[axis];
            if direction[axis] != 0.0 {
                let at_min = to_min / direction[axis];
                let at_max = to_max / direction[axis];
                enter = enter.max(at_min.min(at_max));
                leave = leave.min(at_min.max(at_max));
            } else if to_min > 0.0 || to_max < 0.0 {
                return None;
            }
        }
        (enter < leave).then_some([enter, leave])
    }
}
