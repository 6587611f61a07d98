//! Reads the tables of a file that has no geometries, such as a spreadsheet or a plain SQLite database, as text.

use csv::{Position, StringRecord};
use escarp_core::{Error, Progress, Result};
use escarp_scene::Layer;
use gdal::Dataset;
use gdal::vector::{Feature, LayerAccess};

use super::header::CsvHeader;
use super::numeric::{ColumnOrder, NumericLayout};
use super::text::TextTable;
use super::{MAX_FEATURES, check_feature_limit};
use crate::driver::{self, DriverError};

/// The drivers that are configured to return a sheet's header as an ordinary row.
const SPREADSHEET_DRIVERS: [&str; 3] = ["XLSX", "XLS", "ODS"];
/// The number of rows that are searched for coordinates.
const SAMPLE_ROWS: usize = 256;

/// Whether a dataset has only tables without geometries. Those beside a raster describe that raster.
pub fn has_only_sheets(dataset: &Dataset) -> bool {
    let has_geometry = |ogr_layer: gdal::vector::Layer| ogr_layer.defn().geom_fields().next().is_some();
    !driver::reads_rasters(&dataset.driver()) && !dataset.layers().any(has_geometry)
}

/// How surely a sheet holds coordinates. The surest comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SheetContent {
    Other,
    /// Columns of numbers that no header explains.
    Numbers,
    Coordinates,
}

pub fn classify_sheet(dataset: &Dataset, index: usize, layer: &Layer) -> Result<SheetContent> {
    let rows = read_rows(dataset, index, layer, SAMPLE_ROWS, &Progress::default())?;
    let table = TextTable { layer, sheet: Some(&rows) };
    Ok(match NumericLayout::detect(table)? {
        _ if CsvHeader::find_by_names(table)?.is_some_and(|header| header.is_confirmed) => SheetContent::Coordinates,
        Some(layout) if layout.column_orders().iter().any(ColumnOrder::has_map_coordinates) => {
            SheetContent::Coordinates
        }
        Some(_) => SheetContent::Numbers,
        None => SheetContent::Other,
    })
}

/// All the rows of a sheet, with its header.
pub fn read_sheet(dataset: &Dataset, index: usize, layer: &Layer, progress: &Progress) -> Result<Vec<StringRecord>> {
    let ogr_layer = dataset.layer(index).map_err(|error| Error::file(&layer.path, DriverError::from(error)))?;
    check_feature_limit(ogr_layer.try_feature_count(), &layer.path)?;
    read_rows(dataset, index, layer, MAX_FEATURES as usize + 1, progress)
}

fn read_rows(
    dataset: &Dataset,
    index: usize,
    layer: &Layer,
    max_rows: usize,
    progress: &Progress,
) -> Result<Vec<StringRecord>> {
    let mut ogr_layer = dataset.layer(index).map_err(|error| Error::file(&layer.path, DriverError::from(error)))?;
    let names: StringRecord = ogr_layer.defn().fields().map(|field| field.name()).collect();
    let column_count = names.len();
    let is_spreadsheet = SPREADSHEET_DRIVERS.contains(&dataset.driver().short_name().as_str());
    let mut rows = Vec::from_iter((!is_spreadsheet).then_some(names));
    let cells = |feature: Feature| -> StringRecord {
        (0..column_count).map(|column| feature.field_as_string(column).ok().flatten().unwrap_or_default()).collect()
    };
    let read_all = || {
        rows.extend(ogr_layer.features().take(max_rows).take_while(|_| progress.check().is_ok()).map(cells));
        true
    };
    driver::call_checked(read_all).map_err(|cause| Error::damaged(&layer.path, cause))?;
    for (index, row) in (0..).zip(&mut rows) {
        row.trim();
        row.set_position(Some(Position::new().set_record(index).clone()));
    }
    progress.check().map(|()| rows)
}
