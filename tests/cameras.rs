//! Roll, off-axis frusta and orthographic views: a known point must be drawn at the pixel that geometry predicts.

use glam::{DVec2, DVec3};

use crate::test_dir::{SquareGrid, TestDir, TestImage, UNLIT, hill_height};
use crate::test_image::is_red;

/// The centre of a 320x200 image.
const IMAGE_CENTER: DVec2 = DVec2::new(160.0, 100.0);
/// The centre of a red disc in the photo, and the height of the flat terrain.
const MARK: DVec3 = DVec3::new(60.0, 40.0, 100.0);
/// An eye 500 m from [`TARGET`]. It looks north, along (0, 0.8, -0.6), and its up axis is (0, 0.6, 0.8).
const EYE: [f64; 3] = [0.0, -400.0, 400.0];
const TARGET: [f64; 3] = [0.0, 0.0, 100.0];
/// The distances from [`EYE`] to [`MARK`]: right, down and forward.
const MARK_IN_VIEW: DVec3 = DVec3::new(60.0, -24.0, 532.0);

/// Flat terrain 1 km wide, under a grey photo with a red disc at [`MARK`].
fn marked_terrain() -> TestDir {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(100, 10.0), |_| MARK.z);
    dir.write_raster("photo.tif", SquareGrid::new(500, 2.0), |pos| {
        if pos.distance(MARK.truncate()) < 12.0 { [255_u8, 0, 0] } else { [120; 3] }
    });
    dir
}

/// Adds `buildings.csv`: a block 40 m square and 80 m tall, from x = -120 to -80 and from y = -20 to 20.
fn write_block(dir: &TestDir) {
    dir.write_wkt_csv("buildings.csv", "height", &[("POLYGON((-120 -20,-80 -20,-80 20,-120 20,-120 -20))", "80")]);
}

/// The flags for an orthographic view that has one metre in each pixel of a 320x200 image.
const ORTHOGRAPHIC: &str = "--set view.orthographic=true --set view.orthographic_height_m=200";

/// Asserts that the red disc is centred on a pixel position, and that the positions file has the mark there.
#[track_caller]
fn assert_mark_at(image: &TestImage, expected: DVec2) {
    let drawn = image.centroid_where(is_red);
    assert!(drawn.distance(expected) < 0.5, "drawn at {drawn}, expected at {expected}");
    let position = image.positions[expected.y as usize * image.width + expected.x as usize];
    assert!(position.distance(MARK) < 3.0 && (position.z - MARK.z).abs() < 0.01, "{position}");
}

/// Where an offset from the image's centre goes when the camera rolls clockwise: it turns anticlockwise.
fn rolled(offset: DVec2, roll: f64) -> DVec2 {
    DVec2::from_angle(-roll.to_radians()).rotate(offset)
}

#[test]
fn a_roll_turns_the_image_about_its_centre() {
    let dir = marked_terrain();
    let focal_px = 100.0 / 22.5_f64.to_radians().tan();
    for roll in [30.0, -120.0] {
        let image = dir.render(&format!("dem.tif photo.tif {UNLIT} --roll={roll}"), EYE, TARGET);
        assert_mark_at(&image, IMAGE_CENTER + rolled(MARK_IN_VIEW.truncate() / MARK_IN_VIEW.z * focal_px, roll));
    }
}

#[test]
fn the_edges_of_an_off_axis_image_are_at_its_four_tangents() {
    let flags = format!("dem.tif photo.tif {UNLIT} --set view.off_axis=[0.05,0.65,-0.4,0.2]");
    let from_top_left = MARK_IN_VIEW.truncate() / MARK_IN_VIEW.z - DVec2::new(0.05, -0.2);
    assert_mark_at(&marked_terrain().render(&flags, EYE, TARGET), from_top_left / 0.6 * 2.0 * IMAGE_CENTER);
}

#[test]
fn a_lit_off_axis_image_matches_the_crop_of_a_wider_image() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(200, 10.0), hill_height);
    let render = |flags: &str| {
        let flags = format!("dem.tif --samples 1 --set sun.elevation=15 --roll 10 {flags}");
        dir.render(&flags, [0.0, -700.0, 900.0], [-200.0, 0.0, 700.0])
    };
    // The wide image has a focal length of 160 pixels, so these tangents are its bottom right quarter.
    let wide = render("--size 320x320 --fov 90");
    let off_axis = render("--size 160x160 --set view.off_axis=[0,1,-1,0]");
    let colors = wide.colors.chunks(320).skip(160).flat_map(|row| &row[160..]).copied().collect();
    let difference = off_axis.mean_difference(&TestImage { width: 160, colors, positions: Vec::new() });
    assert!(off_axis.surface_pixels().count() > 10_000 && difference < 1.5, "{difference}");
}

