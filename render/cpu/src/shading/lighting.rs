//! Reads each pixel's light, and finds how much of it leaves toward the eye.

use escarp_scene::DebugView;

use super::ShadedPacket;
use super::half_resolution::upsample;
use crate::frame::CpuFrame;
use crate::light_maps::LightReader;
use crate::simd::*;

/// If there are `coarse` packets, the ambient light is read for those. So are the shadows, at a light stride above 1.
#[simd]
pub fn read_light<S: Simd>(
    frame: &CpuFrame<S>,
    light: &mut LightReader<S>,
    packets: &mut [ShadedPacket<S>],
    coarse: Option<&mut [ShadedPacket<S>]>,
) {
    let Some(coarse) = coarse else {
        light.read_ambient(frame, packets);
        return light.read_sun_visibility(frame, packets);
    };
    light.read_ambient(frame, coarse);
    for (index, packet) in packets.iter_mut().enumerate() {
        packet.ambient = upsample(&coarse[index / 4].ambient, index);
    }
    if frame.plan.quality.light_stride == 1 {
        return light.read_sun_visibility(frame, packets);
    }
    light.read_sun_visibility(frame, coarse);
    for (index, packet) in packets.iter_mut().enumerate() {
        packet.sun_visibility = fill_squares(&coarse[index / 4].sun_visibility, index % 4);
    }
}

#[simd]
pub fn reflect_light<S: Simd>(frame: &CpuFrame<S>, packets: &mut [ShadedPacket<S>]) {
    let shaders = &frame.shaders;
    for packet in packets {
        let ShadedPacket { surface, normal, sun_visibility, ambient, .. } = *packet;
        let imagery_coverage = packet.color[3].masked(!packet.is_object);
        packet.radiance = shaders.diffuse_radiance(surface, normal, imagery_coverage, sun_visibility, ambient);
        if packet.gloss.simd_gt(0.0).any_true() {
            packet.radiance =
                shaders.gloss_radiance(packet.relative, normal, ambient).mul_add(packet.gloss, packet.radiance);
        }
        packet.radiance.set(packet.is_foliage, packet.radiance + shaders.leaf_radiance(surface.albedo));
    }
}

/// Colours the packets for a debug view. There are no surfels to show, so that view shows the bounced light.
#[simd]
pub fn show_light<S: Simd>(frame: &CpuFrame<S>, packets: &mut [ShadedPacket<S>]) {
    for packet in packets {
        let light = match frame.plan.debug_view {
            DebugView::Irradiance => frame.shaders.irradiance(packet.normal, packet.sun_visibility, packet.ambient),
            _ => packet.ambient.truncate(),
        };
        packet.color =
            (frame.shaders.debug_light_color(light) * frame.splat(1.0).masked(!packet.is_sky)).extend(packet.color[3]);
        packet.is_sky = Mask::splat(frame.simd, false);
    }
}
