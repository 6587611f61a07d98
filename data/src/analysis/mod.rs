//! Computes the results of a scene's items: measurements, viewsheds, floods, contours and so on.
//!
//! Every analysis reads the DEMs' own samples through a `DemReader`, not the pyramid, so its result does not depend on
//! the view. NaN means unknown throughout, and a value that depends on an unknown value is also unknown.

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

/// An item to analyse, with all the inputs that its result is computed from.
#[derive(Clone, Copy)]
pub struct Study<'a> {
    pub item: &'a Item,
    pub scene: &'a Scene,
    pub opened: &'a Opened,
    pub progress: &'a Progress,
}

impl<'a> Study<'a> {
    /// Computes the item's result. The item must be [within its limits](crate::scene::within_limits).
    pub fn run(self) -> Result<Outcome> {
        let site = self.site()?;
        let tool = &self.item.tool;
        let needs_heights = !tool.is_drawing() && !matches!(tool, Tool::Distance | Tool::Area);
        if site.heights_are == Heights::Absent && needs_heights {
            return Err(Error::NoElevation);
        }
        let needs_scale = !matches!(tool, Tool::Contours { .. } | Tool::Coloring { measure: Measure::Elevation, .. });
        if !site.frame.is_true_to_scale && needs_scale && !tool.is_drawing() {
            return Err(refusal("the ground is too wide for its distances to be true; open a part of it to measure"));
        }
        let result = match tool {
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
        Ok(result?.noting(is_uncalibrated, "the heightmap has no scale set, so these are not true metres"))
    }

    /// Like [`Self::run`], but also builds the overview of the result's raster, which makes it quick to draw.
    pub fn run_for_view(self) -> Result<Outcome> {
        let result = self.run()?;
        if let Some(raster) = &result.map {
            raster.survey(self.progress)?;
        }
        Ok(result)
    }

    /// Measures the item's line, with profile stations `step_m` apart instead of one cell apart.
    pub fn profile(self, step_m: f64) -> Result<Outcome> {
        section::measure(self, Some(step_m))
    }

    /// A fingerprint of the input data: text that changes whenever the data that the analysis reads changes.
    pub fn sources(self) -> String {
        let Ok(site) = self.site() else { return String::new() };
        let buildings = self.item.tool.has_buildings().then(|| buildings::fingerprint(site, self.scene));
        let design_dem = match &self.item.tool {
            Tool::CutFill { against: Some(name), .. } => terrain::named(self.opened, name).ok(),
            _ => None,
        };
        let design_dem = design_dem.map(|mosaic| &mosaic.main().fingerprint);
        format!("{:?} {buildings:?} {design_dem:?}", crate::pyramid::TileSource::id(&*site.heights))
    }

    fn site(self) -> Result<&'a Arc<Site>> {
        self.opened.site.as_ref().ok_or(Error::NoElevation)
    }

    /// The bounds of the item's points.
    fn bounds(self) -> Rect {
        Rect::around(self.item.points.iter().copied())
    }

    /// The height at a point that the analysis needs, or an error if the point is in a void or off the DEM.
    /// `point_name` names the point in that error.
    fn footing(self, dem: &Terrain, point: DVec2, point_name: &str) -> Result<f64> {
        let address = self.site()?.address(point);
        let height_m = dem.sounder().height(point)?;
        if height_m.is_nan() {
            return Err(refusal(format!("{point_name} at {address} is in a void or past the edge of {}", dem.name)));
        }
        Ok(height_m)
    }
}

fn refusal(cause: impl Into<String>) -> Error {
    Error::Analysis(cause.into())
}
