//! Reads the noise that makes the borders between materials ragged, and that ripples water.

use std::ops::Range;

use super::half_resolution::upsample;
use super::{DetailPacket, ShadedPacket};
use crate::frame::CpuFrame;
use crate::shaders::{FIRST_NOISE_BAND, LAST_NOISE_BAND, NOISE_LAYER};
use crate::simd::*;
use crate::textures::RepeatingTextures;

const NOISE_BANDS: Range<usize> = FIRST_NOISE_BAND as usize..LAST_NOISE_BAND as usize + 1;

/// Adds every band to the packets' noise, which must be zero.
#[inline(always)]
pub fn read_noise<S: Simd>(frame: &CpuFrame<S>, textures: &RepeatingTextures, details: &mut [DetailPacket<S>]) {
    for band in NOISE_BANDS {
        for detail in details.iter_mut() {
            detail.in_texture = locate_noise(frame, textures, band, detail.position, detail.filter_width_m);
        }
        for detail in details.iter_mut() {
            let texel = frame.shaders.signed_texel(textures.read(&detail.in_texture));
            detail.noise = frame.shaders.add_noise_band(detail.noise, texel, frame.splat(band as f32));
        }
    }
}

/// Like [`read_noise`], at half resolution.
#[inline(always)]
pub fn read_coarse_noise<S: Simd>(
    frame: &CpuFrame<S>,
    textures: &RepeatingTextures,
    coarse: &[ShadedPacket<S>],
    details: &mut [DetailPacket<S>],
) {
    let shaders = &frame.shaders;
    for details in details.chunk_by_mut(|detail, next| detail.index / 4 == next.index / 4) {
        let ShadedPacket { relative, normal, .. } = &coarse[details[0].index / 4];
        let (position, filter_width_m) =
            (shaders.without_curvature(*relative), shaders.footprint_m(*relative, *normal));
        let mut in_texture = [details[0].in_texture; NOISE_BANDS.end - NOISE_BANDS.start];
        for (in_texture, band) in in_texture.iter_mut().zip(NOISE_BANDS) {
            *in_texture = locate_noise(frame, textures, band, position, filter_width_m);
        }
        let mut noise = Vector::zero(frame.simd);
        for (in_texture, band) in in_texture.iter().zip(NOISE_BANDS) {
            noise = shaders.add_noise_band(
                noise,
                shaders.signed_texel(textures.read(in_texture)),
                frame.splat(band as f32),
            );
        }
        for detail in details {
            detail.noise = upsample(&noise, detail.index);
        }
    }
}

/// Where a band of the noise is read.
#[inline(always)]
pub fn locate_noise<S: Simd>(
    frame: &CpuFrame<S>,
    textures: &RepeatingTextures,
    band: usize,
    position: Vector<S, 3>,
    filter_width_m: Floats<S>,
) -> GridPosition<S> {
    let tiling = frame.uniforms.light.materials.bands[band];
    let uv = frame.shaders.top_down_band_uv(frame.vector(tiling), position);
    let filter_width = filter_width_m * (frame.uniforms.filter_scale / tiling.w);
    textures.locate(frame.splat(NOISE_LAYER), uv, filter_width)
}
