//! The camera's position and orientation.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Camera;

/// Where the camera is, and which way it is turned. Heading is applied first, then pitch, then roll.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraPose {
    /// The position in scene coordinates. Its height is not exaggerated.
    pub eye: DVec3,
    /// Degrees clockwise from the frame's y axis.
    pub heading: f64,
    /// Degrees above the horizontal.
    pub pitch: f64,
    /// Degrees clockwise about the view direction, as seen from behind the camera.
    #[serde(default)]
    pub roll: f64,
}

impl CameraPose {
    /// The same position and view direction, with a level horizon.
    pub fn without_roll(self) -> Camera {
        Camera { eye: self.eye, heading: self.heading, pitch: self.pitch }
    }

    /// Turns the camera to look along `direction`, and keeps its roll.
    pub fn facing(self, direction: DVec3) -> Self {
        Self { roll: self.roll, ..self.without_roll().facing(direction).into() }
    }

    pub fn forward(&self) -> DVec3 {
        self.without_roll().forward()
    }

    /// The direction that points to the right in the picture.
    pub fn right(&self) -> DVec3 {
        let level = self.without_roll();
        let (sin, cos) = self.roll.to_radians().sin_cos();
        level.right() * cos - level.up() * sin
    }

    /// The direction that points up in the picture.
    pub fn up(&self) -> DVec3 {
        self.right().cross(self.forward())
    }
}

impl From<Camera> for CameraPose {
    fn from(Camera { eye, heading, pitch }: Camera) -> Self {
        Self { eye, heading, pitch, roll: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_roll_clockwise_points_the_top_of_a_north_facing_picture_east() {
        let pose = CameraPose { roll: 90.0, ..CameraPose::default() };
        assert!(pose.forward().abs_diff_eq(DVec3::Y, 1e-12));
        assert!(pose.up().abs_diff_eq(DVec3::X, 1e-12));
        assert!(pose.right().abs_diff_eq(DVec3::NEG_Z, 1e-12));
    }
}
