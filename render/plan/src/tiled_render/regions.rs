//! Splitting the regions of an image, and copying pixels between them.

use glam::UVec2;

use crate::PixelRegion;

/// Splits a region across its longer side. The top or left half comes last, so that a stack pops it first.
pub fn split_in_half(region: PixelRegion) -> [PixelRegion; 2] {
    let axis = if region.size.x >= region.size.y { UVec2::X } else { UVec2::Y };
    let offset = axis * (region.size / 2);
    let first = PixelRegion { size: region.size * (1 - axis) + offset, ..region };
    let second = PixelRegion { corner: region.corner + offset.as_ivec2(), size: region.size - offset };
    [second, first]
}

/// Copies the pixels of the `kept` region between two buffers, each of which covers its own region of the image.
pub fn copy_region<T: Copy>(
    source: &[T],
    source_region: PixelRegion,
    kept: PixelRegion,
    destination: &mut [T],
    destination_region: PixelRegion,
) {
    let row_start = |buffer_region: PixelRegion, row: u32| {
        let corner = (kept.corner - buffer_region.corner).as_uvec2();
        ((corner.y + row) * buffer_region.size.x + corner.x) as usize
    };
    for row in 0..kept.size.y {
        let pixels = &source[row_start(source_region, row)..][..kept.size.x as usize];
        destination[row_start(destination_region, row)..][..pixels.len()].copy_from_slice(pixels);
    }
}
