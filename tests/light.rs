//! The light that the ground receives: its energy, its shadows, and how it settles.

use std::sync::Arc;
use std::time::Duration;

use escarp_data::pyramid::Cache;
use escarp_data::scene::{Camera, DebugView, Edit, Scene};
use escarp_data::site::Opened;
use escarp_render::{Canvas, Gpu, Quality, Renderer, Shot, Viewpoint};
use glam::{DVec2, DVec3, UVec2};

use crate::place::{CENTER, Picture, Place, Square, hill, linear};

/// The depth and half the width of a north-south valley, so its sides slope at 45°.
const RIM_M: f64 = 300.0;
const SITE: Square = Square::new(801, 10.0);

/// Its west and east sides have these shades of grey.
fn valley(shades: [u8; 2]) -> Place {
    let place = Place::new();
    place.dem("dem.tif", SITE, |at| at.x.abs().min(RIM_M));
    place.raster("paint.tif", Square::new(802, 10.0), |at| [shades[usize::from(at.x > 0.0)]; 3]);
    place
}

fn from_above(place: &Place, settings: &str) -> Picture {
    let words = format!("dem.tif paint.tif --size 480x320 --set view.curvature=false {settings}");
    place.render(&words, [0.0, -1.0, 1100.0], [0.0; 3])
}

/// A debug view's light, in a strip along the valley.
fn light_at(picture: &Picture, x: f64) -> f64 {
    2.0 * picture.mean(|point| (point.x - x).abs() < 10.0).y
}

/// The share of a side's view that the other side fills, `x` metres from the floor. For an endless
/// valley that is (1 - cos φ) / 2, where φ is the angle between the floor and the far rim.
fn share_of_other_side(x: f64) -> f64 {
    let here = DVec2::splat(x);
    (1.0 - (-here).angle_to(DVec2::new(-RIM_M, RIM_M) - here).cos()) / 2.0
}

const STRIPS: [f64; 4] = [60.0, 120.0, 180.0, 240.0];

#[track_caller]
fn assert_within_5_percent(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 0.05, "{found} is not {expected}");
}

#[test]
fn a_black_valley_gets_the_share_of_the_sky_that_it_sees() {
    let picture = from_above(&valley([0, 0]), "--set look.sky=overcast --set look.debug=irradiance");
    for x in STRIPS {
        assert_within_5_percent(light_at(&picture, x) / light_at(&picture, 450.0), 1.0 - share_of_other_side(x));
    }
}

/// What a white valley hides of the sky, it gives back over many bounces.
#[test]
fn a_white_valley_is_as_bright_as_open_ground() {
    let picture = from_above(&valley([255, 255]), "--set look.sky=overcast --set look.debug=irradiance");
    STRIPS.into_iter().for_each(|x| assert_within_5_percent(light_at(&picture, x), light_at(&picture, 450.0)));
}

#[test]
fn a_sunlit_side_lights_the_other_by_its_albedo_and_its_share_of_the_view() {
    let place = valley([220, 0]);
    let view =
        |debug| from_above(&place, &format!("--set sun.azimuth=90 --set sun.elevation=50 --set look.debug={debug}"));
    let (sunlit, bounce) = (light_at(&view("irradiance"), -150.0), view("bounce"));
    for x in STRIPS {
        assert_within_5_percent(light_at(&bounce, x), linear([220; 3]).y * sunlit * share_of_other_side(x));
    }
}

#[test]
fn a_ridge_far_behind_the_camera_casts_a_soft_shadow_of_the_right_length() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(1500, 40.0), |at| (2000.0 - (at.x + 25_000.0).abs()).clamp(0.0, 1500.0));
    let reach = 1500.0 / 3.0_f64.to_radians().tan() - 24_500.0;
    let words =
        "dem.tif --set view.curvature=false --set look.debug=irradiance --set sun.azimuth=270 --set sun.elevation=3";
    let picture = place.render(words, [-5000.0, 0.0, 22_000.0], [reach, 0.0, 0.0]);
    let red_at = |x: f64| picture.mean(|point| (point.x - reach - x).abs() < 300.0 && point.y.abs() < 5000.0).x;
    let sun_share = |x| (red_at(x) - red_at(-8000.0)) / (red_at(11_000.0) - red_at(-8000.0));
    assert!(red_at(11_000.0) > 1.2 * red_at(-8000.0), "a sun this low adds little to level ground, but it shows");
    assert!((sun_share(0.0) - 0.5).abs() < 0.15, "{}", sun_share(0.0));
    assert!((0.01..0.45).contains(&sun_share(-1000.0)) && (0.55..0.99).contains(&sun_share(1000.0)));
}

