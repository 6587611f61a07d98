//! The sky, haze and fog, and the colour in which their result is displayed.

use super::ShadedPacket;
use crate::frame::CpuFrame;
use crate::simd::*;

/// The sky's colour along a row of packets. It changes so slowly that it is computed only between the packets.
#[derive(Default)]
pub struct SkyRow(Vec<[f32; 3]>);

impl SkyRow {
    #[simd]
    pub fn update<S: Simd>(&mut self, frame: &CpuFrame<S>, y: usize, width: usize) {
        self.0.clear();
        for first in (0..=width / PACKET_WIDTH).step_by(LANES) {
            let x = (lane_indices(frame.simd) + first as f32) * PACKET_WIDTH as f32;
            let direction = frame.shaders.view_direction_at(Vector([x, frame.splat((y + PACKET_HEIGHT / 2) as f32)]));
            let sky = frame.shaders.displayed_sky(direction);
            self.0.extend((0..LANES).map(|lane| sky.lane(lane)));
        }
    }

    /// The sky in the packet whose left column is `x`.
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, x: usize) -> Vector<S, 3> {
        let [left, right] = [self.0[x / PACKET_WIDTH], self.0[x / PACKET_WIDTH + 1]];
        Vector::splat(simd, left)
            .lerp(Vector::splat(simd, right), pixel_centers(simd, 0, 0)[0] * (1.0 / PACKET_WIDTH as f32))
    }
}

/// The sRGB colours of a packet that shows only the sky.
#[inline(always)]
pub fn sky_color<S: Simd>(frame: &CpuFrame<S>, row: &SkyRow, x: usize, y: usize) -> Vector<S, 3> {
    let shaders = &frame.shaders;
    let pixel = pixel_centers(frame.simd, x, y);
    let (sky, direction) = (row.at(frame.simd, x), shaders.view_direction_at(pixel));
    let mut radiance = shaders.sky_with_sun(direction, sky);
    if frame.plan.light.has_fog {
        radiance = apply_fogs(frame, radiance, direction, pixel, sky, Mask::splat(frame.simd, true));
    }
    shaders.display_color(radiance, pixel)
}

/// Colours the packets with the light that reaches the eye.
#[simd]
pub fn display_natural<S: Simd>(frame: &CpuFrame<S>, row: &SkyRow, packets: &mut [ShadedPacket<S>]) {
    let shaders = &frame.shaders;
    for packet in packets.iter_mut() {
        let sky = row.at(frame.simd, packet.x);
        packet.radiance = shaders.apply_haze(packet.radiance, packet.relative, sky);
        if packet.is_sky.any_true() {
            packet.radiance.set(packet.is_sky, shaders.sky_with_sun(shaders.view_direction_at(packet.pixel), sky));
        }
        if frame.plan.light.has_fog {
            packet.radiance = apply_fogs(frame, packet.radiance, packet.relative, packet.pixel, sky, packet.is_sky);
        }
    }
    for packet in packets {
        packet.color = shaders.display_color(packet.radiance, packet.pixel).extend(packet.color[3]);
    }
}

#[simd]
fn apply_fogs<S: Simd>(
    frame: &CpuFrame<S>,
    hazed: Vector<S, 3>,
    relative: Vector<S, 3>,
    pixel: Vector<S, 2>,
    sky: Vector<S, 3>,
    is_sky: Mask<S>,
) -> Vector<S, 3> {
    frame.shaders.apply_fogs(hazed, relative, frame.shaders.view_direction_at(pixel), sky, is_sky)
}
