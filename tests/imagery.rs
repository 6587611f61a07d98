//! Pictures in the forms that they come in, and several at once.

use crate::place::{CENTER, Place, Square};

const SQUARE: Square = Square::new(100, 10.0);

fn color(place: &Place, words: &str, x: f64, y: f64) -> [u8; 3] {
    place.plan(&format!("dem.tif photo.tif {words}"), 4.0).color_at(x, y)
}

#[test]
fn pictures_stack_in_order_with_their_opacity() {
    let place = Place::level(100);
    place.raster("top.tif", SQUARE, |_| [200_u8, 0, 50]);
    assert_eq!(color(&place, "top.tif", 0.0, 0.0), [200, 0, 50]);
    assert_eq!(color(&place, "top.tif --set layers.top.opacity=0.5", 0.0, 0.0), [150, 50, 75]);
}

#[test]
fn bands_and_stretch_can_be_chosen() {
    let place = Place::level(100);
    place.raster("scene.tif", SQUARE, |_| [1000_u16, 1400, 2000, 3000, 500]);
    let chosen = "scene.tif --set layers.scene.bands=[4,3,1] --set layers.scene.stretch=[1000,3000]";
    assert_eq!(color(&place, chosen, 0.0, 0.0), [255, 128, 0]);
    assert!(place.fail("info scene.tif --set layers.scene.bands=[6]").1.contains("from 1 to 5"));
}

#[test]
fn a_fourth_band_is_opacity_only_if_it_looks_like_it() {
    let place = Place::level(100);
    place.raster("naip.tif", SQUARE, |at| [200, 40, 40, (110.0 + at.x / 10.0) as u8]);
    place.raster("veil.tif", SQUARE, |at| [200, 40, 40, if at.x > 0.0 { 255_u8 } else { 0 }]);
    assert_eq!(color(&place, "naip.tif", 0.0, 0.0), [200, 40, 40]);
    assert!(place.findings("naip.tif").contains("infrared"));
    assert!(color(&place, "naip.tif --set layers.naip.alpha=true", 0.0, 0.0)[0] < 150);
    assert_eq!([-200.0, 200.0].map(|x| color(&place, "veil.tif", x, 0.0)), [[100; 3], [200, 40, 40]]);
}

#[test]
fn a_black_collar_is_pointed_out_and_clears_on_request() {
    let place = Place::level(100);
    place.raster("scene.tif", SQUARE, |at| if at.abs().element_sum() > 500.0 { [0_u8; 3] } else { [0, 90, 0] });
    assert!(place.findings("scene.tif").contains("set layers.scene.nodata=0"));
    let cleared = |x, y| color(&place, "scene.tif --set layers.scene.nodata=0", x, y);
    assert_eq!([cleared(400.0, 300.0), cleared(0.0, 0.0)], [[100; 3], [0, 90, 0]]);
    place.raster("edge.tif", SQUARE, |at| if at.x > 300.0 { [0_u8; 3] } else { [0, 90, 0] });
    assert!(place.findings("edge.tif").contains("set layers.edge.nodata=0"));
}

#[test]
fn one_band_drapes_through_a_ramp() {
    let place = Place::level(100);
    place.dem("rain.tif", SQUARE, |at| if at.x < 0.0 { 0.2 } else { 0.9 });
    let ends = [-200.0, 200.0].map(|x| color(&place, "rain.tif --set layers.rain.ramp=viridis", x, 0.0));
    assert_eq!(ends, [[68, 1, 84], [253, 231, 37]]);
}

#[test]
fn a_world_file_alone_places_a_picture() {
    let place = Place::level(100);
    place.raster("red.tif", Square::new(20, 10.0).at(300.0, 0.0), |_| [200_u8, 0, 0]);
    place.tool("gdal_translate -co WORLDFILE=YES --config GDAL_PAM_ENABLED NO red.tif scan.png");
    assert_eq!([150.0, 300.0].map(|x| color(&place, "scan.png", x, 0.0)), [[100; 3], [200, 0, 0]]);
}

#[test]
fn with_no_dem_the_ground_is_flat_and_has_no_height() {
    let place = Place::level(100);
    let seen = place.plan("photo.tif", 4.0);
    assert!(seen.is_all_ground() && seen.worst_error(|_| 0.0) < 0.01 && seen.color_at(0.0, 0.0) == [100; 3]);
    assert!(place.fail("render photo.tif -o a.png --size 64x64").1.contains("the ground is flat"));
    let (status, message) = place.fail(&format!("probe photo.tif --at {},{}", CENTER.x, CENTER.y));
    assert!(status == 1 && message.contains("no elevation"), "{message}");
}
