//! Positions the camera to frame an area. The initial view shows all of the data, obliquely from the south.

use escarp_data::pyramid::HeightBounds;
use escarp_data::scene::{Camera, View};
use escarp_data::space::Rect;
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3, UVec2};

const OVERVIEW_HEADING: f64 = 18.0;
const OVERVIEW_PITCH: f64 = -33.0;
/// The fraction of the image that the data's bounding box spans.
const FILL_FRACTION: f64 = 0.96;

/// A camera that frames `extent` and its range of heights, with the default heading. An orthographic view is north up.
pub fn overview(extent: Rect, bounds: HeightBounds, view: &View, size: UVec2) -> Camera {
    overview_from(if view.orthographic { 0.0 } else { OVERVIEW_HEADING }, extent, bounds, view, size)
}

/// A camera with this heading that frames `extent` and its range of heights, in an image of `size` pixels.
pub fn overview_from(heading: f64, extent: Rect, bounds: HeightBounds, view: &View, size: UVec2) -> Camera {
    // The eye position is solved without curvature, in the view coordinates of a camera at the origin.
    let flat_view = View { curvature: false, ..*view };
    let at_origin = Viewpoint::new(Camera { eye: DVec3::ZERO, heading, pitch: OVERVIEW_PITCH }, &flat_view, size);
    let corners = [bounds.low, bounds.high].map(|height| extent.corners().map(|corner| corner.extend(height.into())));
    let corners = corners.as_flattened().iter().map(|&corner| at_origin.to_view(at_origin.to_relative(corner)));
    let tan_half_fov = size.as_dvec2() / 2.0 / at_origin.focal_px * FILL_FRACTION;
    // On each axis, the two opposite frustum planes are moved inward until they touch the box. The line where they
    // intersect gives the eye's coordinate on that axis, and its z.
    let [(eye_x, z_to_fit_width), (eye_y, z_to_fit_height)] = [0, 1].map(|axis| {
        let plane_offset = |sign: f64| {
            corners.clone().map(|corner| sign * corner[axis] - tan_half_fov[axis] * corner.z).fold(f64::MIN, f64::max)
        };
        let positive = plane_offset(1.0);
        let negative = plane_offset(-1.0);
        ((positive - negative) / 2.0, -(positive + negative) / 2.0 / tan_half_fov[axis])
    });
    let camera = at_origin.camera;
    let mut eye_in_view = DVec3::new(eye_x, eye_y, z_to_fit_width.min(z_to_fit_height));
    // On one axis the eye is farther back than the fit requires, so the box is off centre. A few iterations centre it.
    for _ in 0..3 {
        let from_eye = corners.clone().map(|corner| corner - eye_in_view);
        let projected = Rect::bounding(from_eye.clone().map(|corner| corner.truncate() / corner.z));
        let nearest_z = from_eye.map(|corner| corner.z).fold(f64::MAX, f64::min);
        eye_in_view += (projected.center() * nearest_z).extend(0.0);
    }
    let eye = camera.right() * eye_in_view.x - camera.up() * eye_in_view.y + camera.forward() * eye_in_view.z;
    let flat = at_origin.with_camera(Camera { eye: at_origin.to_scene(eye), ..camera });
    // Curvature lowers the whole site, so the eye is lowered by the same amount.
    let center = extent.center().extend(bounds.low.into());
    Viewpoint::new(flat.camera, view, size).with_point_at(center, flat.to_relative(center)).camera
}

/// Moves `to` so that `point` is at the centre of its image, at the same on-screen scale as it has in `from`.
pub fn at_same_scale(from: Viewpoint, to: Viewpoint, point: DVec3) -> Viewpoint {
    to.with_point_at(point, to.camera.forward() * from.to_relative(point).length() * to.focal_px / from.focal_px)
}

/// A regular grid of `side` by `side` points on the unit square, including its edges, for sampling a rectangle.
pub fn unit_grid(side: u32) -> impl Iterator<Item = DVec2> {
    (0..side * side).map(move |index| DVec2::new((index % side).into(), (index / side).into()) / f64::from(side - 1))
}
