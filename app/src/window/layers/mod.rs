//! The layer list, topmost layer first. Click a name to expand its settings, and drag a name to reorder the layers.
//!
//! Rasters, vectors and models have panels of their own. Any other kind of layer gets [`field_panel`], which is built
//! from the kind's fields. So a new kind needs no change here.

mod field_panel;
mod model;
mod problems;
mod raster;
mod settings;
mod source;
mod style;

use std::collections::HashMap;

use eframe::egui::{self, Align, Layout, RichText, Sense};
use escarp_data::site::{LayerStatus, OpenLayer, SkipReason};
use escarp_scene::{LayerEntry, LayerId, Role, Target};
pub use problems::diagnostic_text;

use super::actions::Actions;
use super::context::PanelContext;
use super::{fields, overrides, sharing, theme};

#[derive(Default)]
pub struct LayerList {
    /// The layer whose settings are shown.
    expanded: Option<LayerId>,
    /// The role that each layer had when it last opened. A layer that fails keeps it, so that its row does not move
    /// while the user corrects it.
    roles: HashMap<LayerId, Role>,
}

impl LayerList {
    pub fn show(&mut self, ui: &mut egui::Ui, context: &PanelContext, actions: &mut Actions) {
        theme::heading(ui, "Layers");
        let loaded = context.session.loaded();
        self.roles.retain(|&id, _| context.document.layer(id).is_some());
        for open_layer in loaded.layers.iter().filter(|open_layer| open_layer.failure().is_none()) {
            // A kind of layer that has no role is listed with the models, at the top.
            let role =
                if open_layer.dem().is_some() { Role::Elevation } else { open_layer.role().unwrap_or(Role::Model) };
            self.roles.insert(open_layer.entry().id, role);
        }
        let mut entries: Vec<_> = context.document.layers.iter().collect();
        // Sort into drawing order: vectors are always above imagery, and imagery is always above elevation.
        entries.sort_by_key(|entry| self.roles.get(&entry.id).copied());
        for before in entries.into_iter().rev() {
            let mut entry = before.clone();
            ui.push_id(entry.id, |ui| {
                self.header_row(ui, &mut entry, context, actions);
                let indent = egui::Frame::new().inner_margin(egui::Margin { left: 8, ..Default::default() });
                let is_expanded = self.expanded == Some(entry.id);
                indent.show(ui, |ui| settings::show(ui, &mut entry, is_expanded, context, actions));
            });
            if entry != *before {
                actions.edit(context, |draft| draft.layer_mut(before.id).map(|layer| *layer = entry));
            }
        }
        if context.document.layers.is_empty() {
            ui.weak("None yet");
        }
    }

    /// The layer's row in the list: its checkbox, name, status and buttons.
    fn header_row(&mut self, ui: &mut egui::Ui, entry: &mut LayerEntry, context: &PanelContext, actions: &mut Actions) {
        let id = entry.id;
        let is_expanded = self.expanded == Some(id);
        let target = Target::Layer(id);
        let row = ui.horizontal(|ui| {
            fields::unless_refused(ui, context.refusal_to_set(target), |ui| {
                fields::visibility_checkbox(ui, &mut entry.layer.visible, &entry.layer.name)
            });
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let refusal = context.refusal_to_remove(target);
                if fields::unless_refused(ui, refusal.as_ref(), |ui| fields::remove_button(ui, "Remove from the scene"))
                {
                    actions.edit(context, |draft| draft.remove_layer(id));
                }
                let arrow = egui::Button::new(if is_expanded { "▾" } else { "▸" }).frame(false);
                let is_arrow_clicked = ui.add(arrow).on_hover_text("Settings").clicked();
                sharing::show_entry_icon(ui, target, &entry.name, context, actions);
                status_label(ui, &context.session.layer_status(id), context.session.loaded().layer(id));
                overrides::show_row_mark(ui, target, &entry.name, context, actions);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let name = egui::Label::new(&entry.name).truncate().show_tooltip_when_elided(false);
                    let name = ui.add(name.sense(Sense::click_and_drag()));
                    let name = name.on_hover_text(match context.is_layer_of_another(id) {
                        true => format!("{}\n{}", entry.name, settings::FROM_ANOTHER_PERSON),
                        false => entry.path.display().to_string(),
                    });
                    if refusal.is_none() {
                        name.dnd_set_drag_payload(id);
                    }
                    if is_arrow_clicked || name.clicked() {
                        self.expanded = (!is_expanded).then_some(id);
                    }
                });
            });
        });
        if row.response.dnd_hover_payload::<LayerId>().is_some() {
            ui.painter().rect_stroke(row.response.rect, 3.0, ui.visuals().selection.stroke, egui::StrokeKind::Inside);
        }
        if let Some(moved) = row.response.dnd_release_payload::<LayerId>() {
            actions.edit(context, |draft| draft.move_layer(*moved, id));
        }
    }
}

/// The layer's status in a word. For a layer that is drawn, that is its role or its kind.
fn status_label(ui: &mut egui::Ui, status: &LayerStatus, open_layer: Option<&OpenLayer>) {
    let text = match (status, open_layer) {
        (LayerStatus::Failed(_), _) => RichText::new("not open").color(ui.visuals().error_fg_color),
        (LayerStatus::Ready, Some(open_layer)) if open_layer.aside == Some(SkipReason::Unplaced) => {
            RichText::new("skipped").weak()
        }
        (LayerStatus::Ready, Some(open_layer)) => {
            let kind = || open_layer.kind_name().unwrap_or_default().replace('_', " ");
            RichText::new(open_layer.role().map_or_else(kind, |role| role.to_string())).weak()
        }
        _ => RichText::new("opening").weak(),
    };
    ui.label(text.small());
}

/// The ids and names of the DEMs that a setting may refer to. The layer that it refers to now, `current`, is listed
/// even if that has failed or been removed.
pub fn dem_names<'a>(current: Option<LayerId>, context: &PanelContext<'a>) -> Vec<(LayerId, &'a str)> {
    let is_dem = |id| context.session.loaded().layer(id).is_some_and(|open_layer| open_layer.dem().is_some());
    let names = field_panel::layer_names(current, context.document).into_iter();
    names.filter(|&(id, _)| is_dem(id) || Some(id) == current).collect()
}
