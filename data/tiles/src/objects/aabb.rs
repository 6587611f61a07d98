//! An axis-aligned bounding box in three dimensions.

use glam::DVec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    /// The smallest box that contains the finite points. Other points are ignored.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        let empty = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite.fold(empty, |bounds, point| Self { min: bounds.min.min(point), max: bounds.max.max(point) })
    }

    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    pub fn center(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// The eight corners. Bit n of a corner's index is set if the corner has the maximum coordinate on axis n.
    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|index| DVec3::select([1, 2, 4].map(|bit| index & bit != 0).into(), self.max, self.min))
    }
}
