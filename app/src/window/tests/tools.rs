//! Each tool, from the first click to the exported file.

use std::f64::consts::PI;

use eframe::egui::os::OperatingSystem;

use super::*;

const ABOUT_THE_CONE: [[f64; 2]; 4] = [[50.0, -250.0], [550.0, -250.0], [550.0, 250.0], [50.0, 250.0]];

#[test]
fn drawings_are_placed_named_moved_undone_and_exported() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.pick_up("Mast");
    desk.fill("Or type it", "500300, 5200000");
    desk.fill("Height", "45");
    desk.fill("Name", "Mât №1");
    desk.assert_figure("top_m", 245.0, 1e-6);
    for (tool, places) in
        [("Point", &[[-300.0, 0.0]][..]), ("Line", &[[-300.0, 200.0], [0.0, 300.0]]), ("Polygon", &ABOUT_THE_CONE)]
    {
        desk.pick_up(tool);
        desk.click(places);
        desk.key(NONE, Key::Enter);
        let misses = desk.item().points.iter().zip(places).map(|(at, &truth)| at.distance(CENTER + DVec2::from(truth)));
        assert!(desk.item().points.len() == places.len() && misses.fold(0.0, f64::max) < 1.0, "{tool}");
    }
    let corner = desk.spot(ABOUT_THE_CONE[0]);
    [true, false].into_iter().for_each(|pressed| desk.button(corner, PointerButton::Secondary, pressed));
    assert_eq!(desk.item().points.len(), 3);
    desk.key(NONE, Key::Delete);
    assert_eq!(desk.scene().items.len(), 3);
    (0..2).for_each(|_| desk.key(Modifiers::COMMAND, Key::Z));
    assert_eq!(desk.scene().items[3].points.len(), 4);

    desk.click(&[[-150.0, 250.0]]);
    assert_eq!(desk.item().name, "Line", "a click on it selects it");
    desk.press("Export");
    desk.press("Export all drawings");
    desk.fill("Export the drawings", folder.path().join("plan").to_str().unwrap());
    let read =
        |kind: &str, field| column(gdal::Dataset::open(folder.path().join(format!("plan-{kind}.shp"))).unwrap(), field);
    assert_eq!(
        [read("points", "name"), read("lines", "name"), read("polygons", "name")].concat(),
        ["Mât №1", "Point", "Line", "Polygon"]
    );
    assert_eq!(read("points", "mast_m")[0].parse(), Ok(45.0));
}

#[test]
fn distance_area_and_earthworks_are_read_in_either_units() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.pick_up("Distance");
    desk.click(&[[-300.0, 0.0], [300.0, 0.0]]);
    desk.press("Finish");
    for (key, truth) in
        [("map_m", 600.0), ("slope_m", 608.3), ("ground_m", 623.6), ("bearing", 90.0), ("grade_pct", 16.67)]
    {
        desk.assert_figure(key, truth, 0.02);
    }
    desk.pick_up("Area");
    desk.click(&ABOUT_THE_CONE);
    desk.click(&ABOUT_THE_CONE[..1]);
    desk.assert_figure("surface_m2", 250_000.0 + PI * 40_000.0 * (1.25_f64.sqrt() - 1.0), 0.005);
    assert_eq!(column(desk.export("area.shp"), "dem"), ["dem, 10 m cells"]);

    desk.pick_up("Cut and fill");
    desk.click(&ABOUT_THE_CONE);
    desk.key(NONE, Key::Enter);
    desk.assert_figure("cut_m3", PI * 40_000.0 * 100.0 / 3.0, 0.005);
    desk.press("View");
    desk.press("Imperial");
    desk.fill("Level", "1000");
    desk.assert_figure("fill_m3", 250_000.0 * 204.8 - PI * 40_000.0 * 100.0 / 3.0, 0.005);
    assert!(desk.shows("acres") && (value(&desk.export("earth.tif"), [100.0, 200.0]) - 204.8).abs() < 0.01);
}

#[test]
fn a_profile_follows_a_clicked_road_and_its_chart_is_tied_to_the_view() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif", "road.csv"]);
    desk.click(&[[0.0, -300.0]]);
    desk.wait_until(|desk| desk.shows("Ridge Road"));
    desk.press("Profile along it");
    desk.assert_figure("map_m", 900.0, 1e-6);
    desk.assert_figure("climb_m", 100.0, 1e-6);
    desk.harness.hover_at(desk.spot([300.0, -100.0]));
    desk.settle();
    assert!(desk.shows("At 800.0 m: height 150.0 m, grade 50.0%"));
    desk.harness.hover_at(desk.harness.get_by_label("Chart").rect().center());
    desk.settle();
    assert!(desk.shows("At 450.0 m: height 100.0 m") || desk.shows("At 460.0 m: height 100.0 m"));
    desk.fill("Name", "=1+1");
    assert_eq!(column(desk.export("way.csv"), "name")[..2], ["'=1+1"; 2]);

    desk.pick_up("Profile");
    desk.click(&[[0.0, 0.0], [550.0, 0.0]]);
    desk.assert_figure("descent_m", 100.0, 0.03);
}

