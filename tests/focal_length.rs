//! A focal length fixes the angle of a picture's longer side, wherever the lens is stored.

use escarp_data::kinds::kind_fields;
use escarp_scene::{Author, Project, SavedView};

use crate::test_dir::{SquareGrid, TestDir, TestImage, UNLIT, camera_flags};

/// From this height above the ground, a 50 mm lens covers 720 m along the longer side: 39.6°.
const EYE: [f64; 3] = [0.0, 0.0, 1100.0];

/// The width and the height of the ground that a picture from straight above covers.
fn covered_m(dir: &TestDir, args: &str, [width, height]: [usize; 2]) -> [f64; 2] {
    dir.run_ok(&format!("render {args} --size {width}x{height} --samples 1 -o view.png --positions view.tif"));
    let positions = dir.read_positions();
    let pixel_m = (positions[width - 1].x - positions[0].x) / (width - 1) as f64;
    [width, height].map(|side| (pixel_m * side as f64).round())
}

#[test]
fn a_50_mm_lens_spans_the_longer_side_in_a_project_a_bookmark_and_an_exported_view() {
    let dir = TestDir::with_flat_terrain(100);
    dir.run_ok(&format!("save dem.tif {UNLIT} {} --focal-length 50 -o site.escarp", camera_flags(EYE, [0.0; 3])));
    assert_eq!(covered_m(&dir, "site.escarp", [64, 36]), [720.0, 405.0]);
    std::fs::rename(dir.path("view.png"), dir.path("wide.png")).unwrap();
    assert_eq!(covered_m(&dir, &format!("dem.tif {UNLIT} --view-from wide.png"), [36, 64]), [405.0, 720.0]);
    assert_eq!(covered_m(&dir, "site.escarp --fov 53.1301", [64, 32]), [2000.0, 1000.0], "--fov stays vertical");

    let path = dir.path("site.escarp");
    let mut project = Project::read(&path, kind_fields).unwrap();
    let bookmark = SavedView::capture("Above".into(), &project.document, &project.view).unwrap();
    project.document.draft(Author::LOCAL).add_saved_view(bookmark);
    project.view.lens.set_fov(10.0);
    dir.write("site.escarp", project.to_text(&path).unwrap());
    assert_eq!(covered_m(&dir, "site.escarp --bookmark Above", [36, 64]), [405.0, 720.0]);
    assert_eq!(covered_m(&dir, "site.escarp --set view.focal_length_mm=100", [48, 48]), [360.0, 360.0]);
}

#[test]
fn a_film_keeps_its_focal_length_in_frames_of_any_shape() {
    let dir = TestDir::with_flat_terrain(0);
    dir.write_raster("photo.tif", SquareGrid::new(100, 20.0), |pos| [(128.0 + pos.y / 8.0) as u8; 3]);
    let scene = format!("dem.tif photo.tif {UNLIT} {}", camera_flags(EYE, [0.0; 3]));
    dir.run_ok(&format!("film {scene} --focal-length 50 --sun-to 90,30 --seconds 1 -o site.escarp"));
    let picture = "--size 36x64 --samples 1";
    dir.run_ok(&format!("film site.escarp {picture} --fps 1 -o frames"));
    let expected = dir.render_to_file(&format!("{scene} {picture} --fov 39.5978"), "expected.png");
    assert_eq!(TestImage::open(&dir.path("frames/frame-000000.png")).fraction_different(&expected, 1), 0.0);
}
