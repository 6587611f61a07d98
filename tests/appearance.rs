//! The natural appearance of the terrain and the atmosphere: detail textures, water and fog.

use glam::{DVec2, DVec3};

use crate::test_dir::{SquareGrid, TestDir, TestImage, hill_height, srgb_to_linear};

/// The sun elevation at which flat terrain is rendered in the colour of its imagery.
const REFERENCE_SUN: &str = "--set sun.elevation=35";

fn flat_terrain(color: [u8; 3]) -> TestDir {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(400, 30.0), |_| 0.0);
    dir.write_raster("photo.tif", SquareGrid::new(402, 30.0), |_| color);
    dir
}

/// The standard deviation of the terrain's linear green channel, divided by its mean.
fn relative_deviation(image: &TestImage) -> f64 {
    let mean = image.mean_color_where(|_| true).y;
    let squares: Vec<_> =
        image.surface_pixels().map(|(_, color)| (srgb_to_linear(color).y / mean - 1.0).powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

#[test]
fn a_photo_keeps_its_colour_with_and_without_detail() {
    for color in [[70, 110, 50], [190, 150, 110], [130, 130, 135]] {
        let dir = flat_terrain(color);
        let view = |detail| {
            let args = format!("dem.tif photo.tif {REFERENCE_SUN} --set look.detail={detail}");
            dir.render(&args, [0.0, 0.0, 6.0], [0.0, 12.0, 0.0])
        };
        let plain = view(0);
        let detailed = view(1);
        assert!(
            relative_deviation(&plain) < 0.02 && relative_deviation(&detailed) > 0.08,
            "{}",
            relative_deviation(&detailed)
        );
        for (image, tolerance) in [(plain, 0.03), (detailed, 0.06)] {
            let ratio = image.mean_color_where(|_| true) / srgb_to_linear(color);
            assert!(ratio.abs_diff_eq(DVec3::ONE, tolerance), "{ratio} for {color:?}");
        }
    }
}

#[test]
fn a_custom_texture_colours_terrain_without_imagery_and_an_empty_texture_folder_is_reported() {
    let dir = flat_terrain([0; 3]);
    std::fs::create_dir(dir.path("own")).unwrap();
    let (status, message) = dir.status_and_stderr("render dem.tif -o a.png --size 32x32 --set look.materials=own");
    assert!(status == 1 && message.contains("own") && message.contains("grass"), "{message}");

    for name in ["own/Grass.TIF", "own/soil.tif"] {
        dir.write_raster(name, SquareGrid::new(64, 1.0), |pos| [20, 40, if pos.x > 0.0 { 220_u8 } else { 120 }]);
    }
    let image = dir.render("dem.tif --set look.materials=own", [0.0, 0.0, 2.0], [0.0, 3.0, 0.0]);
    let mean = image.mean_color_where(|_| true);
    assert!(mean.z > 5.0 * mean.y && relative_deviation(&image) > 0.01, "{mean}");
}

/// Koschmieder defines visibility as the distance at which 2% of the contrast remains.
#[test]
fn fog_leaves_two_percent_of_contrast_at_its_visibility_distance() {
    let contrast = |settings: &str, eye_m: f64| {
        let args = format!("dem.tif photo.tif {REFERENCE_SUN} --set look.detail=0 --set look.relight=0 {settings}");
        let [dark, light] = [0, 110].map(|shade| {
            let image =
                flat_terrain([shade; 3]).render(&format!("{args} --fov 2"), [0.0, 0.0, eye_m], [0.0, 500.0, 0.0]);
            image.mean_color_where(|point| (point.y - 500.0).abs() < 10.0).y
        });
        (light - dark) / srgb_to_linear([110; 3]).y
    };
    let transmittance = |metres: f64| 0.02_f64.powf(metres / 2000.0);
    let uniform = contrast("--set look.visibility_km=2", 100.0);
    assert!((uniform / transmittance(500.0_f64.hypot(100.0)) - 1.0).abs() < 0.1, "{uniform}");
    let valley = contrast("--set look.valley_fog_top_m=200 --set look.valley_fog_visibility_km=2", 500.0);
    // Only the lowest 40% of the ray is in the valley fog.
    assert!((valley / transmittance(0.4 * 500.0_f64.hypot(500.0)) - 1.0).abs() < 0.1, "{valley}");
    // At any zoom, an orthographic view looks through the 800 m of fog that are above the terrain.
    for height_m in [20, 1000] {
        let lens = format!("--set view.orthographic=true --set view.orthographic_height_m={height_m}");
        // A thicker fog would leave too little contrast to measure with 8 bits.
        let remaining = contrast(&format!("{lens} --set look.visibility_km=8"), 5000.0) / contrast(&lens, 5000.0);
        assert!((remaining / 0.02_f64.powf(800.0 / 8000.0) - 1.0).abs() < 0.05, "{remaining}");
    }
}

#[test]
fn distant_terrain_fades_into_the_sky_with_no_visible_edge() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(500, 3000.0), |_| 0.0);
    let image = dir.render(
        "dem.tif --set view.curvature=false --set look.detail=0 --fov 4",
        [0.0, -7e5, 3000.0],
        [0.0, 0.0, 0.0],
    );
    let column: Vec<_> = image.colors.iter().skip(160).step_by(image.width).collect();
    let is_smooth = |pair: &[&[u8; 3]]| (0..3).all(|channel| pair[0][channel].abs_diff(pair[1][channel]) <= 3);
    assert!(column.windows(2).all(is_smooth), "{column:?}");
}

#[test]
fn water_from_a_level_or_a_polygon_reflects_the_hill_and_the_sky() {
    let dir = TestDir::new();
    let height = |pos: DVec2| (hill_height(pos) - 0.1 * pos.x - 505.0).max(0.0);
    dir.write_dem("dem.tif", SquareGrid::new(800, 10.0), height);
    dir.write_dem("deep.tif", SquareGrid::new(800, 10.0), |pos| if height(pos) > 0.0 { height(pos) } else { -30.0 });
    dir.write_raster("photo.tif", SquareGrid::new(800, 10.0), |pos| {
        if height(pos) > 0.0 { [240_u8, 20, 20] } else { [20, 20, 20] }
    });
    let corners = [(-3000.0, -3900.0), (-3000.0, -600.0), (3000.0, -600.0), (3000.0, -3900.0)];
    dir.write_polygons("lake.shp", [vec![corners.map(DVec2::from).to_vec()]]);
    for water in ["deep.tif --set look.water_level_m=0", "dem.tif lake.shp --set layers.lake.water=true"] {
        let image = dir.render(&format!("photo.tif {water} --set sun.azimuth=180"), [0.0, -1500.0, 20.0], [0.0; 3]);
        let [under_hill, beside] = [160, 20].map(|column| srgb_to_linear(image.colors[115 * image.width + column]));
        assert!(under_hill.x > 3.0 * under_hill.z && under_hill.x > 0.2, "{under_hill} with {water}");
        assert!(beside.z > beside.x && beside.z > 0.2, "{beside} with {water}");
    }
}