#[test]
fn sight_is_blocked_by_the_hill_and_a_viewshed_follows_its_observer() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.pick_up("Line of sight");
    desk.click(&[[0.0, 0.0], [550.0, 0.0]]);
    assert!(desk.shows("The target is hidden"));
    desk.fill("Target height", "190");
    assert!(desk.shows("The target is visible"));
    desk.key(NONE, Key::Delete);

    desk.pick_up("Mast");
    desk.click(&[[0.0, 0.0]]);
    desk.press("Who can see it");
    desk.fill("Radius", "2000");
    let places = [[-500.0, 0.0], [700.0, 0.0]];
    let seen = desk.export("west.tif");
    assert_eq!(places.map(|at| value(&seen, at)), [1.0, 0.0]);

    let hidden = |desk: &Desk| desk.window().studies.outcome(desk.item().id).unwrap().figure("hidden_m2").unwrap();
    let (before, top) = (hidden(&desk), desk.spot([300.0, 0.0]));
    desk.button(desk.spot([0.0, 0.0]), PointerButton::Primary, true);
    [top - vec2(40.0, 0.0), top].into_iter().for_each(|at| desk.harness.hover_at(at));
    desk.settle();
    assert!(before > 1e5 && hidden(&desk) == 0.0, "it follows before the button is let go");
    desk.button(top, PointerButton::Primary, false);
    assert_eq!(desk.scene().items[0].points, desk.item().points, "and the mast goes with it");

    desk.press("Add an observer");
    desk.click(&[[-200.0, 0.0]]);
    let seen = desk.export("both.tif");
    assert_eq!(places.map(|at| value(&seen, at)), [2.0, 1.0]);
}

#[test]
fn the_ground_is_coloured_contoured_flooded_and_sunned() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    for (tool, truth) in [("Slope", 26.57), ("Aspect", 270.0), ("Elevation", 150.0)] {
        desk.pick_up(tool);
        assert!((value(&desk.export(&format!("{tool}.tif")), [200.0, 0.0]) - truth).abs() < 0.1, "{tool}");
    }
    desk.fill("Breaks", "150; 120,5");
    assert!(
        matches!(&desk.item().tool, escarp_data::scene::Tool::Coloring { breaks, .. } if *breaks == [120.5, 150.0])
    );
    assert_eq!(desk.scene().items.iter().filter(|item| item.visible).count(), 1);

    desk.pick_up("Contours");
    desk.fill("Interval", "30");
    let levels: Vec<f64> = column(desk.export("lines.shp"), "height_m").iter().map(|it| it.parse().unwrap()).collect();
    assert!(levels.len() == 3 && levels.iter().sum::<f64>() == 450.0, "{levels:?}");

    desk.pick_up("Flood");
    desk.click(&[[-200.0, 0.0]]);
    desk.fill("Level", "150");
    desk.assert_figure("area_m2", 2010.0 * 2010.0 - PI * 10_000.0, 0.001);
    assert!(desk.shows("Area, at least") && value(&desk.export("flood.tif"), [0.0, 0.0]) == 50.0);

    desk.pick_up("Sun hours");
    desk.click(&[[300.0, 0.0]]);
    let daylight_h = desk.window().studies.outcome(desk.item().id).unwrap().figure("daylight_h").unwrap();
    desk.assert_figure("middle_h", daylight_h, 0.001);
    assert!(value(&desk.export("sun.tif"), [100.0, 0.0]) < daylight_h - 1.0);
}

#[test]
fn a_job_is_cancelled_and_run_again() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.pick_up("Sun hours");
    let at = desk.spot([0.0, 0.0]);
    [true, false].into_iter().for_each(|pressed| desk.button(at, PointerButton::Primary, pressed));
    // The job may be too quick for the button to show, so this does what that does.
    desk.window().studies.running().unwrap().1.cancel();
    desk.settle();
    assert!(desk.shows("Cancelled") && !desk.shows("Sunrise to sunset"));
    desk.press("Run again");
    assert!(desk.shows("Sunrise to sunset"));
}

#[test]
fn backspace_deletes_an_item_on_a_mac_alone() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.pick_up("Mast");
    desk.click(&[[0.0, 0.0]]);
    for (system, left) in [(OperatingSystem::Windows, 1), (OperatingSystem::Mac, 0)] {
        desk.harness.ctx.set_os(system);
        desk.key(NONE, Key::Backspace);
        assert_eq!(desk.scene().items.len(), left);
    }
}

#[test]
fn a_card_hears_no_key_from_behind_a_dialog() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.pick_up("Mast");
    desk.click(&[[0.0, 0.0]]);
    desk.key(NONE, Key::F1);
    desk.key(NONE, Key::Delete);
    assert_eq!(desk.scene().items.len(), 1);
    desk.key(NONE, Key::Escape);
    desk.key(NONE, Key::Delete);
    assert!(desk.scene().items.is_empty());
}
