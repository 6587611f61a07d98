//! The camera's projection, and the settings that choose it.

use std::ops::RangeInclusive;

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

use crate::CameraPose;

/// The longer side of a 35 mm camera's frame. Focal lengths are 35 mm equivalents.
const FRAME_LONGER_SIDE_MM: f64 = 36.0;

/// How the scene is projected onto the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// A symmetric frustum with this vertical field of view, in degrees.
    Perspective { fov: f64 },
    /// A symmetric frustum in which the picture's longer side spans what that of a 35 mm camera does with this lens.
    FocalLength { focal_length_mm: f64 },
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
    /// If set, this replaces `fov`. It fixes the angle of the picture's longer side, whatever the picture's shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focal_length_mm: Option<f64>,
    /// If set, this frustum replaces `fov` and the focal length.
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
    /// From about 149° to 0.1°.
    pub const FOCAL_LENGTH_MM: RangeInclusive<f64> = 5.0..=20_000.0;
    pub const ORTHOGRAPHIC_HEIGHT_M: RangeInclusive<f64> = 0.01..=1e9;
    /// The field of view, in degrees, with which project formats 1 and 2 approximate an orthographic view.
    const NEAR_ORTHOGRAPHIC_FOV: f64 = 0.1;

    /// A symmetric perspective lens with this vertical field of view, in degrees.
    pub fn perspective(fov: f64) -> Self {
        Self { fov, focal_length_mm: None, off_axis: None, orthographic: false, orthographic_height_m: None }
    }

    /// Fixes the vertical field of view, in place of a focal length or an off-axis frustum.
    pub fn set_fov(&mut self, fov: f64) {
        *self = Self { fov, focal_length_mm: None, off_axis: None, ..*self };
    }

    /// Fixes the focal length, in place of the vertical field of view or an off-axis frustum. `fov` becomes that of a
    /// 16:9 picture, for readers that know no focal length.
    pub fn set_focal_length(&mut self, focal_length_mm: f64) {
        *self = Self { focal_length_mm: Some(focal_length_mm), off_axis: None, ..*self };
        self.fov = self.vertical_fov(UVec2::new(16, 9));
    }

    /// The value of `fov` that matches the focal length in a picture of `size` pixels, within [`Self::FOV`]. It is
    /// `fov` itself if the lens has no focal length.
    pub fn vertical_fov(&self, size: UVec2) -> f64 {
        let Some(focal_length_mm) = self.focal_length_mm else { return self.fov };
        let half_tangent = f64::from(size.y) / 2.0 / Self::focal_length_px(focal_length_mm, size);
        (2.0 * half_tangent.atan().to_degrees()).clamp(*Self::FOV.start(), *Self::FOV.end())
    }

    /// Converts a focal length to pixels of a picture of `size`.
    pub fn focal_length_px(focal_length_mm: f64, size: UVec2) -> f64 {
        focal_length_mm / FRAME_LONGER_SIDE_MM * f64::from(size.max_element())
    }

    /// The horizontal and vertical angles that a picture of `size` pixels spans, in degrees. `None` if orthographic.
    pub fn angles(&self, size: UVec2) -> Option<DVec2> {
        let FrustumTangents { left, right, bottom, top } = self.frustum(size)?;
        Some(DVec2::new(right.atan() - left.atan(), top.atan() - bottom.atan()).map(f64::to_degrees))
    }

    /// The focal length that gives the longer side of a picture of `size` pixels the scale that this lens gives it.
    /// `None` if the lens is orthographic.
    pub fn equivalent_focal_length_mm(&self, size: UVec2) -> Option<f64> {
        let FrustumTangents { left, right, bottom, top } = self.frustum(size)?;
        let longer_span = if size.x > size.y { right - left } else { top - bottom };
        Some(self.focal_length_mm.filter(|_| self.off_axis.is_none()).unwrap_or(FRAME_LONGER_SIDE_MM / longer_span))
    }

    fn frustum(&self, size: UVec2) -> Option<FrustumTangents> {
        let half_size = size.as_dvec2() / 2.0;
        let half_span = match self.projection() {
            Projection::Perspective { fov } if !self.orthographic => {
                half_size / half_size.y * (fov.to_radians() / 2.0).tan()
            }
            Projection::FocalLength { focal_length_mm } => half_size / Self::focal_length_px(focal_length_mm, size),
            Projection::OffAxis(sides) => return Some(sides),
            _ => return None,
        };
        Some(FrustumTangents { left: -half_span.x, right: half_span.x, bottom: -half_span.y, top: half_span.y })
    }

    pub fn projection(&self) -> Projection {
        match (self.orthographic, self.orthographic_height_m, self.off_axis) {
            (true, Some(height_m), _) => Projection::Orthographic { height_m },
            (true, None, _) => Projection::Perspective { fov: Self::NEAR_ORTHOGRAPHIC_FOV },
            (false, _, Some(tangents)) => Projection::OffAxis(tangents),
            (false, _, None) => match self.focal_length_mm {
                Some(focal_length_mm) => Projection::FocalLength { focal_length_mm },
                None => Projection::Perspective { fov: self.fov },
            },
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
    fn a_focal_length_fixes_the_angle_of_the_longer_side() {
        let mut lens = Lens::default();
        lens.set_focal_length(50.0);
        for (size, angles) in [([16, 9], [39.6, 22.9]), ([3, 2], [39.6, 27.0]), ([9, 16], [22.9, 39.6])] {
            let size = UVec2::from(size);
            assert!(lens.angles(size).unwrap().abs_diff_eq(angles.into(), 0.02), "{size}");
            let same_view = Lens::perspective(lens.vertical_fov(size));
            assert!((same_view.equivalent_focal_length_mm(size).unwrap() - 50.0).abs() < 1e-9, "{size}");
        }
    }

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
