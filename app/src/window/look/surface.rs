//! The controls for the terrain's surface: bounced light, detail textures, snow and water.

use std::ops::RangeInclusive;

use eframe::egui::{self, Slider};
use escarp_scene::Look;

use super::optional;
use crate::window::fields::{self, slider};

pub fn show(ui: &mut egui::Ui, look: &mut Look, height_range: RangeInclusive<f64>, choose_textures: impl FnOnce()) {
    fields::checkbox(ui, &mut look.color_bleeding, "Colour bleeding")
        .on_hover_text("Lit ground lights the ground that faces it");
    fields::label(ui, "Relighting of imagery").on_hover_text("Lower this for a photo with strong shadows of its own");
    slider(ui, Slider::new(&mut look.relight, Look::RELIGHT).max_decimals(2));
    fields::label(ui, "Detail textures");
    slider(ui, Slider::new(&mut look.detail, Look::DETAIL).suffix(" ×").max_decimals(1));
    ui.horizontal(|ui| {
        let help = "A folder with pictures named grass, soil, scree, rock or snow";
        if ui.button("Own textures…").on_hover_text(help).clicked() {
            choose_textures();
        }
        look.materials.take_if(|folder| ui.button("Reset").on_hover_text(folder.display().to_string()).clicked());
    });
    optional::height(ui, "Snow, down to", &mut look.snow_line_m, height_range.clone(), 0.6);
    optional::height(ui, "Water, up to", &mut look.water_level_m, height_range, 0.2);
}
