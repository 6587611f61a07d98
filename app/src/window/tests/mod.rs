//! The whole window with no display, used through its widgets, its keys and its pointer.

mod exports;
mod finding;
mod projects;
mod tools;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use eframe::App;
use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use escarp_data::pyramid::Cache;
use escarp_data::scene::{Camera, Edit, Item, Preset, Scene, project};
use escarp_render::Gpu;
use gdal::raster::Buffer;
use gdal::vector::LayerAccess;
use glam::DVec2;

use super::Window;
use crate::home::Home;
use crate::session::Session;

const NONE: Modifiers = Modifiers::NONE;
/// On the meridian of UTM zone 10N, where grid north is true north.
const CENTER: DVec2 = DVec2::new(500_000.0, 5_200_000.0);
/// Long enough for the busiest machine; it only keeps a broken test from hanging.
const GIVE_UP: Duration = Duration::from_secs(180);

/// A plain at 100 m, with a cone 100 m high on it that is 300 m east of the middle and 200 m in radius.
fn ground(at: DVec2) -> f64 {
    100.0 + (100.0 - at.distance(DVec2::X * 300.0) / 2.0).max(0.0)
}

/// With `dem.tif`, 2 km wide, and a road across it.
fn site() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let tiff = gdal::DriverManager::get_driver_by_name("GTiff").unwrap();
    let mut dem = tiff.create_with_band_type::<f32, _>(folder.path().join("dem.tif"), 201, 201, 1).unwrap();
    dem.set_geo_transform(&[CENTER.x - 1005.0, 10.0, 0.0, CENTER.y + 1005.0, 0.0, -10.0]).unwrap();
    dem.set_spatial_ref(&gdal::spatial_ref::SpatialRef::from_epsg(32610).unwrap()).unwrap();
    let height = |index: i32| ground(DVec2::new((index % 201 - 100).into(), (100 - index / 201).into()) * 10.0) as f32;
    let mut heights = Buffer::new((201, 201), (0..201 * 201).map(height).collect());
    dem.rasterband(1).unwrap().write((0, 0), (201, 201), &mut heights).unwrap();
    let road = "wkt,name\n\"LINESTRING(499700 5199700,500300 5199700,500300 5200000)\",Ridge Road\n";
    std::fs::write(folder.path().join("road.csv"), road).unwrap();
    folder
}

struct Desk {
    harness: Harness<'static, Option<Window>>,
    folder: PathBuf,
}

impl Desk {
    /// Files look down on the middle of the site, and a project has its own camera.
    fn open(folder: &Path, files: &[&str]) -> Self {
        let paths: Vec<_> = files.iter().map(|name| folder.join(name)).collect();
        let (project, layers) = project::and_layers(&paths).unwrap();
        let camera =
            Some(Camera { eye: (CENTER + DVec2::new(200.0, -200.0)).extend(1900.0), heading: 0.0, pitch: -85.0 });
        let mut scene = project.unwrap_or(Scene { camera, ..Scene::default() });
        scene.look.preset = Preset::Unlit;
        scene.apply(Edit::AddLayers(layers));
        let mut session = Some(Session::new(scene, false, Cache::at(folder.join("cache"))));
        session.as_mut().unwrap().ledger.bind(paths.into_iter().find(|path| project::is_project(path)));
        let (home, mut frame) = (Home(folder.join("home")), eframe::Frame::_new_kittest());
        let show = move |ui: &mut eframe::egui::Ui, window: &mut Option<Window>| match window {
            Some(window) => window.ui(ui, &mut frame),
            None => {
                *window = session.take().map(|it| Window::new(it, ui.ctx(), Gpu::headless().unwrap(), home.clone()))
            }
        };
        let harness = Harness::builder().with_size([1200.0, 800.0]).with_step_dt(0.1).with_accessibility_check(false);
        let mut desk =
            Self { harness: harness.allow_missing_glyphs().build_ui_state(show, None), folder: folder.into() };
        desk.settle();
        desk
    }

    fn window(&self) -> &Window {
        self.harness.state().as_ref().unwrap()
    }

    fn scene(&self) -> &Scene {
        &self.window().session.scene
    }

