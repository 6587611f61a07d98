//! The units of length that a file's coordinates and heights may be in.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    #[serde(rename = "m", alias = "metre", alias = "meter", alias = "metres", alias = "meters")]
    Metre,
    #[serde(rename = "km", alias = "kilometre", alias = "kilometer")]
    Kilometre,
    #[serde(rename = "dm", alias = "decimetre", alias = "decimeter")]
    Decimetre,
    #[serde(rename = "cm", alias = "centimetre", alias = "centimeter")]
    Centimetre,
    #[serde(rename = "mm", alias = "millimetre", alias = "millimeter")]
    Millimetre,
    #[serde(rename = "in", alias = "inch", alias = "inches")]
    Inch,
    #[serde(rename = "ft", alias = "foot", alias = "feet", alias = "international foot", alias = "international feet")]
    Foot,
    #[serde(rename = "us-ft", alias = "us survey foot", alias = "us survey feet", alias = "ftus", alias = "foot_us")]
    SurveyFoot,
}

impl Unit {
    /// Parses a unit's name as files write it, such as "ft" or "US survey feet".
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let singular = name.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or_default();
        [&name, singular].into_iter().find_map(|spelling| toml::Value::from(spelling).try_into().ok())
    }

    /// The map unit (metre, foot or US survey foot) that has this length.
    pub fn from_length(metres: f64) -> Option<Self> {
        [Self::Metre, Self::Foot, Self::SurveyFoot].into_iter().find(|unit| (unit.metres() - metres).abs() < 1e-8)
    }

    pub fn metres(self) -> f64 {
        match self {
            Self::Metre => 1.0,
            Self::Kilometre => 1000.0,
            Self::Decimetre => 0.1,
            Self::Centimetre => 0.01,
            Self::Millimetre => 0.001,
            Self::Inch => 0.0254,
            Self::Foot => 0.3048,
            Self::SurveyFoot => 1200.0 / 3937.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_known_by_the_names_that_files_give_them() {
        let lengths = ["US survey feet", "Centimeters", "dm", "km", "ftUS", "K"]
            .map(|name| Unit::from_name(name).map(Unit::metres));
        assert_eq!(lengths, [Some(1200.0 / 3937.0), Some(0.01), Some(0.1), Some(1000.0), Some(1200.0 / 3937.0), None]);
    }
}
