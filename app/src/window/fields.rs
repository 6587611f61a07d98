//! Form widgets for panels and cards. For an optional setting, a widget shows the effective value, and writes the
//! setting only when the user changes that value.

use std::ops::RangeInclusive;

use eframe::egui::{self, ComboBox, DragValue, Key, KeyboardShortcut, Modifiers, RichText};
use escarp_data::scene::{ClockTime, Color, Palette, Unit, Units};
use escarp_data::site::Site;
use escarp_data::source::Table;
use glam::DVec2;
use jiff::civil::Date;

/// The palettes and their labels. All except the first are colour ramps.
pub const PALETTES: [(Palette, &str); 6] = [
    (Palette::Categories, "Categories"),
    (Palette::Viridis, "Viridis"),
    (Palette::Magma, "Magma"),
    (Palette::Blues, "Blues"),
    (Palette::Reds, "Reds"),
    (Palette::Spectral, "Spectral"),
];

/// A grid row with a label in the first column.
pub fn row(ui: &mut egui::Ui, label: &str, contents: impl FnOnce(&mut egui::Ui)) {
    ui.label(label);
    ui.push_id(label, |ui| ui.horizontal(contents));
    ui.end_row();
}

pub fn number_field(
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

pub fn color_field(ui: &mut egui::Ui, setting: &mut Option<Color>, default: Color) {
    let Color(mut color) = setting.unwrap_or(default);
    if ui.color_edit_button_srgb(&mut color).changed() {
        *setting = Some(Color(color));
    }
    reset_button(ui, setting);
}

/// A button that resets the setting to its default. It is shown only while the setting has a value.
pub fn reset_button<T>(ui: &mut egui::Ui, setting: &mut Option<T>) {
    setting.take_if(|_| ui.add(egui::Button::new("↺").frame(false)).on_hover_text("Back to the default").clicked());
}

/// A combo box. Returns the option that the user chose in this frame.
pub fn combo_box<T: PartialEq + Clone>(ui: &mut egui::Ui, current: &T, options: &[(T, &str)]) -> Option<T> {
    let name = options.iter().find(|(option, _)| option == current).map_or("", |(_, name)| name);
    let list = |ui: &mut egui::Ui| {
        let clicked = options.iter().filter(|(option, name)| ui.selectable_label(option == current, *name).clicked());
        clicked.map(|(option, _)| option.clone()).reduce(|first, _| first)
    };
    ComboBox::from_id_salt("choice").width(118.0).truncate().selected_text(name).show_ui(ui, list).inner?
}

/// A combo box of a table's fields. Choosing "None" stores an empty name, which differs from an unset (automatic) one.
pub fn attribute_combo_box(ui: &mut egui::Ui, setting: &mut Option<String>, current: Option<usize>, table: &Table) {
    let fields = table.fields.iter().enumerate().map(|(index, field)| (Some(index), field.name.as_str()));
    let options: Vec<_> = [(None, "None")].into_iter().chain(fields).collect();
    if let Some(chosen) = combo_box(ui, &current, &options) {
        *setting = Some(chosen.map_or(String::new(), |index| table.fields[index].name.clone()));
    }
}

/// A text field that commits when it loses focus, if `parse` accepts the text. Empty text unsets the setting.
pub fn parsed_field<T>(
    ui: &mut egui::Ui,
    setting: &mut Option<T>,
    current_text: Option<String>,
    hint: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> egui::Response {
    let id = ui.make_persistent_id("typed");
    let mut text = ui.data(|data| data.get_temp(id)).unwrap_or(current_text.unwrap_or_default());
    let is_valid = |text: &str| text.trim().is_empty() || parse(text.trim()).is_some();
    let color = (!is_valid(&text)).then(|| ui.visuals().error_fg_color);
    let edit = egui::TextEdit::singleline(&mut text).id(id).hint_text(hint).text_color_opt(color);
    let response = ui.add(edit);
    let is_typing = response.has_focus();
    if response.lost_focus() && is_valid(&text) {
        *setting = Some(text.trim()).filter(|text| !text.is_empty()).and_then(parse);
    }
    ui.data_mut(|data| if is_typing { _ = data.insert_temp(id, text) } else { data.remove::<String>(id) });
    response
}

pub fn text_field(ui: &mut egui::Ui, setting: &mut Option<String>, hint: &str) {
    parsed_field(ui, setting, setting.clone(), hint, |text| Some(text.into()));
}

/// A number field that commits only when a drag ends, for a setting that is too expensive to apply on every frame.
pub fn number_field_on_release(
    ui: &mut egui::Ui,
    setting: &mut Option<f64>,
    default: f64,
    range: RangeInclusive<f64>,
    unit: &str,
) -> egui::Response {
    let id = ui.next_auto_id().with("dragged");
    let mut value = ui.data(|data| data.get_temp(id)).unwrap_or(*setting);
    let response = number_field(ui, &mut value, default, range, unit);
    if response.dragged() {
        ui.data_mut(|data| data.insert_temp(id, value));
    } else {
        ui.data_mut(|data| data.remove::<Option<f64>>(id));
        *setting = value;
    }
    response
}

pub fn unit_combo_box(ui: &mut egui::Ui, setting: &mut Option<Unit>) {
    let units = [
        (None, "Automatic"),
        (Some(Unit::Metre), "Metres"),
        (Some(Unit::Kilometre), "Kilometres"),
        (Some(Unit::Decimetre), "Decimetres"),
        (Some(Unit::Centimetre), "Centimetres"),
        (Some(Unit::Millimetre), "Millimetres"),
        (Some(Unit::Foot), "Feet"),
        (Some(Unit::SurveyFoot), "US survey feet"),
        (Some(Unit::Inch), "Inches"),
    ];
    combo_box_value(ui, setting, &units);
}

/// A combo box that writes the chosen option to `setting`.
pub fn combo_box_value<T: PartialEq + Clone>(ui: &mut egui::Ui, setting: &mut T, options: &[(T, &str)]) {
    if let Some(chosen) = combo_box(ui, setting, options) {
        *setting = chosen;
    }
}

/// Day, month and year fields. Returns the edited date, with the day limited to the length of the month.
pub fn date_field(ui: &mut egui::Ui, date: Date) -> Date {
    let mut year = date.year();
    let mut month = date.month();
    let mut day = date.day();
    let month_name = |month| Date::new(2000, month, 1).map_or(String::new(), |date| date.strftime("%B").to_string());
    ui.horizontal(|ui| {
        ui.add(DragValue::new(&mut day).range(1..=date.days_in_month()).speed(0.1));
        let months = egui::ComboBox::from_id_salt("month").width(0.0).height(400.0).selected_text(month_name(month));
        months.show_ui(ui, |ui| {
            for option in 1..=12 {
                ui.selectable_value(&mut month, option, month_name(option));
            }
        });
        ui.add(DragValue::new(&mut year).range(ClockTime::YEARS).speed(0.1).update_while_editing(false));
    });
    Date::new(year, month, 1).and_then(|first| Date::new(year, month, day.min(first.days_in_month()))).unwrap_or(date)
}

/// A grid row with a label and a number field. Returns true if the value changed.
pub fn number_row(ui: &mut egui::Ui, label: &str, value: DragValue) -> bool {
    let label = ui.label(label);
    let response = ui.add(value.update_while_editing(false).clamp_existing_to_range(false)).labelled_by(label.id);
    ui.end_row();
    response.changed()
}

/// A grid row for a length that is stored in metres, and shown and typed in the user's units. A typed unit suffix
/// overrides those units. Returns true if the value changed.
pub fn length_row(ui: &mut egui::Ui, label: &str, metres: &mut f64, range: RangeInclusive<f64>, units: Units) -> bool {
    let (unit_m, suffix) = units.height_unit();
    let mut shown = *metres / unit_m;
    let limits = range.start() / unit_m..=range.end() / unit_m;
    let speed = if *range.start() < 0.0 { 0.1 } else { (shown.abs() / 100.0).max(0.01) };
    let parse = |text: &str| {
        let mut known_units = [Units::Metric, Units::Imperial].map(Units::height_unit).into_iter();
        let with_suffix =
            known_units.find_map(|(size_m, suffix)| Some((text.trim().strip_suffix(suffix.trim())?, size_m)));
        let (digits, typed_unit_m) = with_suffix.unwrap_or((text, unit_m));
        Some(digits.trim().parse::<f64>().ok()? * (typed_unit_m / unit_m))
    };
    let value = DragValue::new(&mut shown).range(limits).speed(speed).suffix(suffix).custom_parser(parse);
    let value = value.custom_formatter(|value, _| ((value * 100.0).round() / 100.0).to_string());
    let is_changed = number_row(ui, label, value);
    if is_changed {
        *metres = (shown * unit_m).clamp(*range.start(), *range.end());
    }
    is_changed
}

/// A text field for a coordinate. Returns the scene position that the user entered in this frame, which may be up to
/// `margin_m` outside the site. Invalid text stays in the field, with the reason below it.
pub fn coordinate_field(
    ui: &mut egui::Ui,
    label: &str,
    site: &Site,
    current: Option<DVec2>,
    margin_m: f64,
) -> Option<DVec2> {
    let id = ui.make_persistent_id(label);
    let shown = current.map(|position| site.format_position(position)).unwrap_or_default();
    let mut text: String = ui.data(|data| data.get_temp(id)).unwrap_or(shown.clone());
    let row = ui.horizontal(|ui| {
        let label = ui.label(label);
        let edit = egui::TextEdit::singleline(&mut text).id(id).hint_text("x, y or latitude, longitude");
        ui.add(edit.desired_width(f32::INFINITY)).labelled_by(label.id)
    });
    let is_entered = !row.inner.has_focus() && text != shown && !text.trim().is_empty();
    let parsed = is_entered.then(|| site.locate(&text, margin_m));
    if let Some(Err(error)) = &parsed {
        ui.label(RichText::new(super::theme::capitalize(error.clone())).small().color(ui.visuals().warn_fg_color));
    }
    let keep_text = row.inner.has_focus() || matches!(parsed, Some(Err(_)));
    ui.data_mut(|data| if keep_text { _ = data.insert_temp(id, text) } else { data.remove::<String>(id) });
    parsed?.ok()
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

/// A card's Delete button. Returns true if it was clicked or the Delete key was pressed.
pub fn delete_button(ui: &mut egui::Ui, help: &str) -> bool {
    // The key labelled Delete on a Mac keyboard sends Backspace.
    let is_mac = ui.ctx().os().is_mac();
    let accepts_backspace = is_mac && ui.is_enabled() && !ui.text_edit_focused();
    let shortcut = KeyboardShortcut::new(Modifiers::NONE, Key::Delete);
    super::commands::shortcut_button(ui, egui::Button::new("Delete"), help, shortcut)
        || (accepts_backspace && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Backspace)))
}
