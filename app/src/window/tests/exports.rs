//! Pictures, films and models, exported from the window.

use super::*;

const COMMAND: Modifiers = Modifiers::COMMAND;

impl Desk {
    fn export_to(&mut self, title: &str, name: &str) -> PathBuf {
        self.press("Export…");
        self.fill(title, self.folder.join(name).to_str().unwrap());
        self.folder.join(name)
    }

    fn slide(&mut self, east_m: f64) {
        let camera = Camera { eye: self.camera().eye + glam::DVec3::X * east_m, ..self.camera() };
        self.harness.state_mut().as_mut().unwrap().session.apply(Edit::SetCamera(Some(camera)));
        self.harness.run_steps(6);
    }
}

#[test]
fn a_picture_is_exported_as_set_and_gives_its_view_back_and_the_settings_are_remembered() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    let camera = desk.camera();
    desk.key(COMMAND, Key::E);
    desk.fill("Width", "300");
    desk.fill("Height", "200");
    desk.press("Transparent");
    let file = gdal::Dataset::open(desk.export_to("Export the picture as", "view.tif")).unwrap();
    assert_eq!((file.raster_size(), file.raster_count()), ((300, 200), 4));
    desk.slide(400.0);
    desk.key(COMMAND, Key::I);
    desk.fill("Take the view", folder.path().join("view.tif").to_str().unwrap());
    assert_eq!(desk.camera(), camera);
    drop(desk);
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.key(COMMAND, Key::E);
    assert!(desk.shows("300 x 200 pixels"));
}

#[test]
fn an_export_is_cancelled_from_the_status_bar() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.key(COMMAND, Key::E);
    ["Width", "Height"].into_iter().for_each(|side| desk.fill(side, "30000"));
    desk.press("Export…");
    desk.type_in("Export the picture as", folder.path().join("poster.png").to_str().unwrap());
    desk.harness.key_press(Key::Enter);
    desk.wait_until(|desk| desk.shows("Exporting poster.png"));
    desk.press("Cancel");
    assert!(desk.shows("The export was cancelled") && !folder.path().join("poster.png").exists());
}

#[test]
fn keyframes_make_a_film_that_plays_and_exports() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    let start = desk.camera();
    desk.key(NONE, Key::T);
    desk.key(NONE, Key::K);
    desk.slide(400.0);
    desk.press("Add keyframe");
    desk.harness.key_press(Key::P);
    desk.wait_until(|desk| desk.window().timeline.is_playing() && desk.window().timeline.secs >= 2.0);
    assert!((desk.camera().eye.x - start.eye.x - 200.0).abs() < 20.0);
    desk.wait_until(|desk| !desk.window().timeline.is_playing());
    desk.press("Keyframe 1");
    assert_eq!(desk.camera(), start);

    desk.key(COMMAND, Key::M);
    [("Width", "64"), ("Height", "36"), ("Frame rate", "2")].into_iter().for_each(|(label, it)| desk.fill(label, it));
    assert!(desk.shows("8 frames") && desk.export_to("Export the film as", "film.mp4").exists());
    desk.press("Remove");
    assert_eq!(desk.scene().film.keyframes.len(), 1);
    desk.key(COMMAND, Key::Z);
    assert_eq!(desk.scene().film.duration_secs(), 4.0);
}

#[test]
fn a_flight_is_recorded_and_a_line_is_followed() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif", "road.csv"]);
    let (start, ends) = (desk.camera().eye, |desk: &Desk| {
        let keyframes = &desk.scene().film.keyframes;
        [&keyframes[0], keyframes.last().unwrap()].map(|keyframe| keyframe.camera.eye)
    });
    desk.key(NONE, Key::T);
    desk.press("Record");
    [100.0; 3].into_iter().for_each(|east_m| desk.slide(east_m));
    desk.press("Stop");
    assert_eq!(ends(&desk), [start, start + glam::DVec3::X * 300.0]);
    desk.press("Make");
    desk.press("Follow road");
    let [first, last] = ends(&desk).map(|eye| eye - CENTER.extend(0.0));
    assert!(first.distance([-300.0, -300.0, 250.0].into()) < 1.0 && last.distance([300.0, 0.0, 350.0].into()) < 1.0);
    assert_eq!(desk.camera().eye, ends(&desk)[0]);
}

#[test]
fn a_model_is_of_the_ground_in_view_and_stereo_has_two_eyes() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.key(COMMAND | Modifiers::SHIFT, Key::E);
    desk.fill("Texture", "64");
    let (model, ..) = gltf::import(desk.export_to("Export the model as", "site.glb")).unwrap();
    let bounds = model.meshes().next().unwrap().primitives().next().unwrap().bounding_box();
    assert!((1400.0..1700.0).contains(&(2.0 * bounds.max[2])) && bounds.max[1] == 100.0, "{bounds:?}");

    let width = desk.window().live.drawn_viewpoint().unwrap().size.x;
    for (key, eyes, columns) in [(Key::Num5, 2, 2), (Key::Num6, 2, 1), (Key::Num6, 1, 1)] {
        desk.key(NONE, key);
        let live = &desk.window().live;
        assert_eq!((live.eyes().len(), live.drawn_viewpoint().unwrap().size.x), (eyes, width.div_ceil(columns)));
    }
}