    fn item(&self) -> &Item {
        self.scene().item(self.window().tools.selected.unwrap()).unwrap()
    }

    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < GIVE_UP, "gave up waiting");
            self.harness.step();
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Runs until no job or flight is left, and the view has its tiles.
    fn settle(&mut self) {
        for _ in 0..2 {
            self.harness.run_steps(2);
            self.wait_until(|desk| {
                let Window { session, live, controls, .. } = desk.window();
                !desk.window().is_working()
                    && controls.flight.is_none()
                    && (session.site().is_none() || live.is_loaded())
            });
        }
    }

    /// Of several with one label, the last is the one on top.
    fn press(&mut self, label: &str) {
        let is_control = |node: &egui_kittest::Node| {
            matches!(node.accesskit_node().role(), Role::Button | Role::RadioButton | Role::CheckBox)
        };
        let exact = self.harness.query_all_by_label(label).rfind(is_control);
        exact
            .or_else(|| self.harness.query_all_by_label_contains(label).rfind(is_control))
            .expect(label)
            .click_accesskit();
        self.settle();
    }

    fn pick_up(&mut self, tool: &str) {
        self.harness.get_all_by_role_and_label(Role::Button, tool).next().unwrap().click();
        self.settle();
    }

    fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn fill(&mut self, label: &str, text: &str) {
        self.type_in(label, text);
        self.key(Modifiers::NONE, Key::Enter);
    }

    fn type_in(&mut self, label: &str, text: &str) {
        let is_field =
            |node: &egui_kittest::Node| matches!(node.accesskit_node().role(), Role::TextInput | Role::SpinButton);
        self.harness.get_all_by_label_contains(label).rfind(is_field).expect(label).focus();
        self.harness.run_steps(2);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.into()));
        self.harness.step();
    }

    /// Where the ground at an offset from [`CENTER`] is in the window.
    fn spot(&self, [x, y]: [f64; 2]) -> Pos2 {
        let (at, viewpoint) = (DVec2::new(x, y), self.window().live.drawn_viewpoint().unwrap());
        let pixel = viewpoint.pixel(viewpoint.in_view(viewpoint.relative((CENTER + at).extend(ground(at))))).as_vec2();
        self.harness.get_by_label("3D view").rect().min + vec2(pixel.x, pixel.y) / self.harness.ctx.pixels_per_point()
    }

    fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.harness.hover_at(pos);
        self.harness.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        self.harness.step();
    }

    fn click_at(&mut self, pos: Pos2) {
        [true, false].into_iter().for_each(|pressed| self.button(pos, PointerButton::Primary, pressed));
        self.settle();
    }

    fn click(&mut self, places: &[[f64; 2]]) {
        places.iter().for_each(|&at| self.click_at(self.spot(at)));
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// The selected item's figure is within a share of the truth, and is on its card.
    #[track_caller]
    fn assert_figure(&self, key: &str, truth: f64, share: f64) {
        let figures = &self.window().studies.outcome(self.item().id).unwrap().figures;
        let figure = figures.iter().find(|figure| figure.key == key).unwrap();
        assert!((figure.value - truth).abs() <= share * truth.abs(), "{key} is {}, not {truth}", figure.value);
        assert!(self.shows(&self.scene().view.units.show(figure.quantity, figure.value)));
    }

    fn export(&mut self, name: &str) -> gdal::Dataset {
        self.press("Export…");
        self.fill("Export as", self.folder.join(name).to_str().unwrap());
        gdal::Dataset::open(self.folder.join(name)).unwrap()
    }
}

/// A GeoTIFF's value at an offset from [`CENTER`].
fn value(file: &gdal::Dataset, [x, y]: [f64; 2]) -> f64 {
    let [left, cell, _, top, ..] = file.geo_transform().unwrap();
    let pixel = (((CENTER.x + x - left) / cell) as isize, ((top - CENTER.y - y) / cell) as isize);
    file.rasterband(1).unwrap().read_as::<f64>(pixel, (1, 1), (1, 1), None).unwrap()[(0, 0)]
}

/// A field of each feature, in a file that has the site's CRS.
fn column(file: gdal::Dataset, name: &str) -> Vec<String> {
    let mut layer = file.into_layer(0).unwrap();
    assert_eq!(layer.spatial_ref().unwrap().name().unwrap(), "WGS 84 / UTM zone 10N");
    layer.features().map(|it| it.field_as_string(it.field_index(name).unwrap()).unwrap().unwrap_or_default()).collect()
}
