//! The words for an override: which label in a panel stands for its key, and how its value is written.

use escarp_scene::{Document, Target, Value};

use crate::window::fields::{key_label, split_unit};

/// The labels that are not simply the [`key_label`] of their setting, each with the keys that its row sets.
const ROW_KEYS: &[(&str, &[&str])] = &[
    ("Date and time", &["time", "zone"]),
    ("Strength of haze and fog", &["fog"]),
    ("Fog, with visibility", &["visibility_km"]),
    ("Valley fog, up to", &["valley_fog_top_m"]),
    ("Visibility in the valley", &["valley_fog_visibility_km"]),
    ("Relighting of imagery", &["relight"]),
    ("Detail textures", &["detail"]),
    ("Snow, down to", &["snow_line_m"]),
    ("Water, up to", &["water_level_m"]),
    ("Voids", &["fill_voids", "fill_from", "mark_fill"]),
    ("Draw as", &["symbol", "symbol_field", "water"]),
    ("Colour", &["opacity"]),
    ("Dot size", &["point_px"]),
    ("Fill", &["fill_color", "fill_opacity"]),
    ("Dashes", &["dash_px"]),
    ("Label size", &["label_px"]),
    ("Height from", &["height_field"]),
    ("Times", &["height_factor"]),
    ("If empty", &["height_m"]),
    ("Heading from", &["heading_field"]),
    ("Credit", &["attribution"]),
    ("Position", &["points"]),
    ("Follows", &["mast"]),
    ("Observer height", &["observer_m"]),
    ("Target height", &["target_m"]),
    ("Surface", &["buildings"]),
    ("Measured from", &["heights_from"]),
    ("Curvature", &["refraction"]),
    ("Index line every", &["index_every"]),
    ("Colours", &["palette"]),
];

pub fn is_label_of(label: &str, key: &str) -> bool {
    setting_name(key) == label
        || key_label(key) == label
        || ROW_KEYS.iter().any(|(row_label, keys)| *row_label == label && keys.contains(&key))
}

pub fn setting_name(key: &str) -> String {
    key_label(&key.replace("color", "colour"))
}

pub fn target_name(target: Target, document: &Document) -> String {
    let name = match target {
        Target::Layer(id) => document.layer(id).map(|entry| &*entry.name),
        Target::Item(id) => document.item(id).map(|item| &*item.name),
        Target::SavedView(id) => document.saved_views.iter().find(|view| view.id == id).map(|view| &*view.name),
        Target::Look => Some("Light and surface"),
        Target::Sun => Some("Sun"),
        Target::CameraPath | Target::Keyframe(_) => Some("Film"),
        _ => None,
    };
    name.unwrap_or("Scene").into()
}

/// A value in a few characters. `None` for a list or a table, which has no such form.
pub fn value_text(key: &str, value: Option<&Value>) -> Option<String> {
    let (_, unit) = split_unit(key);
    Some(match value {
        None => "default".into(),
        Some(Value::Boolean(is_on)) => if *is_on { "yes" } else { "no" }.into(),
        Some(Value::Float(number)) => format!("{}{unit}", (number * 100.0).round() / 100.0),
        Some(Value::String(text)) if text.is_empty() => "none".into(),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(_) | Value::Table(_)) => return None,
        Some(other) => format!("{other}{unit}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_stands_for_its_own_key_and_for_no_other() {
        assert!(is_label_of("Colour by", "color_by") && is_label_of("Width", "width_px"));
        assert!(is_label_of("Snow, down to", "snow_line_m") && !is_label_of("Snow, down to", "water_level_m"));
        assert!(!is_label_of("Label", "label_size_px") && !is_label_of("Colour", "color_by"));
    }
}
