//! A layer: one file, how to read it, and how to draw it.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Placement, Style};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LayerId(pub u32);

/// Where a field is `None`, Escarp works the value out from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub id: LayerId,
    pub name: String,
    pub path: PathBuf,
    /// The one to read, of a file that holds several.
    pub table: Option<String>,
    pub visible: bool,
    pub role: Option<Role>,
    pub crs: Option<String>,
    pub height_unit: Option<Unit>,
    pub nodata: Option<f64>,
    /// The width of a cell, for a heightmap that does not say where it lies.
    pub cell_size_m: Option<f64>,
    /// What the band's numbers are multiplied by, in place of the file's own scale.
    pub height_scale: Option<f64>,
    /// The unit of a drawing's or a model's coordinates.
    pub unit: Option<Unit>,
    /// Whether an OBJ's third axis is up, and not its second.
    pub z_up: Option<bool>,
    /// The layers of a drawing that are switched off.
    pub hidden_layers: Option<Vec<String>>,
    /// Where copies of a model stand, in place of its own position.
    pub placements: Option<Vec<Placement>>,
    #[serde(flatten)]
    pub style: Style,
}

impl Layer {
    pub const CELL_SIZE_M: RangeInclusive<f64> = 0.001..=100_000.0;
    pub const HEIGHT_SCALE: RangeInclusive<f64> = 0.000_001..=100_000.0;

    /// The start of this layer's keys for `--set`, quoted as TOML needs.
    pub fn key(&self) -> String {
        format!("layers.{}", super::settings::quoted(&self.name))
    }

    /// The colour that was set, or one that stands out on ground and differs from its neighbours'.
    pub fn line_color(&self) -> Color {
        const PALETTE: [[u8; 3]; 5] = [[255, 106, 43], [255, 214, 51], [236, 72, 168], [56, 200, 255], [255, 255, 255]];
        self.style.color.unwrap_or(Color(PALETTE[self.id.0 as usize % PALETTE.len()]))
    }

    /// Whether the two would open as the same data, however they are drawn.
    pub fn reads_like(&self, other: &Self) -> bool {
        let reading = |layer: &Self| Self {
            visible: true,
            hidden_layers: None,
            placements: None,
            style: Style::default(),
            ..layer.clone()
        };
        reading(self) == reading(other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Elevation,
    Imagery,
    Vector,
    Model,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    #[serde(rename = "m", alias = "metre", alias = "meter", alias = "metres", alias = "meters")]
    Metre,
    #[serde(rename = "cm", alias = "centimetre", alias = "centimeter")]
    Centimetre,
    #[serde(rename = "mm", alias = "millimetre", alias = "millimeter")]
    Millimetre,
    #[serde(rename = "in", alias = "inch", alias = "inches")]
    Inch,
    #[serde(rename = "ft", alias = "foot", alias = "feet", alias = "international foot")]
    Foot,
    #[serde(rename = "us-ft", alias = "us survey foot", alias = "ftus", alias = "foot_us")]
    SurveyFoot,
}

impl Unit {
    /// Reads the names that files use for units.
    pub fn named(name: &str) -> Option<Self> {
        toml::Value::from(name.trim().to_lowercase()).try_into().ok()
    }

    pub fn metres(self) -> f64 {
        match self {
            Self::Metre => 1.0,
            Self::Centimetre => 0.01,
            Self::Millimetre => 0.001,
            Self::Inch => 0.0254,
            Self::Foot => 0.3048,
            Self::SurveyFoot => 1200.0 / 3937.0,
        }
    }
}

/// An sRGB colour, written `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Color(pub [u8; 3]);

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.strip_prefix('#').filter(|d| d.len() == 6 && d.bytes().all(|b| b.is_ascii_hexdigit()));
        let value = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, rgb @ ..] = value.ok_or(format!("\"{text}\" is not a colour like #ff6a2b"))?.to_be_bytes();
        Ok(Self(rgb))
    }
}

impl From<Color> for String {
    fn from(Color([r, g, b]): Color) -> Self {
        format!("#{r:02x}{g:02x}{b:02x}")
    }
}
