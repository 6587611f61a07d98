//! One type for each coordinate space, so that a signature says which space it takes.
//!
//! Each wraps a glam vector. Inner loops unwrap them.

use glam::{DVec2, DVec3};

/// The Earth's mean radius, as the International Union of Geodesy and Geophysics defines it.
pub const EARTH_RADIUS_M: f64 = 6_371_008.8;

/// A position in some CRS, easting or longitude first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapPos(pub DVec2);

/// A position in the scene's local frame, in metres: x east, y north and z up, with no exaggeration.
/// `ScenePos<DVec2>` has no height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScenePos<V = DVec3>(pub V);

impl ScenePos {
    /// The position without its height.
    pub fn xy(self) -> ScenePos<DVec2> {
        ScenePos(self.0.truncate())
    }
}

/// A position in cells of the base DEM, east and south of the grid's north-west corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridPos(pub DVec2);

/// An offset from the eye along the scene's axes, in metres, after exaggeration and the Earth's curvature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RelativePos(pub DVec3);
