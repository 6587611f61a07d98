//! What can be told about a table of points before it is opened: whether it is one, and how its columns could be read.

use std::io::{self, Read};
use std::path::Path;

use escarp_core::location::has_format;
use escarp_core::{Progress, Rect, Result};
use escarp_scene::Layer;
use glam::DVec2;

use super::header::CsvHeader;
use super::locator::VectorFile;
use super::numeric::{ColumnOrder, NumericLayout};
use super::text::{TextTable, is_text_file};
use crate::source::archive::VsiReader;
use crate::space::{Crs, Transform};

/// Whether a text file may be a table with coordinates, and is not just a note.
pub fn has_coordinates(path: &Path) -> bool {
    let layer = Layer::from_path(path);
    let table = TextTable::from_file(&layer);
    match CsvHeader::find_by_names(table) {
        Ok(Some(header)) => header.is_confirmed || has_format(path, &["csv", "tsv"]),
        _ => NumericLayout::detect(table).ok().flatten().is_some_and(|layout| layout.may_be_survey()),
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
fn stated_crs(layer: &Layer) -> Option<Crs> {
    let from_prj = || io::read_to_string(VsiReader::open_sidecar(&layer.path, "prj")?.take(1 << 16)).ok();
    Crs::parse(&layer.crs.clone().or_else(from_prj)?).ok()
}

/// An area on which survey points are expected to lie.
pub struct Ground {
    pub crs: Option<Crs>,
    pub extent: Rect,
}

/// The column numbers of each order that puts points on the ground, and at least half as many as the best order does.
pub fn orders_on_ground(orders: &[ColumnOrder], table: &Layer, ground: &[Ground]) -> Vec<[usize; 2]> {
    let stated = stated_crs(table);
    let wgs84 = Crs::parse("EPSG:4326").ok();
    let mut counts = vec![0; orders.len()];
    for area in ground {
        // As for any vector layer, coordinates with no CRS are in the ground's CRS or in degrees.
        let table_crss = if stated.is_some() { vec![&stated] } else { vec![&area.crs, &wgs84] };
        for table_crs in table_crss {
            let transform = table_crs.as_ref().zip(area.crs.as_ref()).map(|(from, to)| Transform::new(from, to));
            let Ok(transform) = transform.transpose() else { continue };
            let is_geographic = table_crs.as_ref().is_some_and(Crs::is_geographic);
            let is_on_ground = |&&point: &&DVec2| {
                (!is_geographic || Crs::may_be_degrees(point))
                    && area.extent.contains(transform.as_ref().map_or(point, |transform| transform.point(point)))
            };
            for (count, order) in counts.iter_mut().zip(orders) {
                *count = order.points.iter().filter(is_on_ground).count().max(*count);
            }
        }
    }
    let best = counts.iter().copied().max().unwrap_or(0);
    let landing = orders.iter().zip(counts).filter(|&(_, count)| count > 0 && 2 * count >= best);
    landing.map(|(order, _)| order.numbers).collect()
}
