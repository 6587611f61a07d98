//! The natural look of the ground and the air: detail textures, water and fog.

use glam::{DVec2, DVec3};

use crate::place::{Picture, Place, Square, hill, linear};

/// A sun under which level ground shows its own colour.
const REFERENCE_SUN: &str = "--set sun.elevation=35";

fn level_ground(color: [u8; 3]) -> Place {
    let place = Place::new();
    place.dem("dem.tif", Square::new(400, 30.0), |_| 0.0);
    place.raster("photo.tif", Square::new(402, 30.0), |_| color);
    place
}

fn deviation(picture: &Picture) -> f64 {
    let mean = picture.mean(|_| true).y;
    let squares: Vec<_> = picture.ground().map(|(_, color)| (linear(color).y / mean - 1.0).powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

#[test]
fn a_photo_keeps_its_colour_with_and_without_detail() {
    for color in [[70, 110, 50], [190, 150, 110], [130, 130, 135]] {
        let place = level_ground(color);
        let view = |detail| {
            let words = format!("dem.tif photo.tif {REFERENCE_SUN} --set look.detail={detail}");
            place.render(&words, [0.0, 0.0, 6.0], [0.0, 12.0, 0.0])
        };
        let (plain, detailed) = (view(0), view(1));
        assert!(deviation(&plain) < 0.02 && deviation(&detailed) > 0.08, "{}", deviation(&detailed));
        for (picture, tolerance) in [(plain, 0.03), (detailed, 0.06)] {
            let ratio = picture.mean(|_| true) / linear(color);
            assert!(ratio.abs_diff_eq(DVec3::ONE, tolerance), "{ratio} for {color:?}");
        }
    }
}

#[test]
fn a_users_texture_colours_bare_ground_and_a_wrong_folder_is_named() {
    let place = level_ground([0; 3]);
    std::fs::create_dir(place.path("own")).unwrap();
    let (status, message) = place.fail("render dem.tif -o a.png --size 32x32 --set look.materials=own");
    assert!(status == 1 && message.contains("own") && message.contains("grass"), "{message}");

    for name in ["own/Grass.TIF", "own/soil.tif"] {
        place.raster(name, Square::new(64, 1.0), |at| [20, 40, if at.x > 0.0 { 220_u8 } else { 120 }]);
    }
    let picture = place.render("dem.tif --set look.materials=own", [0.0, 0.0, 2.0], [0.0, 3.0, 0.0]);
    let mean = picture.mean(|_| true);
    assert!(mean.z > 5.0 * mean.y && deviation(&picture) > 0.01, "{mean}");
}

/// Koschmieder's definition.
#[test]
fn fog_leaves_two_percent_of_contrast_at_its_visibility() {
    let contrast = |settings: &str, eye_m: f64| {
        let words = format!("dem.tif photo.tif {REFERENCE_SUN} --set look.detail=0 --set look.relight=0 {settings}");
        let [dark, light] = [0, 110].map(|shade| {
            let picture =
                level_ground([shade; 3]).render(&format!("{words} --fov 2"), [0.0, 0.0, eye_m], [0.0, 500.0, 0.0]);
            picture.mean(|point| (point.y - 500.0).abs() < 10.0).y
        });
        (light - dark) / linear([110; 3]).y
    };
    let through = |metres: f64| 0.02_f64.powf(metres / 2000.0);
    let even = contrast("--set look.visibility_km=2", 100.0);
    assert!((even / through(500.0_f64.hypot(100.0)) - 1.0).abs() < 0.1, "{even}");
    let valley = contrast("--set look.valley_fog_top_m=200 --set look.valley_fog_visibility_km=2", 500.0);
    assert!((valley / through(0.4 * 500.0_f64.hypot(500.0)) - 1.0).abs() < 0.1, "{valley}");
}

#[test]
fn far_ground_meets_the_sky_with_no_line() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(500, 3000.0), |_| 0.0);
    let picture = place.render(
        "dem.tif --set view.curvature=false --set look.detail=0 --fov 4",
        [0.0, -7e5, 3000.0],
        [0.0, 0.0, 0.0],
    );
    let column: Vec<_> = picture.colors.iter().skip(160).step_by(picture.width).collect();
    let is_smooth = |pair: &[&[u8; 3]]| (0..3).all(|channel| pair[0][channel].abs_diff(pair[1][channel]) <= 3);
    assert!(column.windows(2).all(is_smooth), "{column:?}");
}

#[test]
fn a_level_and_a_polygon_both_mirror_the_hill_and_the_sky() {
    let place = Place::new();
    let height = |at: DVec2| (hill(at) - 0.1 * at.x - 505.0).max(0.0);
    place.dem("dem.tif", Square::new(800, 10.0), height);
    place.dem("deep.tif", Square::new(800, 10.0), |at| if height(at) > 0.0 { height(at) } else { -30.0 });
    place.raster(
        "photo.tif",
        Square::new(800, 10.0),
        |at| if height(at) > 0.0 { [240_u8, 20, 20] } else { [20, 20, 20] },
    );
    let corners = [(-3000.0, -3900.0), (-3000.0, -600.0), (3000.0, -600.0), (3000.0, -3900.0)];
    place.polygons("lake.shp", [vec![corners.map(DVec2::from).to_vec()]]);
    for water in ["deep.tif --set look.water_level_m=0", "dem.tif lake.shp --set layers.lake.water=true"] {
        let picture = place.render(&format!("photo.tif {water} --set sun.azimuth=180"), [0.0, -1500.0, 20.0], [0.0; 3]);
        let [under_hill, beside] = [160, 20].map(|column| linear(picture.colors[115 * picture.width + column]));
        assert!(under_hill.x > 3.0 * under_hill.z && under_hill.x > 0.2, "{under_hill} with {water}");
        assert!(beside.z > beside.x && beside.z > 0.2, "{beside} with {water}");
    }
}
