//! The real window on a virtual X display (Xvfb), driven by pointer and key events from xdotool.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use glam::DVec2;

use crate::place::{CENTER, Picture, Place, Square, hill};

/// This limit only keeps a broken test from hanging, so it is long enough for a very busy machine.
const GIVE_UP: Duration = Duration::from_secs(180);

/// A child process that is killed on drop.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Escarp's window, open on its own Xvfb display.
struct Desktop<'a> {
    place: &'a Place,
    display: String,
    /// The number of screenshots taken so far. Escarp numbers the files in sequence.
    screenshots: u32,
    _processes: [Running; 2],
}

impl<'a> Desktop<'a> {
    fn open(dir: &'a Place, args: &str) -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "800x500x24"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Running(server.spawn().expect("Xvfb is installed; `make test` sees to it"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let log = std::fs::File::create(dir.path("log")).unwrap();
        let escarp = dir.command(&format!("{args} --size 800x500")).env("DISPLAY", &display).stderr(log).spawn();
        let desktop = Self { place: dir, display, screenshots: 0, _processes: [Running(escarp.unwrap()), server] };
        desktop.wait_until(|| desktop.try_to("search --onlyvisible --name Escarp windowfocus --sync"));
        desktop
    }

    /// Runs a chain of xdotool commands, and returns whether it succeeded.
    fn try_to(&self, args: &str) -> bool {
        Command::new("xdotool").args(args.split(' ')).env("DISPLAY", &self.display).status().unwrap().success()
    }

    /// What Escarp has written to stderr so far.
    fn log(&self) -> String {
        std::fs::read_to_string(self.place.path("log")).unwrap()
    }

    fn wait_until(&self, is_done: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_done() {
            assert!(start.elapsed() < GIVE_UP, "gave up waiting; the program said: {}", self.log());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Runs xdotool commands, presses F12 to save a screenshot, and returns the screenshot.
    fn after(&mut self, args: &str) -> Picture {
        assert!(self.try_to(&format!("{args} sleep 0.5 key F12")));
        self.screenshots += 1;
        let path = self.place.path(&format!("escarp-{:03}.png", self.screenshots));
        self.wait_until(|| path.exists());
        Picture::open(&path)
    }

    /// Repeats xdotool commands until the screenshot differs from `before`. A busy machine can miss a short press.
    fn until_changed(&mut self, args: &str, before: &Picture) -> Picture {
        (0..5).map(|_| self.after(args)).find(|after| after.share_unlike(before, 8) > 0.002).expect(args)
    }
}

/// The fraction of the pixels whose colour matches.
fn share(image: &Picture, is_match: impl Fn([u8; 3]) -> bool) -> f64 {
    image.colors.iter().filter(|&&color| is_match(color)).count() as f64 / image.colors.len() as f64
}

#[test]
fn the_window_opens_files_navigates_in_three_modes_and_saves_screenshots() {
    let dir = Place::new();
    dir.dem("dem.tif", Square::new(300, 10.0), hill);
    dir.raster("photo.tif", Square::new(1500, 2.0), |pos| [200_u8, ((pos.x + pos.y) * 9.0).rem_euclid(120.0) as u8, 0]);
    std::fs::write(dir.path("broken.tif"), "<html>").unwrap();
    let mut desktop = Desktop::open(&dir, "dem.tif photo.tif broken.tif --set look.preset=unlit");
    let is_ground = |[red, _, blue]: [u8; 3]| red == 200 && blue == 0;
    let border_is_clear = |image: &Picture| image.colors.chunks(image.width).all(|row| !is_ground(row[0]));

    desktop.wait_until(|| desktop.log().contains("broken.tif"));
    let initial = desktop.after("mousemove 520 240 sleep 2 key Escape");
    assert!(share(&initial, is_ground) > 0.1 && border_is_clear(&initial), "the data is framed, despite the bad file");

    let dragged = desktop.until_changed("mousedown 1 sleep 0.3 mousemove_relative 40 20 sleep 0.5 mouseup 1", &initial);
    let zoomed = desktop.until_changed("click --repeat 6 4", &dragged);
    assert!(share(&zoomed, is_ground) > 1.5 * share(&dragged, is_ground));
    let flown = desktop.until_changed("key 2 keydown w sleep 0.4 keyup w", &zoomed);
    let standing = desktop.until_changed("key f sleep 0.5 key 3 mousemove 480 280 sleep 0.5 click 1", &flown);
    let top = &standing.colors[..standing.width];
    let bottom = &standing.colors[standing.colors.len() - standing.width..];
    assert!(
        !top.iter().any(|&color| is_ground(color)) && bottom.iter().all(|&color| is_ground(color)),
        "sky over ground"
    );
    desktop.until_changed("keydown shift keydown w sleep 0.6 keyup w keyup shift", &standing);
}

#[test]
fn a_model_can_be_placed_dragged_duplicated_and_deleted() {
    let dir = Place::level(0);
    dir.write("slab.obj", "v -60 0 -60 1 0 0\nv 60 0 -60 1 0 0\nv 60 9 60 1 0 0\nv -60 9 60 1 0 0\nf 1 2 3 4\n");
    let DVec2 { x, y } = CENTER;
    let args = format!("dem.tif photo.tif slab.obj --set look.preset=unlit --eye {x},{y},1500 --target {x},{y},0");
    let mut desktop = Desktop::open(&dir, &args);
    let slab = |image: &Picture| image.pixels(|color| color == [255, 0, 0]);
    let center = |image: &Picture| slab(image).iter().sum::<DVec2>() / slab(image).len() as f64;

    let initial = desktop.after("mousemove 400 330 sleep 2");
    let placed = desktop.until_changed("click 1", &initial);
    let moved = desktop.until_changed(
        "mousedown 1 sleep 0.5 mousemove 410 350 sleep 0.5 mousemove 430 370 sleep 0.7 mouseup 1",
        &placed,
    );
    assert!((center(&moved) - center(&placed)).distance(DVec2::new(30.0, 40.0)) < 3.0);
    let doubled = desktop.until_changed("key ctrl+d", &moved);
    assert!(slab(&doubled).len() > slab(&moved).len() * 19 / 10);
    assert_eq!(slab(&desktop.until_changed("key Delete", &doubled)), slab(&moved));
}

#[test]
fn the_view_is_copied_to_the_system_clipboard() {
    let dir = Place::new();
    dir.dem("dem.tif", Square::new(200, 10.0), hill);
    let mut desktop = Desktop::open(&dir, "dem.tif --set look.preset=hillshade");
    let shown = desktop.after("mousemove 500 300");
    assert!(desktop.try_to("key ctrl+p"));
    desktop.wait_until(|| {
        let mut paste = Command::new("xclip");
        let pasted = paste.args(["-selection", "clipboard", "-t", "image/png", "-o"]).env("DISPLAY", &desktop.display);
        let pasted = pasted.output().unwrap();
        std::fs::write(dir.path("pasted.png"), pasted.stdout).is_ok() && pasted.status.success()
    });
    assert!(Picture::open(&dir.path("pasted.png")).share_unlike(&shown, 8) < 0.01);
}
