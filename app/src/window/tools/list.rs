//! The side panel's list of drawn and measured items, newest first.

use eframe::egui::{self, Align, Button, Layout, RichText};
use escarp_data::scene::{Edit, Item};

use crate::window::{Window, fields, theme};

pub fn show(ui: &mut egui::Ui, window: &mut Window) {
    // `Some(None)` clears the selection.
    let mut new_selection = None;
    let Window { session, tools, analyses: studies, .. } = window;
    let mut edits = Vec::new();
    for item in session.scene.items.iter().rev() {
        let mut visible = item.visible;
        let is_selected = tools.selected == Some(item.id);
        let after_checkbox = |ui: &mut egui::Ui| {
            let remove_clicked = fields::remove_button(ui, "Remove from the scene");
            ui.add_space(6.0);
            if let Some(Err(error)) = studies.result(item.id) {
                ui.colored_label(ui.visuals().warn_fg_color, "⚠").on_hover_text(theme::capitalize(error.to_string()));
            } else if !item.name.starts_with(item.tool.title()) {
                ui.label(RichText::new(item.tool.title().to_lowercase()).small().weak());
            }
            let name = Button::selectable(is_selected, (item.name.as_str(), egui::Atom::grow())).truncate();
            if ui.add_sized([ui.available_width(), 22.0], name).clicked() {
                new_selection = Some(Some(item.id).filter(|_| !is_selected));
            }
            remove_clicked
        };
        let row = |ui: &mut egui::Ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            fields::visibility_checkbox(ui, &mut visible, &item.name);
            ui.with_layout(Layout::right_to_left(Align::Center), after_checkbox).inner
        };
        let remove_clicked = ui.push_id(item.id, |ui| ui.horizontal(row).inner).inner;
        if remove_clicked {
            edits.push(Edit::RemoveItem(item.id));
        } else if visible != item.visible {
            edits.push(Edit::SetItem(Item { visible, ..item.clone() }));
        }
    }
    edits.into_iter().for_each(|edit| session.apply(edit));
    if let Some(id) = new_selection {
        window.close_cards();
        window.tools.select(id);
    }
}
