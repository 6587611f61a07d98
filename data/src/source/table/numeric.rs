//! Finds the columns of numbers in a table that names no coordinates, such as the export of a total station.

use csv::StringRecord;
use escarp_core::{Rect, Result};
use glam::DVec2;

use super::coordinates::parse_coordinate;
use super::text::{MAX_ROWS_ABOVE, Separator, TextTable};

/// The number of rows from which the layout is detected.
const SAMPLE_ROWS: usize = 200;
/// Coordinates are looked for in this many columns at the left.
const MAX_COLUMNS: usize = 32;

/// The layout of a table, as its numbers show it. Columns are counted from 0.
pub struct NumericLayout {
    pub separator: Separator,
    /// The columns in which most rows have a number.
    pub columns: Vec<usize>,
    /// The number of rows above the first row of data.
    pub rows_above: usize,
    /// The row just above the data, if it has a name for each column of numbers.
    pub header: Option<StringRecord>,
    /// The first rows of data.
    pub sample: Vec<StringRecord>,
}

/// One way to read two columns as X and Y.
#[derive(Clone, Debug)]
pub struct ColumnOrder {
    /// The numbers of the X and Y columns, counted from 1.
    pub numbers: [usize; 2],
    /// The points of the first rows.
    pub points: Vec<DVec2>,
}

impl ColumnOrder {
    /// Whether the points look like those of one site in a national grid: large numbers that vary little.
    pub fn has_map_coordinates(&self) -> bool {
        let extent = Rect::bounding(self.points.iter().copied());
        extent.min.min_element() > 10_000.0 && extent.size().cmplt(extent.min / 4.0).all()
    }
}

pub fn number_in(row: &StringRecord, column: usize) -> Option<f64> {
    parse_coordinate(row.get(column)?, '.')
}

impl NumericLayout {
    /// Uses the separator that gives the most columns of numbers side by side. `None` if none gives two.
    pub fn detect(table: TextTable) -> Result<Option<Self>> {
        let mut layouts = Vec::new();
        for &separator in table.separators() {
            layouts.extend(Self::with_separator(table, separator)?);
        }
        Ok(layouts.into_iter().min_by_key(|layout| std::cmp::Reverse(layout.longest_run())))
    }

    fn with_separator(table: TextTable, separator: Separator) -> Result<Option<Self>> {
        let mut rows = table.first_rows(separator, SAMPLE_ROWS)?;
        let is_nan = |row: &StringRecord, column| row.get(column).is_some_and(|text| text.eq_ignore_ascii_case("nan"));
        let count_numbers =
            |column: usize| rows.iter().filter(|row| number_in(row, column).is_some() || is_nan(row, column)).count();
        let counts: Vec<_> = (0..MAX_COLUMNS).map(count_numbers).collect();
        let most = counts.iter().copied().max().unwrap_or(0);
        let columns: Vec<_> = (0..MAX_COLUMNS).filter(|&column| 2 * counts[column] > most).collect();
        let is_data = |row: &StringRecord| columns.iter().filter_map(|&column| number_in(row, column)).count() >= 2;
        let Some(rows_above) = rows.iter().take(MAX_ROWS_ABOVE + 2).position(is_data) else { return Ok(None) };
        let sample = rows.split_off(rows_above);
        let has_names = |row: &StringRecord| {
            columns.iter().all(|&column| row.get(column).is_some_and(|name| !name.is_empty()))
                && row.len() <= sample[0].len()
        };
        let header = rows.pop().filter(has_names);
        Ok(Some(Self { separator, columns, rows_above, header, sample }))
    }

    /// Whether a column is one of numbers.
    pub fn has(&self, column: usize) -> bool {
        self.columns.contains(&column)
    }

    fn longest_run(&self) -> usize {
        self.columns.chunk_by(|left, right| left + 1 == *right).map(<[usize]>::len).max().unwrap_or(0)
    }

    /// Each column of numbers with the next, in both orders.
    pub fn column_orders(&self) -> Vec<ColumnOrder> {
        let order = |[x, y]: [usize; 2]| {
            let point = |row: &StringRecord| Some(DVec2::new(number_in(row, x)?, number_in(row, y)?));
            ColumnOrder { numbers: [x + 1, y + 1], points: self.sample.iter().filter_map(point).collect() }
        };
        self.columns.windows(2).flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]]).map(order).collect()
    }

    /// Whether there are enough columns of numbers side by side for an X, a Y and a height or a point number.
    pub fn may_be_survey(&self) -> bool {
        self.longest_run() >= 3
    }

    /// The X and Y columns of an XYZ file: its first two columns of numbers, after any column of point numbers.
    pub fn xy_of_xyz(&self) -> Option<[usize; 2]> {
        let steps = |column: usize| {
            let step = move |rows: &[StringRecord]| Some(number_in(&rows[1], column)? - number_in(&rows[0], column)?);
            self.sample.windows(2).filter_map(step)
        };
        // The X of a grid may count up by one too, but its Y then stays the same.
        let counts_points =
            |first, second| steps(first).all(|step| step == 1.0) && steps(second).any(|step| step != 0.0);
        match self.columns[..] {
            [first, x, y, _, ..] if counts_points(first, x) => Some([x, y]),
            [x, y, _, ..] => Some([x, y]),
            _ => None,
        }
    }
}
