//! Finding the way about the scene and the window.

use eframe::egui::{MouseWheelSource, MouseWheelUnit, TouchPhase};

use super::*;

impl Desk {
    pub(super) fn camera(&self) -> Camera {
        self.scene().camera.unwrap()
    }

    fn is_centred_on(&self, at: [f64; 2]) -> bool {
        self.spot(at).distance(self.harness.get_by_label("3D view").rect().center()) < 4.0
    }

    fn scroll(&mut self, x: f32, y: f32, modifiers: Modifiers) {
        self.harness.hover_at(self.harness.get_by_label("3D view").rect().center());
        let event = Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta: vec2(x, y),
            phase: TouchPhase::Move,
            source: MouseWheelSource::Trackpad,
            modifiers,
        };
        self.harness.event_modifiers(event, modifiers);
        self.settle();
    }
}

#[test]
fn a_coordinate_is_found_in_any_spelling() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    let site = desk.window().session.site().unwrap().clone();
    let spellings = [
        "499500 5200400",
        "499,500.0, 5,200,400.0",
        "499 500,0; 5 200 400,0",
        "5200400 N 499500 E",
        "46.957128, -123.006571",
        "(-123.006571 46.957128)",
        "46,957128; -123,006571",
        "46°57'25.66\"N 123°0'23.66\"W",
        "W 123 0.3943 N 46 57.4277",
        "46°57′25.66″n,123°00′23.66″w",
    ];
    for text in spellings {
        let found = site.locate(text, 0.0).map(|at| at - CENTER);
        assert!(found.as_ref().is_ok_and(|at| at.distance(DVec2::new(-500.0, 400.0)) < 1.0), "{text}: {found:?}");
    }
    desk.fill("Go to", spellings[7]);
    assert!(desk.is_centred_on([-500.0, 400.0]));
    for (text, fault) in [("Paris", "Type two coordinates"), ("48.85, 2.35", "off the ground")] {
        desk.fill("Go to", text);
        assert!(desk.shows(fault) && desk.is_centred_on([-500.0, 400.0]));
    }
}

#[test]
fn the_inset_the_compass_a_layer_and_the_trackpad_move_the_view() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif", "road.csv"]);
    desk.click_at(desk.harness.get_by_label("Map inset").rect().lerp_inside(vec2(0.25, 0.75)));
    assert!(desk.is_centred_on([-500.0, -500.0]));
    let before = desk.camera();
    desk.scroll(100.0, 5.0, NONE);
    desk.scroll(0.0, -100.0, Modifiers::ALT);
    assert!(
        (desk.camera().heading - 30.0).abs() < 1.0 && desk.camera().pitch > before.pitch + 5.0,
        "{:?}",
        desk.camera()
    );
    desk.press("Compass");
    assert!(desk.camera().heading.to_radians().sin().abs() < 1e-3 && desk.is_centred_on([-500.0, -500.0]));

    desk.harness.get_by_label("road").click();
    desk.settle();
    desk.press("Zoom to layer");
    let (view, ends) =
        (desk.harness.get_by_label("3D view").rect(), [[-300.0, -300.0], [300.0, -300.0]].map(|at| desk.spot(at)));
    assert!(ends.iter().all(|&end| view.contains(end)) && ends[0].distance(ends[1]) > view.width() * 0.7);
    desk.key(NONE, Key::F1);
    assert!(desk.shows("Keys and gestures") && desk.shows("Ctrl+Shift+Z"));
}

