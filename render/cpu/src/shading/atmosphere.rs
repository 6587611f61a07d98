//! The sky, haze and fog, and the colour in which their result is displayed.

use super::ShadedPacket;
use crate::frame::CpuFrame;
use crate::simd::*;

/// Within this many radians of the sun, the sky changes too fast to be interpolated.
const SUN_GLARE_ANGLE: f32 = 0.15;

/// The sky along a row of packets. It changes so slowly that it is computed only between the packets.
#[derive(Default)]
pub struct SkyRow {
    radiances: Vec<[f32; 3]>,
    /// The sRGB colours. They are not numbers near the sun.
    colors: Vec<[f32; 3]>,
}

impl SkyRow {
    #[simd]
    pub fn update<S: Simd>(&mut self, frame: &CpuFrame<S>, y: usize, width: usize) {
        let shaders = &frame.shaders;
        self.radiances.clear();
        self.colors.clear();
        for first in (0..=width / PACKET_WIDTH).step_by(LANES) {
            let x = (lane_indices(frame.simd) + first as f32) * PACKET_WIDTH as f32;
            let direction = shaders.view_direction_at(Vector([x, frame.splat((y + PACKET_HEIGHT / 2) as f32)]));
            let sky = shaders.displayed_sky(direction);
            let mut color = shaders.srgb_from_linear(shaders.tone_map(sky));
            let is_near_sun =
                direction.dot(frame.vector(frame.uniforms.globals.toward_sun)).simd_gt(SUN_GLARE_ANGLE.cos());
            color.set(is_near_sun, frame.vector([f32::NAN; 3]));
            self.radiances.extend((0..LANES).map(|lane| sky.lane(lane)));
            self.colors.extend((0..LANES).map(|lane| color.lane(lane)));
        }
    }
}

/// One of a [`SkyRow`]'s values in the packet whose left column is `x`.
#[inline(always)]
fn interpolate<S: Simd>(simd: S, values: &[[f32; 3]], x: usize) -> Vector<S, 3> {
    let [left, right] = [values[x / PACKET_WIDTH], values[x / PACKET_WIDTH + 1]];
    Vector::splat(simd, left)
        .lerp(Vector::splat(simd, right), pixel_centers(simd, 0, 0)[0] * (1.0 / PACKET_WIDTH as f32))
}

/// The sRGB colours of a packet that shows only the sky. `None` if the sun or fog needs each pixel to be computed.
#[inline(always)]
pub fn plain_sky_color<S: Simd>(frame: &CpuFrame<S>, row: &SkyRow, x: usize, y: usize) -> Option<Vector<S, 3>> {
    let color = interpolate(frame.simd, &row.colors, x);
    if frame.plan.light.has_fog || color[0].is_nan().any_true() {
        return None;
    }
    let in_image = pixel_centers(frame.simd, x, y) + frame.vector(frame.uniforms.globals.region_origin);
    Some(color + frame.shaders.dither(in_image))
}

/// Colours the packets with the light that reaches the eye.
#[simd]
pub fn display_natural<S: Simd>(frame: &CpuFrame<S>, row: &SkyRow, packets: &mut [ShadedPacket<S>]) {
    let shaders = &frame.shaders;
    for packet in packets.iter_mut() {
        let sky = interpolate(frame.simd, &row.radiances, packet.x);
        packet.radiance = shaders.apply_haze(packet.radiance, packet.relative, sky);
        if packet.is_sky.any_true() {
            packet.radiance.set(packet.is_sky, shaders.sky_with_sun(shaders.view_direction_at(packet.pixel), sky));
        }
        if frame.plan.light.has_fog {
            let direction = shaders.view_direction_at(packet.pixel);
            packet.radiance = shaders.apply_fogs(packet.radiance, packet.relative, direction, sky, packet.is_sky);
        }
    }
    for packet in packets {
        packet.color = shaders.display_color(packet.radiance, packet.pixel).extend(packet.color[3]);
    }
}
