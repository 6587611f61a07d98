//! The order of a frame's work, and how the cores share it.

use std::time::{Duration, Instant};

use escarp_plan::TargetKind;
use escarp_scene::DebugView;
use rayon::prelude::*;

use crate::annotations::{BinnedStrokes, draw_labels};
use crate::frame::CpuFrame;
use crate::raster::{BAND_ROWS, BandArea, BinnedObjects, BinnedTerrain, BinnedTrees, GBufferBand, draw_skirts};
use crate::shading::{ShadedBand, shade_band};
use crate::simd::*;
use crate::target::{CpuTarget, PaddedImage, Rgba};

/// The time that each pass took, by the name that the governor knows it by.
pub type PassDurations = [(&'static str, Duration); 4];

/// Draws one sample, and averages it into the target's image.
pub fn draw<S: Simd>(frame: &CpuFrame<S>, target: &mut CpuTarget) -> PassDurations {
    if frame.uniforms.sample == 1 {
        target.sums.clear();
        target.sums.extend(target.image.values.as_flattened().iter().map(|&byte| u16::from(byte)));
    }
    let [terrain, objects, lighting] = draw_surfaces(frame, target);
    let ((), lines) = timed(|| finish_image(frame, target));
    target.depth_range = frame.plan.depth_range;
    target.mark_changed();
    [("terrain", terrain), ("objects", objects), ("lighting", lighting), ("lines", lines)]
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Rasterises and shades each band while its G-buffer is in the core's cache. Returns the time of the terrain, of the
/// objects and of the shading.
fn draw_surfaces<S: Simd>(frame: &CpuFrame<S>, target: &mut CpuTarget) -> [Duration; 3] {
    let stride = target.image.stride;
    let whole = BandArea { top: 0, rows: target.image.values.len() / stride, width: stride };
    let (terrain, terrain_time) = timed(|| BinnedTerrain::new(frame, whole));
    let ((objects, trees), objects_time) = timed(|| (BinnedObjects::new(frame, whole), BinnedTrees::new(frame, whole)));

    let has_transparent_sky = target.kind == TargetKind::TransparentSky;
    let band_length = BAND_ROWS * stride;
    let bands = (
        target.image.values.par_chunks_mut(band_length),
        target.depths.values.par_chunks_mut(band_length),
        target.contents.par_chunks_mut(band_length / LANES),
    );
    let draw_band = |(index, (pixels, depths, contents)): (usize, (&mut [Rgba], _, _))| {
        let area = BandArea::new(index, pixels.len(), stride);
        let (mut g_buffer, terrain_time) = timed(|| {
            let mut g_buffer = GBufferBand::new(frame.simd, area);
            terrain.draw(frame, &mut g_buffer);
            draw_skirts(frame, &mut g_buffer);
            g_buffer
        });
        let ((), objects_time) = timed(|| {
            objects.draw(frame, &mut g_buffer);
            trees.draw(frame, &mut g_buffer);
        });
        let output = ShadedBand { pixels, depths, contents, has_transparent_sky };
        [terrain_time, objects_time, timed(|| shade_band(frame, &terrain.textures, &g_buffer, output)).1]
    };
    let (band_times, elapsed) =
        timed(|| bands.into_par_iter().enumerate().with_max_len(1).map(draw_band).collect::<Vec<_>>());

    // The bands ran at the same time, so each pass gets its share of the time that they took together.
    let total: Duration = band_times.iter().flatten().sum();
    let share = |pass: usize| {
        let sum: Duration = band_times.iter().map(|times| times[pass]).sum();
        elapsed.mul_f64(sum.div_duration_f64(total.max(Duration::from_nanos(1))))
    };
    [terrain_time + share(0), objects_time + share(1), share(2)]
}

/// Adds the lines and the labels, and averages the samples. A line reads the depths of other bands, so this waits for all.
fn finish_image<S: Simd>(frame: &CpuFrame<S>, target: &mut CpuTarget) {
    // The debug views show nothing but light.
    if frame.plan.debug_view == DebugView::Off || !frame.plan.is_natural() {
        let strokes = BinnedStrokes::new(frame, &target.depths);
        let has_labels = target.enlarged.is_none();
        for_each_band(&mut target.image, |area, pixels| {
            strokes.draw(frame, area, pixels);
            if has_labels {
                draw_labels(frame, area, pixels);
            }
        });
    }
    if frame.uniforms.sample > 0 {
        let band_length = 4 * BAND_ROWS * target.image.stride;
        let bands = target.image.values.as_flattened_mut().par_chunks_mut(band_length);
        bands.zip(target.sums.par_chunks_mut(band_length)).for_each(|(bytes, sums)| average(frame, bytes, sums));
    }
    if let Some(enlarged) = &mut target.enlarged {
        let scale = target.image.size.x as f32 / enlarged.size.x as f32;
        for_each_band(enlarged, |area, pixels| {
            enlarge(frame.simd, &target.image, scale, area, pixels);
            draw_labels(frame, area, pixels);
        });
    }
}

fn for_each_band(image: &mut PaddedImage<Rgba>, work: impl Fn(BandArea, &mut [Rgba]) + Sync) {
    let bands = image.values.par_chunks_mut(BAND_ROWS * image.stride).enumerate().with_max_len(1);
    bands.for_each(|(index, pixels)| work(BandArea::new(index, pixels.len(), image.stride), pixels));
}

/// Adds a sample to the sums, and replaces it by their mean.
#[simd]
fn average<S: Simd>(frame: &CpuFrame<S>, bytes: &mut [u8], sums: &mut [u16]) {
    let weight = ((1 << 16) as u32).div_ceil(frame.uniforms.sample + 1);
    for (byte, sum) in bytes.iter_mut().zip(sums) {
        *sum = sum.saturating_add(u16::from(*byte));
        *byte = ((u32::from(*sum) * weight + (1 << 15)) >> 16) as u8;
    }
}

/// Interpolates a band from a smaller image, which has `scale` pixels for each of the band's.
#[simd]
fn enlarge<S: Simd>(simd: S, source: &PaddedImage<Rgba>, scale: f32, area: BandArea, pixels: &mut [Rgba]) {
    let padded_size = glam::uvec2(source.stride as u32, (source.values.len() / source.stride) as u32);
    for (x, y) in area.packets() {
        let position = GridPosition::clamped(pixel_centers(simd, x, y) * scale - 0.5, padded_size);
        store_packet(pack_color(position.sample_colors(&source.values)), pixels, area.pixel_index(x, y), area.width);
    }
}
