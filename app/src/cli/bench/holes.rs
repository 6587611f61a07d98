//! Finding pixels that must show ground and do not, from the depth buffer and the site's box alone.

use escarp_data::pyramid::Bounds;
use escarp_data::space::Rect;
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3};

/// `depths` is zero where nothing was drawn, and negative where an object was.
pub fn any(depths: &[f32], viewpoint: &Viewpoint, extent: Rect, bounds: Bounds) -> bool {
    let width = viewpoint.size.x as usize;
    let is_over_site = extent.contains(viewpoint.camera.eye.truncate());
    // The rim of the ground is drawn only to within a pixel.
    let pixel_m = |at: DVec2| viewpoint.relative(at.extend(bounds.low.into())).length() / viewpoint.focal_px;
    let is_well_inside = |at: DVec2| extent.grown(-pixel_m(at)).contains(at);
    let mut has_ground_above = vec![false; width];
    depths.iter().enumerate().any(|(index, &depth)| {
        let (column, row) = (index % width, index / width);
        has_ground_above[column] |= depth > 0.0;
        let ray = || viewpoint.ray(DVec2::new(column as f64, row as f64) + 0.5);
        let is_inside_at = |height: f32| descent(viewpoint, ray(), height.into()).is_some_and(is_well_inside);
        // A ray that goes in by the top of the box and out by its floor has crossed the ground.
        let crosses_ground = || is_inside_at(bounds.low) && (is_over_site || is_inside_at(bounds.high));
        depth == 0.0 && ((is_over_site && has_ground_above[column]) || crosses_ground())
    })
}

/// Where a ray first comes down to a true height.
fn descent(viewpoint: &Viewpoint, ray: DVec3, height: f64) -> Option<DVec2> {
    let drop = (viewpoint.camera.eye.z - height) * viewpoint.exaggeration;
    let discriminant = ray.z * ray.z - 4.0 * viewpoint.bend * ray.truncate().length_squared() * drop;
    let distance = 2.0 * drop / (discriminant.sqrt() - ray.z);
    (distance > 0.0 && distance.is_finite()).then(|| viewpoint.in_scene(ray * distance).truncate())
}

#[cfg(test)]
mod tests {
    use escarp_data::scene::{Camera, View};
    use glam::UVec2;

    use super::*;

    #[test]
    fn a_missing_pixel_of_ground_is_a_hole_and_the_sky_is_not() {
        let extent = Rect { min: DVec2::splat(-1e4), max: DVec2::splat(1e4) };
        let mut bounds = Bounds::EMPTY;
        (bounds.low, bounds.high) = (0.0, 50.0);
        let camera = Camera { eye: DVec3::Z * 100.0, heading: 0.0, pitch: 0.0 };
        let viewpoint = Viewpoint::new(camera, &View::default(), UVec2::splat(10));
        let whole: Vec<f32> = (0..100).map(|index| if index < 50 { 0.0 } else { 0.5 }).collect();
        assert!(!any(&whole, &viewpoint, extent, bounds));
        let mut with_crown = whole.clone();
        with_crown[12] = -0.5;
        assert!(!any(&with_crown, &viewpoint, extent, bounds), "sky shows under a tree");
        for missing in [52, 77] {
            let mut holed = whole.clone();
            holed[missing] = 0.0;
            assert!(any(&holed, &viewpoint, extent, bounds));
        }
    }
}
