//! What can be told about a table of points before it is opened: whether it is one, and how its columns could be read.

use std::io::{self, Read};
use std::path::Path;

use escarp_core::location::has_format;
use escarp_core::{Progress, Result};
use escarp_scene::Layer;

use super::header::CsvHeader;
use super::locator::VectorFile;
use super::numeric::{ColumnOrder, NumericLayout};
use super::text::{TextTable, is_text_file};
use crate::source::archive::VsiReader;
use crate::space::Crs;

/// Whether a text file is a table with coordinates, and not a note, a log or a list of other numbers.
pub fn has_coordinates(path: &Path) -> bool {
    let layer = Layer::from_path(path);
    let table = TextTable::from_file(&layer);
    match CsvHeader::find_by_names(table) {
        Ok(Some(header)) => header.is_confirmed || !has_format(path, &["txt"]),
        _ => NumericLayout::detect(table).ok().flatten().is_some_and(|layout| layout.has_map_coordinates()),
    }
}

/// The ways in which the columns of a CSV file or a sheet could be X and Y. None if a header names those columns.
pub fn column_orders(layer: &Layer, progress: &Progress) -> Result<Vec<ColumnOrder>> {
    let sheet = match is_text_file(&layer.path) {
        true => None,
        false => Some(VectorFile::open(layer)?.read_sheet(progress)?.unwrap_or_default()),
    };
    let table = TextTable { layer, sheet: sheet.as_deref() };
    if CsvHeader::find_by_names(table)?.is_some() {
        return Ok(Vec::new());
    }
    Ok(NumericLayout::detect(table)?.map(|layout| layout.column_orders()).unwrap_or_default())
}

/// The CRS that a table's layer sets, or else the one in its `.prj` file.
pub fn stated_crs(layer: &Layer) -> Option<Crs> {
    let from_prj = || io::read_to_string(VsiReader::open_sidecar(&layer.path, "prj")?.take(1 << 16)).ok();
    Crs::parse(&layer.crs.clone().or_else(from_prj)?).ok()
}
