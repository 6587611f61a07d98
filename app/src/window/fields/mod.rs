//! Form widgets for panels and cards.
//!
//! A widget writes its value only when the user changes it. For an optional setting, it shows the value that applies,
//! and leaves the setting unset until then.

mod choices;
mod labels;
mod numbers;
mod text;

pub use choices::{PALETTES, attribute_combo_box, combo_box, combo_box_value, combo_box_with_response, unit_combo_box};
use eframe::egui::{self, Align, Key, KeyboardShortcut, Layout, Modifiers, RichText};
use escarp_scene::Color;
pub use labels::{as_label, checkbox, collect_labels, key_label, label, sentence_case, split_unit};
pub use numbers::{date_field, drag_value, length_row, number_field, number_field_on_release, number_row, slider};
pub use text::{EditedText, coordinate_field, parsed_field, text_field};

/// A grid row with a label in the first column.
pub fn row(ui: &mut egui::Ui, label: &str, contents: impl FnOnce(&mut egui::Ui)) {
    labels::label(ui, label);
    ui.push_id(label, |ui| ui.horizontal(contents));
    ui.end_row();
}

/// A row in which `end` is laid out from the right, and `start` gets the width that is left. Returns what `end` does.
pub fn row_with_end<R>(
    ui: &mut egui::Ui,
    end: impl FnOnce(&mut egui::Ui) -> R,
    start: impl FnOnce(&mut egui::Ui),
) -> R {
    let spacing = ui.spacing().item_spacing;
    let contents = |ui: &mut egui::Ui| {
        let output = end(ui);
        ui.spacing_mut().item_spacing = spacing;
        ui.with_layout(Layout::left_to_right(Align::Center), start);
        output
    };
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), contents).inner).inner
}

/// A button that opens a colour picker. Returns the colour if the user changed it.
pub fn color_button(ui: &mut egui::Ui, Color(mut rgb): Color) -> egui::InnerResponse<Option<Color>> {
    let response = ui.color_edit_button_srgb(&mut rgb);
    egui::InnerResponse::new(response.changed().then_some(Color(rgb)), response)
}

pub fn color_field(ui: &mut egui::Ui, setting: &mut Option<Color>, default: Color) {
    *setting = color_button(ui, setting.unwrap_or(default)).inner.or(*setting);
    reset_button(ui, setting);
}

/// A button that resets the setting to its default. It is shown only while the setting has a value.
pub fn reset_button<T>(ui: &mut egui::Ui, setting: &mut Option<T>) {
    setting.take_if(|_| ui.add(egui::Button::new("↺").frame(false)).on_hover_text("Back to the default").clicked());
}

/// The visibility checkbox at the start of a list row.
pub fn visibility_checkbox(ui: &mut egui::Ui, visible: &mut bool, name: &str) {
    let response = ui.checkbox(visible, "").on_hover_text("Show it");
    response.widget_info(|| egui::WidgetInfo::selected(egui::Role::CheckBox, true, *visible, format!("Show {name}")));
}

/// The × button at the end of a list row. Returns true if it was clicked.
pub fn remove_button(ui: &mut egui::Ui, help: &str) -> bool {
    ui.add(egui::Button::new(RichText::new("×").size(16.0)).frame(false)).on_hover_text(help).clicked()
}

/// Shows `contents` disabled if there is a refusal, which is then their tooltip.
pub fn unless_refused<R>(
    ui: &mut egui::Ui,
    refusal: Option<impl AsRef<str>>,
    contents: impl FnOnce(&mut egui::Ui) -> R,
) -> R {
    let shown = ui.add_enabled_ui(refusal.is_none(), contents);
    if let Some(refusal) = refusal {
        ui.interact(shown.response.rect, shown.response.id.with("refusal"), egui::Sense::hover())
            .on_hover_text(refusal.as_ref());
    }
    shown.inner
}

/// A card's Delete button. Returns true if it was clicked or the Delete key was pressed.
pub fn delete_button(ui: &mut egui::Ui, help: &str) -> bool {
    // The key labelled Delete on a Mac keyboard sends Backspace.
    let is_mac = ui.ctx().os().is_mac();
    let accepts_backspace = is_mac && ui.is_enabled() && !ui.text_edit_focused();
    let shortcut = KeyboardShortcut::new(Modifiers::NONE, Key::Delete);
    super::commands::shortcut_button(ui, egui::Button::new("Delete"), help, shortcut)
        || (accepts_backspace && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Backspace)))
}
