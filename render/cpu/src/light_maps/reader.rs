//! Reads the light at a packet's pixels from the light maps, and computes those that are missing.

use std::sync::Arc;

use escarp_plan::light::{CELLS_PER_SCREEN_TILE, LEVEL_BLEND_FRACTION, SHADOW_CELL_PX, screen_tile_px};
use glam::{DVec3, Mat4};

use super::cache::{LightMap, MapCache, RecentMaps};
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapGrid, MapKey};
use super::heights::NO_HEIGHT;
use super::object_shadows::{OBJECT_SHADOW_SAMPLES, ObjectShadowMap, sun_from_scene, sun_position};
use super::occlusion::{LIGHT_BESIDE_WALL, OCCLUSION_CELL_M};
use super::radiance::decode_light;
use super::shadows::ShadowMap;
use crate::frame::CpuFrame;
use crate::simd::*;

/// The levels of the objects' shadow maps, whose cells are 2ⁿ metres wide.
const OBJECT_SHADOW_LEVELS: std::ops::RangeInclusive<i32> = -6..=16;
/// The maximum on-screen size of their cells.
const OBJECT_SHADOW_CELL_PX: f32 = 2.0;
/// The height over which a wall or a tree rises out of the shade of its neighbours.
const NEIGHBOR_HEIGHT_M: f32 = 8.0;

/// The points in a packet that receive light.
#[derive(Clone, Copy)]
pub struct Receivers<S: Simd> {
    pub relative: Vector<S, 3>,
    pub normal: Vector<S, 3>,
    pub pixel_m: Floats<S>,
    /// The other lanes get the light of an open slope.
    pub is_lit: Mask<S>,
    /// Whether a point is above the terrain, and not on it.
    pub is_raised: Mask<S>,
}

/// One band's access to the light maps.
pub struct LightReader<S: Simd> {
    simd: S,
    terrain_grid: MapGrid,
    occlusion_grid: MapGrid,
    sun_grid: MapGrid,
    sun_from_relative: Mat4,
    eye_on_sun_axes: DVec3,
    /// The maximum on-screen sizes of the cells of the terrain's shadows, and of ambient light.
    shadow_cell_px: f32,
    ambient_cell_px: f32,
    heights: RecentMaps<[f32; MAP_LENGTH]>,
    shadows: RecentMaps<ShadowMap>,
    radiance: RecentMaps<[u32; MAP_LENGTH]>,
    ambient: RecentMaps<[u32; MAP_LENGTH]>,
    object_shadows: RecentMaps<Option<ObjectShadowMap>>,
    occlusion: RecentMaps<Option<Box<[u32; MAP_LENGTH]>>>,
}

