//! The timeline panel: plays the film, edits its keyframes, and records the camera's movement.
//!
//! Playback moves the scene's camera. The film's field of view and sun are applied only to the displayed copy of the
//! scene, so playback does not count as an edit.

mod presets;
mod recording;
mod track;

use std::borrow::Cow;

use eframe::egui::{self, Align, Button, DragValue, Key, KeyboardShortcut, Layout, Modifiers, Panel};
use escarp_data::film::{Pose, Route};
use escarp_data::pyramid::{PyramidId, TileSource};
use escarp_data::scene::{Edit, Film, Keyframe, Scene, View};
use recording::Recording;

use super::commands::{WindowCommand, shortcut_button};
use super::controls::NavigationMode;
use super::exports::ExportKind;
use super::task::LatestTask;
use super::{Window, fields, theme};

/// The time between the last keyframe and a new keyframe that is added at the end.
const NEW_KEYFRAME_GAP_SECS: f64 = 4.0;

#[derive(Default)]
pub struct Timeline {
    pub is_open: bool,
    /// The playhead's time in the film.
    pub playhead_secs: f64,
    /// During playback, the time on egui's clock, in seconds, that corresponds to the start of the film.
    playing_since: Option<f64>,
    /// Whether the camera still has to be moved to the playhead.
    must_seek: bool,
    /// The film's pose at the playhead. It applies only while the scene's camera equals the pose's camera.
    pose: Option<Pose>,
    /// The index of the selected keyframe.
    selected: Option<usize>,
    recording: Option<Recording>,
    /// The camera's path, keyed by the film and the elevation data that the path must clear.
    route: LatestTask<(Film, PyramidId), escarp_data::Result<Route>>,
    presets: presets::FilmPresets,
}

impl Timeline {
    pub fn is_playing(&self) -> bool {
        self.playing_since.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.is_open && (self.route.is_running() || self.presets.is_busy())
    }

    pub fn pause(&mut self) {
        self.playing_since = None;
    }

    /// The scene as it is displayed: with the film's pose applied, unless the user has moved the camera since.
    pub fn displayed_scene<'a>(&self, scene: &'a Scene) -> Cow<'a, Scene> {
        let mut scene = Cow::Borrowed(scene);
        if let Some(pose) = self.pose.clone().filter(|pose| scene.camera == Some(pose.camera)) {
            pose.apply_to(scene.to_mut());
        }
        scene
    }

    fn seek(&mut self, secs: f64) {
        self.playhead_secs = secs;
        self.must_seek = true;
        self.playing_since = None;
    }
}

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    if !window.timeline.is_open || window.session.site().is_none() {
        let Timeline { playing_since, pose, recording, .. } = &mut window.timeline;
        if let Some(finished) = recording.take() {
            window.session.apply(Edit::SetFilm(finished.into_film()));
        }
        *playing_since = None;
        *pose = None;
        return;
    }
    let mut film = window.session.scene.film.clone();
    window.timeline.selected.take_if(|index| *index >= film.keyframes.len());
    Panel::bottom("timeline").frame(theme::bar_frame(ui)).resizable(false).show(ui, |ui| {
        ui.add_enabled_ui(ui.memory(|memory| memory.top_modal_layer().is_none()), |ui| {
            ui.horizontal(|ui| {
                transport_buttons(ui, window, &mut film);
                presets::menu(ui, window, &mut film);
                presets::persistent_menu(ui, "Settings", |ui| film_settings(ui, &mut film, window.session.scene.view));
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    window.timeline.is_open = !fields::remove_button(ui, "Hide the timeline");
                    WindowCommand::Export(ExportKind::Film).button(ui, window, frame);
                    keyframe_buttons(ui, window, &mut film);
                });
            });
            if let Some(index) = track::show(ui, &mut window.timeline, &mut film) {
                go_to_keyframe(&film, index, window);
            }
        });
    });
    window.session.apply(Edit::SetFilm(film));
    update_playback(ui, window);
}

/// The Play, Add keyframe and Record buttons.
fn transport_buttons(ui: &mut egui::Ui, window: &mut Window, film: &mut Film) {
    let now = ui.input(|input| input.time);
    let key = |key| KeyboardShortcut::new(Modifiers::NONE, key);
    let scene = window.timeline.displayed_scene(&window.session.scene).into_owned();
    let timeline = &mut window.timeline;
    let wide_button = |label| Button::new(label).min_size(egui::vec2(64.0, 0.0));
    let play = wide_button(if timeline.is_playing() { "Pause" } else { "Play" });
    let can_play = film.keyframes.len() > 1 && timeline.recording.is_none();
    if ui.add_enabled_ui(can_play, |ui| shortcut_button(ui, play, "Play the film in the view", key(Key::P))).inner {
        timeline.playhead_secs =
            if timeline.playhead_secs < film.duration_secs() { timeline.playhead_secs } else { 0.0 };
        timeline.playing_since = if timeline.is_playing() { None } else { Some(now - timeline.playhead_secs) };
        timeline.selected = None;
    }
    ui.add_enabled_ui(!scene.view.orthographic && !timeline.is_playing(), |ui| {
        let is_full = film.keyframes.len() >= Film::MOST_KEYFRAMES
            || film.duration_secs() + NEW_KEYFRAME_GAP_SECS > *Film::SECS.end();
        let help = "Keep this view at the playhead, or after the last";
        let add_button = |ui: &mut egui::Ui| shortcut_button(ui, Button::new("Add keyframe"), help, key(Key::K));
        if ui.add_enabled_ui(timeline.recording.is_none() && !is_full, add_button).inner {
            if timeline.playhead_secs >= film.duration_secs() {
                timeline.playhead_secs = film.keyframes.last().map_or(0.0, |last| last.secs + NEW_KEYFRAME_GAP_SECS);
            }
            timeline.selected = insert_keyframe(&scene, timeline.playhead_secs, film);
        }
        let is_recording = timeline.recording.is_some();
        let record = wide_button(if is_recording { "Stop" } else { "Record" }).selected(is_recording);
        let is_pressed =
            shortcut_button(ui, record, "Record the camera as you move it, in place of the film", key(Key::R));
        let must_stop = timeline.recording.as_mut().is_some_and(|recording| !recording.sample(&scene, now));
        match timeline.recording.take_if(|_| is_pressed || must_stop) {
            Some(recording) => {
                *film = recording.into_film();
                timeline.playhead_secs = 0.0;
                timeline.selected = None;
            }
            None if is_pressed => timeline.recording = Some(Recording::new(now, film.clone())),
            None => {}
        }
        if timeline.recording.is_some() {
            ui.request_repaint_after_secs(0.1);
        }
    });
}

