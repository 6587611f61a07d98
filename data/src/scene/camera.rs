//! Where the viewer stands and looks.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// A camera with no roll.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    /// In scene coordinates, at its true height.
    pub eye: DVec3,
    /// Degrees clockwise from the frame's y axis.
    pub heading: f64,
    /// Degrees above the level.
    pub pitch: f64,
}

impl Camera {
    /// Turns to face along `direction`. Straight down, the top of the picture is the y axis.
    pub fn facing(self, direction: DVec3) -> Self {
        let reach = direction.truncate().length();
        let is_plumb = reach <= 1e-9 * direction.z.abs();
        let heading = if is_plumb { 0.0 } else { direction.x.atan2(direction.y).to_degrees() };
        Self { heading, pitch: direction.z.atan2(reach).to_degrees(), ..self }
    }

    pub fn forward(&self) -> DVec3 {
        let (east, north) = self.heading.to_radians().sin_cos();
        let (up, level) = self.pitch.to_radians().sin_cos();
        DVec3::new(east * level, north * level, up)
    }

    pub fn right(&self) -> DVec3 {
        let (sin, cos) = self.heading.to_radians().sin_cos();
        DVec3::new(cos, -sin, 0.0)
    }

    pub fn up(&self) -> DVec3 {
        self.right().cross(self.forward())
    }
}