/// Acne, a seam between tiles or levels, and terraces would each show here. Raw terraces would be dark.
#[test]
fn an_even_slope_under_a_low_sun_is_evenly_lit() {
    for (rounded, tolerance) in [(false, 0.03), (true, 0.1)] {
        let place = Place::new();
        let height = |at: DVec2| 100.0 + 0.05 * at.x + 0.02 * at.y;
        place.dem("dem.tif", Square::new(1200, 2.0), |at| if rounded { height(at).round() } else { height(at) });
        let words = "dem.tif --set look.debug=irradiance --set sun.azimuth=90 --set sun.elevation=12";
        let picture = place.render(words, [0.0, -900.0, 130.0], [0.0, -700.0, 86.0]);
        let is_inner = |point: DVec3| point.truncate().abs().max_element() < 1000.0;
        let mean = picture.mean(is_inner).y;
        let errors =
            picture.ground().filter(|it| is_inner(it.0)).map(|(_, color)| (linear(color).y / mean - 1.0).abs());
        let worst = errors.fold(0.0, f64::max);
        assert!(worst < tolerance, "{worst}, rounded: {rounded}");
    }
}

#[test]
fn a_lit_picture_is_the_same_each_time_and_in_pieces() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(500, 4.0), hill);
    let view = || place.render("dem.tif --size 2100x90 --fov 4", [0.0, -1500.0, 800.0], [0.0, 0.0, 600.0]);
    let picture = view();
    assert_eq!(picture.share_unlike(&view(), 0), 0.0);
    let step = |column: usize| -> u32 {
        picture.colors.chunks(picture.width).map(|row| u32::from(row[column][1].abs_diff(row[column + 1][1]))).sum()
    };
    assert!(step(1049) <= (1030..1070).filter(|&column| column != 1049).map(step).max().unwrap() * 5 / 4);
}

#[test]
fn a_moved_sun_settles_within_thirty_frames() {
    let place = valley([220, 220]);
    let mut scene = Scene::default();
    scene.apply(Edit::AddLayers(escarp_data::source::layers_in(&[place.path("dem.tif"), place.path("paint.tif")])));
    scene.look.debug = DebugView::Bounce;
    let site = Opened::new(&scene, &Cache::at(place.path("cache")), &Opened::default()).site.unwrap();
    site.prepare().unwrap();
    let camera = Camera { eye: CENTER.extend(800.0), heading: 0.0, pitch: -89.0 };
    let viewpoint = Viewpoint::new(camera, &scene.view, UVec2::new(240, 160));
    let mut renderer = Renderer::new(Gpu::headless().unwrap(), &scene.view, Arc::new(|| ()));
    let canvas = Canvas::new(&renderer.gpu, viewpoint.size);

    let mut after = |frames: u32, azimuth: f64| {
        scene.sun.azimuth = azimuth;
        let quality = Quality::full(&scene.view);
        let shot = Shot { site: &site, scene: &scene, viewpoint, quality, velocity: None, shows_overlay: false };
        while (renderer.select(&shot), renderer.stats.missing_tiles).1 > 0 {
            renderer.receive(Duration::from_millis(50));
        }
        (0..frames).for_each(|_| renderer.draw(&shot, &canvas, 0));
        canvas.read_picture(&renderer.gpu)().unwrap().into_iter().map(|color| linear(color).y).collect::<Vec<_>>()
    };
    let (morning, evening, settled) = (after(150, 90.0), after(30, 270.0), after(150, 270.0));
    let error = |light: &[f64]| {
        light.iter().zip(&settled).map(|(a, b)| (a - b).abs()).sum::<f64>() / settled.iter().sum::<f64>()
    };
    assert!(error(&morning) > 0.5 && error(&evening) < 0.06, "{} and {}", error(&morning), error(&evening));
}
