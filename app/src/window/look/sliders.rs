//! The sliders that the look's sections share.

use std::ops::RangeInclusive;

use eframe::egui::{self, Slider, SliderClamping};

/// A value from the command line may lie outside the slider's range, and is left there.
pub fn plain<'a>(value: &'a mut f64, range: RangeInclusive<f64>, unit: &str) -> Slider<'a> {
    Slider::new(value, range).suffix(unit).clamping(SliderClamping::Edits)
}

/// A tick box, which gives the value while it is ticked.
pub fn optional<'a>(ui: &mut egui::Ui, label: &str, value: &'a mut Option<f64>, first: f64) -> Option<&'a mut f64> {
    let mut is_on = value.is_some();
    ui.checkbox(&mut is_on, label);
    *value = is_on.then(|| value.unwrap_or(first));
    value.as_mut()
}

/// A height that can be switched on. It starts a `share` of the way up the ground.
pub fn height(ui: &mut egui::Ui, label: &str, value: &mut Option<f64>, ground: RangeInclusive<f64>, share: f64) {
    if let Some(height) = optional(ui, label, value, egui::lerp(ground.clone(), share).round()) {
        ui.add(plain(height, ground.start().floor()..=ground.end().ceil(), " m").max_decimals(1));
    }
}
