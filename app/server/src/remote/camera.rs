//! The camera as the page knows it. Every lens becomes a vertical field of view with a shift, or an orthographic height,
//! so that it suits a screen of any shape and keeps its pixels square.

use escarp_plan::Viewpoint;
use escarp_scene::{CameraPose, FrustumTangents, Lens, Projection, ViewState};
use glam::{DVec2, DVec3, UVec2};
use serde::{Deserialize, Serialize};

const MAX_COORDINATE_M: f64 = 1e10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageCamera {
    pub eye: DVec3,
    pub heading: f64,
    pub pitch: f64,
    pub roll: f64,
    /// The vertical field of view, in degrees.
    pub fov: f64,
    /// The tangents, right and up, of the picture's centre from the camera's axis.
    pub shift: DVec2,
    pub orthographic_height_m: Option<f64>,
    pub exaggeration: f64,
}

impl PageCamera {
    /// The camera at `pose` with the lens and the exaggeration of `view`, for a screen of `size` pixels.
    pub fn new(pose: CameraPose, view: &ViewState, size: UVec2) -> Self {
        let CameraPose { eye, heading, pitch, roll } = Viewpoint::from_pose(pose, view, size).pose();
        let (fov, shift, orthographic_height_m) = match view.lens.projection() {
            Projection::Perspective { fov } => (fov, DVec2::ZERO, None),
            Projection::Orthographic { height_m } => (view.lens.fov, DVec2::ZERO, Some(height_m)),
            Projection::OffAxis(FrustumTangents { left, right, bottom, top }) => {
                let fov = 2.0 * ((top - bottom) / 2.0).atan().to_degrees();
                (fov, DVec2::new(left.midpoint(right), bottom.midpoint(top)), None)
            }
            _ => (view.lens.vertical_fov(size), DVec2::ZERO, None),
        };
        let fov = fov.clamp(*Lens::FOV.start(), *Lens::FOV.end());
        let heading = heading % 360.0;
        Self { eye, heading, pitch, roll, fov, shift, orthographic_height_m, exaggeration: view.exaggeration }
    }

    /// Whether every value is in its range. NaN is in none.
    pub fn is_valid(&self) -> bool {
        self.eye.abs().cmple(DVec3::splat(MAX_COORDINATE_M)).all()
            && [self.heading, self.roll].iter().all(|degrees| degrees.abs() <= 360.0)
            && self.pitch.abs() <= 90.0
            && Lens::FOV.contains(&self.fov)
            && self.shift.to_array().iter().all(|tangent| FrustumTangents::RANGE.contains(tangent))
            && self.orthographic_height_m.is_none_or(|height_m| Lens::ORTHOGRAPHIC_HEIGHT_M.contains(&height_m))
            && ViewState::EXAGGERATION.contains(&self.exaggeration)
    }

    /// The viewpoint on a screen of `size` pixels. `served` gives the curvature.
    pub fn viewpoint(&self, served: &ViewState, size: UVec2) -> Viewpoint {
        let Self { eye, heading, pitch, roll, .. } = *self;
        let half_span = size.as_dvec2() / f64::from(size.y) * (self.fov.to_radians() / 2.0).tan();
        let [left, bottom] = (self.shift - half_span).into();
        let [right, top] = (self.shift + half_span).into();
        let mut view = served.clone();
        view.exaggeration = self.exaggeration;
        view.lens = Lens::perspective(self.fov);
        view.lens.off_axis = (self.shift != DVec2::ZERO).then_some(FrustumTangents { left, right, bottom, top });
        view.lens.orthographic = self.orthographic_height_m.is_some();
        view.lens.orthographic_height_m = self.orthographic_height_m;
        Viewpoint::from_pose(CameraPose { eye, heading, pitch, roll }, &view, size)
    }
}

#[cfg(test)]
mod tests {
    use escarp_core::ScenePos;

    use super::*;

    #[test]
    fn every_lens_shows_a_point_at_the_pixel_where_the_window_does() {
        let size = UVec2::new(600, 400);
        let pose = CameraPose { eye: DVec3::new(5.0, 7.0, 900.0), heading: 20.0, pitch: -40.0, roll: 8.0 };
        let lenses: [fn(&mut Lens); 4] = [
            |lens| lens.set_fov(70.0),
            |lens| lens.set_focal_length(85.0),
            |lens| lens.off_axis = Some(FrustumTangents { left: -0.1, right: 0.5, bottom: -0.3, top: 0.1 }),
            |lens| (lens.orthographic, lens.orthographic_height_m) = (true, Some(3000.0)),
        ];
        for set_lens in lenses {
            let mut view = ViewState::default();
            view.exaggeration = 2.5;
            set_lens(&mut view.lens);
            let camera = PageCamera::new(pose, &view, size);
            let [in_window, in_page] = [Viewpoint::from_pose(pose, &view, size), camera.viewpoint(&view, size)]
                .map(|viewpoint| viewpoint.pixel_of(ScenePos(DVec3::new(700.0, 2000.0, 100.0))).unwrap());
            assert!(camera.is_valid() && in_window.distance(in_page) < 1e-6, "{camera:?}");
        }
    }
}
