//! Reads the ambient light at packets' pixels: the terrain's, and then what the objects near them change.

use super::LightReader;
use crate::frame::CpuFrame;
use crate::light_maps::occlusion::{LIGHT_BESIDE_WALL, sample_occlusion};
use crate::light_maps::radiance::decode_light;
use crate::shading::ShadedPacket;
use crate::simd::*;

/// The height over which a wall or a tree rises out of the shade of its neighbours.
const NEIGHBOR_HEIGHT_M: f32 = 8.0;
/// The finest cells from which that shade is read.
const MIN_NEIGHBOR_CELL_M: f32 = 2.0;
/// The ground that an object sees is partly in shade, so it has this fraction of the light of open ground.
const GROUND_BRIGHTNESS: f32 = 0.8;

impl<S: Simd> LightReader<S> {
    /// Finds the light bounced from other surfaces, and the fraction of the sky's light that is not blocked.
    #[simd]
    pub fn read_ambient(&mut self, frame: &CpuFrame<S>, packets: &mut [ShadedPacket<S>]) {
        if frame.plan.quality.spared.surfels {
            for packet in packets {
                packet.ambient = frame.shaders.unoccluded_ambient(packet.normal);
            }
            return;
        }
        self.colors.clear();
        for packet in packets.iter() {
            let level = self.terrain_level(frame, packet.pixel_m * self.ambient_cell_px);
            self.colors.push(frame.cells_from_eye(packet.relative), level, packet.is_terrain | packet.is_object);
        }
        self.colors.read(
            frame.simd,
            &self.terrain_grid,
            #[inline(always)]
            |_, key, position| {
                let find = || frame.within_allowance(&frame.light_maps.ambient, key, CpuFrame::ambient_map);
                Some(decode_light(
                    position.sample_colors(self.ambient.get(key, || frame.has_heights_for(key).then(find)?)?),
                ))
            },
        );
        for (index, packet) in packets.iter_mut().enumerate() {
            packet.ambient = self.colors.value(index, frame.shaders.unoccluded_ambient(packet.normal));
        }
        for packet in packets.iter_mut() {
            // The maps are for the ground. An object also sees the ground, below its own horizon.
            if packet.is_object.any_true() && frame.plan.light.has_color_bleeding {
                let ground = self.terrain_radiance(
                    frame,
                    packet.relative,
                    packet.pixel_m * self.ambient_cell_px,
                    packet.is_object,
                );
                let share = ((1.0 - packet.normal[2]) * (0.5 * GROUND_BRIGHTNESS)).masked(packet.is_object);
                packet.ambient = ground.extend(frame.splat(0.0)).mul_add(share, packet.ambient);
            }
        }
        if frame.light_maps.casters.are_active() {
            self.apply_occlusion(frame, packets);
        }
    }

    #[simd]
    fn apply_occlusion(&mut self, frame: &CpuFrame<S>, packets: &mut [ShadedPacket<S>]) {
        let max_cell_m =
            (f64::from(self.occlusion_grid.last_level() + 1).exp2() * frame.plan.terrain.grid.cell_m) as f32;
        let mut is_near = Mask::splat(frame.simd, false);
        for packet in packets.iter() {
            is_near |=
                (packet.is_terrain | packet.is_object) & packet.pixel_m.simd_lt(max_cell_m / self.ambient_cell_px);
        }
        if !is_near.any_true() {
            return;
        }
        self.colors.clear();
        for packet in packets.iter() {
            // An object reads the ground in front of it, from coarser maps that do not show its own details.
            let cell_m = packet.pixel_m * self.ambient_cell_px;
            let cell_m = packet.is_object.select((cell_m * 2.0).max(MIN_NEIGHBOR_CELL_M), cell_m);
            let position =
                frame.cells_from_eye(packet.normal.mul_add(cell_m.masked(packet.is_object), packet.relative));
            let is_wanted = (packet.is_terrain | packet.is_object) & cell_m.simd_lt(max_cell_m);
            self.colors.push(position, frame.level_for(cell_m), is_wanted);
        }
        let open = frame.vector([0.0, 0.0, 0.0, 1.0]);
        self.colors.read(
            frame.simd,
            &self.occlusion_grid,
            #[inline(always)]
            |_, key, position| {
                let find = || frame.within_allowance(&frame.light_maps.occlusion, key, CpuFrame::occlusion_map);
                let Some(map) = self.occlusion.get(key, find)? else { return Some(open) };
                Some(sample_occlusion(map, position))
            },
        );
        let exaggeration = frame.uniforms.globals.exaggeration;
        for (index, packet) in packets.iter_mut().enumerate() {
            let mut occlusion = self.colors.value(index, open);
            // A wall is shaded by what shades the ground more than the wall itself does, and only in its lower part.
            let steepness = 1.0 - packet.normal[2].abs();
            let mut hidden = (1.0 - occlusion[3] * LIGHT_BESIDE_WALL.recip()).saturate() * steepness;
            let is_shaded = packet.is_object & hidden.simd_gt(0.0);
            if is_shaded.any_true() {
                let ground =
                    self.terrain_height(frame, packet.relative, packet.pixel_m * self.ambient_cell_px, is_shaded);
                let above_m = frame.shaders.true_height(packet.relative) - ground * exaggeration.recip();
                hidden *= (1.0 - above_m * NEIGHBOR_HEIGHT_M.recip()).saturate();
            }
            occlusion.set(packet.is_object, open * (1.0 - hidden));
            packet.ambient = packet.ambient.mul_add(occlusion[3], occlusion.truncate().extend(frame.splat(0.0)));
        }
    }
}