#[test]
fn a_typed_camera_is_bookmarked_with_its_layers_and_a_plan_keeps_the_scale() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif", "road.csv"]);
    desk.key(NONE, Key::C);
    let fields = [
        ("Position", "500200 5200000"),
        ("Above ground", "12"),
        ("Bearing", "-95"),
        ("Pitch", "-8"),
        ("Focal length", "50"),
    ];
    for (label, text) in fields {
        desk.fill(label, text);
        desk.wait_until(|desk| desk.window().way.camera.is_placed());
    }
    let typed = desk.camera();
    assert!(
        typed.eye.distance((CENTER + DVec2::X * 200.0).extend(162.0)) < 1e-3 && (typed.heading + 95.0).abs() < 0.01
    );
    assert!(typed.pitch == -8.0 && (desk.scene().view.fov - 26.99).abs() < 0.01);
    desk.key(NONE, Key::Escape);
    desk.press("Show road");
    desk.press("Bookmark this view");

    desk.press("Show road");
    desk.press("Frame all");
    let anchor =
        desk.window().controls.anchor(&desk.window().session, &desk.window().live).unwrap().truncate() - CENTER;
    let across = desk.camera().right().truncate() * 10.0;
    let scale = |desk: &Desk| desk.spot((anchor + across).into()).distance(desk.spot(anchor.into()));
    let before = scale(&desk);
    desk.press("Top-down");
    assert!(
        desk.scene().view.orthographic
            && desk.is_centred_on(anchor.into())
            && (scale(&desk) / before - 1.0).abs() < 0.1
    );
    desk.press("Orbit");
    desk.press("View 1");
    assert_eq!((desk.camera(), desk.scene().layers.iter().filter(|layer| layer.visible).count()), (typed, 1));
}

#[test]
fn a_wall_stops_the_walker_and_a_tree_does_not() {
    let folder = site();
    let square = "499950 5200020,500050 5200020,500050 5200040,499950 5200040,499950 5200020";
    std::fs::write(folder.path().join("buildings.csv"), format!("wkt,height\n\"POLYGON(({square}))\",8\n")).unwrap();
    std::fs::write(folder.path().join("trees.csv"), "wkt,height\nPOINT(500000 5200010),4\n").unwrap();
    let mut desk = Desk::open(folder.path(), &["dem.tif", "buildings.csv", "trees.csv"]);
    desk.press("Walk");
    desk.click(&[[0.0, 0.0]]);
    desk.harness.key_down(Key::W);
    desk.harness.run_steps(170);
    let reached = desk.camera().eye.truncate() - CENTER;
    assert!((19.2..19.9).contains(&reached.y) && reached.x.abs() < 3.0, "{reached}");
}

#[test]
fn a_dense_screen_has_lines_as_wide_and_clicks_as_true() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif", "road.csv"]);
    let mut inked = |scale: f32| {
        desk.harness.set_pixels_per_point(scale).step();
        desk.harness.set_size(vec2(1200.0, 800.0));
        desk.settle();
        desk.wait_until(|desk| desk.window().live.is_finished());
        let live = &desk.window().live;
        let colors = live.eyes()[0].canvas.read_picture(&live.renderer.gpu)().unwrap();
        colors.iter().filter(|[red, _, blue]| *red > 200 && *blue < 110).count() as f32 / (scale * scale)
    };
    let (plain, dense) = (inked(1.0), inked(2.0));
    assert!(plain > 500.0 && (dense / plain - 1.0).abs() < 0.3, "{plain} {dense}");
    desk.pick_up("Point");
    desk.click(&[[-200.0, 100.0]]);
    assert!(desk.item().points[0].distance(CENTER + DVec2::new(-200.0, 100.0)) < 1.0);
}

#[test]
fn the_cache_is_shown_and_cleared_under_an_open_scene() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    let stale = folder.path().join("cache/0.escarp-tiles");
    std::fs::create_dir_all(folder.path().join("cache")).and(std::fs::write(&stale, vec![0; 3 << 20])).unwrap();
    ["File", "Tile cache…"].into_iter().for_each(|label| desk.press(label));
    assert!(desk.shows("It holds 3."));
    desk.press("Clear");
    assert!(desk.shows("Freed 3.00 MiB") && !stale.exists());
    desk.press("Close");
    assert!(!desk.shows("It holds") && desk.window().session.opened.errors().next().is_none());
}
