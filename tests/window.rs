//! The real window on a virtual X display (Xvfb), driven by pointer and key events from xdotool.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use glam::DVec2;

use crate::peer_process::PeerProcess;
use crate::test_dir::{CENTER, SquareGrid, TestDir, TestImage, hill_height};

/// This limit only keeps a broken test from hanging, so it is long enough for a very busy machine.
const TIMEOUT: Duration = Duration::from_secs(180);

/// A child process that is killed on drop.
pub struct ChildGuard(pub Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Escarp's window, open on its own Xvfb display.
pub struct VirtualDesktop<'a> {
    dir: &'a TestDir,
    display: String,
    /// The number of screenshots taken so far. Escarp numbers the files in sequence.
    screenshot_count: u32,
    /// Escarp, and then Xvfb.
    pub processes: [ChildGuard; 2],
}

impl<'a> VirtualDesktop<'a> {
    fn open(dir: &'a TestDir, args: &str) -> Self {
        Self::open_with(dir, args, &[])
    }

    /// Like [`Self::open`], with more environment variables.
    pub fn open_with(dir: &'a TestDir, args: &str, variables: &[(&str, &str)]) -> Self {
        // Without `-noreset`, Xvfb restarts whenever an xdotool leaves, and refuses an Escarp that connects just then.
        let mut server = Command::new("Xvfb");
        server
            .args(["-displayfd", "1", "-noreset", "-screen", "0", "800x500x24"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = ChildGuard(server.spawn().expect("Xvfb is installed; `make test` sees to it"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let log = std::fs::File::create(dir.path("log")).unwrap();
        let mut escarp = dir.escarp_command(&format!("{args} --size 800x500"));
        escarp.envs(variables.iter().copied());
        // A Wayland desktop sets both variables. Escarp must choose X11, on which files can be dropped.
        let escarp = escarp.env("DISPLAY", &display).env("WAYLAND_DISPLAY", dir.path("absent")).stderr(log).spawn();
        let desktop = Self { dir, display, screenshot_count: 0, processes: [ChildGuard(escarp.unwrap()), server] };
        desktop.wait_until(|| desktop.xdotool("search --onlyvisible --name Escarp windowfocus --sync"));
        desktop
    }

    /// Runs a chain of xdotool commands, and returns whether it succeeded.
    pub fn xdotool(&self, args: &str) -> bool {
        Command::new("xdotool").args(args.split(' ')).env("DISPLAY", &self.display).status().unwrap().success()
    }

    /// What the display shows.
    pub fn grab(&self) -> TestImage {
        let display = &self.display;
        self.dir.run_tool(&format!(
            "ffmpeg -y -f x11grab -draw_mouse 0 -i {display} -frames:v 1 -pix_fmt rgb24 desktop.png"
        ));
        TestImage::open(&self.dir.path("desktop.png"))
    }

    /// What Escarp has written to stderr so far.
    fn log(&self) -> String {
        std::fs::read_to_string(self.dir.path("log")).unwrap()
    }

    /// How many of Escarp's sockets can reach a network, or can be connected to.
    fn open_socket_count(&self) -> usize {
        let process = format!("/proc/{}", self.processes[0].0.id());
        let table = |name| std::fs::read_to_string(format!("{process}/net/{name}")).unwrap_or_default();
        let (internet, unix) = (["tcp", "tcp6", "udp", "udp6"].map(table).concat(), table("unix"));
        let listening = unix.lines().filter(|line| line.contains(" 00010000 "));
        let inodes = internet.lines().map(|line| (line, 9)).chain(listening.map(|line| (line, 6)));
        let names: Vec<_> = inodes
            .filter_map(|(line, column)| Some(format!("socket:[{}]", line.split_whitespace().nth(column)?)))
            .collect();
        let files = std::fs::read_dir(format!("{process}/fd")).unwrap().flatten();
        files
            .filter_map(|file| file.path().read_link().ok())
            .filter(|file| names.contains(&file.display().to_string()))
            .count()
    }

    pub fn wait_until(&self, is_done: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_done() {
            assert!(start.elapsed() < TIMEOUT, "gave up waiting; the program said: {}", self.log());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Runs xdotool commands, presses F12 to save a screenshot, and returns the screenshot.
    pub fn screenshot_after(&mut self, args: &str) -> TestImage {
        assert!(self.xdotool(&format!("{args} sleep 0.5 key F12")));
        self.screenshot_count += 1;
        let path = self.dir.path(&format!("escarp-{:03}.png", self.screenshot_count));
        self.wait_until(|| path.exists());
        TestImage::open(&path)
    }

    /// Repeats xdotool commands until the screenshot is as expected. A busy machine can miss a short press.
    fn repeat_until(&mut self, args: &str, is_expected: impl Fn(&TestImage) -> bool) -> TestImage {
        (0..5).map(|_| self.screenshot_after(args)).find(is_expected).expect(args)
    }

    fn repeat_until_changed(&mut self, args: &str, before: &TestImage) -> TestImage {
        self.repeat_until(args, |after| after.fraction_different(before, 8) > 0.002)
    }
}

/// The fraction of the pixels whose colour matches.
fn pixel_fraction(image: &TestImage, is_match: impl Fn([u8; 3]) -> bool) -> f64 {
    image.colors.iter().filter(|&&color| is_match(color)).count() as f64 / image.colors.len() as f64
}

#[test]
fn the_window_opens_files_navigates_in_three_modes_and_saves_screenshots() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(300, 10.0), hill_height);
    dir.write_raster("photo.tif", SquareGrid::new(1500, 2.0), |pos| {
        [200_u8, ((pos.x + pos.y) * 9.0).rem_euclid(120.0) as u8, 0]
    });
    std::fs::write(dir.path("broken.tif"), "<html>").unwrap();
    let mut desktop = VirtualDesktop::open(&dir, "dem.tif photo.tif broken.tif --set look.preset=unlit");
    let is_ground = |[red, _, blue]: [u8; 3]| red == 200 && blue == 0;
    let border_is_clear = |image: &TestImage| image.colors.chunks(image.width).all(|row| !is_ground(row[0]));

    desktop.wait_until(|| desktop.log().contains("broken.tif"));
    let initial = desktop.screenshot_after("mousemove 520 240 sleep 2 key Escape");
    assert!(
        pixel_fraction(&initial, is_ground) > 0.1 && border_is_clear(&initial),
        "the data is framed, despite the bad file"
    );

    let dragged =
        desktop.repeat_until_changed("mousedown 1 sleep 0.3 mousemove_relative 40 20 sleep 0.5 mouseup 1", &initial);
    let is_nearer = |image: &TestImage| pixel_fraction(image, is_ground) > 1.5 * pixel_fraction(&dragged, is_ground);
    let zoomed = desktop.repeat_until("click --repeat 6 4", is_nearer);
    let flown = desktop.repeat_until_changed("key 2 keydown w sleep 0.4 keyup w", &zoomed);
    let standing = desktop.repeat_until_changed("key f sleep 0.5 key 3 mousemove 480 280 sleep 0.5 click 1", &flown);
    let top = &standing.colors[..standing.width];
    let bottom = &standing.colors[standing.colors.len() - standing.width..];
    assert!(
        !top.iter().any(|&color| is_ground(color)) && bottom.iter().all(|&color| is_ground(color)),
        "sky over ground"
    );
    desktop.repeat_until_changed("keydown shift keydown w sleep 0.6 keyup w keyup shift", &standing);
}

#[test]
fn the_window_appears_before_its_project_has_been_read() {
    let dir = TestDir::with_flat_terrain(0);
    let fifo = dir.path("site.escarp");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    // Reading a FIFO blocks until it is written to, and `open` returns only once the window is visible.
    let mut desktop = VirtualDesktop::open(&dir, "site.escarp");
    desktop.wait_until(|| desktop.xdotool("search --onlyvisible --name Untitled"));

    let project = "format = 3\n[[layers]]\nid = 1\nname = 'dem'\npath = 'dem.tif'\nvisible = true\n";
    std::fs::write(&fifo, project).unwrap();
    desktop.wait_until(|| desktop.xdotool("search --onlyvisible --name ^site"));
    let shown = desktop.screenshot_after("mousemove 500 300 sleep 2");
    assert_ne!(shown.colors[0], shown.colors[shown.colors.len() / 2 + shown.width / 2], "{}", desktop.log());
}

#[test]
fn a_model_can_be_placed_dragged_duplicated_and_deleted() {
    let dir = TestDir::with_flat_terrain(0);
    dir.write("slab.obj", "v -60 0 -60 1 0 0\nv 60 0 -60 1 0 0\nv 60 9 60 1 0 0\nv -60 9 60 1 0 0\nf 1 2 3 4\n");
    let DVec2 { x, y } = CENTER;
    let args = format!("dem.tif photo.tif slab.obj --set look.preset=unlit --eye {x},{y},1500 --target {x},{y},0");
    let mut desktop = VirtualDesktop::open(&dir, &args);
    let slab = |image: &TestImage| image.pixels_where(|color| color == [255, 0, 0]);
    let center = |image: &TestImage| slab(image).iter().sum::<DVec2>() / slab(image).len() as f64;

    let initial = desktop.screenshot_after("mousemove 400 330 sleep 2");
    let placed = desktop.repeat_until_changed("click 1", &initial);
    let moved = desktop.repeat_until_changed(
        "mousedown 1 sleep 0.5 mousemove 410 350 sleep 0.5 mousemove 430 370 sleep 0.7 mouseup 1",
        &placed,
    );
    assert!((center(&moved) - center(&placed)).distance(DVec2::new(30.0, 40.0)) < 3.0);
    let doubled = desktop.repeat_until_changed("key ctrl+d", &moved);
    assert!(slab(&doubled).len() > slab(&moved).len() * 19 / 10);
    assert_eq!(slab(&desktop.repeat_until_changed("key Delete", &doubled)), slab(&moved));
}

#[test]
fn the_view_is_copied_to_the_system_clipboard() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(200, 10.0), hill_height);
    let mut desktop = VirtualDesktop::open(&dir, "dem.tif --set look.preset=hillshade");
    let shown = desktop.screenshot_after("mousemove 500 300");
    assert!(desktop.xdotool("key ctrl+p"));
    desktop.wait_until(|| {
        let mut paste = Command::new("xclip");
        let pasted = paste.args(["-selection", "clipboard", "-t", "image/png", "-o"]).env("DISPLAY", &desktop.display);
        let pasted = pasted.output().unwrap();
        std::fs::write(dir.path("pasted.png"), pasted.stdout).is_ok() && pasted.status.success()
    });
    assert!(TestImage::open(&dir.path("pasted.png")).fraction_different(&shown, 8) < 0.01);
}

#[test]
fn a_window_has_no_socket_until_it_joins_and_then_shows_the_edits_of_others() {
    let (annas, bens) = (TestDir::with_flat_terrain(200), TestDir::new());
    let mut alone = VirtualDesktop::open(&annas, "dem.tif photo.tif --set look.preset=unlit");
    let has_photo =
        |image: &TestImage| pixel_fraction(image, |color| color.iter().all(|value| value.abs_diff(200) < 3)) > 0.1;
    alone.repeat_until("mousemove 500 300", has_photo);
    assert_eq!(alone.open_socket_count(), 0);
    drop(alone);

    let anna = PeerProcess::share(&annas, "dem.tif photo.tif --set look.preset=unlit");
    let mut joined = VirtualDesktop::open(&bens, anna.view_invitation());
    joined.wait_until(|| joined.open_socket_count() == 1);
    joined.repeat_until("mousemove 500 300 sleep 2", has_photo);
    annas.run_ok(&format!("edit {} --set layers.photo.visible=false", anna.invitation()));
    joined.repeat_until("sleep 1", |image| !has_photo(image));
}
