//! Computes the results of a scene's items: measurements, viewsheds, floods, contours and so on.
//!
//! Every analysis reads the DEMs' own samples through a `DemReader`, not the pyramid, so its result does not depend on
//! the view. NaN means unknown throughout, and a value that depends on an unknown value is also unknown.

mod buildings;
mod classification;
mod contours;
mod count_grid;
mod dem_reader;
mod earthworks;
pub mod export;
mod flood;
mod line_of_sight;
mod overlay;
mod polygon;
mod profile;
mod result;
mod result_raster;
mod sample_grid;
mod slope;
mod sun_hours;
mod sweep;
mod tin;
mod viewshed;
mod viewshed_sector;

use std::sync::Arc;

pub(crate) use buildings::BuildingHeights;
pub use classification::{Classification, ColorClass};
use dem_reader::DemReader;
use glam::DVec2;
pub use line_of_sight::{Sightline, Visibility};
pub use overlay::overlay_items;
pub use profile::Station;
pub use result::{AnalysisResult, Statistic};
pub use result_raster::ResultRaster;
pub use tin::Tin;

use crate::pyramid::Progress;
use crate::scene::{Item, Scene, TerrainAttribute, Tool};
use crate::site::{ElevationStatus, LoadedLayers, Site};
use crate::space::Rect;
use crate::{Error, Result};

/// An item to analyse, with all the inputs that its result is computed from.
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub item: &'a Item,
    pub scene: &'a Scene,
    pub opened: &'a LoadedLayers,
    pub progress: &'a Progress,
}

impl<'a> Analysis<'a> {
    /// Computes the item's result. The item must be [within its limits](crate::scene::within_limits).
    pub fn run(self) -> Result<AnalysisResult> {
        let site = self.site()?;
        let tool = &self.item.tool;
        let needs_heights = !tool.is_drawing() && !matches!(tool, Tool::Distance | Tool::Area);
        if site.heights_are == ElevationStatus::Absent && needs_heights {
            return Err(Error::NoElevation);
        }
        let needs_scale =
            !matches!(tool, Tool::Contours { .. } | Tool::Coloring { measure: TerrainAttribute::Elevation, .. });
        if !site.frame.is_true_to_scale && needs_scale && !tool.is_drawing() {
            return Err(analysis_error(
                "the ground is too wide for its distances to be true; open a part of it to measure",
            ));
        }
        let result = match tool {
            Tool::Point | Tool::Mast { .. } => profile::spot_height(self),
            Tool::Line | Tool::Polygon => Ok(AnalysisResult::default()),
            Tool::Distance | Tool::Profile => profile::measure_line(self, None),
            Tool::Area => earthworks::measure_area(self),
            Tool::CutFill { level_m, against } => earthworks::cut_and_fill(self, *level_m, against.as_deref()),
            Tool::Sight(sighting) => line_of_sight::compute(self, sighting),
            Tool::Viewshed { radius_m, sighting } => viewshed::compute(self, *radius_m, sighting),
            Tool::Coloring { measure, .. } => slope::compute(self, *measure),
            Tool::Contours { interval_m, .. } => contours::check_interval(self, *interval_m),
            Tool::Flood { level_m } => flood::compute(self, *level_m),
            Tool::SunHours { date, radius_m, .. } => sun_hours::compute(self, date.0, *radius_m),
        };
        let is_uncalibrated = site.heights_are == ElevationStatus::Uncalibrated;
        Ok(result?.with_remark_if(is_uncalibrated, "the heightmap has no scale set, so these are not true metres"))
    }

    /// Like [`Self::run`], but also builds the overview of the result's raster, which makes it quick to draw.
    pub fn run_for_view(self) -> Result<AnalysisResult> {
        let result = self.run()?;
        if let Some(raster) = &result.map {
            raster.build_overview(self.progress)?;
        }
        Ok(result)
    }

    /// Measures the item's line, with profile stations `step_m` apart instead of one cell apart.
    pub fn profile(self, step_m: f64) -> Result<AnalysisResult> {
        profile::measure_line(self, Some(step_m))
    }

    /// A fingerprint of the input data: text that changes whenever the data that the analysis reads changes.
    pub fn input_fingerprint(self) -> String {
        let Ok(site) = self.site() else { return String::new() };
        let buildings = self.item.tool.includes_buildings().then(|| buildings::fingerprint(site, self.scene));
        let design_dem = match &self.item.tool {
            Tool::CutFill { against: Some(name), .. } => dem_reader::find_dem(self.opened, name).ok(),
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
        Rect::bounding(self.item.points.iter().copied())
    }

    /// The height at a point that the analysis needs, or an error if the point is in a void or off the DEM.
    /// `point_name` names the point in that error.
    fn required_height(self, dem: &DemReader, point: DVec2, point_name: &str) -> Result<f64> {
        let address = self.site()?.format_position(point);
        let height_m = dem.sampler().height(point)?;
        if height_m.is_nan() {
            return Err(analysis_error(format!(
                "{point_name} at {address} is in a void or past the edge of {}",
                dem.name
            )));
        }
        Ok(height_m)
    }
}

fn analysis_error(cause: impl Into<String>) -> Error {
    Error::Analysis(cause.into())
}
