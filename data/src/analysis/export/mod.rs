//! An item's result as files that other programs open. All figures in them are metric.

mod raster;
mod shapes;
mod stations;

use std::path::Path;

pub use shapes::{drawing_files, drawings};

use super::terrain::Terrain;
use super::{Map, Outcome, Study};
use crate::scene::Tool;
use crate::source::driver;
use crate::space::MapCoords;
use crate::{Error, Result};

/// Of the file that a tool's result is written to.
pub fn extension(tool: &Tool) -> &'static str {
    match tool {
        Tool::Profile => "csv",
        Tool::Viewshed { .. }
        | Tool::Coloring { .. }
        | Tool::Flood { .. }
        | Tool::CutFill { .. }
        | Tool::SunHours { .. } => "tif",
        _ => "shp",
    }
}

/// Writes a file, and the side files of its format. Vectors are in `coords`, and rasters on the samples that they
/// were worked out on.
pub fn write(study: Study, outcome: &Outcome, coords: &MapCoords, path: &Path) -> Result<()> {
    let (site, item) = (study.site()?, study.item);
    let about = [("DEM", &*outcome.dem), ("ITEM", &item.name)];
    match (&item.tool, &outcome.map) {
        (_, Some(map)) => raster::write(map, &site.frame, &about, path, study.progress),
        (Tool::Profile, _) => stations::write(item, outcome, coords, path),
        (&Tool::Contours { interval_m, index_every }, _) => {
            // GDAL traces a band, so the terrain is first made one.
            let terrain = Terrain::new(study, site.extent())?.bounded()?;
            let scratch =
                tempfile::tempdir_in(path.parent().unwrap_or(path)).map_err(|error| Error::unwritten(path, error))?;
            let (heights, lines) = (scratch.path().join("heights.tif"), scratch.path().join("lines.shp"));
            let map = Map::new(terrain.net, move |block| terrain.aproned(block, 0));
            raster::write(&map, &site.frame, &[], &heights, study.progress)?;
            let traced = driver::trace_contours(&heights, &lines, interval_m, study.progress);
            study.progress.check().and(traced.map_err(|cause| Error::unwritten(path, cause)))?;
            shapes::contours(study, &lines, (interval_m, index_every), &outcome.dem, coords, path)
        }
        _ => shapes::item(item, outcome, coords, path),
    }
}

fn fault_of(path: &Path) -> impl Fn(gdal::errors::GdalError) -> Error {
    move |error| Error::unwritten(path, driver::explain(&error))
}

/// Dropping a file would hide a full disk, which may show only as it closes.
fn close(file: gdal::Dataset, path: &Path) -> Result<()> {
    driver::checked(|| file.close().is_ok()).map_err(|cause| Error::unwritten(path, cause))
}
