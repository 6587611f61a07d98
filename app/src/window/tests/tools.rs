//! Each drawing and analysis tool, from the first click to the exported file.

use std::f64::consts::PI;

use eframe::egui::os::OperatingSystem;

use super::*;

/// The corners of a 500 m square around the cone, as offsets from [`CENTER`].
const ABOUT_THE_CONE: [[f64; 2]; 4] = [[50.0, -250.0], [550.0, -250.0], [550.0, 250.0], [50.0, 250.0]];

#[test]
fn drawings_can_be_placed_named_edited_undone_and_exported() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif"]);
    app.pick_up("Mast");
    app.fill("Or type it", "500300, 5200000");
    app.fill("Height", "45");
    app.fill("Name", "Mât №1");
    app.assert_figure("top_m", 245.0, 1e-6);
    for (tool, offsets) in
        [("Point", &[[-300.0, 0.0]][..]), ("Line", &[[-300.0, 200.0], [0.0, 300.0]]), ("Polygon", &ABOUT_THE_CONE)]
    {
        app.pick_up(tool);
        app.click(offsets);
        app.key(NONE, Key::Enter);
        let errors_m =
            app.item().points.iter().zip(offsets).map(|(pos, &offset)| pos.distance(CENTER + DVec2::from(offset)));
        assert!(app.item().points.len() == offsets.len() && errors_m.fold(0.0, f64::max) < 1.0, "{tool}");
    }
    let corner = app.spot(ABOUT_THE_CONE[0]);
    [true, false].into_iter().for_each(|pressed| app.button(corner, PointerButton::Secondary, pressed));
    assert_eq!(app.item().points.len(), 3);
    app.key(NONE, Key::Delete);
    assert_eq!(app.scene().items.len(), 3);
    (0..2).for_each(|_| app.key(Modifiers::COMMAND, Key::Z));
    assert_eq!(app.scene().items[3].points.len(), 4);

    app.click(&[[-150.0, 250.0]]);
    assert_eq!(app.item().name, "Line", "a click on it selects it");
    app.press("Export");
    app.press("Export all drawings");
    app.fill("Export the drawings", folder.path().join("plan").to_str().unwrap());
    let read =
        |kind: &str, field| column(gdal::Dataset::open(folder.path().join(format!("plan-{kind}.shp"))).unwrap(), field);
    assert_eq!(
        [read("points", "name"), read("lines", "name"), read("polygons", "name")].concat(),
        ["Mât №1", "Point", "Line", "Polygon"]
    );
    assert_eq!(read("points", "mast_m")[0].parse(), Ok(45.0));
}

#[test]
fn distance_area_and_cut_and_fill_are_shown_in_metric_or_imperial_units() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif"]);
    app.pick_up("Distance");
    app.click(&[[-300.0, 0.0], [300.0, 0.0]]);
    app.press("Finish");
    for (key, expected) in
        [("map_m", 600.0), ("slope_m", 608.3), ("ground_m", 623.6), ("bearing", 90.0), ("grade_pct", 16.67)]
    {
        app.assert_figure(key, expected, 0.02);
    }
    app.pick_up("Area");
    app.click(&ABOUT_THE_CONE);
    app.click(&ABOUT_THE_CONE[..1]);
    app.assert_figure("surface_m2", 250_000.0 + PI * 40_000.0 * (1.25_f64.sqrt() - 1.0), 0.005);
    assert_eq!(column(app.export("area.shp"), "dem"), ["dem, 10 m cells"]);

    app.pick_up("Cut and fill");
    app.click(&ABOUT_THE_CONE);
    app.key(NONE, Key::Enter);
    app.assert_figure("cut_m3", PI * 40_000.0 * 100.0 / 3.0, 0.005);
    app.press("View");
    app.press("Imperial");
    app.fill("Level", "1000");
    app.assert_figure("fill_m3", 250_000.0 * 204.8 - PI * 40_000.0 * 100.0 / 3.0, 0.005);
    assert!(app.shows("acres") && (value(&app.export("earth.tif"), [100.0, 200.0]) - 204.8).abs() < 0.01);
}

#[test]
fn a_profile_follows_a_clicked_road_and_its_chart_is_linked_to_the_view() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif", "road.csv"]);
    app.click(&[[0.0, -300.0]]);
    app.wait_until(|app| app.shows("Ridge Road"));
    app.press("Profile along it");
    app.assert_figure("map_m", 900.0, 1e-6);
    app.assert_figure("climb_m", 100.0, 1e-6);
    app.harness.hover_at(app.spot([300.0, -100.0]));
    app.settle();
    assert!(app.shows("At 800.0 m: height 150.0 m, grade 50.0%"));
    app.harness.hover_at(app.harness.get_by_label("Chart").rect().center());
    app.settle();
    assert!(app.shows("At 450.0 m: height 100.0 m") || app.shows("At 460.0 m: height 100.0 m"));
    app.fill("Name", "=1+1");
    assert_eq!(column(app.export("way.csv"), "name")[..2], ["'=1+1"; 2]);

    app.pick_up("Profile");
    app.click(&[[0.0, 0.0], [550.0, 0.0]]);
    app.assert_figure("descent_m", 100.0, 0.03);
}

