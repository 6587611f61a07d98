//! `KEY=VALUE` settings, which address the scene by dotted paths.
//!
//! The keys are not listed anywhere: they are the fields of the serialised scene.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Edit, Layer, Look, Placement, Scene, Style, Sun, View};
use crate::{Error, Result};

/// What makes a layer that layer, and so cannot be set.
const IDENTITY: [&str; 5] = ["id", "name", "path", "table", "parts"];

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    path: Vec<String>,
    value: String,
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A quoted name may hold an equals sign itself, so each one is tried in turn.
        let split = |(at, _)| Some(Self { path: parse_key(&text[..at])?, value: text[at + 1..].trim().into() });
        let setting = text.match_indices('=').find_map(split);
        setting.ok_or_else(|| "write KEY=VALUE, and quote odd names: layers.\"main roads\".width_px=3".into())
    }
}

fn parse_key(key: &str) -> Option<Vec<String>> {
    let mut value = toml::Value::Table(format!("{key} = 0").parse().ok()?);
    let mut path = Vec::new();
    while let toml::Value::Table(table) = value {
        let (name, inner) = table.into_iter().next()?;
        path.push(name);
        value = inner;
    }
    Some(path)
}

pub(super) fn quoted(name: &str) -> String {
    let is_bare = !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    if is_bare { name.to_owned() } else { Value::from(name).to_string() }
}

impl Setting {
    fn key(&self) -> String {
        self.path.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(".")
    }

    /// The edit that this setting makes to `scene`.
    pub fn edit(&self, scene: &Scene) -> Result<Edit> {
        let key = self.key();
        let known = keys(scene);
        let edit = if known.contains(&key) {
            self.known_edit(scene).and_then(within_limits)
        } else {
            let nearest = known.iter().min_by_key(|known| strsim::damerau_levenshtein(known, &key));
            Err(format!("there is no such key; the nearest is {}", nearest.map_or("", String::as_str)))
        };
        edit.map_err(|cause| Error::Setting { key, cause })
    }

    fn known_edit(&self, scene: &Scene) -> Result<Edit, String> {
        match self.path[0].as_str() {
            "view" => self.set_in(&scene.view).map(Edit::SetView),
            "look" => self.set_in(&scene.look).map(Edit::SetLook),
            "sun" => self.set_in(&scene.sun).map(Edit::SetSun),
            _ => {
                let layer = scene.layers.iter().find(|layer| layer.name == self.path[1]);
                self.set_in(layer.ok_or("there is no such layer")?).map(Edit::SetLayer)
            }
        }
    }

    /// The value is read as TOML where the field takes that, and otherwise as bare text.
    fn set_in<T: Serialize + DeserializeOwned>(&self, section: &T) -> Result<T, String> {
        let with = |value: toml::Value| {
            let mut fields = toml::Table::try_from(section).map_err(|error| error.to_string())?;
            fields.insert(self.path[self.path.len() - 1].clone(), value);
            fields.try_into().map_err(|error: toml::de::Error| error.message().to_owned())
        };
        let as_text = || with(self.value.as_str().into());
        match self.value.parse() {
            Ok(value) => with(value).or_else(|error| as_text().map_err(|_| error)),
            Err(_) => as_text(),
        }
    }
}

fn keys(scene: &Scene) -> Vec<String> {
    fn fields(prefix: &str, section: impl Serialize) -> Vec<String> {
        // JSON keeps the fields that are unset; TOML would drop them.
        let Ok(Value::Object(fields)) = serde_json::to_value(section) else { return Vec::new() };
        let settable = fields.keys().filter(|field| !IDENTITY.contains(&field.as_str()));
        settable.map(|field| format!("{prefix}.{field}")).collect()
    }
    let sections = [fields("view", scene.view), fields("look", &scene.look), fields("sun", &scene.sun)];
    let layers = scene.layers.iter().map(|layer| fields(&layer.key(), Layer::default()));
    sections.into_iter().chain(layers).flatten().collect()
}

type Limited = Vec<(Option<f64>, RangeInclusive<f64>)>;

