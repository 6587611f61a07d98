//! An axis-aligned rectangle.

use glam::{DAffine2, DVec2};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub min: DVec2,
    pub max: DVec2,
}

impl Rect {
    pub const EMPTY: Self = Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY };

    /// The least rectangle that holds the finite ones among `points`.
    pub fn around(points: impl IntoIterator<Item = DVec2>) -> Self {
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite.fold(Self::EMPTY, |rect, point| rect.union(Self { min: point, max: point }))
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// Whether the two share more than an edge.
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

    /// The bounds of its image.
    pub fn mapped(self, by: DAffine2) -> Self {
        Self::around(self.corners().map(|corner| by.transform_point2(corner)))
    }

    pub fn center(self) -> DVec2 {
        self.min.midpoint(self.max)
    }

    pub fn nearest(self, point: DVec2) -> DVec2 {
        point.max(self.min).min(self.max)
    }

    /// In turn from `min`, along x first.
    pub fn corners(self) -> [DVec2; 4] {
        [self.min, self.min.with_x(self.max.x), self.max, self.min.with_y(self.max.y)]
    }

    /// A closed ring with `steps` segments on each side.
    pub fn ring(self, steps: usize) -> Vec<DVec2> {
        let corners = self.corners();
        let point = |index: usize| {
            let side = index / steps;
            corners[side % 4].lerp(corners[(side + 1) % 4], (index % steps) as f64 / steps as f64)
        };
        (0..=4 * steps).map(point).collect()
    }

    /// The part of a ring's inside that lies in the rectangle (Sutherland and Hodgman's method).
    pub fn clip_ring(self, ring: &[DVec2]) -> Vec<DVec2> {
        let sides = [(0, self.min, 1.0), (1, self.min, 1.0), (0, self.max, -1.0), (1, self.max, -1.0)];
        sides.into_iter().fold(ring.to_vec(), |ring, (axis, corner, inward)| {
            let depth = |point: DVec2| (point[axis] - corner[axis]) * inward;
            let kept = |(&from, &to): (&DVec2, &DVec2)| {
                let crosses = (depth(from) < 0.0) != (depth(to) < 0.0);
                [
                    (depth(from) >= 0.0).then_some(from),
                    crosses.then(|| from.lerp(to, depth(from) / (depth(from) - depth(to)))),
                ]
            };
            ring.iter().zip(ring.iter().cycle().skip(1)).flat_map(kept).flatten().collect()
        })
    }

    /// The part of a segment that lies inside.
    pub fn clip(self, [from, to]: [DVec2; 2]) -> Option<[DVec2; 2]> {
        self.clip_shares([from, to]).map(|shares| shares.map(|share| from + (to - from) * share))
    }

    /// How far along a segment it enters and leaves (Liang and Barsky's method).
    pub fn clip_shares(self, [from, to]: [DVec2; 2]) -> Option<[f64; 2]> {
        let along = to - from;
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for axis in 0..2 {
            let (to_min, to_max) = (self.min[axis] - from[axis], self.max[axis] - from[axis]);
            if along[axis] != 0.0 {
                let (a, b) = (to_min / along[axis], to_max / along[axis]);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            } else if to_min > 0.0 || to_max < 0.0 {
                return None;
            }
        }
        (enter < leave).then_some([enter, leave])
    }
}
