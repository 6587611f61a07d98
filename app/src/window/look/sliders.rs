//! Sliders shared by the sections of the appearance controls.

use std::ops::RangeInclusive;

use eframe::egui::{self, Slider, SliderClamping};

/// A slider that clamps only the user's edits, because a value from the command line may be outside its range.
pub fn slider<'a>(value: &'a mut f64, range: RangeInclusive<f64>, unit: &str) -> Slider<'a> {
    Slider::new(value, range).suffix(unit).clamping(SliderClamping::Edits)
}

/// A checkbox that turns an optional value on, starting at `initial`. Returns the value while it is on.
pub fn optional<'a>(ui: &mut egui::Ui, label: &str, value: &'a mut Option<f64>, initial: f64) -> Option<&'a mut f64> {
    let mut is_on = value.is_some();
    ui.checkbox(&mut is_on, label);
    *value = is_on.then(|| value.unwrap_or(initial));
    value.as_mut()
}

/// A checkbox and a slider for an optional height. The height starts at `fraction` of the way up the terrain's `range`.
pub fn optional_height(
    ui: &mut egui::Ui,
    label: &str,
    value: &mut Option<f64>,
    range: RangeInclusive<f64>,
    fraction: f64,
) {
    if let Some(height) = optional(ui, label, value, egui::lerp(range.clone(), fraction).round()) {
        ui.add(slider(height, range.start().floor()..=range.end().ceil(), " m").max_decimals(1));
    }
}
