//! What the two kinds of window put on the screen: the one that wgpu paints, and the one that needs no graphics driver.
#![cfg(target_os = "linux")]

use crate::renderer_choice::NO_DRIVER;
use crate::test_dir::{SquareGrid, TestDir, TestImage, UNLIT, camera_flags};
use crate::window::VirtualDesktop;

/// The pointer rests on the status bar, where it changes nothing.
const PARK_POINTER: &str = "mousemove 300 496";

/// Writes a site whose colours change from pixel to pixel. Returns the arguments for a view that it fills.
fn write_site(dir: &TestDir) -> String {
    dir.write_dem("dem.tif", SquareGrid::new(200, 10.0), |_| 100.0);
    dir.write_raster("photo.tif", SquareGrid::new(500, 4.0), |pos| {
        [200, (pos.x * 5.0).rem_euclid(250.0) as u8, (pos.y * 5.0).rem_euclid(250.0) as u8]
    });
    format!("dem.tif photo.tif {UNLIT} {}", camera_flags([0.0, 0.0, 900.0], [0.0; 3]))
}

/// Whether the screen has exactly the pixels of `view` at its right edge, but for the compass and the map inset.
fn shows_view(screen: &TestImage, view: &TestImage) -> bool {
    let rows: Vec<_> = screen.colors.chunks(screen.width).map(|row| &row[screen.width - view.width..]).collect();
    rows.windows(view.colors.len() / view.width).any(|rows| {
        let same = rows.iter().copied().flatten().zip(&view.colors).filter(|(shown, saved)| shown == saved).count();
        same * 10 > view.colors.len() * 8
    })
}

/// The toolbar and the side panel, which are above and to the left of the view.
fn panels(screen: &TestImage, view: &TestImage) -> Vec<[u8; 3]> {
    let rows = screen.colors.chunks(screen.width);
    rows.take(400)
        .enumerate()
        .flat_map(|(y, row)| &row[..screen.width - if y < 30 { 0 } else { view.width }])
        .copied()
        .collect()
}

#[test]
fn both_kinds_of_window_show_their_view_exactly_and_paint_the_same_panels() {
    let dirs = [TestDir::new(), TestDir::new()];
    let open = |dir, renderer| {
        let mut desktop = VirtualDesktop::open_with(dir, &write_site(dir), &[("ESCARP_RENDERER", renderer)]);
        let view = desktop.screenshot_after(PARK_POINTER);
        desktop.wait_until(|| shows_view(&desktop.grab(), &view));
        let libraries = std::fs::read_to_string(format!("/proc/{}/maps", desktop.processes[0].0.id())).unwrap();
        assert_eq!(libraries.contains("libvulkan"), renderer == "gpu");
        (desktop, view)
    };
    let windows = [open(&dirs[0], "cpu"), open(&dirs[1], "gpu")];
    windows[0].0.wait_until(|| {
        let [cpu, gpu] = windows.each_ref().map(|(desktop, view)| panels(&desktop.grab(), view));
        let differences = cpu.as_flattened().iter().zip(gpu.as_flattened()).map(|(cpu, gpu)| cpu.abs_diff(*gpu));
        differences.filter(|&difference| difference > 4).count() < cpu.len() / 1000
    });
}

#[test]
fn with_no_driver_the_window_is_repainted_when_it_is_shown_again_or_resized_and_then_closes() {
    let dir = TestDir::new();
    let variables = [&NO_DRIVER[..], &[("ESCARP_RENDERER", "auto")]].concat();
    let mut desktop = VirtualDesktop::open_with(&dir, &write_site(&dir), &variables);
    let view = desktop.screenshot_after(PARK_POINTER);
    desktop.wait_until(|| shows_view(&desktop.grab(), &view));
    let before = panels(&desktop.grab(), &view);

    assert!(desktop.xdotool("search --name Escarp windowunmap --sync windowmap --sync windowfocus --sync"));
    desktop.wait_until(|| shows_view(&desktop.grab(), &view) && panels(&desktop.grab(), &view) == before);

    let smaller = desktop.screenshot_after("search --name Escarp windowsize --sync 700 450 windowmove --sync 100 0");
    assert_eq!(smaller.width, view.width - 100);
    desktop.wait_until(|| shows_view(&desktop.grab(), &smaller));

    assert!(desktop.xdotool("key ctrl+q"));
    desktop.wait_until(|| !desktop.xdotool("search --name Escarp"));
    assert!(desktop.processes[0].0.wait().unwrap().success());
}

#[test]
fn the_cpu_window_shows_both_kinds_of_stereo_as_its_screenshots_do() {
    let dir = TestDir::new();
    let mut desktop = VirtualDesktop::open_with(&dir, &write_site(&dir), &[("ESCARP_RENDERER", "cpu")]);
    let mut last = desktop.screenshot_after(PARK_POINTER);
    for key in ["key 5", "key 6"] {
        let stereo = desktop.screenshot_after(key);
        assert!(stereo.colors != last.colors, "{key}");
        desktop.wait_until(|| shows_view(&desktop.grab(), &stereo));
        last = stereo;
    }
}
