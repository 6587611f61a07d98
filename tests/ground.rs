//! What `render` draws of the ground and its imagery.

use glam::{DVec2, DVec3};

use crate::place::{Place, Square, UNLIT, hill};

#[test]
fn positions_are_true_heights_under_exaggeration_and_curvature() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(400, 400.0), |at| 0.01 * at.x);
    let picture = place.render("dem.tif --set view.exaggeration=3", [-7e4, -7e4, 4000.0], [0.0; 3]);
    let worst = picture
        .ground()
        .map(|(point, _)| (point.z - 0.01 * point.x).abs() / point.distance(DVec3::new(-7e4, -7e4, 4e3)));
    assert!(worst.fold(0.0, f64::max) * 3.0 * 241.4 < 1.0, "within a pixel, at a focal length of 241 px");
    assert!(picture.points[100 * 320 + 160].truncate().length() < 2000.0, "the target is in the middle");
}

#[test]
fn the_far_corner_of_a_wide_site_is_steady_to_a_tenth_of_a_millimetre() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(1025, 160.0), |_| 3000.0);
    let view = |shift: f64| {
        let (x, y) = (81_000.0 + shift, -81_000.0);
        place.render(&format!("dem.tif {UNLIT}"), [x, y, 3001.7], [x, y + 2.0, 3000.0]).points
    };
    for (before, after) in view(0.0).into_iter().zip(view(0.001)) {
        assert!((after - before).distance(DVec3::X * 0.001) < 1e-4 && (after.z - 3000.0).abs() < 1e-4, "{after}");
    }
}

#[test]
fn a_fine_photo_stays_sharp_on_a_coarse_dem() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(300, 30.0), |_| 100.0);
    let is_light = |at: DVec2| (at.x.floor() + at.y.floor()).rem_euclid(2.0) == 0.0;
    place.raster("photo.tif", Square::new(400, 0.25), |at| [if is_light(at) { 230_u8 } else { 20 }; 3]);
    let picture = place.render(&format!("dem.tif photo.tif {UNLIT}"), [0.0, -8.0, 115.0], [0.0, 0.0, 100.0]);
    let clear_of_edges =
        picture.ground().filter(|(point, _)| (point.truncate().fract_gl() - 0.5).abs().max_element() < 0.2);
    let errors: Vec<_> = clear_of_edges
        .map(|(point, color)| color[0].abs_diff(if is_light(point.truncate()) { 230 } else { 20 }))
        .collect();
    assert!(errors.len() > 5000 && errors.iter().all(|&error| error < 10), "{:?}", errors.iter().max());
}

#[test]
fn a_void_is_its_own_size_from_near_and_from_far() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(1200, 5.0), |at| if at.length() < 500.0 { f64::NAN } else { 0.0 });
    for height in [2000.0, 7000.0] {
        let picture = place.render(&format!("dem.tif {UNLIT} --size 200x200"), [0.0, 0.0, height], [0.0; 3]);
        let area = (picture.points.len() - picture.ground().count()) as f64 * (height / 241.42).powi(2);
        assert!(((area / std::f64::consts::PI).sqrt() - 502.5).abs() < 4.0, "{area} m² from {height} m");
    }
}

#[test]
fn neighbouring_dems_meet_with_no_seam() {
    let place = Place::new();
    for (name, x) in [("west.tif", -500.0), ("east.tif", 500.0)] {
        place.dem(name, Square::new(100, 10.0).at(x, 0.0), hill);
    }
    let picture = place.render(&format!("west.tif east.tif {UNLIT}"), [0.0, -20.0, 1200.0], [0.0, 0.0, 700.0]);
    assert_eq!(picture.ground().filter(|(point, _)| (point.z - hill(point.truncate())).abs() < 3.0).count(), 320 * 200);
}

#[test]
fn a_picture_does_not_depend_on_the_memory_budget() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(2400, 1.0), hill);
    place
        .raster("photo.tif", Square::new(2400, 1.0), |at| [at.x.abs() as u8, (at.y / 3.0).rem_euclid(255.0) as u8, 90]);
    place.lines("road.shp", [vec![DVec2::splat(-900.0), DVec2::splat(900.0)]]);
    let view = |mib| {
        let words = format!(
            "dem.tif photo.tif road.shp --size 1100x1100 --set look.preset=hillshade --set view.memory_mib={mib}"
        );
        place.render(&words, [0.0, -300.0, 2900.0], [0.0, 0.0, 500.0])
    };
    assert!(view(96).share_unlike(&view(512), 2) < 0.001);
}
