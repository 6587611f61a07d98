//! A profile as CSV. The `.csvt` and `.prj` files beside it tell GDAL which columns are the place, and in what CRS.

use std::io::Write;
use std::path::Path;

use crate::analysis::Outcome;
use crate::scene::Item;
use crate::space::MapCoords;
use crate::{Error, Result};

const COLUMNS: [(&str, &str); 7] = [
    ("distance_m", "Real"),
    ("x", "CoordX"),
    ("y", "CoordY"),
    ("height_m", "Real"),
    ("crs", "String"),
    ("name", "String"),
    ("dem", "String"),
];

pub fn write(item: &Item, outcome: &Outcome, coords: &MapCoords, path: &Path) -> Result<()> {
    let mut places: Vec<_> = outcome.section.iter().map(|station| station.at).collect();
    coords.all_to_map(&mut places);
    let texts = [&coords.label, &item.name, &outcome.dem].map(|text| as_text(text));
    let number =
        |value: f64, decimals: usize| if value.is_nan() { String::new() } else { format!("{value:.decimals$}") };
    let decimals = if coords.is_geographic { 8 } else { 3 };
    let write = || -> std::io::Result<()> {
        let mut file = std::fs::File::create(path)?;
        // Without the mark, Excel reads UTF-8 as the system's code page.
        file.write_all("\u{feff}".as_bytes())?;
        let mut table = csv::Writer::from_writer(file);
        table.write_record(COLUMNS.map(|(name, _)| name))?;
        for (station, at) in outcome.section.iter().zip(places) {
            let numbers = [(station.along_m, 3), (at.x, decimals), (at.y, decimals), (station.height_m, 3)];
            table.write_record(numbers.map(|(value, decimals)| number(value, decimals)).iter().chain(&texts))?;
        }
        table.flush()?;
        std::fs::write(path.with_extension("csvt"), COLUMNS.map(|(_, kind)| kind).join(","))?;
        std::fs::write(path.with_extension("prj"), coords.crs.wkt())
    };
    write().map_err(|error| Error::unwritten(path, error))
}

/// A spreadsheet takes for a formula, a number or a date what does not begin with a letter, unless an apostrophe
/// comes first. One that splits at semicolons or tabs does the same with what follows those.
fn as_text(text: &str) -> String {
    let guarded = |part: &str| {
        let is_plain = part.trim_start_matches(' ').chars().next().is_none_or(char::is_alphabetic);
        if is_plain { part.into() } else { format!("'{part}") }
    };
    text.split_inclusive([';', '\t', '\n', '\r']).map(guarded).collect()
}
