//! The card for typing the camera's position, direction and focal length, for example to match a photograph.

use eframe::egui::{self, DragValue};
use escarp_data::Result;
use escarp_data::scene::{Edit, Item, View};
use glam::DVec2;

use crate::window::controls::NavigationMode;
use crate::window::task::LatestTask;
use crate::window::viewport_context::show_card;
use crate::window::{Window, fields};

/// The height of a 35 mm film frame. Focal lengths are shown as 35 mm equivalents.
const FILM_HEIGHT_MM: f64 = 24.0;

#[derive(Default)]
pub struct CameraCard {
    pub is_open: bool,
    /// A typed position that waits for the terrain height there: the position, the height in metres, and whether that
    /// height is above the terrain (true) or above sea level (false).
    pending_position: Option<(DVec2, f64, bool)>,
    /// Reads the terrain height at a position from the source files.
    terrain_height: LatestTask<DVec2, Result<Option<f64>>>,
}

impl CameraCard {
    /// False while a typed position waits for its terrain height.
    pub fn is_placed(&self) -> bool {
        self.pending_position.is_none()
    }
}

pub fn show(ui: &egui::Ui, view: &egui::Response, window: &mut Window) {
    window.navigation.camera.is_open &= !window.session.scene.view.orthographic;
    let Window { session, navigation: way, controls, .. } = window;
    let Some((site, mut camera)) = session.site().cloned().zip(session.scene.camera).filter(|_| way.camera.is_open)
    else {
        return;
    };
    let state = &mut way.camera;
    let mut view_settings = session.scene.view;
    let position = state.pending_position.map_or(camera.eye.truncate(), |(position, ..)| position);
    let task_site = site.clone();
    let latest = state.terrain_height.request(ui, position, move || task_site.probe(position));
    let is_height_current = latest.is_some_and(|(probed, _)| *probed == position);
    let terrain_m = latest.and_then(|(_, height)| *height.as_ref().ok()?);
    if let Some((position, above_m, is_above_terrain)) = state.pending_position.take_if(|_| is_height_current) {
        camera.eye = position.extend(terrain_m.filter(|_| is_above_terrain).unwrap_or(0.0) + above_m);
    }
    let north = site.north_near(position);
    let mut above_m = state.pending_position.map_or(camera.eye.z - terrain_m.unwrap_or(0.0), |(_, above_m, _)| above_m);
    let mut bearing = (camera.heading - north).rem_euclid(360.0);
    let mut focal_mm = focal_length_mm(view_settings.fov);
    state.is_open = show_card(view, "Camera", |ui| {
        let new_position =
            fields::coordinate_field(ui, "Position", &site, Some(position), site.extent().size().max_element());
        egui::Grid::new("camera").show(ui, |ui| {
            let label = if terrain_m.is_some() { "Above ground" } else { "Above sea level" };
            let height_changed =
                fields::length_row(ui, label, &mut above_m, 0.0..=*Item::RADIUS_M.end(), view_settings.units);
            if height_changed || new_position.is_some() {
                state.pending_position = Some((new_position.unwrap_or(position), above_m, terrain_m.is_some()));
            }
            if fields::number_row(ui, "Bearing", angle_field(&mut bearing, -360.0..=360.0)) {
                camera.heading = bearing + north;
            }
            fields::number_row(ui, "Pitch", angle_field(&mut camera.pitch, -89.9..=89.9));
            let focal_range = focal_length_mm(*View::FOV.end())..=focal_length_mm(*View::FOV.start());
            let focal_field = DragValue::new(&mut focal_mm).range(focal_range).max_decimals(1).suffix(" mm");
            if fields::number_row(ui, "Focal length", focal_field) {
                let fov = 2.0 * (FILM_HEIGHT_MM / 2.0 / focal_mm).atan().to_degrees();
                view_settings.fov = fov.clamp(*View::FOV.start(), *View::FOV.end());
            }
        });
        ui.weak("Bearing is from true north. The lens is that of a 35 mm camera.");
    });
    if !state.is_placed() {
        ui.request_repaint();
        controls.set_mode(NavigationMode::Fly);
    }
    session.apply(Edit::SetCamera(Some(camera)));
    session.apply(Edit::SetView(view_settings));
}

fn angle_field(degrees: &mut f64, range: std::ops::RangeInclusive<f64>) -> DragValue<'_> {
    DragValue::new(degrees).range(range).speed(0.25).max_decimals(1).suffix("°")
}

/// The focal length in millimetres for a vertical field of view in degrees.
fn focal_length_mm(fov: f64) -> f64 {
    FILM_HEIGHT_MM / 2.0 / (fov.to_radians() / 2.0).tan()
}
