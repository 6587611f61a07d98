//! The controls for exaggeration, shading and the sun.

use std::ops::RangeInclusive;

use eframe::egui::{self, Slider, SliderClamping};
use escarp_data::scene::{Edit, Preset, Scene};
use escarp_render::Viewpoint;
use glam::{DVec3, UVec2};

use super::theme;
use crate::session::Session;

/// `anchor` finds the point that should keep its place in the picture as exaggeration changes.
pub fn show(ui: &mut egui::Ui, session: &mut Session, anchor: impl FnOnce(&Session) -> Option<DVec3>) {
    let Scene { mut view, mut look, mut sun, .. } = session.scene.clone();
    ui.spacing_mut().slider_width = (ui.available_width() - 66.0).max(60.0);

    theme::heading(ui, "Terrain");
    ui.label("Vertical exaggeration");
    ui.add(slider(&mut view.exaggeration, 0.25..=20.0, " ×").logarithmic(true).max_decimals(2));
    ui.checkbox(&mut view.curvature, "Earth's curvature");
    ui.separator();

    theme::heading(ui, "Light");
    ui.horizontal(|ui| {
        for (preset, name) in [(Preset::Natural, "Natural"), (Preset::Hillshade, "Hillshade"), (Preset::Unlit, "Unlit")]
        {
            ui.selectable_value(&mut look.preset, preset, name);
        }
    });
    if look.preset != Preset::Unlit {
        ui.label("Sun's bearing");
        ui.add(slider(&mut sun.azimuth, 0.0..=360.0, "°").max_decimals(0));
        ui.label("Sun's height");
        ui.add(slider(&mut sun.elevation, 0.0..=90.0, "°").max_decimals(0));
    }
    if look.preset == Preset::Natural {
        ui.label("Haze");
        ui.add(slider(&mut look.fog, 0.0..=10.0, "").max_decimals(1));
    }

    if view.exaggeration != session.scene.view.exaggeration
        && let Some((camera, anchor)) = session.scene.camera.zip(anchor(session))
    {
        let [before, after] = [&session.scene.view, &view].map(|view| Viewpoint::new(camera, view, UVec2::ONE));
        session.apply(Edit::SetCamera(Some(after.holding(anchor, before.relative(anchor)).camera)));
    }
    [Edit::SetView(view), Edit::SetLook(look), Edit::SetSun(sun)].into_iter().for_each(|edit| session.apply(edit));
}

/// A value from the command line may lie outside the slider's range, and is left there.
fn slider<'a>(value: &'a mut f64, range: RangeInclusive<f64>, unit: &str) -> Slider<'a> {
    Slider::new(value, range).suffix(unit).clamping(SliderClamping::Edits)
}
