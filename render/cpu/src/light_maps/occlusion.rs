//! The light that nearby objects take from the ground, and the light that they bounce to it.
//!
//! Each sample looks outward in 16 directions, as in `ambient`, and adds up the elevations that the objects' columns fill.

use std::sync::Arc;

use escarp_plan::FramePlan;
use glam::{DAffine3, DMat3, DVec3, Vec2, Vec3};

use super::ambient::{DIRECTIONS, direction};
use super::cache::{LightMap, TilesRead};
use super::casters::MapView;
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapKey};
use super::object_columns::{COLUMN_MARGIN, COLUMNS_PER_SIDE, ObjectColumns};
use super::radiance::{decode_light, pack_light};
use crate::frame::CpuFrame;
use crate::simd::*;

/// The range of the widths of the maps' cells. Finer maps would not reach far enough, and coarser ones hold no house.
pub const OCCLUSION_CELL_M: [f64; 2] = [0.4, 8.0];
/// The fraction of its ambient light that the ground keeps at the foot of a long wall.
pub const LIGHT_BESIDE_WALL: f32 = 0.55;
/// The distances at which a sample looks, in cells.
const STEPS: [u8; 17] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20, 23, 26, 29, 32];
/// The value of a sample that is inside an object. No other sample has it.
const INSIDE_OBJECT: u32 = 0;

pub fn view(plan: &FramePlan, key: MapKey) -> MapView {
    let cells_per_m = key.cell_m(&plan.terrain).recip();
    let scale = DVec3::new(cells_per_m, -cells_per_m, plan.viewpoint.exaggeration);
    let first_sample = (key.first_sample() - COLUMN_MARGIN as i32).as_dvec2();
    let translation = -(plan.terrain.grid.origin * scale.truncate() + first_sample).extend(0.0);
    MapView {
        map_from_scene: DAffine3::from_mat3_translation(DMat3::from_diagonal(scale), translation),
        samples: COLUMNS_PER_SIDE,
    }
}

impl<S: Simd> CpuFrame<'_, S> {
    /// A map with no object near it has no samples.
    pub(super) fn occlusion_map(&self, key: MapKey) -> Arc<LightMap<Option<Box<[u32; MAP_LENGTH]>>>> {
        self.light_maps.occlusion.get(key, self.light_maps.frame_number, |tiles| {
            let columns = ObjectColumns::draw(self, &view(self.plan, key))?;
            self.light_maps.spend_allowance();
            Some(scan_columns(self, key, &columns, tiles))
        })
    }
}

