//! Tests of where moving objects are placed, and how they are drawn.

use std::sync::Arc;

use escarp_core::LayerId;
use escarp_scene::{Color, Preset};
use escarp_tiles::{Fleet, FleetShape, MovingObject};
use glam::{DAffine3, DVec2, DVec3};

use super::{SIZE, TILE_CENTER};
use crate::testing::{FakeBackend, FakeSite, GRID};

fn object_at(id: u32, cells_from_center: DVec2) -> MovingObject {
    MovingObject::new(id, GRID.to_scene(TILE_CENTER + cells_from_center))
}

/// The transforms of a fleet's objects, as planned for a view from `altitude_m`.
fn placed(site: &mut FakeSite, fleet: Fleet, altitude_m: f64) -> Vec<DAffine3> {
    site.content.fleets = vec![Arc::new(fleet)];
    let request = site.request(site.viewpoint(TILE_CENTER, altitude_m, SIZE));
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.load(&request);
    renderer.planner.plan(&request).objects.groups().iter().map(|placed| placed.scene_from_group).collect()
}

#[test]
fn an_object_on_the_ground_faces_its_heading_and_tilts_with_the_slope() {
    // The ground rises 1 m in every 4 m to the east.
    let mut site = FakeSite::with_heights(|grid_pos| 500.0 + 2.5 * (grid_pos.x - TILE_CENTER.x));
    let mut object = object_at(1, DVec2::ZERO);
    object.heading = 90.0;
    let mut lifted = object;
    lifted.height_m = 20.0;
    let [on_ground, in_air] = placed(&mut site, Fleet::new(FleetShape::Truck, vec![object, lifted]), 200.0)[..] else {
        panic!("both are in view");
    };
    assert!(on_ground.translation.abs_diff_eq(object.position.extend(500.0), 0.01));
    assert!(on_ground.matrix3.y_axis.abs_diff_eq(DVec3::new(4.0, 0.0, 1.0).normalize(), 1e-3));
    assert!((in_air.translation.z - 520.0).abs() < 0.01 && in_air.matrix3.y_axis.abs_diff_eq(DVec3::X, 1e-6));
}

#[test]
fn only_an_absolute_height_places_an_object_that_has_no_ground() {
    let mut site =
        FakeSite::with_heights(|grid_pos| if grid_pos.distance(TILE_CENTER) < 9.0 { f64::NAN } else { 500.0 });
    let mut fleet = Fleet::new(FleetShape::Aircraft, vec![object_at(1, DVec2::ZERO)]);
    fleet.objects[0].height_m = 600.0;
    assert_eq!(placed(&mut site, fleet.clone(), 900.0), []);
    fleet.has_absolute_heights = true;
    assert_eq!(placed(&mut site, fleet, 900.0)[0].translation.z, 600.0);
}

#[test]
fn a_distant_object_is_enlarged_to_the_fleets_least_size_and_a_near_one_is_not() {
    let mut fleet = Fleet::new(FleetShape::Car, vec![object_at(1, DVec2::ZERO)]);
    fleet.min_size_px = 10.0;
    let mut site = FakeSite::new();
    let [near, far] = [30.0, 8000.0].map(|altitude_m| placed(&mut site, fleet.clone(), altitude_m)[0]);
    assert!((near.matrix3.y_axis.length() - 1.0).abs() < 1e-9);
    let length_px = 4.4 * far.matrix3.y_axis.length() * site.viewpoint(TILE_CENTER, 8000.0, SIZE).focal_px / 8000.0;
    assert!((7.0..10.0).contains(&length_px), "{length_px}");
}

#[test]
fn an_object_out_of_view_is_kept_only_while_its_shadow_may_be_in_view() {
    let mut site = FakeSite::new();
    let mut high = object_at(1, DVec2::new(60.0, 0.0));
    high.height_m = 150.0;
    let fleet = Fleet::new(FleetShape::Box, vec![high, object_at(2, DVec2::new(60.0, 0.0))]);
    assert_eq!(placed(&mut site, fleet.clone(), 300.0).len(), 0);
    site.document.look.preset = Preset::Natural;
    site.document.look.detail = 0.0;
    assert_eq!(placed(&mut site, fleet, 300.0).len(), 1);
}

#[test]
fn thousands_of_objects_take_a_few_draws_keep_their_colours_and_are_not_picked() {
    let mut site = FakeSite::new();
    let in_rows = |id: u32| {
        let mut object = object_at(id, DVec2::new(f64::from(id % 50) - 25.0, f64::from(id / 50) - 20.0));
        object.color = Some(Color([0, 0, 255]));
        object.scale = 9.0;
        object
    };
    let missing_model = Fleet::new(FleetShape::Model(LayerId(9)), vec![object_at(0, DVec2::ZERO)]);
    site.content.fleets =
        [Fleet::new(FleetShape::Box, (0..2000).map(in_rows).collect()), missing_model].map(Arc::new).into();
    let viewpoint = site.viewpoint(TILE_CENTER, 1000.0, SIZE);
    let request = site.request(viewpoint);
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.load(&request);
    let objects = &renderer.planner.plan(&request).objects;
    assert_eq!((objects.instances.len(), objects.batches.len()), (2000, 1));
    assert!(objects.instances.iter().all(|instance| instance.tint == [0, 0, 255]));
    assert_eq!(renderer.planner.pick_object(&site.content, &viewpoint, SIZE.as_dvec2() / 2.0), None);
}
