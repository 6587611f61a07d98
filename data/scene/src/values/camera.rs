//! The camera's position and direction.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// A camera with no roll.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    /// The position in scene coordinates. Its height is not exaggerated.
    pub eye: DVec3,
    /// Degrees clockwise from the frame's y axis.
    pub heading: f64,
    /// Degrees above the horizontal.
    pub pitch: f64,
}

impl Camera {
    /// Turns the camera to look along `direction`. If that is vertical, the y axis points up the picture.
    pub fn facing(self, direction: DVec3) -> Self {
        let horizontal_length = direction.truncate().length();
        let is_vertical = horizontal_length <= 1e-9 * direction.z.abs();
        let heading = if is_vertical { 0.0 } else { direction.x.atan2(direction.y).to_degrees() };
        Self { heading, pitch: direction.z.atan2(horizontal_length).to_degrees(), ..self }
    }

    pub fn forward(&self) -> DVec3 {
        let (east, north) = self.heading.to_radians().sin_cos();
        let (up, horizontal) = self.pitch.to_radians().sin_cos();
        DVec3::new(east * horizontal, north * horizontal, up)
    }

    pub fn right(&self) -> DVec3 {
        let (sin, cos) = self.heading.to_radians().sin_cos();
        DVec3::new(cos, -sin, 0.0)
    }

    pub fn up(&self) -> DVec3 {
        self.right().cross(self.forward())
    }
}