#[test]
fn an_orthographic_view_from_above_shows_a_tall_block_on_its_footprint_with_no_side() {
    let dir = marked_terrain();
    write_block(&dir);
    // The eye is lower than the roof.
    let image =
        dir.render(&format!("dem.tif photo.tif buildings.csv {UNLIT} {ORTHOGRAPHIC}"), [0.0, 0.0, 110.0], TARGET);
    assert_mark_at(&image, IMAGE_CENTER + DVec2::new(MARK.x, -MARK.y));
    for (index, position) in image.positions.iter().enumerate() {
        let expected = DVec2::new((index % 320) as f64 - 159.5, 99.5 - (index / 320) as f64);
        let is_on_footprint = (expected - DVec2::new(-100.0, 0.0)).abs().max_element() < 20.0;
        let height = if is_on_footprint { 180.0 } else { 100.0 };
        assert!(position.abs_diff_eq(expected.extend(height), 0.01), "{position} at {expected}");
    }
}

#[test]
fn an_oblique_orthographic_view_draws_at_the_same_scale_at_every_distance() {
    let dir = marked_terrain();
    write_block(&dir);
    for roll in [0.0, 25.0] {
        let flags = format!("dem.tif photo.tif buildings.csv {UNLIT} {ORTHOGRAPHIC} --roll {roll}");
        let image = dir.render(&flags, EYE, TARGET);
        assert_mark_at(&image, IMAGE_CENTER + rolled(MARK_IN_VIEW.truncate(), roll));
        // The roof is 40 m by 40 m times the sine of the pitch. The wall is 40 m by 80 m times its cosine.
        let count_between = |low: f64, high: f64| {
            image.surface_pixels().filter(|(position, _)| (low..high).contains(&position.z)).count()
        };
        assert!(count_between(179.99, 180.01).abs_diff(960) < 30 && count_between(100.01, 179.99).abs_diff(2560) < 30);
    }
}

#[test]
fn a_level_orthographic_view_is_an_elevation_drawing() {
    let dir = marked_terrain();
    write_block(&dir);
    // The block is behind the eye.
    let image =
        dir.render(&format!("dem.tif buildings.csv {UNLIT} {ORTHOGRAPHIC}"), [0.0, 300.0, 130.0], [0.0, 400.0, 130.0]);
    let [min, max] = image.bounds_above(100.1);
    assert!(min.abs_diff_eq(DVec3::new(-119.5, -20.0, 100.5), 0.01), "{min}");
    assert!(max.abs_diff_eq(DVec3::new(-80.5, -20.0, 179.5), 0.01), "{max}");
}

#[test]
fn an_orthographic_view_draws_lines_at_one_width_and_hides_them_behind_a_block() {
    let dir = TestDir::with_flat_terrain(120);
    write_block(&dir);
    let roads = [("LINESTRING(-300 -140,300 -140)", "1"), ("LINESTRING(-300 60,300 60)", "2")];
    dir.write_wkt_csv("roads.csv", "id", &roads);
    let flags = format!(
        "dem.tif photo.tif buildings.csv roads.csv {UNLIT} {ORTHOGRAPHIC} --set layers.roads.color=#ff0000 \
         --set layers.roads.width_px=6 --scale 1"
    );
    // The eye is between the two roads.
    let red = dir.render(&flags, [0.0, -8.0, 106.0], TARGET).pixels_where(is_red);
    let rows_in_column =
        |x: f64| red.iter().filter(|pixel| pixel.x == x).map(|pixel| pixel.y as u32).collect::<Vec<_>>();
    // The roads are 84 m below and 36 m above the centre of the image.
    assert_eq!(rows_in_column(200.0), (61..67).chain(181..187).collect::<Vec<_>>());
    assert_eq!(rows_in_column(60.0), (181..187).collect::<Vec<_>>());
}

#[test]
fn a_lit_orthographic_image_depends_neither_on_where_the_eye_is_along_its_axis_nor_on_tiling() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(200, 10.0), hill_height);
    dir.write_wkt_csv("town.csv", "kind,height", &[("POINT(-150 -200)", "building,60"), ("POINT(90 -250)", "tree,70")]);
    dir.write_wkt_csv("roads.csv", "name", &[("LINESTRING(-400 -400,0 0,400 300)", "Summit Path")]);
    let render = |along_m: f64, flags: &str| {
        let flags = format!(
            "dem.tif town.csv roads.csv --size 240x150 --samples 1 --set view.orthographic=true \
             --set view.orthographic_height_m=700 --set sun.elevation=20 --set look.water_level_m=480 \
             --set layers.roads.label=name --set layers.roads.dash_px=8 {flags}"
        );
        let on_axis = |distance_m: f64| [0.0, 0.8 * distance_m, 560.0 - 0.6 * distance_m];
        dir.render(&flags, on_axis(along_m), on_axis(along_m + 100.0))
    };
    let in_front = render(-3000.0, "");
    for other in [render(400.0, ""), render(-3000.0, "--tile 100")] {
        assert!(in_front.fraction_different(&other, 4) < 0.005, "{}", in_front.fraction_different(&other, 4));
    }
}
