//! Reads the shadows of the terrain and of the objects at packets' pixels.

use escarp_plan::light::SHADOW_CELL_PX;

use super::{LightReader, OBJECT_SHADOW_LEVELS};
use crate::frame::CpuFrame;
use crate::shading::ShadedPacket;
use crate::simd::*;

/// The maximum on-screen size of a cell of the objects' shadow maps.
const OBJECT_SHADOW_CELL_PX: f32 = 2.0;

impl<S: Simd> LightReader<S> {
    /// Finds the fraction of the sun that the terrain and the objects leave visible.
    #[simd]
    pub fn read_sun_visibility(&mut self, frame: &CpuFrame<S>, packets: &mut [ShadedPacket<S>]) {
        self.numbers.clear();
        for packet in packets.iter() {
            let ShadowReceiver { relative, pixel_m, .. } = ShadowReceiver::new(frame, packet);
            let level = self.terrain_level(frame, pixel_m * SHADOW_CELL_PX as f32);
            self.numbers.push(frame.cells_from_eye(relative), level, packet.is_terrain | packet.is_object);
        }
        let sunlit = frame.vector([1.0]);
        self.numbers.read(
            frame.simd,
            &self.terrain_grid,
            #[inline(always)]
            |index, key, position| {
                let map = self.shadows.get(key, || frame.has_heights_for(key).then(|| frame.shadow_map(key)))?;
                if map.is_sunlit {
                    return Some(sunlit);
                }
                let ShadowReceiver { relative, is_raised, .. } = ShadowReceiver::new(frame, &packets[index]);
                let mut cells_above = frame.splat(0.0);
                if is_raised.any_true() {
                    let ground = position.sample_floats(self.heights.get(key, || Some(frame.height_map(key)))?);
                    let height = frame.shaders.true_height(relative) * frame.uniforms.globals.exaggeration;
                    cells_above =
                        ((height - ground) * key.cell_m(&frame.plan.terrain).recip() as f32).max(0.0).masked(is_raised);
                }
                Some(Vector([map.visibility(position, cells_above)]))
            },
        );
        for (index, packet) in packets.iter_mut().enumerate() {
            packet.sun_visibility = self.numbers.value(index, sunlit)[0];
        }
        if frame.light_maps.casters.are_active() {
            self.apply_object_shadows(frame, packets);
        }
    }

    #[simd]
    fn apply_object_shadows(&mut self, frame: &CpuFrame<S>, packets: &mut [ShadedPacket<S>]) {
        let [finest, coarsest] =
            [OBJECT_SHADOW_LEVELS.start(), OBJECT_SHADOW_LEVELS.end()].map(|&level| (level as f32).exp2());
        self.numbers.clear();
        self.sun_depths.clear();
        for packet in packets.iter() {
            let ShadowReceiver { relative, normal, pixel_m, is_raised } = ShadowReceiver::new(frame, packet);
            let cell_m = (pixel_m * OBJECT_SHADOW_CELL_PX).max(finest).min(coarsest).floor_to_power_of_two();
            // An object is in the maps itself, so its points are moved off its surface by more than a cell.
            let offset_m = is_raised.select(cell_m * 1.8, cell_m * 0.1);
            let on_sun_axes = normal
                .mul_add(offset_m, frame.shaders.without_curvature(relative))
                .transformed(&self.sun_from_relative);
            // A surface that is turned a few degrees from the sun can still catch it on its bumps.
            let faces_sun = normal.dot(frame.vector(frame.uniforms.globals.toward_sun)).simd_gt(-0.06);
            let is_wanted = (packet.is_terrain | packet.is_object) & faces_sun & packet.sun_visibility.simd_gt(0.0);
            // Each sample reads the maps at another offset, so that their mean has no steps along a shadow's edge.
            let position = frame.vector(frame.uniforms.globals.jitter).mul_add(cell_m, on_sun_axes.truncate());
            self.numbers.push(position, cell_m.floor_log2(), is_wanted);
            self.sun_depths.push(offset_m.mul_add(0.3, on_sun_axes[2]));
        }
        let sunlit = frame.vector([1.0]);
        self.numbers.read(
            frame.simd,
            &self.sun_grid,
            #[inline(always)]
            |index, key, position| {
                let Some(map) = self.object_shadows.get(key, || Some(frame.object_shadow_map(key)))? else {
                    return Some(sunlit);
                };
                let depth = self.sun_depths[index] + (self.eye_on_sun_axes.z - map.origin_m) as f32;
                let mut corners = [sunlit; 4];
                for (corner, blocker) in corners.iter_mut().zip(position.corners(&map.depths)) {
                    *corner = Vector([sunlit[0].masked(depth.simd_ge(blocker.bitcast::<Floats<S>>()))]);
                }
                Some(bilinear(corners, position.fraction))
            },
        );
        for (index, packet) in packets.iter_mut().enumerate() {
            packet.sun_visibility *= self.numbers.value(index, sunlit)[0];
        }
    }
}

/// The points of a packet that shadows fall on. Those are on the water's surface, and not on its bed.
struct ShadowReceiver<S: Simd> {
    relative: Vector<S, 3>,
    normal: Vector<S, 3>,
    pixel_m: Floats<S>,
    /// Whether a point is above the terrain, and not on it.
    is_raised: Mask<S>,
}

impl<S: Simd> ShadowReceiver<S> {
    #[inline(always)]
    fn new(frame: &CpuFrame<S>, packet: &ShadedPacket<S>) -> Self {
        let is_raised = packet.is_object | packet.is_flooded;
        let mut receiver =
            Self { relative: packet.relative, normal: packet.normal, pixel_m: packet.pixel_m, is_raised };
        if packet.is_flooded.any_true() {
            receiver.relative.set(packet.is_flooded, packet.water.relative);
            receiver.normal.set(packet.is_flooded, frame.vector([0.0, 0.0, 1.0]));
            receiver.pixel_m = frame.pixel_m(receiver.relative);
        }
        receiver
    }
}
