//! The controls for the sky, haze, fog and valley fog.

use std::ops::RangeInclusive;

use eframe::egui::{self, Slider};
use escarp_scene::{Look, Sky};

use super::optional;
use crate::window::fields::{self, slider};

pub fn show(ui: &mut egui::Ui, look: &mut Look, height_range: RangeInclusive<f64>) {
    ui.horizontal(|ui| {
        ui.selectable_value(&mut look.sky, Sky::Clear, "Clear");
        fields::as_label("Sky", ui.selectable_value(&mut look.sky, Sky::Overcast, "Overcast"));
    });
    fields::label(ui, "Strength of haze and fog");
    slider(ui, Slider::new(&mut look.fog, 0.0..=5.0).suffix(" ×").max_decimals(1));
    if let Some(km) = optional::checkbox(ui, "Fog, with visibility", &mut look.visibility_km, 20.0) {
        slider(ui, visibility_slider(km));
    }
    optional::height(ui, "Valley fog, up to", &mut look.valley_fog_top_m, height_range, 0.3);
    if look.valley_fog_top_m.is_some() {
        fields::label(ui, "Visibility in the valley");
        slider(ui, visibility_slider(&mut look.valley_fog_visibility_km));
    }
}

fn visibility_slider(km: &mut f64) -> Slider<'_> {
    Slider::new(km, 0.1..=200.0).suffix(" km").logarithmic(true).max_decimals(1)
}
