//! The rows of a layer's settings. Each shows the value in force, and sets it only when it is changed.

use std::ops::RangeInclusive;

use eframe::egui::{self, ComboBox, DragValue};
use escarp_data::scene::Color;
use escarp_data::source::Table;

pub fn row(ui: &mut egui::Ui, label: &str, contents: impl FnOnce(&mut egui::Ui)) {
    ui.label(label);
    ui.push_id(label, |ui| ui.horizontal(contents));
    ui.end_row();
}

pub fn number(
    ui: &mut egui::Ui,
    setting: &mut Option<f64>,
    default: f64,
    range: RangeInclusive<f64>,
    unit: &str,
) -> egui::Response {
    let mut value = setting.unwrap_or(default);
    let speed = ((range.end() - range.start()) / 300.0).min(0.1);
    let response = ui.add(
        DragValue::new(&mut value).range(range).speed(speed).max_decimals(6).suffix(unit).update_while_editing(false),
    );
    if response.changed() {
        *setting = Some(value);
    }
    response
}

pub fn color(ui: &mut egui::Ui, setting: &mut Option<Color>, default: Color) {
    let Color(mut color) = setting.unwrap_or(default);
    if ui.color_edit_button_srgb(&mut color).changed() {
        *setting = Some(Color(color));
    }
    reset(ui, setting);
}

/// Shows only while there is something to take back.
pub fn reset<T>(ui: &mut egui::Ui, setting: &mut Option<T>) {
    setting.take_if(|_| ui.add(egui::Button::new("↺").frame(false)).on_hover_text("Back to the default").clicked());
}

/// Gives the option that was just chosen.
pub fn choice<T: PartialEq + Clone>(ui: &mut egui::Ui, current: &T, options: &[(T, &str)]) -> Option<T> {
    let name = options.iter().find(|(option, _)| option == current).map_or("", |(_, name)| name);
    let list = |ui: &mut egui::Ui| {
        let clicked = options.iter().filter(|(option, name)| ui.selectable_label(option == current, *name).clicked());
        clicked.map(|(option, _)| option.clone()).reduce(|first, _| first)
    };
    ComboBox::from_id_salt("choice").width(118.0).truncate().selected_text(name).show_ui(ui, list).inner?
}

pub fn field(ui: &mut egui::Ui, setting: &mut Option<String>, current: Option<usize>, table: &Table) {
    let fields = table.fields.iter().enumerate().map(|(index, field)| (Some(index), field.name.as_str()));
    if let Some(chosen) = choice(ui, &current, &[(None, "None")].into_iter().chain(fields).collect::<Vec<_>>()) {
        *setting = Some(chosen.map_or(String::new(), |index| table.fields[index].name.clone()));
    }
}
