//! CSV as spreadsheets save it, written again in the one form that OGR is sure to read rightly.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use csv::{QuoteStyle, ReaderBuilder, StringRecord, Trim, WriterBuilder};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::columns::Columns;
use super::coordinates::{coordinate, decimal_mark};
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
const SEPARATORS: [(u8, &str); 4] = [(b',', "commas"), (b';', "semicolons"), (b'\t', "tabs"), (b'|', "bars")];
/// Titles and notes may take this many rows above the header.
const MOST_ROWS_ABOVE: usize = 30;
/// The header lies within this many bytes of the start.
const HEAD_BYTES: u64 = 1 << 18;

pub struct Converted {
    pub file: PathBuf,
    pub is_in_degrees: bool,
    pub has_only_points: bool,
    pub findings: Findings,
}

pub struct Header {
    separator: (u8, &'static str),
    rows_above: usize,
    names: StringRecord,
    columns: Columns,
}

pub fn is_one(path: &Path) -> bool {
    has_extension(path, &["csv", "tsv", "txt"])
}

pub fn encoding(layer: &Layer) -> Result<&'static Encoding> {
    let label = layer.encoding.as_deref().unwrap_or("UTF-8");
    let unknown =
        || Error::file(&layer.path, format!("{label} is not a known encoding, such as UTF-8 or windows-1252"));
    Encoding::for_label(label.as_bytes()).ok_or_else(unknown)
}

fn rows(layer: &Layer, separator: u8, most_bytes: u64) -> Result<impl Iterator<Item = Result<StringRecord>>> {
    let bytes = Reader::open(&layer.path).map_err(|error| Error::file(&layer.path, error))?.take(most_bytes);
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding(layer)?))
        .bom_override(true)
        .strip_bom(true)
        .build(bytes);
    let rows =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).trim(Trim::All).from_reader(text);
    Ok(rows.into_records().map(|row| row.map_err(|error| Error::damaged(&layer.path, error))))
}

impl Header {
    /// The first row that names coordinates, under any separator.
    pub fn of(layer: &Layer) -> Result<Self> {
        let mut found = Vec::new();
        for separator in SEPARATORS {
            let mut rows = rows(layer, separator.0, HEAD_BYTES)?.take(MOST_ROWS_ABOVE).flatten().enumerate();
            found.extend(rows.find_map(|(rows_above, names)| {
                Some(Self { separator, rows_above, columns: Columns::in_header(&names, layer)?, names })
            }));
        }
        found.into_iter().min_by_key(|it| (it.rows_above, std::cmp::Reverse(it.names.len()))).ok_or_else(|| {
            let key = layer.key();
            let way_out = format!("call two columns x and y, or lon and lat, or set {key}.x_field and {key}.y_field");
            Error::unsettled(&layer.path, format!("no row at its top names coordinates; {way_out}"))
        })
    }

    fn rows(&self, layer: &Layer) -> Result<impl Iterator<Item = Result<StringRecord>>> {
        let is_blank = |row: &Result<StringRecord>| row.as_ref().is_ok_and(|row| row.iter().all(str::is_empty));
        Ok(rows(layer, self.separator.0, u64::MAX)?.skip(self.rows_above + 1).filter(move |row| !is_blank(row)))
    }

    /// The one that the coordinates show. Failing that, a comma is one only where it separates nothing else.
    fn decimal_mark(&self, layer: &Layer) -> Result<char> {
        let (mut doubtful, mut has_points) = (None, false);
        if let Columns::Point { x, y, .. } = self.columns {
            for row in self.rows(layer)? {
                let row = row?;
                for text in [x, y].iter().filter_map(|&at| row.get(at)).filter(|it| coordinate(it, '.').is_some()) {
                    match decimal_mark(text) {
                        Some(mark) => return Ok(mark),
                        None if text.contains(',') => _ = doubtful.get_or_insert((line_of(&row), text.to_owned())),
                        None => has_points |= text.contains('.'),
                    }
                }
            }
        }
        match (self.separator.0, doubtful) {
            (b',', Some((line, text))) if !self.is_in_degrees() => {
                let cause = format!("{text} on line {line} may have a decimal comma or a comma for thousands");
                Err(Error::file(&layer.path, format!("{cause}; save it with decimal points and no groups")))
            }
            (_, Some(_)) => Ok(','),
            (separator, None) => Ok(if separator == b';' && !has_points { ',' } else { '.' }),
        }
    }

    fn is_in_degrees(&self) -> bool {
        matches!(self.columns, Columns::Point { is_in_degrees: true, .. })
    }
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
    for row in header.rows(layer)? {
        let (row, width) = (row?, header.names.len());
        super::within_limit(row.position().map(|it| it.record()), &layer.path)?;
        if row.iter().skip(width).any(|cell| !cell.is_empty()) {
            let cause = format!("line {} has more values than the header has names", line_of(&row));
            return Err(Error::file(
                &layer.path,
                format!("{cause}; put those that hold {} in quotes", header.separator.1),
            ));
        }
        let mut cells: Vec<_> =
            (0..width).map(|at| with_decimal_point(row.get(at).unwrap_or_default(), mark)).collect();
        let shape = match header.columns {
            Columns::Wkt(at) => Some(row.get(at).unwrap_or_default().to_owned()),
            Columns::Point { x, y, z, .. } => {
                let mut read = |at: usize| coordinate(row.get(at)?, mark).inspect(|it| cells[at] = it.to_string());
                let z = z.and_then(&mut read).map_or(String::new(), |z| format!(" {z}"));
                read(x).zip(read(y)).map(|(x, y)| format!("POINT({x} {y}{z})"))
            }
        };
        unread = unread.or(shape.is_none().then(|| line_of(&row)));
        is_garbled |= row.as_slice().contains('\u{fffd}');
        let cells =
            [shape.unwrap_or_default()].into_iter().chain(kept.iter().map(|&at| std::mem::take(&mut cells[at])));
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

fn line_of(row: &StringRecord) -> u64 {
    row.position().map_or(0, |position| position.line().max(position.record() + 1))
}

fn with_decimal_point(cell: &str, mark: char) -> String {
    let with_point = cell.replacen(',', ".", 1);
    if mark == ',' && with_point.parse::<f64>().is_ok() { with_point } else { cell.to_owned() }
}
