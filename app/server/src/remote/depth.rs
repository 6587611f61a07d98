//! Codes a picture's depths as a coarse grid of 16-bit steps.
//!
//! A step is a fixed fraction of the distance or, in an orthographic view, a fixed length, so that it moves a point by
//! about the same number of pixels wherever it is. Each code is predicted from its three neighbours before it, and the
//! differences are compressed. Near surfaces are widened by one cell: when the page stretches a cell across a ridge,
//! it then stretches only what is behind the ridge.

use std::io::{self, Write};

use escarp_plan::{PixelRegion, Viewpoint};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use glam::{DVec2, IVec2, UVec2};
use serde::Serialize;

/// One step of depth is as long as this many pixels are wide.
const STEP_PX: f64 = 1.5;
/// A neighbour is on a nearer surface if it is nearer by this many times the width of a cell.
const EDGE_SLOPE: f64 = 12.0;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct DepthGrid {
    columns: u32,
    rows: u32,
    /// A code of zero is the sky. Any other stands for `base + code * step`, which is the logarithm of the distance
    /// along the view axis, or in an orthographic view that distance itself.
    base: f64,
    step: f64,
}

/// Codes the `kept` part of the depth buffer of the viewpoint's region, with a vertex about every `cell_px` pixels.
pub fn encode_depths(
    depths: &[f32],
    viewpoint: &Viewpoint,
    kept: PixelRegion,
    cell_px: u32,
) -> io::Result<(DepthGrid, Vec<u8>)> {
    let drawn = viewpoint.piece;
    let value_per_px = viewpoint.plan_m.unwrap_or(1.0) / viewpoint.focal_px;
    let depth_at = |pixel: IVec2| {
        let local = (pixel - drawn.corner).clamp(IVec2::ZERO, drawn.size.as_ivec2() - 1);
        depths[(local.y * drawn.size.x as i32 + local.x) as usize]
    };
    let value_of = |depth: f32| {
        let distance_m = Viewpoint::distance_m(depth);
        if viewpoint.is_orthographic() { distance_m } else { distance_m.ln() }
    };
    let cells = kept.size.map(|side| side.div_ceil(cell_px));
    let reach = cell_px as i32;
    let vertex_value = |vertex: UVec2| {
        let pixel = kept.corner + (vertex * kept.size / cells).as_ivec2();
        let around = [-reach, 0, reach].map(|y| [-reach, 0, reach].map(|x| depth_at(pixel + IVec2::new(x, y))));
        let nearest = value_of(around.as_flattened().iter().copied().fold(0.0, f32::max));
        let own = value_of(around[1][1]);
        // On a slope that is seen at a low angle, one neighbour is much nearer too, but the opposite one is farther.
        let edge = EDGE_SLOPE * f64::from(cell_px) * value_per_px;
        let is_behind =
            |near: f32, far: f32| own - value_of(near) > edge + (value_of(far) - own).clamp(0.0, 4.0 * edge);
        let flat = around.as_flattened();
        let is_behind_edge = own - nearest > edge && (0..9).any(|index| is_behind(flat[index], flat[8 - index]));
        if own.is_infinite() || is_behind_edge { nearest } else { own }
    };
    let vertices = (0..=cells.y).flat_map(|y| (0..=cells.x).map(move |x| UVec2::new(x, y)));
    let values: Vec<_> = vertices.map(vertex_value).collect();

    let widen = |range: DVec2, &value: &f64| DVec2::new(range.x.min(value), range.y.max(value));
    let range = values.iter().filter(|value| value.is_finite()).fold(DVec2::new(f64::MAX, f64::MIN), widen);
    let [low, high] = if range.x <= range.y { range.into() } else { [0.0; 2] };
    let step = (STEP_PX * value_per_px).max((high - low) / f64::from(u16::MAX - 3));
    // Neighbouring patches then round to the same values.
    let base = ((low / step).floor() - 1.0) * step;
    let code_of = |value: &f64| if value.is_finite() { ((value - base) / step).round() as u16 } else { 0 };
    let codes: Vec<_> = values.iter().map(code_of).collect();
    let grid = DepthGrid { columns: cells.x + 1, rows: cells.y + 1, base, step };
    Ok((grid, compress_codes(&codes, grid.columns as usize)?))
}

