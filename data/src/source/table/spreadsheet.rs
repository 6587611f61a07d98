//! CSV as spreadsheets save it, written again in the one form that OGR is sure to read rightly.

use std::io;
use std::path::{Path, PathBuf};

use csv::{QuoteStyle, WriterBuilder};
use glam::DVec2;

use super::columns::{Columns, counts_backward};
use super::coordinates::{coordinate, with_decimal_point};
use super::header::{Header, encoding, line_of};
use crate::scene::Layer;
use crate::source::archive::Reader;
use crate::source::{Findings, has_extension};
use crate::{Error, Result};

/// For the converted file.
pub const OPTIONS: [&str; 5] = [
    "HEADERS=YES",
    "KEEP_GEOM_COLUMNS=NO",
    "AUTODETECT_TYPE=YES",
    "AUTODETECT_SIZE_LIMIT=0",
    // Filters compare numbers, but a code like 007 is shown as it was written.
    "KEEP_SOURCE_COLUMNS=YES",
];
/// What the row of a column's sum is called.
const TOTALS: [&str; 5] = ["total", "sum", "gesamt", "somme", "grand total"];

pub struct Converted {
    pub file: PathBuf,
    pub is_in_degrees: bool,
    pub has_only_points: bool,
    pub findings: Findings,
}

pub fn is_one(path: &Path) -> bool {
    has_extension(path, &["csv", "tsv", "txt"])
}

/// Writes the file into `folder`, with each row's shape as WKT.
pub fn convert(layer: &Layer, folder: &Path) -> Result<Converted> {
    let (header, file) = (Header::of(layer)?, folder.join("copy.csv"));
    let unwritten = |error: io::Error| Error::file(&layer.path, format!("a working copy cannot be made: {error}"));
    if let Some(mut crs) = Reader::beside(&layer.path, "prj") {
        std::fs::File::create(file.with_extension("prj"))
            .and_then(|mut it| io::copy(&mut crs, &mut it))
            .map_err(unwritten)?;
    }
    let mut copy =
        WriterBuilder::new().quote_style(QuoteStyle::Always).from_path(&file).map_err(|it| unwritten(it.into()))?;
    let is_kept = |&at: &usize| !header.names[at].is_empty() && header.columns != Columns::Wkt(at);
    let kept: Vec<_> = (0..header.names.len()).filter(is_kept).collect();
    copy.write_record(["WKT"].into_iter().chain(kept.iter().map(|&at| &header.names[at])))
        .map_err(|it| unwritten(it.into()))?;

    let (mark, mut unread, mut is_garbled) =
        (header.decimal_mark(layer)?, None, header.names.as_slice().contains('\u{fffd}'));
    let (numeric, mut sum) = (header.numeric_columns(), DVec2::ZERO);
    let is_backward: Vec<_> = header.names.iter().map(|name| header.is_in_degrees() && counts_backward(name)).collect();
    for row in header.rows(layer)? {
        let row = row?;
        super::within_limit(row.position().map(|it| it.record()), &layer.path)?;
        if let Some(cause) = header.fault_in(&row) {
            return Err(Error::file(&layer.path, cause));
        }
        let number = |at: usize| coordinate(row.get(at)?, mark).map(|it| if is_backward[at] { -it.abs() } else { it });
        let cell = |at: usize| match numeric.contains(&at).then(|| number(at)).flatten() {
            Some(number) => number.to_string(),
            None => with_decimal_point(row.get(at).unwrap_or_default(), mark),
        };
        let shape = match header.columns {
            Columns::Wkt(at) => Some(row.get(at).unwrap_or_default().to_owned()),
            Columns::Point { x, y, z, .. } => {
                let point = number(x).zip(number(y)).map(DVec2::from);
                let is_sum = point.is_some_and(|at| at.distance(sum) < 1e-4 * sum.length());
                if is_sum && row.iter().any(|cell| TOTALS.iter().any(|word| cell.to_lowercase().starts_with(word))) {
                    continue;
                }
                sum += point.unwrap_or_default();
                let z = z.and_then(number).map_or(String::new(), |z| format!(" {z}"));
                point.map(|at| format!("POINT({} {}{z})", at.x, at.y))
            }
        };
        unread = unread.or(shape.is_none().then(|| line_of(&row)));
        is_garbled |= row.as_slice().contains('\u{fffd}');
        let cells = [shape.unwrap_or_default()].into_iter().chain(kept.iter().copied().map(cell));
        copy.write_record(cells).map_err(|error| unwritten(error.into()))?;
    }
    copy.flush().map_err(unwritten)?;

    let place = match header.columns {
        Columns::Wkt(at) => format!("shapes are in {}", &header.names[at]),
        Columns::Point { x, y, .. } => format!("points are at {} and {}", &header.names[x], &header.names[y]),
    };
    let why = if layer.encoding.is_some() { "as set" } else { "unless a byte-order mark says otherwise" };
    let notes = vec![
        format!("{place}; columns are separated by {}, and the decimal mark is \"{mark}\"", header.separator.1),
        format!("text is in {}, {why}", encoding(layer)?.name()),
    ];
    let unread = unread.map(|line| format!("line {line} is the first that has no coordinates"));
    let warnings = unread.into_iter().chain(is_garbled.then(|| garbled(layer))).collect();
    Ok(Converted {
        file,
        is_in_degrees: header.is_in_degrees(),
        has_only_points: matches!(header.columns, Columns::Point { .. }),
        findings: Findings { notes, warnings },
    })
}

pub fn garbled(layer: &Layer) -> String {
    format!("some of its letters cannot be read; set {}.encoding, such as to windows-1252", layer.key())
}
