//! Writes analysis results as GeoTIFF, CSV or shapefile. All measurements in the files are metric.

mod geotiff;
mod profile_csv;
mod shapefile;

use std::path::Path;
use std::sync::Arc;

use escarp_core::{Error, Result};
use escarp_scene::Tool;
pub use shapefile::{drawing_files, write_drawings};

use super::dem_reader::DemReader;
use super::sample_grid::SampleGrid;
use super::{Analysis, AnalysisResult, ResultRaster};
#[cfg(not(without_compat))]
pub use crate::compat::analysis_export::*;
use crate::driver::{self, DriverError};
use crate::space::MapTransform;

/// The file extension of the format that a tool's result is written in.
pub fn result_extension(tool: &Tool) -> &'static str {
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

/// Writes a result to `path`, with any sidecar files of its format. Vectors are written in the CRS of `coords`, and
/// rasters on the grid that they were computed on.
pub fn write_result(analysis: Analysis, result: &AnalysisResult, coords: &MapTransform, path: &Path) -> Result<()> {
    let _span = tracing::info_span!("export", path = %path.display()).entered();
    let site = analysis.site()?;
    let item = analysis.item;
    let metadata = [("DEM", &*result.dem), ("ITEM", &item.name)];
    match (&item.tool, &result.map) {
        (_, Some(result_raster)) => geotiff::write(result_raster, &site.frame, &metadata, path, analysis.progress),
        (Tool::Profile, _) => profile_csv::write(item, result, coords, path),
        (&Tool::Contours { interval_m, index_every }, _) => {
            // GDAL traces contours from a raster band, so the heights are first written to temporary GeoTIFFs.
            let dem = Arc::new(DemReader::new(analysis, site.extent())?.check_data_size()?);
            let temp_dir = tempfile::tempdir_in(path.parent().unwrap_or(path))
                .map_err(|error| Error::write_failed(path, error))?;
            let data_blocks = dem.data_blocks();
            let write_heights = |(index, area): (usize, SampleGrid)| {
                let heights_path = temp_dir.path().join(format!("heights-{index}.tif"));
                let blocks = area.blocks().into_iter().filter(|block| data_blocks.contains(block)).collect();
                let dem = dem.clone();
                let heights = ResultRaster::new(area, move |block| dem.read_block(block, 0)).with_data_blocks(blocks);
                geotiff::write(&heights, &site.frame, &[], &heights_path, analysis.progress).map(|()| heights_path)
            };
            let heights_paths: Vec<_> =
                dem.separate_areas().into_iter().enumerate().map(write_heights).collect::<Result<_>>()?;
            let lines_path = temp_dir.path().join("lines.shp");
            let traced = driver::trace_contours(&heights_paths, &lines_path, interval_m, analysis.progress);
            analysis.progress.check().and(traced.map_err(|cause| Error::write_failed(path, cause)))?;
            shapefile::write_contours(analysis, &lines_path, (interval_m, index_every), &result.dem, coords, path)
        }
        _ => shapefile::write_item(item, result, coords, path),
    }
}

/// Returns a function that turns a GDAL error into an error about writing `path`.
fn gdal_write_error(path: &Path) -> impl Fn(gdal::errors::GdalError) -> Error {
    move |error| Error::write_failed(path, DriverError::from(error))
}

/// Closes a dataset and reports any error. A full disk may show only on closing, and dropping would ignore that.
fn close(file: gdal::Dataset, path: &Path) -> Result<()> {
    driver::call_checked(|| file.close().is_ok()).map_err(|cause| Error::write_failed(path, cause))
}
