//! The controls for settings that a checkbox turns on, and a slider then adjusts.

use std::ops::RangeInclusive;

use eframe::egui::{self, Slider};

use crate::window::fields::{self, slider};

/// A checkbox that turns an optional value on, starting at `initial`. Returns the value while it is on.
pub fn checkbox<'a>(ui: &mut egui::Ui, label: &str, value: &'a mut Option<f64>, initial: f64) -> Option<&'a mut f64> {
    let mut is_on = value.is_some();
    fields::checkbox(ui, &mut is_on, label);
    *value = is_on.then(|| value.unwrap_or(initial));
    value.as_mut()
}

/// A checkbox and a slider for an optional height. The height starts at `fraction` of the way up the terrain's `range`.
pub fn height(ui: &mut egui::Ui, label: &str, value: &mut Option<f64>, range: RangeInclusive<f64>, fraction: f64) {
    if let Some(height_m) = checkbox(ui, label, value, egui::lerp(range.clone(), fraction).round()) {
        slider(ui, Slider::new(height_m, range.start().floor()..=range.end().ceil()).suffix(" m").max_decimals(1));
    }
}