/// Blends a value from the maps of each point's fractional `level`. Near the end of a level, it fades into the next.
/// Where `sample` has no map, a coarser one takes its place, and beyond the last level `default` does.
#[inline(always)]
fn blend_levels<S: Simd, const N: usize>(
    grid: &MapGrid,
    from_eye: Vector<S, 2>,
    level: Floats<S>,
    is_wanted: Mask<S>,
    default: Vector<S, N>,
    mut sample: impl FnMut(MapKey, &GridPosition<S>) -> Option<Vector<S, N>>,
) -> Vector<S, N> {
    let mut sum = Vector::zero(level.simd);
    let mut remaining = splat(level.simd, 1.0);
    let level = level.max(grid.first_level as f32);
    for map_level in (level.floor().range(is_wanted)[0] as i32).max(grid.first_level)..=grid.last_level() {
        let weight = remaining * (((map_level + 1) as f32 - level) * LEVEL_BLEND_FRACTION.recip()).saturate();
        let positions = grid.locate(map_level, from_eye);
        let mut pending = is_wanted & weight.simd_gt(0.0);
        while let Some((key, lanes)) = positions.take_map(&mut pending) {
            if let Some(value) = sample(key, &positions.in_map) {
                sum.set(lanes, value.mul_add(weight, sum));
                remaining -= weight.masked(lanes);
            }
        }
        if !(is_wanted & remaining.simd_gt(0.0)).any_true() {
            break;
        }
    }
    default.mul_add(remaining, sum)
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
            simd: frame.simd,
            terrain_grid: on_terrain(plan.terrain.finest_level.min(grid.root().level)..=grid.root().level),
            occlusion_grid: on_terrain(finest.ceil() as i32..=coarsest.floor() as i32),
            sun_grid: MapGrid::new(eye_on_sun_axes.truncate(), OBJECT_SHADOW_LEVELS, OBJECT_SHADOW_SAMPLES),
            sun_from_relative: Mat4::from_mat3(sun_from_scene(plan).as_mat3()),
            eye_on_sun_axes,
            shadow_cell_px: SHADOW_CELL_PX as f32 * quality.light_stride as f32,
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
        let level = self.terrain_level(frame, cell_m).floor();
        let default = frame.vector([NO_HEIGHT]);
        blend_levels(
            &self.terrain_grid,
            frame.cells_from_eye(relative),
            level,
            is_wanted,
            default,
            #[inline(always)]
            |key, position| {
                let map = self.heights.get(key, || frame.has_heights_for(key).then(|| frame.height_map(key)))?;
                Some(Vector([position.sample_floats(map)]))
            },
        )[0]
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
        let (level, default) = (self.terrain_level(frame, cell_m), frame.shaders.off_site_radiance());
        blend_levels(
            &self.terrain_grid,
            frame.cells_from_eye(relative),
            level,
            is_wanted,
            default,
            #[inline(always)]
            |key, position| {
                let find = || frame.within_allowance(&frame.light_maps.radiance, key, CpuFrame::radiance_map);
                let map = self.radiance.get(key, || frame.has_heights_for(key).then(find)?)?;
                Some(decode_light(position.sample_colors(map)).truncate())
            },
        )
    }

    /// The fraction of the sun that the terrain and the objects leave visible.
    #[inline(always)]
    pub fn sun_visibility(&mut self, frame: &CpuFrame<S>, receivers: &Receivers<S>) -> Floats<S> {
        let Receivers { relative, pixel_m, is_lit, is_raised, .. } = *receivers;
        let level = self.terrain_level(frame, pixel_m * self.shadow_cell_px);
        let sunlit = frame.vector([1.0]);
        let Vector([past_terrain]) = blend_levels(
            &self.terrain_grid,
            frame.cells_from_eye(relative),
            level,
            is_lit,
            sunlit,
            #[inline(always)]
            |key, position| {
                let map = self.shadows.get(key, || frame.has_heights_for(key).then(|| frame.shadow_map(key)))?;
                if map.is_sunlit {
                    return Some(sunlit);
                }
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
        if frame.light_maps.casters.is_empty() {
            return past_terrain;
        }
        let faces_sun = receivers.normal.dot(frame.vector(frame.uniforms.globals.toward_sun)).simd_gt(-0.06);
        past_terrain * self.visibility_past_objects(frame, receivers, is_lit & faces_sun & past_terrain.simd_gt(0.0))
    }

    #[simd]
    fn visibility_past_objects(
        &mut self,
        frame: &CpuFrame<S>,
        receivers: &Receivers<S>,
        is_wanted: Mask<S>,
    ) -> Floats<S> {
        let [finest, coarsest] =
            [OBJECT_SHADOW_LEVELS.start(), OBJECT_SHADOW_LEVELS.end()].map(|&level| (level as f32).exp2());
        let cell_px = OBJECT_SHADOW_CELL_PX * frame.plan.quality.light_stride as f32;
        let cell_m = (receivers.pixel_m * cell_px).max(finest).min(coarsest).floor_to_power_of_two();
        // An object is in the maps itself, so its points are moved off its surface by more than a cell.
        let offset_m = receivers.is_raised.select(cell_m * 1.5, cell_m * 0.3);
        let position = receivers.normal.mul_add(offset_m, frame.shaders.without_curvature(receivers.relative));
        let on_sun_axes = position.transformed(&self.sun_from_relative);
        let sunlit = frame.vector([1.0]);
        blend_levels(
            &self.sun_grid,
            on_sun_axes.truncate(),
            cell_m.floor_log2(),
            is_wanted,
            sunlit,
            #[inline(always)]
            |key, position| {
                let Some(map) = self.object_shadows.get(key, || Some(frame.object_shadow_map(key)))? else {
                    return Some(sunlit);
                };
                let depth = offset_m.mul_add(0.3, on_sun_axes[2]) + (self.eye_on_sun_axes.z - map.origin_m) as f32;
                let mut corners = [sunlit; 4];
                for (corner, blocker) in corners.iter_mut().zip(position.corners(&map.depths)) {
                    *corner = Vector([sunlit[0].masked(depth.simd_ge(blocker.bitcast::<Floats<S>>()))]);
                }
                Some(bilinear(corners, position.fraction))
            },
        )[0]
    }

    /// The light bounced from other surfaces, and the fraction of the sky's light that is not blocked.
    #[inline(always)]
    pub fn ambient(&mut self, frame: &CpuFrame<S>, receivers: &Receivers<S>) -> Vector<S, 4> {
        let Receivers { relative, normal, pixel_m, is_lit, is_raised } = *receivers;
        let open = frame.shaders.unoccluded_ambient(normal);
        if frame.plan.quality.spared.surfels {
            return open;
        }
        let cell_m = pixel_m * self.ambient_cell_px;
        let level = self.terrain_level(frame, cell_m);
        let mut ambient = blend_levels(
            &self.terrain_grid,
            frame.cells_from_eye(relative),
            level,
            is_lit,
            open,
            #[inline(always)]
            |key, position| {
                let find = || frame.within_allowance(&frame.light_maps.ambient, key, CpuFrame::ambient_map);
                Some(decode_light(
                    position.sample_colors(self.ambient.get(key, || frame.has_heights_for(key).then(find)?)?),
                ))
            },
        );
        if is_raised.any_true() && frame.plan.light.has_color_bleeding {
            // The maps are for the ground. An object also sees the ground, below its own horizon.
            let ground = self.terrain_radiance(frame, relative, cell_m, is_raised);
            ambient.set(is_raised, ground.mul_add(normal[2].mul_add(-0.4, 0.4), ambient.truncate()).extend(ambient[3]));
        }
        if !frame.light_maps.casters.is_empty() {
            self.apply_occlusion(frame, receivers, &mut ambient);
        }
        ambient
    }

    #[simd]
    fn apply_occlusion(&mut self, frame: &CpuFrame<S>, receivers: &Receivers<S>, ambient: &mut Vector<S, 4>) {
        let Receivers { relative, normal, pixel_m, is_lit, is_raised } = *receivers;
        let cell_m = pixel_m * self.ambient_cell_px;
        let level = frame.level_for(cell_m);
        let is_near = is_lit & level.simd_lt((self.occlusion_grid.last_level() + 1) as f32);
        if !is_near.any_true() {
            return;
        }
        // A wall reads the ground in front of it.
        let position = normal.mul_add(cell_m.max(2.0 * OCCLUSION_CELL_M[0] as f32).masked(is_raised), relative);
        let open = frame.vector([0.0, 0.0, 0.0, 1.0]);
        let mut occlusion = blend_levels(
            &self.occlusion_grid,
            frame.cells_from_eye(position),
            level,
            is_near,
            open,
            #[inline(always)]
            |key, position| {
                let find = || frame.within_allowance(&frame.light_maps.occlusion, key, CpuFrame::occlusion_map);
                let Some(map) = self.occlusion.get(key, find)? else { return Some(open) };
                Some(decode_light(position.sample_colors(&map[..])))
            },
        );
        if (is_raised & is_near).any_true() {
            // An object does not shade itself as it does the ground at its foot, and its neighbours shade only its lower part.
            let height = frame.shaders.true_height(relative) * frame.uniforms.globals.exaggeration;
            let above_m = height - self.terrain_height(frame, relative, cell_m, is_raised & is_near);
            let nearness =
                (1.0 - above_m * (NEIGHBOR_HEIGHT_M * frame.uniforms.globals.exaggeration).recip()).saturate();
            let hidden = (1.0 - occlusion[3] * (0.85 / LIGHT_BESIDE_WALL)).saturate() * nearness;
            let bounced = occlusion.truncate() * (hidden / (1.0 - occlusion[3]).max(0.01));
            occlusion.set(is_raised, bounced.extend(1.0 - hidden));
        }
        *ambient = ambient.mul_add(occlusion[3], occlusion.truncate().extend(splat(self.simd, 0.0)));
    }
}
