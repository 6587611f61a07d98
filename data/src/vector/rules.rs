//! A layer's style with its defaults worked out and its fields found: all that decides its marks.

use crate::scene::{Altitude, Layer, Palette, Symbol};
use crate::source::{Feature, Model, Table};
use crate::{Error, Result};

const HEIGHT_FIELDS: [&str; 8] =
    ["height", "height_m", "hgt", "building_h", "bldg_heigh", "bldgheight", "tree_heigh", "hoehe"];
const HEADING_FIELDS: [&str; 4] = ["heading", "bearing", "azimuth", "rotation"];

/// Fields are by their index.
#[derive(Clone, Debug)]
pub struct Rules {
    pub filter: String,
    pub color_by: Option<(usize, Palette)>,
    pub altitude: Option<Altitude>,
    pub offset_m: f64,
    pub label: Option<usize>,
    pub symbol: Symbol,
    pub symbol_field: Option<usize>,
    pub height_field: Option<usize>,
    pub height_factor: f64,
    pub height_m: Option<f64>,
    pub heading_field: Option<usize>,
    /// Where true north lies, in degrees clockwise from the frame's y axis.
    pub(super) true_north: f64,
    pub(super) may_stand: bool,
    pub(super) may_fill: bool,
}

impl Rules {
    pub(crate) fn of_table(layer: &Layer, table: &Table, true_north: f64) -> Result<Self> {
        let style = &layer.style;
        let field = |set: &Option<String>, default: Option<usize>| match set.as_deref() {
            None => Ok(default),
            Some("") => Ok(None),
            Some(name) => table.field(name).map(Some).ok_or_else(|| {
                Error::file(&layer.path, format!("it has no field {name}; its fields are: {}", table.field_names()))
            }),
        };
        let values = |field: usize| table.sample.iter().filter_map(move |feature| feature.text(Some(field)));
        let holds = |field: usize, test: fn(&str) -> bool| values(field).next().is_some() && values(field).all(test);
        let numbers = |field: usize| table.sample.iter().filter_map(|feature| feature.number(Some(field))).count();
        let is_numeric = |field: usize| table.fields[field].is_number || 2 * numbers(field) > values(field).count();
        let first_of =
            |names: &[&str]| names.iter().filter_map(|name| table.field(name)).find(|&field| is_numeric(field));

        let height_field = field(&style.height_field, first_of(&HEIGHT_FIELDS))?;
        let names_symbols =
            |&field: &usize| holds(field, |value| Symbol::named(value).is_some_and(|it| it != Symbol::Model));
        let is_open = style.symbol.is_none() && style.model.is_none();
        let symbol_field = field(
            &style.symbol_field,
            (0..table.fields.len()).find(names_symbols).filter(|_| is_open && table.has_points()),
        )?;
        let symbol = style.symbol.unwrap_or_else(|| default_symbol(layer, table, height_field.is_some()));
        let is_flat = symbol == Symbol::Flat && symbol_field.is_none();
        let place_name = table
            .field("name")
            .filter(|_| is_flat && table.has_points() && !table.has_lines() && !table.has_polygons());
        let palette =
            |field| style.palette.unwrap_or(if is_numeric(field) { Palette::Viridis } else { Palette::Categories });

        if style.water && !table.may_have_polygons {
            return Err(Error::file(&layer.path, "only a layer of polygons can be water"));
        }
        let filter = style.filter.clone().unwrap_or_default();
        if !filter.trim().is_empty() {
            table.rows(&filter, 0..0)?;
        }
        Ok(Self {
            filter,
            color_by: field(&style.color_by, None)?.map(|field| (field, palette(field))),
            altitude: if style.water { Some(Altitude::Draped) } else { style.altitude },
            offset_m: style.offset_m.unwrap_or(0.0),
            label: field(&style.label, place_name)?,
            symbol,
            symbol_field,
            height_field,
            height_factor: style.height_factor.unwrap_or(1.0),
            height_m: style.height_m,
            heading_field: field(&style.heading_field, first_of(&HEADING_FIELDS))?,
            true_north,
            may_stand: !is_flat || table.may_have_polygons,
            may_fill: table.may_have_polygons && symbol != Symbol::Building,
        })
    }

    pub(crate) fn of_drawing(layer: &Layer) -> Self {
        Self {
            filter: String::new(),
            color_by: None,
            altitude: layer.style.altitude,
            offset_m: layer.style.offset_m.unwrap_or(0.0),
            label: (layer.style.label.as_deref() != Some("")).then_some(Model::TEXT_FIELD),
            symbol: Symbol::Flat,
            symbol_field: None,
            height_field: None,
            height_factor: 1.0,
            height_m: None,
            heading_field: None,
            true_north: 0.0,
            may_stand: true,
            may_fill: true,
        }
    }

    /// The fields that are read.
    pub(super) fn fields(&self) -> Vec<usize> {
        let color = self.color_by.map(|(field, _)| field);
        [color, self.label, self.symbol_field, self.height_field, self.heading_field].into_iter().flatten().collect()
    }

    /// What was decided about the objects, for the user to check.
    pub(crate) fn note(&self, table: &Table) -> Option<String> {
        let name = |field: usize| &table.fields[field].name;
        let what = match (self.symbol_field, self.symbol) {
            (Some(field), _) => format!("what their field {} names", name(field)),
            (None, Symbol::Flat) => return None,
            (None, Symbol::Building) => "buildings".into(),
            (None, Symbol::Tree | Symbol::Conifer) => "trees".into(),
            (None, Symbol::Model) => "a model".into(),
        };
        Some(match (self.height_field, self.height_m) {
            (Some(field), _) => format!("features are drawn as {what}, with heights from {}", name(field)),
            (None, Some(height_m)) => format!("features are drawn as {what}, {height_m} m tall"),
            (None, None) => format!("features are drawn as {what}, of a nominal height; set height_field or height_m"),
        })
    }
}

fn default_symbol(layer: &Layer, table: &Table, has_heights: bool) -> Symbol {
    let name = layer.name.rsplit('/').next().unwrap_or_default().to_lowercase();
    let says = |words: &[&str]| {
        name.split(|it: char| !it.is_alphabetic()).any(|word| words.contains(&word.trim_end_matches('s')))
    };
    // Faces in space, as of a multipatch, are a building already.
    let is_sloped = |feature: &Feature| {
        feature.parts.len() > 1 && feature.points().zip(feature.points().skip(1)).any(|(a, b)| a.z != b.z)
    };
    let are_footprints = table.has_polygons() && !layer.style.water && !table.sample.iter().any(is_sloped);
    match (are_footprints, table.has_points()) {
        _ if layer.style.model.is_some() => Symbol::Model,
        (true, _) if has_heights || says(&["building", "footprint"]) => Symbol::Building,
        (false, true) if says(&["conifer", "pine", "spruce", "fir"]) => Symbol::Conifer,
        (false, true) if says(&["tree", "forest"]) => Symbol::Tree,
        (false, true) if says(&["building"]) => Symbol::Building,
        _ => Symbol::Flat,
    }
}
