//! Packs one coordinate (X, Y or Z) of the vertices of many paths.
//!
//! Values are rounded to a number of decimals, and each is predicted from those before it. The differences are written
//! one byte at a time, lowest bytes first, since the high bytes are nearly all zero and the low ones nearly random.

use serde::{Deserialize, Serialize};

use super::{ColumnReader, ColumnWriter};

/// An f64 holds every whole number up to this.
const MAX_ROUNDED: f64 = (1_u64 << 53) as f64;
/// An f64 holds every power of ten up to this one exactly.
const MAX_DECIMALS: u8 = 22;

#[derive(Serialize, Deserialize)]
struct AxisHeader {
    decimals: u8,
    /// Whether a vertex is expected to continue the segment before it, and not to repeat that segment's end.
    is_smooth: bool,
    /// The values that cannot be rounded, each with its index.
    exceptions: Vec<(u32, f64)>,
}

/// Writes `values`, to at most `max_decimals`. `path_lengths` divides them into paths, none of which is empty.
pub fn put_axis(writer: &mut ColumnWriter, values: &[f64], path_lengths: &[usize], max_decimals: u8) {
    let max_decimals = max_decimals.min(MAX_DECIMALS);
    let is_exact = |&decimals: &u8| {
        let factor = factor(decimals);
        values.iter().all(|&value| round(value, factor).is_none_or(|rounded| rounded as f64 / factor == value))
    };
    // With too few decimals, a small value would be an exception, which `is_exact` does not look at.
    let keeps_small_values =
        |&decimals: &u8| values.iter().all(|&value| value == 0.0 || (value * factor(decimals)).abs() >= 0.5);
    let decimals = (0..max_decimals).filter(is_exact).find(keeps_small_values).unwrap_or(max_decimals);
    let mut exceptions = Vec::new();
    let mut rounded = Vec::with_capacity(values.len());
    for (index, &value) in (0..).zip(values) {
        let whole = round(value, factor(decimals));
        exceptions.extend(whole.is_none().then_some((index, value)));
        rounded.push(whole.or(rounded.last().copied()).unwrap_or(0));
    }
    let [plain, smooth] = [false, true].map(|is_smooth| differences(&rounded, path_lengths, is_smooth));
    let bit_count = |[_, steps]: &[Vec<u64>; 2]| steps.iter().map(|step| u64::from((step + 1).ilog2())).sum::<u64>();
    let is_smooth = bit_count(&smooth) < bit_count(&plain);
    writer.put(&AxisHeader { decimals, is_smooth, exceptions });
    (if is_smooth { smooth } else { plain }).iter().for_each(|numbers| put_byte_planes(writer, numbers));
}

/// Reads what [`put_axis`] wrote with the same `path_lengths`.
pub fn take_axis(reader: &mut ColumnReader, path_lengths: &[usize]) -> Option<Vec<f64>> {
    let AxisHeader { decimals, is_smooth, exceptions } = reader.take()?;
    let factor = (decimals <= MAX_DECIMALS).then(|| factor(decimals))?;
    let count: usize = path_lengths.iter().sum();
    let starts = take_byte_planes(reader, path_lengths.len())?;
    let mut steps = take_byte_planes(reader, count.checked_sub(path_lengths.len())?)?.into_iter();
    let mut values = Vec::with_capacity(count);
    let mut start = 0_i64;
    for (&length, start_difference) in path_lengths.iter().zip(starts) {
        start = start.wrapping_add(to_signed(start_difference));
        let mut whole = start;
        let mut step = 0_i64;
        values.push(whole as f64 / factor);
        for difference in steps.by_ref().take(length - 1) {
            step = to_signed(difference).wrapping_add(if is_smooth { step } else { 0 });
            whole = whole.wrapping_add(step);
            values.push(whole as f64 / factor);
        }
    }
    for (index, value) in exceptions {
        *values.get_mut(index as usize)? = value;
    }
    Some(values)
}

fn factor(decimals: u8) -> f64 {
    10_u128.pow(decimals.into()) as f64
}

/// `None` for a value that is too large, or not a number. Also for one that would become zero, since a Z of zero means
/// that a feature is draped.
fn round(value: f64, factor: f64) -> Option<i64> {
    let rounded = (value * factor).round();
    (rounded.abs() < MAX_ROUNDED && (rounded != 0.0 || value == 0.0)).then_some(rounded as i64)
}

/// What is left after prediction: for the first vertex of each path, and for all the other vertices.
fn differences(mut rounded: &[i64], path_lengths: &[usize], is_smooth: bool) -> [Vec<u64>; 2] {
    let mut starts = Vec::with_capacity(path_lengths.len());
    let mut steps = Vec::with_capacity(rounded.len());
    let mut previous_start = 0;
    for &length in path_lengths {
        let (path, rest) = rounded.split_at(length);
        rounded = rest;
        starts.push(to_unsigned(path[0] - std::mem::replace(&mut previous_start, path[0])));
        let mut previous_step = 0;
        for step in path.windows(2).map(|ends| ends[1] - ends[0]) {
            steps.push(to_unsigned(if is_smooth { step - previous_step } else { step }));
            previous_step = step;
        }
    }
    [starts, steps]
}

/// The zigzag code: 0, -1, 1, -2 and so on become 0, 1, 2, 3.
fn to_unsigned(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

fn to_signed(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

fn put_byte_planes(writer: &mut ColumnWriter, numbers: &[u64]) {
    let plane_count = numbers.iter().max().and_then(|max| max.checked_ilog2()).map_or(0, |bit| bit / 8 + 1);
    writer.put(&(plane_count as u8));
    for plane in 0..plane_count {
        writer.put(&numbers.iter().map(|number| (number >> (8 * plane)) as u8).collect::<Vec<_>>());
    }
}

fn take_byte_planes(reader: &mut ColumnReader, count: usize) -> Option<Vec<u64>> {
    let plane_count = reader.take::<u8>().filter(|&plane_count| plane_count <= 8)?;
    let mut numbers = vec![0; count];
    for plane in 0..plane_count {
        let bytes = reader.take::<Vec<u8>>().filter(|bytes| bytes.len() == count)?;
        numbers.iter_mut().zip(bytes).for_each(|(number, byte)| *number |= u64::from(byte) << (8 * plane));
    }
    Some(numbers)
}
