//! Writes a profile as CSV. The `.csvt` and `.prj` sidecar files tell GDAL the coordinate columns and their CRS.

use std::io::Write;
use std::path::Path;

use escarp_core::{Error, Result};
use escarp_scene::Item;

use crate::analysis::AnalysisResult;
use crate::space::MapTransform;

/// Each column's name and its `.csvt` type.
const COLUMNS: [(&str, &str); 7] = [
    ("distance_m", "Real"),
    ("x", "CoordX"),
    ("y", "CoordY"),
    ("height_m", "Real"),
    ("crs", "String"),
    ("name", "String"),
    ("dem", "String"),
];

pub fn write(item: &Item, result: &AnalysisResult, coords: &MapTransform, path: &Path) -> Result<()> {
    let mut positions: Vec<_> = result.section.iter().map(|station| station.at).collect();
    coords.all_to_map(&mut positions);
    let texts = [&coords.label, &item.name, &result.dem].map(|text| escape_for_spreadsheet(text));
    let number =
        |value: f64, decimals: usize| if value.is_nan() { String::new() } else { format!("{value:.decimals$}") };
    let decimals = if coords.is_geographic { 8 } else { 3 };
    let write = || -> std::io::Result<()> {
        let mut file = std::fs::File::create(path)?;
        // Without a byte order mark, Excel reads UTF-8 as the system's code page.
        file.write_all("\u{feff}".as_bytes())?;
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(COLUMNS.map(|(name, _)| name))?;
        for (station, position) in result.section.iter().zip(positions) {
            let numbers = [(station.along_m, 3), (position.x, decimals), (position.y, decimals), (station.height_m, 3)];
            writer.write_record(numbers.map(|(value, decimals)| number(value, decimals)).iter().chain(&texts))?;
        }
        writer.flush()?;
        std::fs::write(path.with_extension("csvt"), COLUMNS.map(|(_, kind)| kind).join(","))?;
        std::fs::write(path.with_extension("prj"), coords.crs.wkt())
    };
    write().map_err(|error| Error::write_failed(path, error))
}

/// Puts an apostrophe before text that does not begin with a letter, so that a spreadsheet does not read it as a
/// formula, number or date. Some spreadsheets split at semicolons, tabs or line ends, so each such part is escaped.
fn escape_for_spreadsheet(text: &str) -> String {
    let escape = |part: &str| {
        let is_plain = part.trim_start_matches(' ').chars().next().is_none_or(char::is_alphabetic);
        if is_plain { part.into() } else { format!("'{part}") }
    };
    text.split_inclusive([';', '\t', '\n', '\r']).map(escape).collect()
}