/// Inserts the scene's view as a keyframe, and returns its index. Sun animation is turned on once two keyframes have
/// different suns.
fn insert_keyframe(scene: &Scene, secs: f64, film: &mut Film) -> Option<usize> {
    let index =
        film.insert(Keyframe { secs, fov: scene.view.fov, camera: scene.camera?, sun: Some(scene.sun.clone()) });
    film.moves_sun |= film.keyframes.iter().flat_map(|keyframe| &keyframe.sun).any(|sun| *sun != scene.sun);
    Some(index)
}

fn film_settings(ui: &mut egui::Ui, film: &mut Film, view: View) {
    egui::Grid::new("film").show(ui, |ui| {
        let mut secs = film.duration_secs();
        let length = DragValue::new(&mut secs).range(0.1..=*Film::SECS.end()).speed(0.1).max_decimals(1).suffix(" s");
        if film.keyframes.len() > 1 && fields::number_row(ui, "Length", length) {
            film.stretch_to(secs);
        }
        fields::length_row(ui, "Clear the ground by", &mut film.clearance_m, Film::CLEARANCE_M, view.units);
    });
    ui.checkbox(&mut film.eases, "Start and end at rest");
    ui.checkbox(&mut film.moves_sun, "Move the sun as in the keyframes");
}

/// The Remove and Update buttons for the selected keyframe.
fn keyframe_buttons(ui: &mut egui::Ui, Window { timeline, session, .. }: &mut Window, film: &mut Film) {
    let Some(index) = timeline.selected.filter(|_| ui.available_width() > 190.0) else { return };
    ui.separator();
    if ui.button("Remove").on_hover_text("Remove the selected keyframe").clicked() {
        film.keyframes.remove(index);
        timeline.selected = None;
    } else if !session.scene.view.orthographic
        && ui.button("Update").on_hover_text("Give it this view and this sun").clicked()
    {
        insert_keyframe(&timeline.displayed_scene(&session.scene), film.keyframes[index].secs, film);
    }
}

/// Applies a keyframe's view to the scene itself, so that the user can adjust the view.
fn go_to_keyframe(film: &Film, index: usize, window: &mut Window) {
    let Keyframe { fov, camera, sun, .. } = film.keyframes[index].clone();
    let view = View { fov, orthographic: false, ..window.session.scene.view };
    let sun = sun.filter(|_| film.moves_sun).map(Edit::SetSun);
    [Edit::SetView(view), Edit::SetCamera(Some(camera))]
        .into_iter()
        .chain(sun)
        .for_each(|edit| window.session.apply(edit));
    window.controls.set_mode(NavigationMode::Orbit);
    window.timeline.pose = None;
}

/// Advances playback, and moves the camera to the playhead. Playback waits until the route has been computed.
fn update_playback(ui: &egui::Ui, Window { timeline, session, controls, notices, .. }: &mut Window) {
    let film = session.scene.film.clone();
    let now = ui.input(|input| input.time);
    let Some(site) = session.site().cloned() else { return };
    let key = (film.clone(), site.heights.id());
    let is_playable = film.keyframes.len() > 1;
    let latest = timeline.route.request(ui, key.clone(), move || Route::new(&film, &site));
    match latest.filter(|(result_key, _)| *result_key == key).map(|(_, route)| route) {
        _ if !timeline.must_seek && timeline.playing_since.is_none() => {}
        None => timeline.playing_since = timeline.playing_since.map(|_| now - timeline.playhead_secs),
        Some(Err(error)) => {
            if is_playable {
                notices.error(error);
            }
            timeline.playing_since = None;
            timeline.must_seek = false;
        }
        Some(Ok(route)) => {
            timeline.playhead_secs =
                timeline.playing_since.map_or(timeline.playhead_secs, |since| now - since).min(route.duration_secs);
            timeline.playing_since.take_if(|_| timeline.playhead_secs >= route.duration_secs);
            let pose = route.pose(timeline.playhead_secs);
            controls.set_mode(NavigationMode::Orbit);
            session.apply(Edit::SetView(View { orthographic: false, ..session.scene.view }));
            session.apply(Edit::SetCamera(Some(pose.camera)));
            timeline.pose = Some(pose);
            timeline.must_seek = false;
            ui.request_repaint();
        }
    }
}
