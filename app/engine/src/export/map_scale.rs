//! How an image relates to the map: its geotransform, the scale of its scale bar, and the direction of north.

use escarp_plan::Viewpoint;
use glam::{DAffine2, DVec2};

/// A pitch within this many degrees of -90 looks straight down. A kilometre of relief then shifts by 0.02 mm at most.
const VERTICAL_TOLERANCE: f64 = 1e-6;

/// Whether the image is a map: orthographic and straight down, so that a pixel's position does not depend on height.
pub fn is_map(viewpoint: &Viewpoint) -> bool {
    viewpoint.is_orthographic() && viewpoint.camera.pitch <= -90.0 + VERTICAL_TOLERANCE
}

/// The affine transform from pixels to scene coordinates. `None` unless the image [is a map](is_map).
pub fn scene_from_pixel(viewpoint: &Viewpoint) -> Option<DAffine2> {
    let pose = viewpoint.pose();
    let pixel_m = viewpoint.plan_m.filter(|_| is_map(viewpoint))? / viewpoint.focal_px;
    let right = pose.right().truncate() * pixel_m;
    let down = DVec2::new(right.y, -right.x);
    let scene_from_centered = DAffine2::from_cols(right, down, pose.eye.truncate());
    Some(scene_from_centered * DAffine2::from_translation(-viewpoint.size.as_dvec2() / 2.0))
}

/// The width of one pixel in true metres, at a distance along the view axis. With roll, a row of pixels is not level,
/// so the vertical exaggeration is divided out.
pub fn row_m_per_px(viewpoint: &Viewpoint, distance_m: f64) -> f64 {
    let [left, right] = [DVec2::ZERO, DVec2::X].map(|pixel| viewpoint.pixel_ray(pixel).at(distance_m));
    let step = right - left;
    step.with_z(step.z / viewpoint.exaggeration).length()
}

/// The direction of the north arrow, in degrees clockwise from the top of the image. `true_north` is in degrees
/// clockwise from the frame's y axis. The arrow is a compass whose top is the camera's heading, and it turns with the
/// horizon when the camera rolls.
pub fn north_in_image(viewpoint: &Viewpoint, true_north: f64) -> f64 {
    let pose = viewpoint.pose();
    true_north - pose.heading - pose.roll
}

#[cfg(test)]
mod tests {
    use escarp_core::ScenePos;
    use escarp_scene::{CameraPose, FrustumTangents, ViewState};
    use glam::{DVec3, UVec2};

    use super::*;

    const SIZE: UVec2 = UVec2::new(300, 200);
    const EYE: DVec3 = DVec3::new(5000.0, 7000.0, 100.0);

    /// An orthographic view with pixels of 2 m.
    fn orthographic(heading: f64, pitch: f64, roll: f64) -> Viewpoint {
        let pose = CameraPose { eye: EYE, heading, pitch, roll };
        Viewpoint::from_pose(pose, &ViewState::default(), SIZE).with_orthographic_height(400.0)
    }

    #[test]
    fn the_geotransform_and_the_north_arrow_agree_with_the_projection_at_any_heading_and_roll() {
        for (heading, roll) in [(0.0, 0.0), (12.0, 0.0), (0.0, 30.0), (250.0, -100.0)] {
            let viewpoint = orthographic(heading, -90.0, roll);
            let pixel_of = |offset| viewpoint.pixel_of(ScenePos(EYE + offset)).unwrap();
            let offset = DVec3::new(80.0, -45.0, 900.0);
            let in_scene = scene_from_pixel(&viewpoint).unwrap().transform_point2(pixel_of(offset));
            assert!(in_scene.distance((EYE + offset).truncate()) < 1e-6, "{heading} {roll}");
            let arrow = DVec2::from_angle(north_in_image(&viewpoint, 0.0).to_radians()).rotate(DVec2::NEG_Y);
            assert!((pixel_of(DVec3::Y * 2.0) - pixel_of(DVec3::ZERO)).distance(arrow) < 1e-6, "{heading} {roll}");
        }
    }

    #[test]
    fn a_tilted_or_perspective_view_has_no_geotransform() {
        assert_eq!(scene_from_pixel(&orthographic(0.0, -89.9, 0.0)), None);
        let straight_down = CameraPose { pitch: -90.0, ..CameraPose::default() };
        assert_eq!(scene_from_pixel(&Viewpoint::from_pose(straight_down, &ViewState::default(), SIZE)), None);
    }

    #[test]
    fn the_scale_is_that_of_a_row_in_true_metres() {
        assert!((row_m_per_px(&orthographic(40.0, -30.0, 0.0), -70.0) - 2.0).abs() < 1e-9);
        let mut view = ViewState::default();
        view.exaggeration = 4.0;
        view.lens.off_axis = Some(FrustumTangents { left: 0.0, right: 1.5, bottom: -0.1, top: 0.1 });
        for (roll, expected_m) in [(0.0, 5.0), (90.0, 1.25)] {
            let viewpoint = Viewpoint::from_pose(CameraPose { roll, ..CameraPose::default() }, &view, SIZE);
            assert!((row_m_per_px(&viewpoint, 1000.0) - expected_m).abs() < 1e-9, "{roll}");
        }
    }
}
