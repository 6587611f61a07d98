//! The controls for the scene's appearance: exaggeration, sun, atmosphere, terrain surface and frame rate.

mod atmosphere;
mod sliders;
mod sun;
mod surface;

use eframe::egui;
use escarp_data::scene::{DebugView, Edit, Preset, Scene};
use escarp_render::Viewpoint;
use glam::UVec2;

use super::file_dialogs::FileDialogPurpose;
use super::{Window, theme};

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let Window { session, controls, live, file_dialogs: files, .. } = window;
    let Scene { mut view, mut look, mut sun, .. } = session.scene.clone();
    let lon_lat = session.scene.frame.as_ref().and_then(|frame| frame.place);
    let height_range = session.bounds.map_or(0.0..=1000.0, |bounds| bounds.low.into()..=bounds.high.into());
    ui.spacing_mut().slider_width = (ui.available_width() - 82.0).max(60.0);

    ui.horizontal(|ui| {
        for (preset, name) in [(Preset::Natural, "Natural"), (Preset::Hillshade, "Hillshade"), (Preset::Unlit, "Unlit")]
        {
            ui.selectable_value(&mut look.preset, preset, name);
        }
    });
    ui.label("Vertical exaggeration");
    ui.add(sliders::slider(&mut view.exaggeration, 0.25..=20.0, " ×").logarithmic(true).max_decimals(2));
    ui.checkbox(&mut view.curvature, "Earth's curvature");
    if look.preset != Preset::Unlit {
        theme::section(ui, "Sun", true, |ui| sun::show(ui, &mut sun, lon_lat));
    }
    if look.preset == Preset::Natural {
        theme::section(ui, "Sky and fog", false, |ui| atmosphere::show(ui, &mut look, height_range.clone()));
        theme::section(ui, "Ground and water", false, |ui| {
            surface::show(ui, &mut look, height_range, || files.open(frame, FileDialogPurpose::Materials));
        });
        if live.shows_overlay {
            theme::section(ui, "Debug view", true, |ui| debug_views(ui, &mut look.debug));
        }
    }

    theme::section(ui, "While moving", false, |ui| frame_rate_options(ui, &mut view.frame_ms));

    // When the exaggeration changes, move the camera so that the view's anchor point stays at the same pixel.
    if view.exaggeration != session.scene.view.exaggeration
        && let Some((camera, anchor)) = session.scene.camera.zip(controls.anchor(session, live))
    {
        let [before, after] = [&session.scene.view, &view].map(|view| Viewpoint::new(camera, view, UVec2::ONE));
        session.apply(Edit::SetCamera(Some(after.with_point_at(anchor, before.to_relative(anchor)).camera)));
    }
    [Edit::SetView(view), Edit::SetLook(look), Edit::SetSun(sun)].into_iter().for_each(|edit| session.apply(edit));
}

/// Chooses the target frame time while the camera moves. Zero means that quality is never reduced.
fn frame_rate_options(ui: &mut egui::Ui, frame_ms: &mut f64) {
    ui.radio_value(frame_ms, 16.0, "Smoothest: 60 frames a second");
    ui.radio_value(frame_ms, 33.0, "Smooth: 30 frames a second");
    ui.radio_value(frame_ms, 66.0, "Sharper: 15 frames a second");
    ui.radio_value(frame_ms, 125.0, "Sharpest: 8 frames a second");
    ui.radio_value(frame_ms, 0.0, "Full quality, however slow");
}

fn debug_views(ui: &mut egui::Ui, selected: &mut DebugView) {
    ui.radio_value(selected, DebugView::Off, "Off");
    ui.radio_value(selected, DebugView::Surfels, "Surfels");
    ui.radio_value(selected, DebugView::Bounce, "Bounced light");
    ui.radio_value(selected, DebugView::Irradiance, "All light");
}
