//! The texels that shade a tile of heights: each cell's two slopes, its share of ground and its convexity.

use multiversion::multiversion;

use super::compose::EDGE_RAMP;
use super::texels::{TEXELS, Texels};

/// A slope g is stored as g / (|g| + this), which spends a byte's steps on gentle ground and still
/// reaches a cliff.
pub const SLOPE_SOFTNESS: f32 = 0.4;
/// Samples along a side with the apron that the texels' border needs.
pub const APRONED: usize = TEXELS + 1;
pub const NO_GROUND: [u8; 4] = [128, 128, 0, 128];

type Row = [f32; APRONED];

/// A cell is ground where all four of its corners are, and so far as it lies inside the sources.
pub fn relief(aproned: &[f32], inside: Option<&[f32]>, cell_m: f32) -> Texels {
    let (rows, mut values) = (aproned.as_chunks::<APRONED>().0, Vec::<[u8; 4]>::with_capacity(TEXELS * TEXELS));
    for y in 0..TEXELS {
        let about = [y.saturating_sub(1), y, y + 1, (y + 2).min(TEXELS)].map(|y| &rows[y]);
        values.extend_from_slice(bytemuck::cast_slice(&texel_row(about, cell_m)));
    }
    let ramps = inside.unwrap_or_default().as_chunks::<APRONED>().0;
    for (row, [upper, lower]) in values.chunks_exact_mut(TEXELS).zip(ramps.array_windows()) {
        for (x, [_, _, share, _]) in row.iter_mut().enumerate() {
            let depth = ((upper[x] + upper[x + 1] + lower[x] + lower[x + 1]) / 4.0 - 0.5) * EDGE_RAMP;
            *share = u8::min(*share, (depth * 255.0 + 0.5) as u8);
        }
    }
    Texels::new(values)
}

/// The cells between the middle two rows.
#[multiversion(targets("x86_64+avx2"))]
fn texel_row(rows: [&Row; 4], cell_m: f32) -> [u32; TEXELS] {
    let [above, upper, lower, below] = rows;
    // How far each cell stands above those diagonally about it, as the sum of four differences.
    let mut bulges = [0.0; TEXELS];
    for x in 1..TEXELS - 1 {
        let bulge = (upper[x] - above[x - 1])
            + (upper[x + 1] - above[x + 2])
            + (lower[x] - below[x - 1])
            + (lower[x + 1] - below[x + 2]);
        bulges[x] = if bulge.is_nan() { 0.0 } else { bulge };
    }
    // Adding 2²³ leaves the rounded value in the low bits, with none of a cast's range checks.
    let softness = 2.0 * cell_m * SLOPE_SOFTNESS;
    let byte = |rise: f32| (rise / (rise.abs() + softness) * 127.0 + (128.0 + 8_388_608.0)).to_bits() & 0xff;
    let mut texels = [0; TEXELS];
    for x in 0..TEXELS {
        let (a, b, c, d) = (upper[x], upper[x + 1], lower[x], lower[x + 1]);
        let (east, north) = ((b - a) + (d - c), (a - c) + (b - d));
        let ground = byte(east) | byte(north) << 8 | 0xff << 16 | byte(bulges[x]) << 24;
        texels[x] = (if east.is_nan() { u32::from_le_bytes(NO_GROUND) } else { ground }).to_le();
    }
    texels
}
