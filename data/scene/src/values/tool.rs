//! The kinds of item, each with its own settings.

use std::ops::RangeInclusive;

use escarp_core::LayerId;
use serde::{Deserialize, Serialize};

use super::{Day, Palette};

/// What an item is, with the settings that only that tool has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
#[non_exhaustive]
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
    /// A line of sight from the first point to the second.
    Sight(SightOptions),
    /// Each point is an observer.
    Viewshed {
        radius_m: f64,
        #[serde(flatten)]
        sighting: SightOptions,
    },
    Coloring {
        measure: TerrainAttribute,
        /// The class breaks in ascending order, in degrees or metres.
        breaks: Vec<f64>,
        palette: Palette,
    },
    Contours {
        interval_m: f64,
        /// Every nth line is an index contour.
        index_every: u32,
    },
    Flood {
        level_m: f64,
    },
    CutFill {
        level_m: f64,
        /// The DEM to compare with, in place of `level_m`.
        against: Option<LayerId>,
    },
    SunHours {
        date: Day,
        radius_m: f64,
        buildings: bool,
    },
}

/// The settings of a line of sight or a viewshed. Heights are measured as [`Item::heights_from`](crate::Item::heights_from)
/// says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SightOptions {
    pub observer_m: f64,
    pub target_m: f64,
    pub curvature: bool,
    /// The refraction coefficient: the ratio of a ray's curvature to the Earth's.
    pub refraction: f64,
    pub buildings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TerrainAttribute {
    Slope,
    Aspect,
    Elevation,
}

impl Default for SightOptions {
    /// A standing person looks at the ground, with the refraction coefficient that surveyors use.
    fn default() -> Self {
        Self { observer_m: 1.7, target_m: 0.0, curvature: true, refraction: 0.13, buildings: false }
    }
}

impl Tool {
    /// The tool's display name, which is unique.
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
            Self::Coloring { measure: TerrainAttribute::Slope, .. } => "Slope",
            Self::Coloring { measure: TerrainAttribute::Aspect, .. } => "Aspect",
            Self::Coloring { measure: TerrainAttribute::Elevation, .. } => "Elevation",
            Self::Contours { .. } => "Contours",
            Self::Flood { .. } => "Flood",
            Self::CutFill { .. } => "Cut and fill",
            Self::SunHours { .. } => "Sun hours",
        }
    }

    /// The smallest and largest number of points that an item of this tool can have.
    pub fn point_count_range(&self) -> RangeInclusive<usize> {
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

    /// The DEM that a cut and fill compares the terrain with.
    pub fn design_dem(&self) -> Option<LayerId> {
        if let Self::CutFill { against, .. } = self { *against } else { None }
    }

    /// The height of a mast. `None` for any other tool.
    pub fn mast_height_m(&self) -> Option<f64> {
        if let Self::Mast { height_m } = self { Some(*height_m) } else { None }
    }

    /// Whether the tool has the option to [include buildings](Self::includes_buildings).
    pub fn can_include_buildings(&self) -> bool {
        matches!(self, Self::Sight(_) | Self::Viewshed { .. } | Self::SunHours { .. })
    }

    pub fn includes_buildings(&self) -> bool {
        match self {
            Self::Sight(sighting) | Self::Viewshed { sighting, .. } => sighting.buildings,
            Self::SunHours { buildings, .. } => *buildings,
            _ => false,
        }
    }
}
