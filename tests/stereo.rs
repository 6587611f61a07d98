//! Stereo pairs, depth maps and panoramas.

use glam::DVec2;

use crate::test_dir::{SquareGrid, TestDir, UNLIT, camera_flags};
use crate::test_image::is_red;

/// A directory with flat grey terrain, and a red spot at an offset from the centre.
fn with_red_spot(spot: DVec2) -> TestDir {
    let dir = TestDir::with_flat_terrain(0);
    dir.write_raster("photo.tif", SquareGrid::new(500, 4.0), |pos| {
        if pos.distance(spot) < 24.0 { [255_u8, 0, 0] } else { [100; 3] }
    });
    dir
}

#[test]
fn a_stereo_pair_has_the_right_horizontal_parallax_and_no_vertical_parallax() {
    let args = format!("dem.tif photo.tif {UNLIT} {}", camera_flags([0.0, -800.0, 300.0], [0.0, -500.0, 100.0]));
    for north in [-640.0, 0.0] {
        let dir = with_red_spot(DVec2::Y * north);
        let [left, right] =
            dir.render_to_file(&format!("{args} --layout side-by-side --size 1200x500 --fov 60"), "a.png").halves();
        let shift = right.centroid_where(is_red) - left.centroid_where(is_red);
        // The parallax is 10 px at infinity, and zero at 300 m along the view axis.
        let distance_m = DVec2::new(north + 800.0, -200.0).dot(DVec2::new(300.0, -200.0).normalize());
        assert!((shift - DVec2::X * 10.0 * (1.0 - 300.0 / distance_m)).length() < 0.5, "{shift} at {distance_m} m");
        let anaglyph = dir.render_to_file(&format!("{args} --layout anaglyph --size 600x500 --fov 60"), "b.png");
        let mixed = left.colors.iter().zip(&right.colors).map(|(left, right)| [left[0], right[1], right[2]]);
        assert!(mixed.eq(anaglyph.colors));
    }
}

#[test]
fn a_rolled_off_axis_stereo_pair_has_the_same_parallax_along_its_rows() {
    let dir = with_red_spot(DVec2::ZERO);
    let camera = camera_flags([0.0, -800.0, 300.0], [0.0, -500.0, 100.0]);
    let lens = "--roll 20 --set view.off_axis=[-0.7,0.3,-0.2,0.6]";
    let args = format!("dem.tif photo.tif {UNLIT} {camera} {lens} --layout side-by-side --size 1200x500");
    let [left, right] = dir.render_to_file(&args, "a.png").halves();
    let shift = right.centroid_where(is_red) - left.centroid_where(is_red);
    let distance_m = DVec2::new(800.0, -200.0).dot(DVec2::new(300.0, -200.0).normalize());
    assert!((shift - DVec2::X * 10.0 * (1.0 - 300.0 / distance_m)).length() < 0.5, "{shift}");
}

#[test]
fn an_orthographic_depth_map_is_linear_in_distance() {
    let dir = TestDir::with_flat_terrain(100);
    // The near half of the terrain in view is behind the eye.
    let camera = camera_flags([0.0, -2.0, 101.0], [0.0, 0.0, 100.0]);
    let lens = "--set view.orthographic=true --set view.orthographic_height_m=400";
    let args = format!("dem.tif photo.tif {UNLIT} {camera} {lens} --layout depth --size 400x200 --samples 1");
    let [_, depth] = dir.render_to_file(&args, "a.png").halves();
    for row in [0, 50, 100, 150, 199] {
        let expected = 16.0 + 239.0 * (row as f64 + 0.5) / 200.0;
        assert!((f64::from(depth.colors[row * 200 + 100][0]) - expected).abs() <= 1.0, "row {row}");
    }
}

#[test]
fn a_panorama_is_level_whatever_the_roll_and_the_lens() {
    let dir = with_red_spot(DVec2::new(-200.0, -200.0));
    let camera = camera_flags([0.0, 0.0, 300.0], [100.0, 0.0, 300.0]);
    let args = format!("dem.tif photo.tif {UNLIT} {camera} --layout panorama --size 240x120 --samples 1");
    let rolled = dir.render_to_file(&format!("{args} --roll 30 --set view.off_axis=[0.1,0.7,-0.2,0.6]"), "a.png");
    assert_eq!(rolled.colors, dir.render_to_file(&args, "b.png").colors);
}

#[test]
fn a_depth_map_is_linear_in_inverse_distance() {
    let dir = TestDir::with_flat_terrain(100);
    let args = format!("dem.tif photo.tif {UNLIT} {}", camera_flags([0.0, -800.0, 300.0], [0.0, 0.0, 100.0]));
    let [image, depth] = dir.render_to_file(&format!("{args} --layout depth --size 400x200"), "a.png").halves();
    assert_eq!(image.colors, dir.render_to_file(&format!("{args} --size 200x200"), "b.png").colors);
    // On a plane, the inverse distance is a linear function of the image row.
    let grey = |row: usize| f64::from(depth.colors[row * 200 + 100][0]);
    assert!(grey(0) == 0.0 && grey(199) > 252.0 && (grey(100) + grey(180) - 2.0 * grey(140)).abs() <= 2.0);
    assert!(grey(180) - grey(100) > 100.0);
}

#[test]
fn a_panorama_shows_a_point_at_its_bearing_and_has_no_seam() {
    let dir = with_red_spot(DVec2::new(-200.0, -200.0));
    let view = camera_flags([0.0, 0.0, 300.0], [100.0, 0.0, 300.0]);
    let args = format!("dem.tif photo.tif --layout panorama --size 720x360 --samples 2 {view}");
    // The spot is 135° to the right of east, where two faces of the cube map meet. One degree is 2 px.
    let spot = dir.render_to_file(&format!("{args} {UNLIT}"), "a.jpg").centroid_where(is_red) / 2.0;
    assert!(spot.distance(DVec2::new(180.0 + 135.0, 90.0 + 0.5_f64.sqrt().atan().to_degrees())) < 0.6, "{spot}");
    assert!(dir.run_tool("gdalinfo -mdd xml:XMP a.jpg").contains("GPano:ProjectionType=\"equirectangular\""));
    let lit = dir.render_to_file(&format!("{args} --set look.detail=0 --set sun.elevation=80"), "b.png");
    for row in [120, 160, 225, 300].map(|row| &lit.colors[row * 720..][..720]) {
        let steps = row.iter().zip(row.iter().cycle().skip(1)).map(|(a, b)| a[1].abs_diff(b[1]));
        assert!(steps.max().unwrap() <= 3);
    }
}
