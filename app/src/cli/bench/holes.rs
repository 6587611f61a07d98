//! Detects holes in a rendered frame: pixels that must show terrain, but where nothing was drawn.
//! Uses only the depth buffer and the site's bounding box.

use escarp_core::{Rect, RelativePos};
use escarp_plan::{ViewRay, Viewpoint};
use escarp_tiles::HeightBounds;
use glam::DVec2;

/// Whether the frame has a hole. `depths` has one value per pixel, in rows from the top: positive for terrain,
/// negative for an object, and zero where nothing was drawn.
pub fn has_hole(depths: &[f32], viewpoint: &Viewpoint, extent: Rect, bounds: HeightBounds) -> bool {
    let width = viewpoint.size.x as usize;
    // Orthographic rays do not start at the eye, so its position says nothing about them.
    let is_over_site = !viewpoint.is_orthographic() && extent.contains(viewpoint.camera.eye.truncate());
    // The terrain's outer edge is accurate only to one pixel, so points within a pixel of the edge do not count.
    let pixel_m =
        |point: DVec2| viewpoint.m_per_px(RelativePos(viewpoint.to_relative(point.extend(bounds.low.into()))));
    let is_well_inside = |point: DVec2| extent.grown(-pixel_m(point)).contains(point);
    // Without roll, the pixels below one that shows terrain look at nearer ground.
    let is_level_over_site = is_over_site && viewpoint.pose().roll == 0.0;
    let mut has_terrain_above = vec![false; width];
    depths.iter().enumerate().any(|(index, &depth)| {
        let column = index % width;
        let row = index / width;
        has_terrain_above[column] |= depth > 0.0;
        let ray = || viewpoint.pixel_ray(DVec2::new(column as f64, row as f64) + 0.5);
        let is_inside_at = |height: f32| ray_at_height(viewpoint, ray(), height.into()).is_some_and(is_well_inside);
        // A ray that starts over the site or enters the box by its top, and leaves by its bottom, must hit terrain.
        let must_hit_terrain = || is_inside_at(bounds.low) && (is_over_site || is_inside_at(bounds.high));
        depth == 0.0 && ((is_level_over_site && has_terrain_above[column]) || must_hit_terrain())
    })
}

/// The scene position at which a ray first descends to `height`, which is in metres before exaggeration.
/// The Earth's curvature makes this a quadratic equation.
fn ray_at_height(viewpoint: &Viewpoint, ray: ViewRay, height: f64) -> Option<DVec2> {
    let ViewRay { origin, direction, extends_backward, .. } = ray;
    let drop = (viewpoint.camera.eye.z - height) * viewpoint.exaggeration + origin.z;
    let discriminant = direction.z * direction.z - 4.0 * viewpoint.bend * direction.truncate().length_squared() * drop;
    let distance = 2.0 * drop / (discriminant.sqrt() - direction.z);
    let is_on_ray = (extends_backward || distance > 0.0) && distance.is_finite();
    is_on_ray.then(|| viewpoint.to_scene(ray.at(distance)).truncate())
}

#[cfg(test)]
mod tests {
    use escarp_scene::{CameraPose, ViewState};
    use glam::{DVec3, UVec2};

    use super::*;

    #[test]
    fn a_missing_terrain_pixel_is_a_hole_and_the_sky_is_not() {
        let extent = Rect { min: DVec2::splat(-1e4), max: DVec2::splat(1e4) };
        let mut bounds = HeightBounds::EMPTY;
        bounds.low = 0.0;
        bounds.high = 50.0;
        let pose = CameraPose { eye: DVec3::Z * 100.0, ..CameraPose::default() };
        let viewpoint = Viewpoint::from_pose(pose, &ViewState::default(), UVec2::splat(10));
        let complete: Vec<f32> = (0..100).map(|index| if index < 50 { 0.0 } else { 0.5 }).collect();
        assert!(!has_hole(&complete, &viewpoint, extent, bounds));
        let mut with_tree_crown = complete.clone();
        with_tree_crown[12] = -0.5;
        assert!(!has_hole(&with_tree_crown, &viewpoint, extent, bounds), "sky shows under a tree");
        for missing in [52, 77] {
            let mut with_hole = complete.clone();
            with_hole[missing] = 0.0;
            assert!(has_hole(&with_hole, &viewpoint, extent, bounds));
        }
    }
}
