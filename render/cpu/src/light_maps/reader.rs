//! Reads the light at a packet's pixels from the light maps, and computes those that are missing.

use std::sync::Arc;

use escarp_plan::light::{CELLS_PER_SCREEN_TILE, SHADOW_CELL_PX, screen_tile_px};
use glam::{DVec3, Mat4};

use super::cache::{LightMap, MapCache, RecentMaps};
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapGrid, MapKey};
use super::heights::NO_HEIGHT;
use super::lookup::MapLookup;
use super::object_shadows::{OBJECT_SHADOW_SAMPLES, ObjectShadowMap, sun_from_scene, sun_position};
use super::occlusion::{LIGHT_BESIDE_WALL, OCCLUSION_CELL_M, sample_occlusion};
use super::radiance::decode_light;
use super::shadows::ShadowMap;
use crate::frame::CpuFrame;
use crate::shading::ShadedPacket;
use crate::simd::*;

/// The levels of the objects' shadow maps, whose cells are 2ⁿ metres wide.
const OBJECT_SHADOW_LEVELS: std::ops::RangeInclusive<i32> = -6..=16;
/// The maximum on-screen size of their cells.
const OBJECT_SHADOW_CELL_PX: f32 = 2.0;
/// The height over which a wall or a tree rises out of the shade of its neighbours.
const NEIGHBOR_HEIGHT_M: f32 = 8.0;

/// One band's access to the light maps.
pub struct LightReader<S: Simd> {
    /// Scratch space for reading maps of one number, and of four.
    numbers: MapLookup<S, 1>,
    colors: MapLookup<S, 4>,
    /// Scratch space: how far toward the sun each packet's points are from the eye.
    sun_depths: Vec<Floats<S>>,
    terrain_grid: MapGrid,
    occlusion_grid: MapGrid,
    sun_grid: MapGrid,
    sun_from_relative: Mat4,
    eye_on_sun_axes: DVec3,
    /// The maximum on-screen size of a cell of ambient light.
    ambient_cell_px: f32,
    heights: RecentMaps<[f32; MAP_LENGTH]>,
    shadows: RecentMaps<ShadowMap>,
    radiance: RecentMaps<[u32; MAP_LENGTH]>,
    ambient: RecentMaps<[u32; MAP_LENGTH]>,
    object_shadows: RecentMaps<Option<ObjectShadowMap>>,
    occlusion: RecentMaps<Option<Box<[u32; MAP_LENGTH]>>>,
}

impl<S: Simd> CpuFrame<'_, S> {
    /// A map of bounced light: the current one if the frame has time to compute it, and otherwise any that is kept.
    fn within_allowance<T>(
        &self,
        cache: &MapCache<T>,
        key: MapKey,
        current: fn(&Self, MapKey) -> Arc<LightMap<T>>,
    ) -> Option<Arc<LightMap<T>>> {
        if self.light_maps.has_allowance() {
            Some(current(self, key))
        } else {
            cache.get_any(key, self.light_maps.frame_number)
        }
    }

    /// A position in cells of the base DEM from the eye, with y running south.
    #[inline(always)]
    fn cells_from_eye(&self, relative: Vector<S, 3>) -> Vector<S, 2> {
        Vector([relative[0], -relative[1]]) * self.plan.terrain.grid.cell_m.recip() as f32
    }

    /// The fractional level whose cells are `cell_m` wide.
    #[inline(always)]
    fn level_for(&self, cell_m: Floats<S>) -> Floats<S> {
        (cell_m * self.plan.terrain.grid.cell_m.recip() as f32).log2()
    }
}

impl<S: Simd> LightReader<S> {
    pub fn new(frame: &CpuFrame<S>) -> Self {
        let plan = frame.plan;
        let (grid, eye, quality) = (&plan.terrain.grid, plan.viewpoint.camera.eye, plan.quality);
        let on_terrain = |levels| MapGrid::new(grid.to_grid(eye.truncate()), levels, MAP_SAMPLES);
        let [finest, coarsest] = OCCLUSION_CELL_M.map(|cell_m| (cell_m / grid.cell_m).log2());
        let eye_on_sun_axes = sun_position(plan, eye);
        let screen_tile_px =
            screen_tile_px(plan.viewpoint.size * quality.pixel_size) as f32 / quality.pixel_size as f32;
        Self {
            numbers: MapLookup::new(),
            colors: MapLookup::new(),
            sun_depths: Vec::new(),
            terrain_grid: on_terrain(plan.terrain.finest_level.min(grid.root().level)..=grid.root().level),
            occlusion_grid: on_terrain(finest.ceil() as i32..=coarsest.floor() as i32),
            sun_grid: MapGrid::new(eye_on_sun_axes.truncate(), OBJECT_SHADOW_LEVELS, OBJECT_SHADOW_SAMPLES),
            sun_from_relative: Mat4::from_mat3(sun_from_scene(plan).as_mat3()),
            eye_on_sun_axes,
            ambient_cell_px: screen_tile_px / CELLS_PER_SCREEN_TILE as f32,
            heights: RecentMaps::default(),
            shadows: RecentMaps::default(),
            radiance: RecentMaps::default(),
            ambient: RecentMaps::default(),
            object_shadows: RecentMaps::default(),
            occlusion: RecentMaps::default(),
        }
    }

