//! The opening view: all of the data, from the south and above.

use escarp_data::pyramid::Bounds;
use escarp_data::scene::{Camera, View};
use escarp_data::space::Rect;
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3, UVec2};

const HEADING: f64 = 18.0;
const PITCH: f64 = -33.0;
/// The share of the picture that the data's box spans.
const FILL: f64 = 0.96;

pub fn overview(extent: Rect, bounds: Bounds, view: &View, size: UVec2) -> Camera {
    overview_from(if view.orthographic { 0.0 } else { HEADING }, extent, bounds, view, size)
}

pub fn overview_from(heading: f64, extent: Rect, bounds: Bounds, view: &View, size: UVec2) -> Camera {
    let level =
        Viewpoint::new(Camera { eye: DVec3::ZERO, heading, pitch: PITCH }, &View { curvature: false, ..*view }, size);
    let corners = [bounds.low, bounds.high].map(|height| extent.corners().map(|corner| corner.extend(height.into())));
    let corners = corners.as_flattened().iter().map(|&corner| level.in_view(level.relative(corner)));
    let slopes = size.as_dvec2() / 2.0 / level.focal_px * FILL;
    // On each axis, the two sides of the view slide in until they touch the box. They meet at the eye.
    let [across, down] = [0, 1].map(|axis| {
        let touch =
            |sign: f64| corners.clone().map(|at| sign * at[axis] - slopes[axis] * at.z).fold(f64::MIN, f64::max);
        let (one, other) = (touch(1.0), touch(-1.0));
        ((one - other) / 2.0, -(one + other) / 2.0 / slopes[axis])
    });
    let camera = level.camera;
    let mut in_view = DVec3::new(across.0, down.0, across.1.min(down.1));
    // The axis with room to spare is now seen from further back, which moves it off centre.
    for _ in 0..3 {
        let shown = Rect::around(corners.clone().map(|at| (at - in_view).truncate() / (at - in_view).z));
        let nearest = corners.clone().map(|at| at.z - in_view.z).fold(f64::MAX, f64::min);
        in_view += (shown.center() * nearest).extend(0.0);
    }
    let eye = camera.right() * in_view.x - camera.up() * in_view.y + camera.forward() * in_view.z;
    let flat = level.with_camera(Camera { eye: level.in_scene(eye), ..camera });
    // Curvature would lower the whole site, so the eye comes down with it.
    let center = extent.center().extend(bounds.low.into());
    Viewpoint::new(flat.camera, view, size).holding(center, flat.relative(center)).camera
}

/// Moves `to` so that a point is in the middle of its picture, and as large as it looks from `from`.
pub fn at_same_scale(from: Viewpoint, to: Viewpoint, point: DVec3) -> Viewpoint {
    to.holding(point, to.camera.forward() * from.relative(point).length() * to.focal_px / from.focal_px)
}

/// `side` by `side` even shares of a rectangle, from corner to corner, at which to probe what it holds.
pub fn probes(side: u32) -> impl Iterator<Item = DVec2> {
    (0..side * side).map(move |index| DVec2::new((index % side).into(), (index / side).into()) / f64::from(side - 1))
}
