//! Reads the light at a packet's pixels from the light maps, and computes those that are missing.

mod ambient;
mod lookup;
mod shadows;

use std::sync::Arc;

use escarp_plan::light::{CELLS_PER_SCREEN_TILE, screen_tile_px};
use glam::{DVec3, Mat4};
use lookup::MapLookup;

use super::cache::{LightMap, MapCache, RecentMaps};
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapGrid, MapKey};
use super::heights::NO_HEIGHT;
use super::object_shadows::{OBJECT_SHADOW_SAMPLES, ObjectShadowMap, sun_from_scene, sun_position};
use super::occlusion::OCCLUSION_CELL_M;
use super::radiance::decode_light;
use super::shadows::ShadowMap;
use crate::frame::CpuFrame;
use crate::simd::*;

/// The levels of the objects' shadow maps, whose cells are 2ⁿ metres wide.
const OBJECT_SHADOW_LEVELS: std::ops::RangeInclusive<i32> = -6..=16;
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
}