    /// The level of the terrain's maps whose cells are `cell_m` wide.
    #[inline(always)]
    fn terrain_level(&self, frame: &CpuFrame<S>, cell_m: Floats<S>) -> Floats<S> {
        frame.level_for(cell_m).min(self.terrain_grid.last_level() as f32)
    }

    /// The exaggerated height of the terrain under points, from cells up to `cell_m` wide.
    #[simd]
    pub fn terrain_height(
        &mut self,
        frame: &CpuFrame<S>,
        relative: Vector<S, 3>,
        cell_m: Floats<S>,
        is_wanted: Mask<S>,
    ) -> Floats<S> {
        self.numbers.clear();
        self.numbers.push(frame.cells_from_eye(relative), self.terrain_level(frame, cell_m).floor(), is_wanted);
        self.numbers.read(
            frame.simd,
            &self.terrain_grid,
            #[inline(always)]
            |_, key, position| {
                let map = self.heights.get(key, || frame.has_heights_for(key).then(|| frame.height_map(key)))?;
                Some(Vector([position.sample_floats(map)]))
            },
        );
        self.numbers.value(0, frame.vector([NO_HEIGHT]))[0]
    }

    /// The light that leaves the terrain under points, from cells up to `cell_m` wide.
    #[simd]
    pub fn terrain_radiance(
        &mut self,
        frame: &CpuFrame<S>,
        relative: Vector<S, 3>,
        cell_m: Floats<S>,
        is_wanted: Mask<S>,
    ) -> Vector<S, 3> {
        self.colors.clear();
        self.colors.push(frame.cells_from_eye(relative), self.terrain_level(frame, cell_m), is_wanted);
        self.colors.read(
            frame.simd,
            &self.terrain_grid,
            #[inline(always)]
            |_, key, position| {
                let find = || frame.within_allowance(&frame.light_maps.radiance, key, CpuFrame::radiance_map);
                let map = self.radiance.get(key, || frame.has_heights_for(key).then(find)?)?;
                Some(decode_light(position.sample_colors(map)))
            },
        );
        self.colors.value(0, frame.shaders.off_site_radiance().extend(frame.splat(1.0))).truncate()
    }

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
        if !frame.light_maps.casters.is_empty() {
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
            let offset_m = is_raised.select(cell_m * 1.5, cell_m * 0.3);
            let on_sun_axes = normal
                .mul_add(offset_m, frame.shaders.without_curvature(relative))
                .transformed(&self.sun_from_relative);
            let faces_sun = normal.dot(frame.vector(frame.uniforms.globals.toward_sun)).simd_gt(-0.06);
            let is_wanted = (packet.is_terrain | packet.is_object) & faces_sun & packet.sun_visibility.simd_gt(0.0);
            self.numbers.push(on_sun_axes.truncate(), cell_m.floor_log2(), is_wanted);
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
                let share = packet.normal[2].mul_add(-0.4, 0.4).masked(packet.is_object);
                packet.ambient = ground.extend(frame.splat(0.0)).mul_add(share, packet.ambient);
            }
        }
        if !frame.light_maps.casters.is_empty() {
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
            let cell_m = packet.pixel_m * self.ambient_cell_px;
            // A wall reads the ground in front of it.
            let offset_m = cell_m.max(2.0 * OCCLUSION_CELL_M[0] as f32).masked(packet.is_object);
            let position = frame.cells_from_eye(packet.normal.mul_add(offset_m, packet.relative));
            self.colors.push(
                position,
                frame.level_for(cell_m),
                (packet.is_terrain | packet.is_object) & cell_m.simd_lt(max_cell_m),
            );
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
            // An object does not shade itself as it does the ground at its foot, and its neighbours shade only its lower part.
            let mut hidden = (1.0 - occlusion[3] * (0.85 / LIGHT_BESIDE_WALL)).saturate();
            let is_shaded = packet.is_object & hidden.simd_gt(0.0);
            if is_shaded.any_true() {
                let ground =
                    self.terrain_height(frame, packet.relative, packet.pixel_m * self.ambient_cell_px, is_shaded);
                let above_m = frame.shaders.true_height(packet.relative) - ground * exaggeration.recip();
                hidden *= (1.0 - above_m * NEIGHBOR_HEIGHT_M.recip()).saturate();
            }
            let bounced = occlusion.truncate() * (hidden / (1.0 - occlusion[3]).max(0.01));
            occlusion.set(packet.is_object, bounced.extend(1.0 - hidden));
            packet.ambient = packet.ambient.mul_add(occlusion[3], occlusion.truncate().extend(frame.splat(0.0)));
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
