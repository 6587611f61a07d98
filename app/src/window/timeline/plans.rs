//! The menu that lays out a whole film: round a point, along a line, through the bookmarks, or over a day.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, Button};
use escarp_data::film::{follow, hold, line_named, orbit, tour};
use escarp_data::scene::{ClockTime, Film, Role, Scene, Sun};
use jiff::civil::date;

use crate::export::Reel;
use crate::window::job::Errand;
use crate::window::{Window, fields};

pub struct Plans {
    height_m: f64,
    following: Errand<escarp_data::Result<Film>>,
}

impl Default for Plans {
    fn default() -> Self {
        Self { height_m: Reel::USUAL_FOLLOWING_M, following: Errand::default() }
    }
}

impl Plans {
    pub fn is_busy(&self) -> bool {
        self.following.is_running()
    }
}

/// Numbers can be typed in such a menu.
pub fn lasting(ui: &mut egui::Ui, label: &str, contents: impl FnOnce(&mut egui::Ui)) {
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new(label).config(config).ui(ui, contents);
}

pub fn menu(ui: &mut egui::Ui, window: &mut Window, film: &mut Film) {
    let mut made = None;
    lasting(ui, "Make", |ui| made = choices(ui, window, film));
    let followed = window.timeline.plans.following.receive(ui).transpose();
    if let Some(made) = made.or(followed.map_err(|fault| window.notices.fail(fault)).ok().flatten()) {
        (*film, window.timeline.selected) = (made, None);
        window.timeline.seek(0.0);
    }
}

fn choices(ui: &mut egui::Ui, window: &mut Window, film: &Film) -> Option<Film> {
    let Window { session, live, controls, timeline, .. } = window;
    let (scene, site, plans) = (&session.scene, session.site()?, &mut timeline.plans);
    let (camera, fov, mut made) = (scene.camera.filter(|_| !scene.view.orthographic), scene.view.fov, None);
    let offer = |ui: &mut egui::Ui, is_possible, label: &str| {
        ui.add_enabled(is_possible, Button::new(label)).clicked().then(|| ui.close()).is_some()
    };
    if offer(ui, camera.is_some(), "Orbit the middle of the view") {
        made = camera
            .zip(controls.anchor(session, live))
            .map(|(from, about)| orbit(from, about.truncate(), Reel::USUAL_SECS, fov));
    }
    if offer(ui, tour(&scene.bookmarks).keyframes.len() > 1, "Tour the bookmarks") {
        made = Some(tour(&scene.bookmarks));
    }
    if offer(ui, camera.is_some(), "Move the sun through a day") {
        made = if film.keyframes.len() > 1 {
            Some(film.clone())
        } else {
            camera.map(|it| hold(it, Reel::USUAL_SECS, fov))
        };
        let [dawn, dusk] = daylight(scene, site.frame.place);
        made.iter_mut().for_each(|film| film.sweep_sun(dawn.clone(), dusk.clone()));
    }
    ui.separator();
    egui::Grid::new("follow").show(ui, |ui| {
        fields::length(ui, "Follow a line at", &mut plans.height_m, Reel::FOLLOWING_M, scene.view.units);
    });
    let is_drawn = |id| {
        site.vector_layer(id)
            .and_then(|it| it.vectors.catalog_if_read())
            .is_some_and(|it| it.has_lines_in(site.extent()))
    };
    let layers = scene
        .layers
        .iter()
        .filter(|it| is_drawn(it.id) && session.opened.layer(it.id).and_then(|it| it.role()) != Some(Role::Model));
    let items = scene.items.iter().filter(|item| item.points.len() > 1).map(|item| &item.name);
    for name in items.chain(layers.map(|layer| &layer.name)) {
        if offer(ui, !plans.is_busy(), &format!("Follow {name}")) {
            let (name, scene, site, height_m) = (name.clone(), scene.clone(), site.clone(), plans.height_m);
            plans.following.send(move || follow(&line_named(&name, &scene, &site)?, &site, height_m, None, fov));
        }
    }
    made
}

/// The first sun and the last of the scene's day, or else of an equinox. Ground with no place has one from east to west.
fn daylight(scene: &Scene, place: Option<[f64; 2]>) -> [Sun; 2] {
    let day = scene.sun.time.map_or(date(2026, 3, 20), |ClockTime(time)| time.date());
    let at = |step: i16| Sun {
        time: Some(ClockTime(day.at((step / 6) as i8, (step % 6) as i8 * 10, 0, 0))),
        ..scene.sun.clone()
    };
    let mut up = (0..24 * 6).map(at).filter(|sun| sun.angles(place).is_ok_and(|[_, elevation]| elevation > 0.0));
    let level = || [100.0, 260.0].map(|azimuth| Sun { azimuth, elevation: 20.0, ..Sun::default() });
    up.next().zip(up.next_back()).map_or_else(level, Into::into)
}
