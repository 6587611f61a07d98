//! An item: something that the analyst drew or asked of the terrain. Its result is never stored.

use std::ops::RangeInclusive;

use glam::DVec2;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{ClockTime, Color, Palette};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ItemId(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: ItemId,
    /// A drawing's is its label.
    pub name: String,
    #[serde(flatten)]
    pub tool: Tool,
    pub visible: bool,
    pub color: Color,
    /// Of its map.
    pub opacity: f64,
    /// In scene coordinates. A polygon's first point is not repeated.
    pub points: Vec<DVec2>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum Tool {
    Point,
    Line,
    Polygon,
    Mast {
        height_m: f64,
    },
    Distance,
    Area,
    Profile,
    /// From the first point to the second.
    Sight(Sighting),
    /// Each point is an observer.
    Viewshed {
        radius_m: f64,
        #[serde(flatten)]
        sighting: Sighting,
    },
    Coloring {
        measure: Measure,
        /// In degrees or metres, rising.
        breaks: Vec<f64>,
        palette: Palette,
    },
    Contours {
        interval_m: f64,
        /// Every nth line is an index line.
        index_every: u32,
    },
    Flood {
        level_m: f64,
    },
    CutFill {
        level_m: f64,
        /// The name of a DEM, which takes the place of the level.
        against: Option<String>,
    },
    SunHours {
        date: Day,
        radius_m: f64,
        buildings: bool,
    },
}

/// How an observer looks at a target. Heights count from the surface under each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub observer_m: f64,
    pub target_m: f64,
    pub curvature: bool,
    /// The share of the Earth's curvature that a ray follows.
    pub refraction: f64,
    pub buildings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Slope,
    Aspect,
    Elevation,
}

impl Default for Sighting {
    /// A standing person looks at the ground, through the air that surveyors assume.
    fn default() -> Self {
        Self { observer_m: 1.7, target_m: 0.0, curvature: true, refraction: 0.13, buildings: false }
    }
}

impl Item {
    pub const HEIGHT_M: RangeInclusive<f64> = 0.0..=30_000.0;
    pub const RADIUS_M: RangeInclusive<f64> = 1.0..=2_000_000.0;
    pub const REFRACTION: RangeInclusive<f64> = -1.0..=1.0;
    pub const INTERVAL_M: RangeInclusive<f64> = 0.01..=10_000.0;
    pub const INDEX_EVERY: RangeInclusive<f64> = 1.0..=100.0;
    pub const MOST_BREAKS: usize = 24;
    /// So many of any script fit the 254 bytes of a shapefile's field.
    pub const LONGEST_NAME: usize = 63;

    /// A visible item that is named after its tool, and has yet to be given an id.
    pub fn new(tool: Tool, points: Vec<DVec2>) -> Self {
        let (color, opacity) = match tool {
            Tool::Point | Tool::Line | Tool::Polygon => ([255, 214, 51], 0.3),
            Tool::Mast { .. } => ([255, 72, 60], 1.0),
            Tool::Distance | Tool::Area | Tool::CutFill { .. } => ([255, 255, 255], 0.7),
            Tool::Profile => ([255, 92, 200], 1.0),
            Tool::Sight(_) | Tool::Viewshed { .. } => ([255, 196, 36], 0.55),
            Tool::Contours { .. } => ([64, 36, 16], 0.9),
            Tool::Flood { .. } => ([30, 120, 235], 0.7),
            Tool::Coloring { .. } | Tool::SunHours { .. } => ([255, 255, 255], 0.8),
        };
        let opacity = if tool == Tool::Area { 0.25 } else { opacity };
        Self { id: ItemId(0), name: tool.title().into(), tool, visible: true, color: Color(color), opacity, points }
    }

    /// The start of this item's keys for `--set`, quoted as TOML needs.
    pub fn key(&self) -> String {
        format!("items.{}", super::settings::quoted(&self.name))
    }

    /// Its points in turn, with the first again if it is a polygon.
    pub fn path(&self) -> Vec<DVec2> {
        self.points.iter().chain(self.points.first().filter(|_| self.tool.is_closed())).copied().collect()
    }

    /// Whether the two have the same result, however they are named and drawn.
    pub fn asks_like(&self, other: &Self) -> bool {
        self.points == other.points
            && match (&self.tool, &other.tool) {
                (Tool::Coloring { measure, .. }, Tool::Coloring { measure: other, .. }) => measure == other,
                (tool, other) => tool == other,
            }
    }
}

impl Tool {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Point => "Point",
            Self::Line => "Line",
            Self::Polygon => "Polygon",
            Self::Mast { .. } => "Mast",
            Self::Distance => "Distance",
            Self::Area => "Area",
            Self::Profile => "Profile",
            Self::Sight(_) => "Line of sight",
            Self::Viewshed { .. } => "Viewshed",
            Self::Coloring { measure: Measure::Slope, .. } => "Slope",
            Self::Coloring { measure: Measure::Aspect, .. } => "Aspect",
            Self::Coloring { measure: Measure::Elevation, .. } => "Elevation",
            Self::Contours { .. } => "Contours",
            Self::Flood { .. } => "Flood",
            Self::CutFill { .. } => "Cut and fill",
            Self::SunHours { .. } => "Sun hours",
        }
    }

    /// How many points it takes.
    pub fn points(&self) -> RangeInclusive<usize> {
        match self {
            Self::Coloring { .. } | Self::Contours { .. } => 0..=0,
            Self::Point | Self::Mast { .. } | Self::Flood { .. } | Self::SunHours { .. } => 1..=1,
            Self::Viewshed { .. } => 1..=64,
            Self::Sight(_) => 2..=2,
            Self::Line | Self::Distance | Self::Profile => 2..=100_000,
            Self::Polygon | Self::Area | Self::CutFill { .. } => 3..=2000,
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Polygon | Self::Area | Self::CutFill { .. })
    }

    pub fn is_drawing(&self) -> bool {
        matches!(self, Self::Point | Self::Line | Self::Polygon | Self::Mast { .. })
    }

    pub fn has_buildings(&self) -> bool {
        match self {
            Self::Sight(sighting) | Self::Viewshed { sighting, .. } => sighting.buildings,
            Self::SunHours { buildings, .. } => *buildings,
            _ => false,
        }
    }
}

/// A date, written `2026-06-21`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Day(pub Date);

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let date = text.parse().ok().filter(|date: &Date| ClockTime::YEARS.contains(&date.year()));
        date.map(Self).ok_or(format!("\"{text}\" is not a date like 2026-06-21, before the year 3000"))
    }
}

impl From<Day> for String {
    fn from(Day(date): Day) -> Self {
        date.to_string()
    }
}
