//! Detects the layout of a CSV file: its separator, header row and decimal mark.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord, Trim};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use escarp_core::{Error, Result};
use escarp_scene::Layer;

use super::columns::{GeometryColumns, find_height_column};
use super::coordinates::{decimal_mark, parse_coordinate};
use crate::source::archive::VsiReader;

const SEPARATORS: [(u8, &str); 4] = [(b',', "commas"), (b';', "semicolons"), (b'\t', "tabs"), (b'|', "bars")];
/// The number of rows of titles and notes that are allowed above the header.
const MAX_ROWS_ABOVE: usize = 30;
/// The header is searched for in this many bytes at the start of the file.
const HEADER_SEARCH_BYTES: u64 = 1 << 18;

/// The header row of a CSV file, and the layout that it implies.
pub struct CsvHeader {
    /// The separator, and its name for messages.
    pub separator: (u8, &'static str),
    pub names: StringRecord,
    pub columns: GeometryColumns,
    rows_above: usize,
}

/// The text encoding that the layer sets, or UTF-8.
pub fn encoding(layer: &Layer) -> Result<&'static Encoding> {
    let label = layer.encoding.as_deref().unwrap_or("UTF-8");
    let unknown =
        || Error::file(&layer.path, format!("{label} is not a known encoding, such as UTF-8 or windows-1252"));
    Encoding::for_label(label.as_bytes()).ok_or_else(unknown)
}

fn read_rows(layer: &Layer, separator: u8, max_bytes: u64) -> Result<impl Iterator<Item = Result<StringRecord>>> {
    let bytes = VsiReader::open(&layer.path).map_err(|error| Error::file(&layer.path, error))?.take(max_bytes);
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding(layer)?))
        .bom_override(true)
        .strip_bom(true)
        .build(bytes);
    let rows =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).trim(Trim::All).from_reader(text);
    Ok(rows.into_records().map(|row| row.map(remove_nuls).map_err(|error| Error::damaged(&layer.path, error))))
}

/// Removes NUL characters. Some programs pad fixed-width fields with them, and OGR treats NUL as the end of the line.
fn remove_nuls(row: StringRecord) -> StringRecord {
    if !row.as_slice().contains('\0') {
        return row;
    }
    let mut clean: StringRecord = row.iter().map(|cell| cell.replace('\0', "")).collect();
    clean.set_position(row.position().cloned());
    clean
}

impl CsvHeader {
    /// Finds the first row that names coordinate columns, trying each separator.
    ///
    /// If several separators find the same row, the separator that gives the most columns is used.
    pub fn detect(layer: &Layer) -> Result<Self> {
        let mut candidates = Vec::new();
        for separator in SEPARATORS {
            let rows: Vec<_> =
                read_rows(layer, separator.0, HEADER_SEARCH_BYTES)?.take(MAX_ROWS_ABOVE + 2).flatten().collect();
            candidates.extend(rows.iter().enumerate().take(MAX_ROWS_ABOVE + 1).find_map(|(rows_above, names)| {
                let columns = GeometryColumns::from_header(names, rows.get(rows_above + 1), layer)?;
                Some(Self { separator, rows_above, columns, names: names.clone() })
            }));
        }
        let best =
            candidates.into_iter().min_by_key(|header| (header.rows_above, std::cmp::Reverse(header.names.len())));
        best.ok_or_else(|| {
            let key = layer.key();
            let advice = format!("call two columns x and y, or lon and lat, or set {key}.x_field and {key}.y_field");
            Error::needs_setting(&layer.path, format!("no row at its top names coordinates; {advice}"))
        })
    }

    /// The rows below the header, except blank rows.
    pub fn rows(&self, layer: &Layer) -> Result<impl Iterator<Item = Result<StringRecord>>> {
        let is_blank = |row: &Result<StringRecord>| row.as_ref().is_ok_and(|row| row.iter().all(str::is_empty));
        Ok(read_rows(layer, self.separator.0, u64::MAX)?.skip(self.rows_above + 1).filter(move |row| !is_blank(row)))
    }

    /// The indices of the columns that contain coordinates or heights.
    pub fn numeric_columns(&self) -> Vec<usize> {
        let point =
            if let GeometryColumns::Point { x, y, z, .. } = self.columns { [Some(x), Some(y), z] } else { [None; 3] };
        point.into_iter().chain([find_height_column(&self.names)]).flatten().collect()
    }

    /// Detects the decimal mark from the first unambiguous number in the coordinate and height columns.
    ///
    /// If all numbers are ambiguous, like `1,234`, the comma is assumed to be the decimal mark. That case is an error
    /// if commas also separate the columns, unless the coordinates are degrees.
    pub fn decimal_mark(&self, layer: &Layer) -> Result<char> {
        let mut first_ambiguous = None;
        let mut has_dots = false;
        let columns = self.numeric_columns();
        for row in self.rows(layer)? {
            let row = row?;
            let cells = columns.iter().filter_map(|&column| row.get(column));
            for text in cells.filter(|cell| parse_coordinate(cell, '.').is_some()) {
                match decimal_mark(text) {
                    Some(mark) => return Ok(mark),
                    None if text.contains(',') => {
                        _ = first_ambiguous.get_or_insert((line_number(&row), text.to_owned()))
                    }
                    None => has_dots |= text.contains('.'),
                }
            }
        }
        match (self.separator.0, first_ambiguous) {
            (b',', Some((line, text))) if !self.is_in_degrees() => {
                let cause = format!("{text} on line {line} may have a decimal comma or a comma for thousands");
                Err(Error::file(&layer.path, format!("{cause}; save it with decimal points and no groups")))
            }
            (_, Some(_)) => Ok(','),
            (separator, None) => Ok(if separator == b';' && !has_dots { ',' } else { '.' }),
        }
    }

    /// An error message if the row is malformed: it has an unclosed quote, or more values than the header has names.
    pub fn row_error(&self, row: &StringRecord) -> Option<String> {
        let (separator, name) = self.separator;
        // After an unclosed quote, the following data rows become lines inside one cell.
        let is_data_row = |line: &str| {
            let number_in = |column| {
                line.split(char::from(separator)).nth(column).and_then(|cell| parse_coordinate(cell.trim(), '.'))
            };
            matches!(self.columns, GeometryColumns::Point { x, y, .. } if number_in(x).and(number_in(y)).is_some())
        };
        if row.iter().any(|cell| cell.split(['\n', '\r']).skip(1).any(is_data_row)) {
            return Some(format!("a quote on line {} is not closed; close it or remove it", line_number(row)));
        }
        row.iter().skip(self.names.len()).any(|cell| !cell.is_empty()).then(|| {
            format!(
                "line {} has more values than the header has names; put those that hold {name} in quotes",
                line_number(row)
            )
        })
    }

    pub fn is_in_degrees(&self) -> bool {
        matches!(self.columns, GeometryColumns::Point { is_in_degrees: true, .. })
    }
}

/// The line number of a row in its file, counted from 1.
pub fn line_number(row: &StringRecord) -> u64 {
    row.position().map_or(0, |position| position.line().max(position.record() + 1))
}
