//! The Make menu, which generates a film: an orbit, a tour of the bookmarks, a day of sun, or a flight along a line.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, Button};
use escarp_data::film::{find_line, fixed_camera, follow_line, orbit, tour};
use escarp_data::scene::{ClockTime, Film, Role, Scene, Sun};
use jiff::civil::date;

use crate::export::VideoOptions;
use crate::window::task::WindowTask;
use crate::window::{Window, fields};

pub struct FilmPresets {
    /// The height above the terrain at which the camera follows a line.
    follow_height_m: f64,
    follow_task: WindowTask<escarp_data::Result<Film>>,
}

impl Default for FilmPresets {
    fn default() -> Self {
        Self { follow_height_m: VideoOptions::DEFAULT_FOLLOW_HEIGHT_M, follow_task: WindowTask::default() }
    }
}

impl FilmPresets {
    pub fn is_busy(&self) -> bool {
        self.follow_task.is_running()
    }
}

/// A menu that stays open when it is clicked, so that the user can type numbers in it.
pub fn persistent_menu(ui: &mut egui::Ui, label: &str, contents: impl FnOnce(&mut egui::Ui)) {
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new(label).config(config).ui(ui, contents);
}

pub fn menu(ui: &mut egui::Ui, window: &mut Window, film: &mut Film) {
    let mut generated = None;
    persistent_menu(ui, "Make", |ui| generated = menu_items(ui, window, film));
    let task_result = window.timeline.presets.follow_task.poll(ui);
    let from_task = task_result.and_then(|result| result.map_err(|error| window.notices.error(error)).ok());
    if let Some(generated) = generated.or(from_task) {
        *film = generated;
        window.timeline.selected = None;
        window.timeline.seek(0.0);
    }
}

/// Returns the film for the entry that was clicked. A film that follows a line arrives later, from a background task.
fn menu_items(ui: &mut egui::Ui, window: &mut Window, film: &Film) -> Option<Film> {
    let Window { session, live, controls, timeline, .. } = window;
    let scene = &session.scene;
    let site = session.site()?;
    let presets = &mut timeline.presets;
    let camera = scene.camera.filter(|_| !scene.view.orthographic);
    let fov = scene.view.fov;
    let mut generated = None;
    let menu_item = |ui: &mut egui::Ui, is_enabled, label: &str| {
        ui.add_enabled(is_enabled, Button::new(label)).clicked().then(|| ui.close()).is_some()
    };
    if menu_item(ui, camera.is_some(), "Orbit the middle of the view") {
        generated = camera
            .zip(controls.anchor(session, live))
            .map(|(start, center)| orbit(start, center.truncate(), VideoOptions::DEFAULT_DURATION_SECS, fov));
    }
    if menu_item(ui, tour(&scene.bookmarks).keyframes.len() > 1, "Tour the bookmarks") {
        generated = Some(tour(&scene.bookmarks));
    }
    if menu_item(ui, camera.is_some(), "Move the sun through a day") {
        generated = if film.keyframes.len() > 1 {
            Some(film.clone())
        } else {
            camera.map(|camera| fixed_camera(camera, VideoOptions::DEFAULT_DURATION_SECS, fov))
        };
        let [sunrise, sunset] = sunrise_and_sunset(scene, site.frame.place);
        generated.iter_mut().for_each(|film| film.sweep_sun(sunrise.clone(), sunset.clone()));
    }
    ui.separator();
    egui::Grid::new("follow").show(ui, |ui| {
        fields::length_row(
            ui,
            "Follow a line at",
            &mut presets.follow_height_m,
            VideoOptions::FOLLOW_HEIGHT_M,
            scene.view.units,
        );
    });
    let has_lines = |id| {
        site.vector_layer(id)
            .and_then(|layer| layer.vectors.primitive_index_if_built())
            .is_some_and(|index| index.has_lines_in(site.extent()))
    };
    let is_model = |id| session.loaded.layer(id).and_then(|open| open.role()) == Some(Role::Model);
    let line_layers = scene.layers.iter().filter(|layer| has_lines(layer.id) && !is_model(layer.id));
    let item_names = scene.items.iter().filter(|item| item.points.len() > 1).map(|item| &item.name);
    for name in item_names.chain(line_layers.map(|layer| &layer.name)) {
        if menu_item(ui, !presets.is_busy(), &format!("Follow {name}")) {
            let name = name.clone();
            let scene = scene.clone();
            let site = site.clone();
            let height_m = presets.follow_height_m;
            presets
                .follow_task
                .start(move || follow_line(&find_line(&name, &scene, &site)?, &site, height_m, None, fov));
        }
    }
    generated
}

/// The sun at sunrise and at sunset, to the nearest ten minutes of daylight, on the scene's date or else on an equinox.
/// With no geographic location or no daylight, the sun moves from east to west at a fixed elevation.
fn sunrise_and_sunset(scene: &Scene, lon_lat: Option<[f64; 2]>) -> [Sun; 2] {
    let day = scene.sun.time.map_or(date(2026, 3, 20), |ClockTime(time)| time.date());
    let sun_at_step = |step: i16| Sun {
        time: Some(ClockTime(day.at((step / 6) as i8, (step % 6) as i8 * 10, 0, 0))),
        ..scene.sun.clone()
    };
    let is_above_horizon = |sun: &Sun| sun.angles(lon_lat).is_ok_and(|[_, elevation]| elevation > 0.0);
    let mut daytime = (0..24 * 6).map(sun_at_step).filter(is_above_horizon);
    let fallback = || [100.0, 260.0].map(|azimuth| Sun { azimuth, elevation: 20.0, ..Sun::default() });
    daytime.next().zip(daytime.next_back()).map_or_else(fallback, Into::into)
}
