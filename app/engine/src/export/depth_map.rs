//! Converts depths to the grey levels of a depth map. The nearest terrain is white, and the sky is black.

use escarp_plan::Viewpoint;

/// The grey level (of 255) of the farthest terrain.
const FAR_GREY: f64 = 16.0;
/// The range of depths is at least this fraction of the viewing distance, so that rounding errors do not show on a
/// surface that faces the camera.
const MIN_RELATIVE_SPAN: f64 = 1e-4;

/// The mapping from depth to grey for one view.
#[derive(Clone, Copy)]
pub struct DepthScale {
    /// The distances along the view axis that white and the darkest grey represent. `None` if no terrain is seen.
    pub range_m: Option<[f64; 2]>,
    is_orthographic: bool,
}

impl DepthScale {
    /// `distances_m` are the distances to a sample of the terrain that is seen.
    pub fn new(viewpoint: &Viewpoint, distances_m: impl Iterator<Item = f64>) -> Self {
        let ranges_m = distances_m.map(|distance_m| [distance_m, distance_m]);
        let mut range_m = ranges_m.reduce(|range, next| [range[0].min(next[0]), range[1].max(next[1])]);
        if let Some(([near_m, far_m], viewing_distance_m)) = range_m.as_mut().zip(viewpoint.plan_m) {
            *near_m = near_m.min(*far_m - MIN_RELATIVE_SPAN * viewing_distance_m);
        }
        Self { range_m, is_orthographic: viewpoint.is_orthographic() }
    }

    /// The colour of a depth that was read back from the renderer.
    pub fn color(self, depth: f32) -> [u8; 4] {
        let level = if depth == 0.0 { 0 } else { self.grey_at(Viewpoint::distance_m(depth)) };
        [level, level, level, 255]
    }

    /// The grey level is linear in parallax: in inverse distance under perspective, and otherwise in distance.
    fn grey_at(self, distance_m: f64) -> u8 {
        let [near_m, far_m] = self.range_m.unwrap_or([1.0, 1e6]);
        let nearness = if self.is_orthographic {
            (far_m - distance_m) / (far_m - near_m)
        } else {
            let inverse_span = (near_m.recip() - far_m.recip()).max(MIN_RELATIVE_SPAN * far_m.recip());
            (distance_m.recip() - far_m.recip()) / inverse_span
        };
        (FAR_GREY + (255.0 - FAR_GREY) * nearness.clamp(0.0, 1.0)).round() as u8
    }
}

#[cfg(test)]
mod tests {
    use escarp_scene::{CameraPose, ViewState};
    use glam::UVec2;

    use super::*;

    #[test]
    fn grey_is_linear_in_inverse_distance_or_if_orthographic_in_distance() {
        let perspective = Viewpoint::from_pose(CameraPose::default(), &ViewState::default(), UVec2::splat(100));
        let scale = DepthScale::new(&perspective, [300.0, 100.0, 600.0].into_iter());
        assert_eq!([100.0, 200.0, 600.0].map(|distance_m| scale.grey_at(distance_m)), [255, 112, 16]);
        // An orthographic view also shows what is behind its eye.
        let scale = DepthScale::new(&perspective.with_orthographic_height(100.0), [-100.0, 400.0].into_iter());
        assert_eq!([-100.0, 200.0, 400.0].map(|distance_m| scale.grey_at(distance_m)), [255, 112, 16]);
        assert_eq!(scale.color(0.0), [0, 0, 0, 255]);
    }
}
