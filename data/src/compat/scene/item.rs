//! `Item` and `Tool` as they were released. They can gain no field and no variant, so Escarp itself uses the extensible
//! types of the same names in `escarp-scene`.

use std::ops::RangeInclusive;

use escarp_scene::{Color, Day, HeightsFrom, Item, ItemId, LayerId, Palette, SightOptions, TerrainAttribute, Tool};
use glam::DVec2;
use serde::{Deserialize, Serialize};

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Item`")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReleasedItem {
    pub id: ItemId,
    pub name: String,
    #[serde(flatten)]
    pub tool: ReleasedTool,
    pub visible: bool,
    pub color: Color,
    pub opacity: f64,
    pub points: Vec<DVec2>,
}

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Tool`")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum ReleasedTool {
    Point,
    Line,
    Polygon,
    Mast {
        height_m: f64,
    },
    Distance,
    Area,
    Profile,
    Sight(SightOptions),
    Viewshed {
        radius_m: f64,
        #[serde(flatten)]
        sighting: SightOptions,
    },
    Coloring {
        measure: TerrainAttribute,
        breaks: Vec<f64>,
        palette: Palette,
    },
    Contours {
        interval_m: f64,
        index_every: u32,
    },
    Flood {
        level_m: f64,
    },
    CutFill {
        level_m: f64,
        against: Option<String>,
    },
    SunHours {
        date: Day,
        radius_m: f64,
        buildings: bool,
    },
}

impl ReleasedItem {
    pub const HEIGHT_M: RangeInclusive<f64> = Item::HEIGHT_M;
    pub const RADIUS_M: RangeInclusive<f64> = Item::RADIUS_M;
    pub const REFRACTION: RangeInclusive<f64> = Item::REFRACTION;
    pub const INTERVAL_M: RangeInclusive<f64> = Item::INTERVAL_M;
    pub const INDEX_EVERY: RangeInclusive<f64> = Item::INDEX_EVERY;
    pub const MOST_BREAKS: usize = Item::MAX_BREAKS;
    pub const LONGEST_NAME: usize = Item::MAX_NAME_CHARS;

    pub fn new(tool: ReleasedTool, points: Vec<DVec2>) -> Self {
        Self::with_tool(Item::new(tool.to_current(), points), tool)
    }

    pub fn key(&self) -> String {
        self.to_current().key()
    }

    pub fn path(&self) -> Vec<DVec2> {
        self.to_current().path()
    }

    pub fn asks_like(&self, other: &Self) -> bool {
        self.to_current().has_same_result(&other.to_current())
            && self.tool.design_dem_name() == other.tool.design_dem_name()
    }

    /// The same item with no design DEM, since finding that by name needs the scene.
    pub(crate) fn to_current(&self) -> Item {
        let mut item = Item::new(self.tool.to_current(), self.points.clone());
        item.id = self.id;
        item.name = self.name.clone();
        if item.tool.can_include_buildings() {
            item.heights_from = HeightsFrom::Roof;
        }
        item.visible = self.visible;
        item.color = self.color;
        item.opacity = self.opacity;
        item
    }

    /// `None` if release 0.1 did not have the item's tool.
    pub(super) fn from_current(item: &Item, name_of: impl FnOnce(LayerId) -> String) -> Option<Self> {
        let tool = match item.tool.clone() {
            Tool::Point => ReleasedTool::Point,
            Tool::Line => ReleasedTool::Line,
            Tool::Polygon => ReleasedTool::Polygon,
            Tool::Mast { height_m } => ReleasedTool::Mast { height_m },
            Tool::Distance => ReleasedTool::Distance,
            Tool::Area => ReleasedTool::Area,
            Tool::Profile => ReleasedTool::Profile,
            Tool::Sight(options) => ReleasedTool::Sight(options),
            Tool::Viewshed { radius_m, sighting } => ReleasedTool::Viewshed { radius_m, sighting },
            Tool::Coloring { measure, breaks, palette } => ReleasedTool::Coloring { measure, breaks, palette },
            Tool::Contours { interval_m, index_every } => ReleasedTool::Contours { interval_m, index_every },
            Tool::Flood { level_m } => ReleasedTool::Flood { level_m },
            Tool::SunHours { date, radius_m, buildings } => ReleasedTool::SunHours { date, radius_m, buildings },
            Tool::CutFill { level_m, against } => ReleasedTool::CutFill { level_m, against: against.map(name_of) },
            _ => return None,
        };
        Some(Self::with_tool(item.clone(), tool))
    }

    fn with_tool(item: Item, tool: ReleasedTool) -> Self {
        let Item { id, name, visible, color, opacity, points, .. } = item;
        Self { id, name, tool, visible, color, opacity, points }
    }
}

impl ReleasedTool {
    pub fn title(&self) -> &'static str {
        self.to_current().title()
    }

    pub fn points(&self) -> RangeInclusive<usize> {
        self.to_current().point_count_range()
    }

    pub fn is_closed(&self) -> bool {
        self.to_current().is_closed()
    }

    pub fn is_drawing(&self) -> bool {
        self.to_current().is_drawing()
    }

    pub fn has_buildings(&self) -> bool {
        self.to_current().includes_buildings()
    }

    pub(super) fn design_dem_name(&self) -> Option<&str> {
        if let Self::CutFill { against, .. } = self { against.as_deref() } else { None }
    }

    pub(crate) fn to_current(&self) -> Tool {
        match self.clone() {
            Self::Point => Tool::Point,
            Self::Line => Tool::Line,
            Self::Polygon => Tool::Polygon,
            Self::Mast { height_m } => Tool::Mast { height_m },
            Self::Distance => Tool::Distance,
            Self::Area => Tool::Area,
            Self::Profile => Tool::Profile,
            Self::Sight(options) => Tool::Sight(options),
            Self::Viewshed { radius_m, sighting } => Tool::Viewshed { radius_m, sighting },
            Self::Coloring { measure, breaks, palette } => Tool::Coloring { measure, breaks, palette },
            Self::Contours { interval_m, index_every } => Tool::Contours { interval_m, index_every },
            Self::Flood { level_m } => Tool::Flood { level_m },
            Self::SunHours { date, radius_m, buildings } => Tool::SunHours { date, radius_m, buildings },
            Self::CutFill { level_m, .. } => Tool::CutFill { level_m, against: None },
        }
    }
}
