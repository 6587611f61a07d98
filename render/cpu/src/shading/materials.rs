//! Gives each pixel its albedo and its detailed normal, as `shaders/detail.wgsl` does. A packet skips the textures that
//! would not change any of its pixels, as under distant imagery.

use super::ShadedPacket;
use crate::frame::CpuFrame;
use crate::shaders::{BandSum, FIRST_NOISE_BAND, LAST_NOISE_BAND, NOISE_LAYER, SurfaceDetail};
use crate::simd::*;
use crate::textures::RepeatingTextures;

/// Imagery with at least this alpha hides the materials' own colours.
const OPAQUE: f32 = 0.9999;

#[simd]
pub fn apply_materials<S: Simd>(frame: &CpuFrame<S>, packets: &mut [ShadedPacket<S>]) {
    let shaders = &frame.shaders;
    let has_materials = frame.plan.light.has_materials;
    let textures =
        frame.textures.materials.as_ref().filter(|_| has_materials && !frame.plan.quality.spared.detail_textures);
    for packet in packets {
        let color = shaders.linear_from_premultiplied(packet.color);
        packet.surface = SurfaceDetail { albedo: color.truncate(), normal: packet.normal };
        if let Some(textures) = textures {
            apply_detail(frame, textures, packet, color);
        } else if color[3].simd_lt(OPAQUE).any_true() {
            let height = shaders.true_height(packet.relative);
            packet.surface.albedo = match has_materials {
                true => shaders.mean_cover_albedo(height, packet.normal, packet.convexity, color),
                false => shaders.ramp_albedo(height, color),
            };
        }
    }
}

#[inline(always)]
fn apply_detail<S: Simd>(
    frame: &CpuFrame<S>,
    textures: &RepeatingTextures,
    packet: &mut ShadedPacket<S>,
    imagery: Vector<S, 4>,
) {
    let shaders = &frame.shaders;
    let bands = &frame.uniforms.light.materials.bands;
    let cutoff = shaders.band_cutoff(packet.pixel_m);
    let [least_cutoff, greatest_cutoff] = cutoff.range(packet.is_terrain);
    let first_band = (least_cutoff + 1.0) as usize;
    let mut strengths = [frame.splat(0.0); escarp_plan::materials::BAND_COUNT];
    let mut end_band = first_band;
    for band in first_band..(greatest_cutoff + 4.0) as usize {
        let [index, tile_m] = [frame.splat(band as f32), frame.splat(bands[band].w)];
        strengths[band] =
            shaders.band_strength(index, tile_m, cutoff, imagery[3], packet.imagery_texel_m).masked(packet.is_terrain);
        if strengths[band].simd_gt(0.0).any_true() {
            end_band = band + 1;
        }
    }
    let shows_cover = imagery[3].simd_lt(OPAQUE).any_true();
    if end_band == first_band && !shows_cover {
        return;
    }

    let position = shaders.without_curvature(packet.relative);
    let filter_width_m = shaders.footprint_m(packet.relative, packet.normal);
    let mut noise = Vector::zero(frame.simd);
    for band in FIRST_NOISE_BAND as usize..=LAST_NOISE_BAND as usize {
        let texel = sample_noise(frame, textures, band, position, filter_width_m);
        noise = shaders.add_noise_band(noise, texel, frame.splat(band as f32));
    }
    let height = shaders.true_height(packet.relative);
    let scores = shaders.material_scores(height, packet.normal, packet.convexity, imagery, noise);
    let material = shaders.choose_material(scores);
    let axes = shaders.texture_axes(packet.normal, noise);
    let mut sum = BandSum { albedo_ratio: frame.vector([1.0; 3]), slope: Vector::zero(frame.simd) };
    for band in first_band..end_band {
        let layer = shaders.material_layer(material, frame.splat(band as f32));
        let uv = shaders.band_uv(frame.vector(bands[band]), position, axes);
        let texel = textures.sample(layer, uv, filter_width_m * (frame.uniforms.filter_scale / bands[band].w));
        sum = shaders.add_material_band(
            sum,
            shaders.signed_texel(texel) * strengths[band],
            layer,
            frame.splat(bands[band].w),
        );
    }
    if shows_cover {
        let blur = shaders.material_blur(packet.pixel_m);
        packet.surface.albedo =
            shaders.cover_albedo(height, packet.normal, packet.convexity, imagery, scores, noise, blur);
    }
    packet.surface = shaders.apply_bands(packet.surface, sum, axes);
}

/// One band of the noise, from -1 to 1.
#[inline(always)]
pub fn sample_noise<S: Simd>(
    frame: &CpuFrame<S>,
    textures: &RepeatingTextures,
    band: usize,
    position: Vector<S, 3>,
    filter_width_m: Floats<S>,
) -> Vector<S, 4> {
    let tiling = frame.uniforms.light.materials.bands[band];
    let uv = frame.shaders.top_down_band_uv(frame.vector(tiling), position);
    let filter_width = filter_width_m * (frame.uniforms.filter_scale / tiling.w);
    frame.shaders.signed_texel(textures.sample(frame.splat(NOISE_LAYER), uv, filter_width))
}
