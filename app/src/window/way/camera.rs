//! The card on which a camera is typed in, as for a photograph that is to be matched.

use eframe::egui::{self, DragValue};
use escarp_data::Result;
use escarp_data::scene::{Edit, Item, View};
use glam::DVec2;

use crate::window::controls::Mode;
use crate::window::job::Job;
use crate::window::screen::card;
use crate::window::{Window, fields};

/// The height of a frame of 35 mm film, whose focal lengths these are.
const FRAME_MM: f64 = 24.0;

#[derive(Default)]
pub struct CameraCard {
    pub is_open: bool,
    /// A place and a height, with whether that counts from the ground. They wait for the height of the ground there.
    wanted: Option<(DVec2, f64, bool)>,
    ground: Job<DVec2, Result<Option<f64>>>,
}

impl CameraCard {
    /// False while a place that was typed waits for the height of its ground.
    pub fn is_placed(&self) -> bool {
        self.wanted.is_none()
    }
}

pub fn show(ui: &egui::Ui, view: &egui::Response, window: &mut Window) {
    window.way.camera.is_open &= !window.session.scene.view.orthographic;
    let Window { session, way, controls, .. } = window;
    let Some((site, mut camera)) = session.site().cloned().zip(session.scene.camera).filter(|_| way.camera.is_open)
    else {
        return;
    };
    let (this, mut lens) = (&mut way.camera, session.scene.view);
    let (at, probed) = (this.wanted.map_or(camera.eye.truncate(), |(at, ..)| at), site.clone());
    let answer = this.ground.ask(ui, at, move || probed.probe(at));
    let (is_known, ground_m) =
        (answer.is_some_and(|(asked, _)| *asked == at), answer.and_then(|(_, it)| *it.as_ref().ok()?));
    if let Some((at, above_m, is_seated)) = this.wanted.take_if(|_| is_known) {
        camera.eye = at.extend(ground_m.filter(|_| is_seated).unwrap_or(0.0) + above_m);
    }
    let north = site.north_near(at);
    let mut above_m = this.wanted.map_or(camera.eye.z - ground_m.unwrap_or(0.0), |(_, above_m, _)| above_m);
    let (mut bearing, mut focal_mm) = ((camera.heading - north).rem_euclid(360.0), focal_length(lens.fov));
    this.is_open = card(view, "Camera", |ui| {
        let moved = fields::place(ui, "Position", &site, Some(at), site.extent().size().max_element());
        egui::Grid::new("camera").show(ui, |ui| {
            let label = if ground_m.is_some() { "Above ground" } else { "Above sea level" };
            if fields::length(ui, label, &mut above_m, 0.0..=*Item::RADIUS_M.end(), lens.units) || moved.is_some() {
                this.wanted = Some((moved.unwrap_or(at), above_m, ground_m.is_some()));
            }
            if fields::labelled(ui, "Bearing", angle(&mut bearing, -360.0..=360.0)) {
                camera.heading = bearing + north;
            }
            fields::labelled(ui, "Pitch", angle(&mut camera.pitch, -89.9..=89.9));
            let lenses = focal_length(*View::FOV.end())..=focal_length(*View::FOV.start());
            if fields::labelled(
                ui,
                "Focal length",
                DragValue::new(&mut focal_mm).range(lenses).max_decimals(1).suffix(" mm"),
            ) {
                lens.fov =
                    (2.0 * (FRAME_MM / 2.0 / focal_mm).atan().to_degrees()).clamp(*View::FOV.start(), *View::FOV.end());
            }
        });
        ui.weak("Bearing is from true north. The lens is that of a 35 mm camera.");
    });
    if !this.is_placed() {
        ui.request_repaint();
        controls.enter(Mode::Fly);
    }
    session.apply(Edit::SetCamera(Some(camera)));
    session.apply(Edit::SetView(lens));
}

fn angle(degrees: &mut f64, range: std::ops::RangeInclusive<f64>) -> DragValue<'_> {
    DragValue::new(degrees).range(range).speed(0.25).max_decimals(1).suffix("°")
}

fn focal_length(fov: f64) -> f64 {
    FRAME_MM / 2.0 / (fov.to_radians() / 2.0).tan()
}
