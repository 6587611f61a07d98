//! The labels of settings. They can be collected, so that code outside a panel can mark a setting at its label.

use eframe::egui::{self, Rect, Response};

use crate::window::theme::capitalize;

/// Each key suffix that names a unit, with the unit's symbol as a widget shows it.
const UNIT_SUFFIXES: [(&str, &str); 6] =
    [("_m", " m"), ("_km", " km"), ("_px", " px"), ("_secs", " s"), ("_ms", " ms"), ("_deg", "°")];

/// Each label's text and place.
type ShownLabels = Vec<(String, Rect)>;

/// Where egui's memory has the labels that are being collected.
fn collection_id() -> egui::Id {
    egui::Id::unique("setting labels")
}

/// Runs `contents`, and also returns the labels of the settings that it showed.
pub fn collect_labels<R>(ui: &mut egui::Ui, contents: impl FnOnce(&mut egui::Ui) -> R) -> (R, ShownLabels) {
    let take = |ui: &egui::Ui| ui.data_mut(|data| data.remove_temp::<ShownLabels>(collection_id()));
    let outer = take(ui);
    ui.data_mut(|data| _ = data.insert_temp(collection_id(), ShownLabels::new()));
    let output = contents(ui);
    let labels = take(ui).unwrap_or_default();
    outer.into_iter().for_each(|outer| ui.data_mut(|data| _ = data.insert_temp(collection_id(), outer)));
    (output, labels)
}

/// Records that a widget stands for the setting with this label.
pub fn as_label(text: &str, widget: Response) -> Response {
    widget.ctx.data_mut(|data| {
        if let Some(mut labels) = data.remove_temp::<ShownLabels>(collection_id()) {
            labels.push((text.into(), widget.rect));
            data.insert_temp(collection_id(), labels);
        }
    });
    widget
}

pub fn label(ui: &mut egui::Ui, text: &str) -> Response {
    as_label(text, ui.label(text))
}

pub fn checkbox(ui: &mut egui::Ui, is_on: &mut bool, text: &str) -> Response {
    as_label(text, ui.checkbox(is_on, text))
}

/// Splits a key into its name and the suffix of its unit, which may be empty.
pub fn split_unit(key: &str) -> (&str, &'static str) {
    UNIT_SUFFIXES.into_iter().find_map(|(ending, unit)| Some((key.strip_suffix(ending)?, unit))).unwrap_or((key, ""))
}

/// The label for a key, so `point_size_px` gives "Point size".
pub fn key_label(key: &str) -> String {
    sentence_case(split_unit(key).0)
}

pub fn sentence_case(word: &str) -> String {
    if word == "crs" { "CRS".into() } else { capitalize(word.replace('_', " ")) }
}
