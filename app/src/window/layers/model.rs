//! The settings of a CAD drawing or a 3D model: its unit, its placed copies and the layers inside the file.

use eframe::egui;
use escarp_data::site::PlacedModel;
use escarp_scene::Layer;

use crate::window::actions::{Action, Actions};
use crate::window::fields::{row, unit_combo_box};

/// Without `has_file`, the layer is another person's, who alone decides how its file is read.
pub fn show(ui: &mut egui::Ui, layer: &mut Layer, placed_model: &PlacedModel, has_file: bool, actions: &mut Actions) {
    egui::Grid::new("model").num_columns(2).min_col_width(62.0).show(ui, |ui| {
        if has_file {
            row(ui, "Unit", |ui| unit_combo_box(ui, &mut layer.unit));
        }
        if !placed_model.model.linework.is_empty() {
            super::style::altitude_rows(ui, &mut layer.style);
        }
    });
    ui.horizontal(|ui| {
        if ui.button("Place…").on_hover_text("Put a copy where you next click").clicked() {
            actions.push(Action::PlaceCopy(layer.id));
        }
        layer.placements.take_if(|_| placed_model.own_place.is_some() && ui.button("Back to its own place").clicked());
    });
    if !has_file {
        return;
    }
    egui::ScrollArea::vertical().id_salt("layers").max_height(220.0).min_scrolled_height(220.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for name in placed_model.model.layers.iter().map(|sublayer| &sublayer.name) {
            let mut is_visible = !layer.hidden_layers.as_ref().unwrap_or(&placed_model.hidden_layers).contains(name);
            if ui.checkbox(&mut is_visible, name).changed() {
                let hidden = layer.hidden_layers.get_or_insert_with(|| placed_model.hidden_layers.clone());
                hidden.retain(|hidden_name| hidden_name != name);
                hidden.extend((!is_visible).then(|| name.clone()));
            }
        }
    });
}
