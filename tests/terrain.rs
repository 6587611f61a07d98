//! The terrain and draped imagery that `render` draws: accuracy, precision, voids and seams.

use glam::{DVec2, DVec3};

use crate::test_dir::{SquareGrid, TestDir, UNLIT, hill_height};

#[test]
fn positions_are_true_heights_under_exaggeration_and_curvature() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(400, 400.0), |pos| 0.01 * pos.x);
    let image = dir.render("dem.tif --set view.exaggeration=3", [-7e4, -7e4, 4000.0], [0.0; 3]);
    let eye = DVec3::new(-7e4, -7e4, 4e3);
    let angular_errors =
        image.surface_pixels().map(|(point, _)| (point.z - 0.01 * point.x).abs() / point.distance(eye));
    assert!(angular_errors.fold(0.0, f64::max) * 3.0 * 241.4 < 1.0, "within a pixel, at a focal length of 241 px");
    assert!(image.positions[100 * 320 + 160].truncate().length() < 2000.0, "the target is in the middle");
}

#[test]
fn positions_at_the_far_corner_of_a_wide_site_are_precise_to_a_tenth_of_a_millimetre() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(1025, 160.0), |_| 3000.0);
    let view = |shift: f64| {
        let x = 81_000.0 + shift;
        let y = -81_000.0;
        dir.render(&format!("dem.tif {UNLIT}"), [x, y, 3001.7], [x, y + 2.0, 3000.0]).positions
    };
    for (before, after) in view(0.0).into_iter().zip(view(0.001)) {
        assert!((after - before).distance(DVec3::X * 0.001) < 1e-4 && (after.z - 3000.0).abs() < 1e-4, "{after}");
    }
}

#[test]
fn a_fine_photo_stays_sharp_on_a_coarse_dem() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(300, 30.0), |_| 100.0);
    let is_light = |pos: DVec2| (pos.x.floor() + pos.y.floor()).rem_euclid(2.0) == 0.0;
    dir.write_raster("photo.tif", SquareGrid::new(400, 0.25), |pos| [if is_light(pos) { 230_u8 } else { 20 }; 3]);
    let image = dir.render(&format!("dem.tif photo.tif {UNLIT}"), [0.0, -8.0, 115.0], [0.0, 0.0, 100.0]);
    let clear_of_edges =
        image.surface_pixels().filter(|(point, _)| (point.truncate().fract_gl() - 0.5).abs().max_element() < 0.2);
    let errors: Vec<_> = clear_of_edges
        .map(|(point, color)| color[0].abs_diff(if is_light(point.truncate()) { 230 } else { 20 }))
        .collect();
    assert!(errors.len() > 5000 && errors.iter().all(|&error| error < 10), "{:?}", errors.iter().max());
}

#[test]
fn a_void_has_its_true_size_from_near_and_far() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(1200, 5.0), |pos| if pos.length() < 500.0 { f64::NAN } else { 0.0 });
    for height in [2000.0, 7000.0] {
        let image = dir.render(&format!("dem.tif {UNLIT} --size 200x200"), [0.0, 0.0, height], [0.0; 3]);
        // The sky shows through the void. The focal length is 241.42 px.
        let area = (image.positions.len() - image.surface_pixels().count()) as f64 * (height / 241.42).powi(2);
        assert!(((area / std::f64::consts::PI).sqrt() - 502.5).abs() < 4.0, "{area} m² from {height} m");
    }
}

#[test]
fn neighbouring_dems_meet_with_no_seam() {
    let dir = TestDir::new();
    for (name, x) in [("west.tif", -500.0), ("east.tif", 500.0)] {
        dir.write_dem(name, SquareGrid::new(100, 10.0).centered_at(x, 0.0), hill_height);
    }
    let image = dir.render(&format!("west.tif east.tif {UNLIT}"), [0.0, -20.0, 1200.0], [0.0, 0.0, 700.0]);
    let accurate_pixels =
        image.surface_pixels().filter(|(point, _)| (point.z - hill_height(point.truncate())).abs() < 3.0);
    assert_eq!(accurate_pixels.count(), 320 * 200);
}

#[test]
fn a_rendered_image_does_not_depend_on_the_memory_budget() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(2400, 1.0), hill_height);
    dir.write_raster("photo.tif", SquareGrid::new(2400, 1.0), |pos| {
        [pos.x.abs() as u8, (pos.y / 3.0).rem_euclid(255.0) as u8, 90]
    });
    dir.write_lines("road.shp", [vec![DVec2::splat(-900.0), DVec2::splat(900.0)]]);
    let view = |mib| {
        let args = format!(
            "dem.tif photo.tif road.shp --size 1100x1100 --set look.preset=hillshade --set view.memory_mib={mib}"
        );
        dir.render(&args, [0.0, -300.0, 2900.0], [0.0, 0.0, 500.0])
    };
    assert!(view(96).fraction_different(&view(512), 2) < 0.001);
}
