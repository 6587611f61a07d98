//! Working out a scene's items.
//!
//! Every result comes from a [`terrain`] of the sources' own samples, and never from the pyramid, so it
//! does not depend on a view. NaN is unknown throughout, and what depends on an unknown is unknown.

mod buildings;
mod cells;
mod contours;
mod dress;
mod earthworks;
pub mod export;
mod fan;
mod flood;
mod key;
mod map;
mod net;
mod outcome;
mod outline;
mod section;
mod sight;
mod slope;
mod sunshine;
mod sweep;
mod terrain;
mod tin;
mod viewshed;

use std::sync::Arc;

pub(crate) use buildings::Buildings;
pub use dress::dress;
use glam::DVec2;
pub use key::{Class, Key};
pub use map::Map;
pub use outcome::{Figure, Outcome};
pub use section::Station;
pub use sight::{Seen, Sightline};
use terrain::Terrain;
pub use tin::Tin;

use crate::pyramid::Progress;
use crate::scene::{Item, Measure, Scene, Tool};
use crate::site::{Heights, Opened, Site};
use crate::space::Rect;
use crate::{Error, Result};

/// An item, with all that it is worked out from.
#[derive(Clone, Copy)]
pub struct Study<'a> {
    pub item: &'a Item,
    pub scene: &'a Scene,
    pub opened: &'a Opened,
    pub progress: &'a Progress,
}

impl<'a> Study<'a> {
    /// The item must be [within its limits](crate::scene::within_limits).
    pub fn run(self) -> Result<Outcome> {
        let (site, tool) = (self.site()?, &self.item.tool);
        let needs_heights = !tool.is_drawing() && !matches!(tool, Tool::Distance | Tool::Area);
        if site.heights_are == Heights::Absent && needs_heights {
            return Err(Error::NoElevation);
        }
        let needs_scale = !matches!(tool, Tool::Contours { .. } | Tool::Coloring { measure: Measure::Elevation, .. });
        if !site.frame.is_true_to_scale && needs_scale && !tool.is_drawing() {
            return Err(refusal("the ground is too wide for its distances to be true; open a part of it to measure"));
        }
        let outcome = match tool {
            Tool::Point | Tool::Mast { .. } => section::spot(self),
            Tool::Line | Tool::Polygon => Ok(Outcome::default()),
            Tool::Distance | Tool::Profile => section::measure(self, None),
            Tool::Area => earthworks::area(self),
            Tool::CutFill { level_m, against } => earthworks::cut_and_fill(self, *level_m, against.as_deref()),
            Tool::Sight(sighting) => sight::look(self, sighting),
            Tool::Viewshed { radius_m, sighting } => viewshed::cast(self, *radius_m, sighting),
            Tool::Coloring { measure, .. } => slope::color(self, *measure),
            Tool::Contours { interval_m, .. } => contours::count(self, *interval_m),
            Tool::Flood { level_m } => flood::fill(self, *level_m),
            Tool::SunHours { date, radius_m, .. } => sunshine::count(self, date.0, *radius_m),
        };
        let is_uncalibrated = site.heights_are == Heights::Uncalibrated;
        Ok(outcome?.noting(is_uncalibrated, "the heightmap has no scale set, so these are not true metres"))
    }

    /// The same, with its map made ready to draw.
    pub fn run_for_view(self) -> Result<Outcome> {
        let outcome = self.run()?;
        outcome.map.iter().try_for_each(|map| map.survey(self.progress)).map(|()| outcome)
    }

    /// Of a line, with this far between the stations of its section in place of one cell.
    pub fn profile(self, step_m: f64) -> Result<Outcome> {
        section::measure(self, Some(step_m))
    }

    /// Text that changes whenever the data that the item is worked out from would.
    pub fn sources(self) -> String {
        let Ok(site) = self.site() else { return String::new() };
        let buildings = self.item.tool.has_buildings().then(|| buildings::fingerprint(site, self.scene));
        let second = match &self.item.tool {
            Tool::CutFill { against: Some(name), .. } => terrain::named(self.opened, name).ok(),
            _ => None,
        };
        let second = second.map(|mosaic| &mosaic.main().fingerprint);
        format!("{:?} {buildings:?} {second:?}", crate::pyramid::TileSource::id(&*site.heights))
    }

    fn site(self) -> Result<&'a Arc<Site>> {
        self.opened.site.as_ref().ok_or(Error::NoElevation)
    }

    /// The bounds of the item's points.
    fn bounds(self) -> Rect {
        Rect::around(self.item.points.iter().copied())
    }

    /// The height at a place that the item cannot do without.
    fn footing(self, terrain: &Terrain, at: DVec2, what: &str) -> Result<f64> {
        let address = self.site()?.address(at);
        let unknown = || refusal(format!("{what} at {address} is in a void or past the edge of {}", terrain.name));
        Some(terrain.sounder().height(at)?).filter(|height| !height.is_nan()).ok_or_else(unknown)
    }
}

fn refusal(cause: impl Into<String>) -> Error {
    Error::Analysis(cause.into())
}
