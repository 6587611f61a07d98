//! Copies the labels' sprites into a band.

use super::composite;
use crate::frame::CpuFrame;
use crate::raster::BandArea;
use crate::simd::*;
use crate::target::Rgba;

/// The band must be at the screen's resolution.
#[simd]
pub fn draw_labels<S: Simd>(frame: &CpuFrame<S>, band: BandArea, pixels: &mut [Rgba]) {
    for label in &frame.plan.labels {
        let (corner, size) = (label.rect.min.as_ivec2(), label.sprite.size.as_ivec2());
        let [left, right] = [corner.x.max(0), (corner.x + size.x).min(band.width as i32)];
        let rows = corner.y.max(band.top as i32)..(corner.y + size.y).min((band.top + band.rows) as i32);
        if left >= right || rows.is_empty() {
            continue;
        }
        let opacity = frame.shaders.label_fog_fade(frame.vector(label.anchor.0.as_vec3())) * label.opacity;
        for y in rows {
            let texels = &label.sprite.texels[((y - corner.y) * size.x + left - corner.x) as usize..];
            let row = &mut pixels[band.pixel_index(left as usize, y as usize)..][..(right - left) as usize];
            for (pixels, texels) in row.chunks_mut(LANES).zip(texels.chunks(LANES)) {
                let coverage = Vector::from_items(frame.simd, texels, |texel| texel.map(f32::from)) * (1.0 / 255.0);
                let background = gather(pixels, words_from_floats(lane_indices(frame.simd)));
                let blended = composite(frame.shaders.label_color(coverage) * opacity, background);
                pixels.copy_from_slice(bytemuck::cast_slice(&blended.as_slice()[..pixels.len()]));
            }
        }
    }
}