#[test]
fn a_line_of_sight_is_blocked_by_the_hill_and_a_viewshed_follows_its_observer() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif"]);
    app.pick_up("Line of sight");
    app.click(&[[0.0, 0.0], [550.0, 0.0]]);
    assert!(app.shows("The target is hidden"));
    app.fill("Target height", "190");
    assert!(app.shows("The target is visible"));
    app.key(NONE, Key::Delete);

    app.pick_up("Mast");
    app.click(&[[0.0, 0.0]]);
    app.press("Who can see it");
    app.fill("Radius", "2000");
    let offsets = [[-500.0, 0.0], [700.0, 0.0]];
    let viewshed = app.export("west.tif");
    assert_eq!(offsets.map(|offset| value(&viewshed, offset)), [1.0, 0.0]);

    let hidden_m2 = |app: &Desk| app.window().studies.outcome(app.item().id).unwrap().figure("hidden_m2").unwrap();
    let before = hidden_m2(&app);
    // Drag the observer to the top of the cone, from which nothing is hidden.
    let top = app.spot([300.0, 0.0]);
    app.button(app.spot([0.0, 0.0]), PointerButton::Primary, true);
    [top - vec2(40.0, 0.0), top].into_iter().for_each(|pos| app.harness.hover_at(pos));
    app.settle();
    assert!(before > 1e5 && hidden_m2(&app) == 0.0, "it follows before the button is let go");
    app.button(top, PointerButton::Primary, false);
    assert_eq!(app.scene().items[0].points, app.item().points, "and the mast goes with it");

    app.press("Add an observer");
    app.click(&[[-200.0, 0.0]]);
    let viewshed = app.export("both.tif");
    assert_eq!(offsets.map(|offset| value(&viewshed, offset)), [2.0, 1.0]);
}

#[test]
fn colouring_contours_flood_and_sun_hours_export_the_right_values() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif"]);
    for (tool, expected) in [("Slope", 26.57), ("Aspect", 270.0), ("Elevation", 150.0)] {
        app.pick_up(tool);
        assert!((value(&app.export(&format!("{tool}.tif")), [200.0, 0.0]) - expected).abs() < 0.1, "{tool}");
    }
    app.fill("Breaks", "150; 120,5");
    assert!(matches!(&app.item().tool, escarp_data::scene::Tool::Coloring { breaks, .. } if *breaks == [120.5, 150.0]));
    assert_eq!(app.scene().items.iter().filter(|item| item.visible).count(), 1);

    app.pick_up("Contours");
    app.fill("Interval", "30");
    let levels: Vec<f64> =
        column(app.export("lines.shp"), "height_m").iter().map(|text| text.parse().unwrap()).collect();
    assert!(levels.len() == 3 && levels.iter().sum::<f64>() == 450.0, "{levels:?}");

    app.pick_up("Flood");
    app.click(&[[-200.0, 0.0]]);
    app.fill("Level", "150");
    app.assert_figure("area_m2", 2010.0 * 2010.0 - PI * 10_000.0, 0.001);
    assert!(app.shows("Area, at least") && value(&app.export("flood.tif"), [0.0, 0.0]) == 50.0);

    app.pick_up("Sun hours");
    app.click(&[[300.0, 0.0]]);
    let daylight_h = app.window().studies.outcome(app.item().id).unwrap().figure("daylight_h").unwrap();
    app.assert_figure("middle_h", daylight_h, 0.001);
    assert!(value(&app.export("sun.tif"), [100.0, 0.0]) < daylight_h - 1.0);
}

#[test]
fn an_analysis_can_be_cancelled_and_run_again() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif"]);
    app.pick_up("Sun hours");
    let pos = app.spot([0.0, 0.0]);
    [true, false].into_iter().for_each(|pressed| app.button(pos, PointerButton::Primary, pressed));
    // The analysis may finish before the Cancel button appears, so the test cancels it directly.
    app.window().studies.running().unwrap().1.cancel();
    app.settle();
    assert!(app.shows("Cancelled") && !app.shows("Sunrise to sunset"));
    app.press("Run again");
    assert!(app.shows("Sunrise to sunset"));
}

#[test]
fn backspace_deletes_an_item_only_on_macos() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif"]);
    app.pick_up("Mast");
    app.click(&[[0.0, 0.0]]);
    for (system, items_left) in [(OperatingSystem::Windows, 1), (OperatingSystem::Mac, 0)] {
        app.harness.ctx.set_os(system);
        app.key(NONE, Key::Backspace);
        assert_eq!(app.scene().items.len(), items_left);
    }
}

#[test]
fn the_delete_key_does_not_reach_the_selected_item_while_a_dialog_is_open() {
    let folder = site();
    let mut app = Desk::open(folder.path(), &["dem.tif"]);
    app.pick_up("Mast");
    app.click(&[[0.0, 0.0]]);
    app.key(NONE, Key::F1);
    app.key(NONE, Key::Delete);
    assert_eq!(app.scene().items.len(), 1);
    app.key(NONE, Key::Escape);
    app.key(NONE, Key::Delete);
    assert!(app.scene().items.is_empty());
}