/// The code that continues the plane through the codes to the left, above, and above the left.
fn predict(codes: &[u16], index: usize, columns: usize) -> u16 {
    let has_left = !index.is_multiple_of(columns);
    let code_if = |exists: bool, back: usize| if exists { codes[index - back] } else { 0 };
    let has_above = index >= columns;
    code_if(has_left, 1)
        .wrapping_add(code_if(has_above, columns))
        .wrapping_sub(code_if(has_left && has_above, columns + 1))
}

fn compress_codes(codes: &[u16], columns: usize) -> io::Result<Vec<u8>> {
    let mut planes = vec![0; 2 * codes.len()];
    for (index, code) in codes.iter().enumerate() {
        let difference = code.wrapping_sub(predict(codes, index, columns)).cast_signed();
        [planes[index], planes[codes.len() + index]] = ((difference << 1) ^ (difference >> 15)).to_le_bytes();
    }
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(4));
    encoder.write_all(&planes)?;
    encoder.finish()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use escarp_plan::NEAR_M;
    use escarp_scene::{CameraPose, ViewState};

    use super::*;

    const SIZE: UVec2 = UVec2::new(400, 200);

    /// Codes a picture with these distances, and decodes it as docs/protocol.md says. Returns the rows of distances.
    fn round_trip(viewpoint: Viewpoint, distance_m: impl Fn(u32, u32) -> f64) -> (Vec<Vec<f64>>, usize) {
        let pixels = (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| (x, y)));
        let depths: Vec<_> = pixels.map(|(x, y)| (NEAR_M / distance_m(x, y)) as f32).collect();
        let (grid, bytes) = encode_depths(&depths, &viewpoint, viewpoint.piece, 4).unwrap();
        let mut planes = Vec::new();
        flate2::read::ZlibDecoder::new(&bytes[..]).read_to_end(&mut planes).unwrap();
        let mut codes = vec![0; planes.len() / 2];
        for index in 0..codes.len() {
            let zigzag = u16::from_le_bytes([planes[index], planes[codes.len() + index]]);
            let difference = (zigzag >> 1) ^ (zigzag & 1).wrapping_neg();
            codes[index] = predict(&codes, index, grid.columns as usize).wrapping_add(difference);
        }
        let decode = |&code: &u16| match grid.base + f64::from(code) * grid.step {
            _ if code == 0 => f64::INFINITY,
            value if viewpoint.is_orthographic() => value,
            value => value.exp(),
        };
        (codes.chunks(grid.columns as usize).map(|row| row.iter().map(decode).collect()).collect(), bytes.len())
    }

    fn perspective() -> Viewpoint {
        Viewpoint::from_pose(CameraPose::default(), &ViewState::default(), SIZE)
    }

    #[test]
    fn a_slope_keeps_its_distances_to_within_a_pixel_in_a_few_bits_for_each() {
        let distance_m = |x: u32, y: u32| 2000.0 + f64::from(x) - 3.0 * f64::from(y);
        for viewpoint in [perspective(), perspective().with_orthographic_height(1000.0)] {
            let (rows, byte_count) = round_trip(viewpoint, distance_m);
            for (x, y) in (0..100).flat_map(|x| (0..50).map(move |y| (x, y))) {
                let expected_m = distance_m(4 * x, 4 * y);
                let m_per_px = viewpoint.plan_m.unwrap_or(expected_m) / viewpoint.focal_px;
                assert!((rows[y as usize][x as usize] - expected_m).abs() < m_per_px, "{x}, {y}");
            }
            assert!(byte_count < 101 * 51 / 4, "{byte_count}");
        }
    }

    #[test]
    fn a_near_surface_is_widened_by_one_cell_over_a_far_one_and_over_the_sky() {
        let (rows, _) = round_trip(perspective(), |_, y| [f64::INFINITY, 9000.0, 100.0][(y / 70) as usize]);
        let column: Vec<_> = rows.iter().map(|row| (row[50] / 100.0).round()).collect();
        assert_eq!(column[16..19], [f64::INFINITY, 90.0, 90.0]);
        assert_eq!(column[33..36], [90.0, 1.0, 1.0]);
    }

    #[test]
    fn a_picture_of_the_sky_has_no_distances() {
        assert!(round_trip(perspective(), |_, _| f64::INFINITY).0.concat().iter().all(|value| value.is_infinite()));
    }
}