fn layer_limits(layer: &Layer) -> Limited {
    let style = &layer.style;
    let mut limited = vec![
        (layer.cell_size_m, Layer::CELL_SIZE_M),
        (layer.height_scale, Layer::HEIGHT_SCALE),
        (layer.height_offset, Layer::HEIGHT_OFFSET),
        (layer.max_zoom.map(f64::from), Layer::ZOOM),
        (style.opacity, Style::SHARE),
        (style.fill_opacity, Style::SHARE),
        (style.width_px, Style::WIDTH_PX),
        (style.point_px, Style::WIDTH_PX),
        (style.width_m, Style::WIDTH_M),
        (style.dash_px, Style::DASH_PX),
        (style.label_px, Style::LABEL_PX),
        (style.offset_m, Style::OFFSET_M),
        (style.height_m, Style::HEIGHT_M),
        (style.height_factor, Style::HEIGHT_FACTOR),
    ];
    limited.extend(layer.stretch.into_iter().flatten().map(|it| (Some(it), -1e30..=1e30)));
    for placement in layer.placements.iter().flatten() {
        limited.extend(placement.at.map(|it| (Some(it), -1e9..=1e9)));
        limited.extend([
            (Some(placement.lift_m), Style::OFFSET_M),
            (Some(placement.heading), Placement::HEADING),
            (Some(placement.scale), Placement::SCALE),
        ]);
    }
    limited
}

pub(super) fn within_limits(edit: Edit) -> Result<Edit, String> {
    let limited: Limited = match &edit {
        Edit::SetView(view) => vec![
            (Some(view.error_px), View::ERROR_PX),
            (Some(view.exaggeration), View::EXAGGERATION),
            (Some(view.fov), View::FOV),
            (Some(view.memory_mib.into()), View::MEMORY_MIB),
        ],
        Edit::SetLook(look) => vec![
            (Some(look.relight), Look::RELIGHT),
            (Some(look.fog), Look::FOG),
            (look.visibility_km, Look::VISIBILITY_KM),
            (look.valley_fog_top_m, Look::HEIGHT_M),
            (Some(look.valley_fog_visibility_km), Look::VISIBILITY_KM),
            (Some(look.detail), Look::DETAIL),
            (look.snow_line_m, Look::HEIGHT_M),
            (look.water_level_m, Look::HEIGHT_M),
        ],
        Edit::SetSun(sun) => vec![(Some(sun.azimuth), Sun::AZIMUTH), (Some(sun.elevation), Sun::ELEVATION)],
        Edit::SetLayer(layer) => layer_limits(layer),
        _ => Vec::new(),
    };
    let mut limited = limited.into_iter().filter_map(|(value, range)| Some((value?, range)));
    match limited.find(|(value, range)| !range.contains(value)) {
        Some((value, range)) => Err(format!("{value} is not between {} and {}", range.start(), range.end())),
        None => Ok(edit),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Color, Preset};

    fn set(text: &str) -> Result<Scene> {
        let mut scene = Scene::default();
        scene.apply(Edit::AddLayers(["a=b v1.2.shp", "road.shp"].map(|name| Layer::of(name.as_ref())).into()));
        scene.apply(text.parse::<Setting>().unwrap().edit(&scene)?);
        Ok(scene)
    }

    #[test]
    fn values_may_be_bare_or_quoted() {
        assert_eq!(set("look.preset=unlit").unwrap().look.preset, Preset::Unlit);
        assert_eq!(set("look.preset = \"unlit\"").unwrap().look.preset, Preset::Unlit);
        assert_eq!(set("view.error_px=4").unwrap().view.error_px, 4.0);
        assert_eq!(set("layers.road.color=#ff00Fe").unwrap().layers[1].style.color, Some(Color([255, 0, 254])));
    }

    #[test]
    fn a_layers_printed_key_addresses_it() {
        let key = set("look.fog=0").unwrap().layers[0].key();
        assert_eq!(set(&format!("{key}.width_px=3")).unwrap().layers[0].style.width_px, Some(3.0));
    }

    #[test]
    fn mistakes_are_named() {
        let complaint = |text| set(text).unwrap_err().to_string();
        assert!(complaint("view.exageration=2").ends_with("the nearest is view.exaggeration"));
        assert!(complaint("layers.roads.color=#ffffff").ends_with("the nearest is layers.road.color"));
        assert!(complaint("view.error_px=0").contains("between 0.25 and 64"));
        assert!(complaint("view.exaggeration=nan").contains("between"));
        assert!(complaint("look.preset=shiny").contains("hillshade"));
        assert!(complaint("layers.road.color=red").contains("#ff6a2b"));
    }
}
