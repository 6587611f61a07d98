//! The side panel's list of drawn and measured items, newest first.

use eframe::egui::{self, Align, Button, Layout, RichText};
use escarp_scene::{Item, ItemId, Target};

use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::{fields, overrides, sharing, theme};

pub fn show(ui: &mut egui::Ui, selected: Option<ItemId>, context: &PanelContext, actions: &mut Actions) {
    for item in context.document.items.iter().rev() {
        let row = |ui: &mut egui::Ui| item_row(ui, item, selected == Some(item.id), context, actions);
        ui.push_id(item.id, |ui| ui.horizontal(row));
    }
}

fn item_row(ui: &mut egui::Ui, item: &Item, is_selected: bool, context: &PanelContext, actions: &mut Actions) {
    ui.spacing_mut().item_spacing.x = 2.0;
    let mut visible = item.visible;
    let target = Target::Item(item.id);
    fields::unless_refused(ui, context.refusal_to_set(target), |ui| {
        fields::visibility_checkbox(ui, &mut visible, &item.name)
    });
    if visible != item.visible {
        actions.edit(context, |draft| draft.item_mut(item.id).map(|item| item.visible = visible));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        if fields::unless_refused(ui, context.refusal_to_remove(target), |ui| {
            fields::remove_button(ui, "Remove from the scene")
        }) {
            actions.edit(context, |draft| draft.remove_item(item.id));
        }
        ui.add_space(6.0);
        sharing::show_entry_icon(ui, target, &item.name, context, actions);
        overrides::show_row_mark(ui, target, &item.name, context, actions);
        if let Some(Err(error)) = context.session.analysis_result(item.id) {
            ui.colored_label(ui.visuals().warn_fg_color, "⚠").on_hover_text(theme::capitalize(error.to_string()));
        } else if !item.name.starts_with(item.tool.title()) {
            ui.label(RichText::new(item.tool.title().to_lowercase()).small().weak());
        }
        let name = Button::selectable(is_selected, (item.name.as_str(), egui::Atom::grow())).truncate();
        if ui.add_sized([ui.available_width(), 22.0], name).clicked() {
            actions.push(Action::SelectItem((!is_selected).then_some(item.id)));
        }
    });
}
