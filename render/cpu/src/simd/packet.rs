//! A packet is the 8x2 pixels that are drawn together, one in each lane, row by row. It is wide because terrain at a
//! low angle makes wide, flat triangles.

use bytemuck::Pod;
use fearless_simd::{f32x4, u32x8, u64x8};

use super::*;

pub const PACKET_WIDTH: usize = 8;
pub const PACKET_HEIGHT: usize = 2;

/// The centres of the pixels of the packet whose top left pixel is at `x` and `y`.
#[inline(always)]
pub fn pixel_centers<S: Simd>(simd: S, x: usize, y: usize) -> Vector<S, 2> {
    let columns = Floats::from_fn(simd, |lane| (lane % PACKET_WIDTH) as f32 + 0.5);
    let rows = Floats::from_fn(simd, |lane| (lane / PACKET_WIDTH) as f32 + 0.5);
    Vector([columns + x as i32 as f32, rows + y as i32 as f32])
}

/// Gives each pixel the value of the other column of its 2x2 square.
#[inline(always)]
pub fn swap_columns<S: Simd>(values: Floats<S>) -> Floats<S> {
    let pairs = values.bitcast::<u64x8<S>>();
    (pairs << 32 | pairs >> 32).bitcast()
}

#[inline(always)]
pub fn swap_rows<S: Simd>(values: Floats<S>) -> Floats<S> {
    let (upper, lower) = values.split();
    lower.combine(upper)
}

/// The top left pixel of each 2x2 square of four packets, in their order.
#[inline(always)]
pub fn square_corners<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> Floats<S> {
    a.split().0.combine(b.split().0).unzip_low(c.split().0.combine(d.split().0))
}

/// Gives each pixel of one of those four packets the value of its square.
#[inline(always)]
pub fn fill_squares<S: Simd>(corners: &Floats<S>, packet: usize) -> Floats<S> {
    let squares = f32x4::from_slice(corners.simd, &corners.as_slice()[4 * packet..][..4]);
    let row = squares.zip_low(squares).combine(squares.zip_high(squares));
    row.combine(row)
}

/// Reads a packet from rows of `stride` values of four bytes. `first` is the index of its top left pixel.
#[inline(always)]
pub fn load_packet<S: Simd, T: Pod>(simd: S, values: &[T], first: usize, stride: usize) -> Words<S> {
    let [upper, lower]: [[u32; PACKET_WIDTH]; 2] = [first, first + stride]
        .map(|start| bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[start..start + PACKET_WIDTH])));
    u32x8::load_array(simd, upper).combine(u32x8::load_array(simd, lower))
}

#[inline(always)]
pub fn store_packet<S: Simd, T: Pod>(packet: Words<S>, values: &mut [T], first: usize, stride: usize) {
    let (upper, lower) = packet.split();
    values[first..][..PACKET_WIDTH].copy_from_slice(bytemuck::cast_slice(upper.as_slice()));
    values[first + stride..][..PACKET_WIDTH].copy_from_slice(bytemuck::cast_slice(lower.as_slice()));
}