#[simd]
fn scan_columns<S: Simd>(
    frame: &CpuFrame<S>,
    key: MapKey,
    columns: &ObjectColumns,
    tiles: &mut TilesRead,
) -> Box<[u32; MAP_LENGTH]> {
    let CpuFrame { simd, plan, .. } = *frame;
    let cell_m = key.cell_m(&plan.terrain) as f32;
    let terrain_key = key.ancestor(key.level.max(plan.terrain.finest_level));
    let (heights, shadows) = (frame.height_map(terrain_key), frame.shadow_map(terrain_key));
    let (heights, shadows) = (heights.read(tiles), shadows.read(tiles));
    let steps: [_; DIRECTIONS] =
        std::array::from_fn(|index| STEPS.map(|distance| (direction(index) * f32::from(distance)).round()));
    let sunward = frame.vector(frame.uniforms.globals.toward_sun.truncate() * Vec2::new(1.0, -1.0));

    let mut map = Box::new([0; MAP_LENGTH]);
    for first in (0..MAP_LENGTH).step_by(LANES) {
        let on_terrain = key.positions_in_ancestor(simd, terrain_key.level, first);
        let ground = on_terrain.sample_floats(heights);
        let index = (first / MAP_SAMPLES + COLUMN_MARGIN) * COLUMNS_PER_SIDE + first % MAP_SAMPLES + COLUMN_MARGIN;
        let mut hidden = frame.splat(0.0);
        // The light that would be bounced if the irradiance were one, from all the objects and from their sunlit sides.
        let [mut from_ambient, mut from_sun] = [Vector::<S, 3>::zero(simd); 2];
        for steps in &steps {
            // The squared sines of the lowest and the highest elevation that are filled so far.
            let [mut lowest, mut highest] = [frame.splat(1.0), frame.splat(0.0)];
            for &step in steps {
                let index = index.wrapping_add_signed(step.y as isize * COLUMNS_PER_SIDE as isize + step.x as isize);
                let top = load_floats(simd, &columns.tops, index) - ground;
                if !top.simd_gt(0.0).any_true() {
                    continue;
                }
                // The face of a column is half a cell nearer than its centre. Its underside reaches about to the next step,
                // so that a thin roof leaves no gaps.
                let [near_squared, far_squared] =
                    [step.length() - 0.5, step.length() * 1.1 + 0.7].map(|cells| (cells * cell_m).powi(2));
                let [top, bottom] =
                    [top.max(0.0), (load_floats(simd, &columns.bottoms, index) - ground).max(0.0).min(top.max(0.0))];
                let [high, low] =
                    [top * top / top.mul_add(top, near_squared), bottom * bottom / bottom.mul_add(bottom, far_squared)];
                let filled = high - low - (high.min(highest) - low.max(lowest)).max(0.0);
                let is_object = high.simd_gt(low);
                [lowest, highest] = [is_object.select(lowest.min(low), lowest), highest.max(high.masked(is_object))];
                // Objects fade out toward the last step, so that their effect has no edge.
                let weight = filled
                    * ((1.0 - (step.length_squared() / (COLUMN_MARGIN as f32 + 2.0).powi(2)).powi(2))
                        / DIRECTIONS as f32);
                if !weight.simd_gt(0.0).any_true() {
                    continue;
                }
                let (color, outward) = columns.sides_seen(simd, index, step.normalize());
                let (albedo, sun_cosine) = (frame.shaders.linear_from_srgb(color), outward.dot(sunward).max(0.0));
                hidden += weight;
                from_ambient = albedo.mul_add(weight, from_ambient);
                let shaded = (load_floats(simd, &columns.shadow_tops, index) - ground) / top.max(1e-3);
                from_sun = albedo.mul_add(weight * sun_cosine * (1.0 - shaded).saturate(), from_sun);
            }
        }
        let side = frame.vector(Vec3::X);
        let ambient = frame.shaders.irradiance(side, frame.splat(0.0), frame.shaders.unoccluded_ambient(side));
        let sun = frame.vector(frame.uniforms.light.sun_irradiance) * shadows.visibility(&on_terrain, frame.splat(0.0));
        let bounced = (from_ambient * ambient + from_sun * sun) * f32::from(plan.light.has_color_bleeding);
        let is_inside = load_floats(simd, &columns.tops, index).simd_gt(ground)
            & load_floats(simd, &columns.bottoms, index).simd_lt(ground + 0.5);
        let sample = pack_light(bounced, (1.0 - hidden).max(1.0 / 255.0));
        is_inside.select(Words::splat(simd, INSIDE_OBJECT), sample).store_slice(&mut map[first..first + LANES]);
    }
    map
}

/// The bounced light, and the fraction of the other light that is let through. Samples inside an object are left out, so
/// that no light leaks through a wall.
#[inline(always)]
pub fn sample_occlusion<S: Simd>(map: &[u32; MAP_LENGTH], position: &GridPosition<S>) -> Vector<S, 4> {
    let simd = position.fraction.token();
    let corners = position.corners(map);
    let mut weights = [Vector::<S, 1>::zero(simd); 4];
    for (weight, corner) in weights.iter_mut().zip(corners) {
        weight.0[0] = splat(simd, 1.0).masked(corner.simd_ne(INSIDE_OBJECT));
    }
    let Vector([weight]) = bilinear(weights, position.fraction);
    // Deep inside an object, the value fades to that at the foot of a wall.
    let inside_weight = (0.2 - weight).max(0.0);
    let sum = Vector::splat(simd, [0.0, 0.0, 0.0, LIGHT_BESIDE_WALL])
        .mul_add(inside_weight, interpolate_colors(corners, position.fraction));
    decode_light(sum * (weight + inside_weight).recip())
}
