//! Detects holes in a rendered frame: pixels that must show terrain, but where nothing was drawn.

use escarp_core::{Rect, RelativePos, ScenePos};
use escarp_engine::navigation::HeightQuery;
use escarp_plan::{NEAR_M, ViewRay, Viewpoint};
use escarp_tiles::HeightBounds;
use glam::DVec2;

/// The terrain that a frame should show.
pub struct ExpectedTerrain<H> {
    pub extent: Rect,
    pub bounds: HeightBounds,
    /// The heights of the loaded tiles.
    pub height: H,
    /// How far the drawn mesh may be from those heights.
    pub error_px: f64,
}

/// Whether the frame has a hole. `depths` has one value per pixel, in rows from the top: positive for terrain,
/// negative for an object, and zero where nothing was drawn.
pub fn has_hole(depths: &[f32], viewpoint: &Viewpoint, terrain: &ExpectedTerrain<impl HeightQuery>) -> bool {
    let ExpectedTerrain { extent, bounds, .. } = *terrain;
    let width = viewpoint.size.x as usize;
    // Orthographic rays do not start at the eye, so its position says nothing about them.
    let is_over_site = !viewpoint.is_orthographic() && extent.contains(viewpoint.camera.eye.truncate());
    // The terrain's outer edge is accurate only to one pixel, so points within a pixel of the edge do not count.
    let pixel_m =
        |point: DVec2| viewpoint.m_per_px(RelativePos(viewpoint.to_relative(point.extend(bounds.low.into()))));
    let is_well_inside = |point: DVec2| extent.grown(-pixel_m(point)).contains(point);
    // Without roll, sky below terrain in a column is rare, so those rays can be traced. It is no proof of a hole: when
    // the camera looks down, a column leans from the vertical, and a steep peak can overhang it.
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
        let is_under_skyline = is_level_over_site && has_terrain_above[column];
        depth == 0.0 && (must_hit_terrain() || (is_under_skyline && passes_under_terrain(viewpoint, ray(), terrain)))
    })
}

/// Whether a ray from an eye over the site goes farther under the terrain than the mesh's error can explain.
fn passes_under_terrain(viewpoint: &Viewpoint, ray: ViewRay, terrain: &ExpectedTerrain<impl HeightQuery>) -> bool {
    // Each step is one pixel long at its distance.
    let multiples = std::iter::successors(Some(NEAR_M), |multiple| Some(multiple * (1.0 + 1.0 / viewpoint.focal_px)));
    let points = multiples.map(|multiple| (ray.at(multiple), viewpoint.to_scene(ray.at(multiple))));
    points.take_while(|(_, point)| terrain.extent.contains(point.truncate())).any(|(relative, point)| {
        let tolerance_m = (terrain.error_px + 0.5) * viewpoint.m_per_px(RelativePos(relative)) / viewpoint.exaggeration;
        (terrain.height)(ScenePos(point.truncate())).is_some_and(|height| height - point.z > tolerance_m)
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

    /// A site 20 km wide, whose heights are between zero and `max_height_m`.
    fn terrain(max_height_m: f32, height: fn(DVec2) -> f64) -> ExpectedTerrain<impl HeightQuery> {
        let mut bounds = HeightBounds::EMPTY;
        bounds.low = 0.0;
        bounds.high = max_height_m;
        let extent = Rect { min: DVec2::splat(-1e4), max: DVec2::splat(1e4) };
        ExpectedTerrain { extent, bounds, height: move |point: ScenePos<DVec2>| Some(height(point.0)), error_px: 1.0 }
    }

    fn viewpoint(pitch: f64, side_px: u32) -> Viewpoint {
        let pose = CameraPose { eye: DVec3::Z * 100.0, pitch, ..CameraPose::default() };
        Viewpoint::from_pose(pose, &ViewState::default(), UVec2::splat(side_px))
    }

    #[test]
    fn a_missing_terrain_pixel_is_a_hole_and_the_sky_is_not() {
        let has_hole = |depths: &[f32]| has_hole(depths, &viewpoint(0.0, 10), &terrain(50.0, |_| 0.0));
        let complete: Vec<f32> = (0..100).map(|index| if index < 50 { 0.0 } else { 0.5 }).collect();
        assert!(!has_hole(&complete));
        let mut with_tree_crown = complete.clone();
        with_tree_crown[12] = -0.5;
        assert!(!has_hole(&with_tree_crown), "sky shows under a tree");
        for missing in [52, 77] {
            let mut with_hole = complete.clone();
            with_hole[missing] = 0.0;
            assert!(has_hole(&with_hole));
        }
    }

    #[test]
    fn sky_beside_a_cliff_that_leans_in_the_image_is_no_hole_but_a_gap_in_its_face_is() {
        // A mesa 1 km to the north, whose eastern edge is vertical and right of the image's centre.
        let mesa = terrain(400.0, |point| if point.y > 1000.0 && point.x < 0.3 * point.y { 400.0 } else { 0.0 });
        let viewpoint = viewpoint(-5.0, 400);
        let depth = |index: u32| {
            let ray = viewpoint.ray(UVec2::new(index % 400, index / 400).as_dvec2() + 0.5);
            f32::from(ray.z < 0.0 || (ray.x < 0.3 * ray.y && ray.z < 0.29 * ray.y))
        };
        let mut depths: Vec<_> = (0..400 * 400).map(depth).collect();
        assert!((400..depths.len()).any(|index| depths[index] == 0.0 && depths[index - 400] > 0.0));
        assert!(!has_hole(&depths, &viewpoint, &mesa));
        depths[100 * 400 + 200] = 0.0;
        assert!(has_hole(&depths, &viewpoint, &mesa));
    }
}
