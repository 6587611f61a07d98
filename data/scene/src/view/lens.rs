//! The camera's projection, and the settings that choose it.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::CameraPose;

/// How the scene is projected onto the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// A symmetric frustum with this vertical field of view, in degrees.
    Perspective { fov: f64 },
    /// A frustum whose axis need not pass through the picture's centre, as for one screen of a display wall or a
    /// cropped photograph.
    OffAxis(FrustumTangents),
    /// Parallel rays. The picture covers `height_m` from top to bottom, and is centred on the camera's axis. The eye's
    /// position along that axis does not matter: what is behind it is drawn too.
    Orthographic { height_m: f64 },
}

/// The four sides of a frustum, as the tangents of their angles from the view direction. Right and up are positive.
/// It is written `[left, right, bottom, top]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 4]", into = "[f64; 4]")]
pub struct FrustumTangents {
    pub left: f64,
    pub right: f64,
    pub bottom: f64,
    pub top: f64,
}

impl FrustumTangents {
    /// About 84° to either side.
    pub const RANGE: RangeInclusive<f64> = -10.0..=10.0;
    /// A little narrower than the narrowest field of view.
    const MIN_SPAN: f64 = 0.001;
}

impl TryFrom<[f64; 4]> for FrustumTangents {
    type Error = String;

    fn try_from([left, right, bottom, top]: [f64; 4]) -> Result<Self, String> {
        if right - left >= Self::MIN_SPAN && top - bottom >= Self::MIN_SPAN {
            Ok(Self { left, right, bottom, top })
        } else {
            Err("write [left, right, bottom, top], with left less than right and bottom less than top".into())
        }
    }
}

impl From<FrustumTangents> for [f64; 4] {
    fn from(tangents: FrustumTangents) -> Self {
        [tangents.left, tangents.right, tangents.bottom, tangents.top]
    }
}

/// The settings that choose a [`Projection`]. They are separate fields so that each is a `--set` key, and so that the
/// field of view survives a switch to an orthographic view and back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Lens {
    /// The vertical field of view, in degrees.
    pub fov: f64,
    /// If set, this frustum replaces `fov`.
    pub off_axis: Option<FrustumTangents>,
    pub orthographic: bool,
    /// The distance that an orthographic picture covers from top to bottom.
    pub orthographic_height_m: Option<f64>,
}

impl Default for Lens {
    fn default() -> Self {
        Self::perspective(45.0)
    }
}

impl Lens {
    pub const FOV: RangeInclusive<f64> = 0.1..=150.0;
    pub const ORTHOGRAPHIC_HEIGHT_M: RangeInclusive<f64> = 0.01..=1e9;
    /// The field of view, in degrees, with which project formats 1 and 2 approximate an orthographic view.
    const NEAR_ORTHOGRAPHIC_FOV: f64 = 0.1;

    /// A symmetric perspective lens with this vertical field of view, in degrees.
    pub fn perspective(fov: f64) -> Self {
        Self { fov, off_axis: None, orthographic: false, orthographic_height_m: None }
    }

    pub fn projection(&self) -> Projection {
        match (self.orthographic, self.orthographic_height_m, self.off_axis) {
            (true, Some(height_m), _) => Projection::Orthographic { height_m },
            (true, None, _) => Projection::Perspective { fov: Self::NEAR_ORTHOGRAPHIC_FOV },
            (false, _, Some(tangents)) => Projection::OffAxis(tangents),
            (false, _, None) => Projection::Perspective { fov: self.fov },
        }
    }

    /// Whether the view is orthographic but has no height, as in project formats 1 and 2. Such a view looks straight
    /// down through a 0.1° lens, so its scale follows from the eye's height above the ground.
    pub fn needs_orthographic_height(&self) -> bool {
        self.orthographic && self.orthographic_height_m.is_none()
    }

    /// If the orthographic height is missing, sets it so that terrain at the height `ground_m` keeps its scale. The eye
    /// then moves to that height, and looks straight down.
    pub fn resolve_orthographic_height(&mut self, pose: &mut CameraPose, exaggeration: f64, ground_m: f64) {
        if self.needs_orthographic_height() {
            let height_m = (pose.eye.z - ground_m) * exaggeration * Self::near_orthographic_height_per_distance();
            let (min_m, max_m) = Self::ORTHOGRAPHIC_HEIGHT_M.into_inner();
            self.orthographic_height_m = Some(height_m.clamp(min_m, max_m));
            pose.eye.z = ground_m;
            pose.pitch = -90.0;
        }
    }

    /// The height that the 0.1° lens covers at a distance of one metre.
    pub(crate) fn near_orthographic_height_per_distance() -> f64 {
        2.0 * (Self::NEAR_ORTHOGRAPHIC_FOV.to_radians() / 2.0).tan()
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn a_top_down_view_with_no_height_keeps_its_scale_on_the_ground() {
        let mut lens = Lens { orthographic: true, ..Lens::default() };
        let mut pose = CameraPose { eye: DVec3::new(5.0, 6.0, 100_300.0), pitch: -30.0, ..CameraPose::default() };
        lens.resolve_orthographic_height(&mut pose, 2.0, 300.0);
        // At 200 km, 0.1° spans 349.066 m.
        let Projection::Orthographic { height_m } = lens.projection() else { panic!("{lens:?}") };
        assert!((height_m - 349.066).abs() < 1e-3, "{height_m}");
        assert_eq!(pose, CameraPose { eye: DVec3::new(5.0, 6.0, 300.0), pitch: -90.0, ..CameraPose::default() });
    }
}
