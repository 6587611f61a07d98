//! The terrain's ambient light: what other slopes bounce to it, and how much of the sky they leave.
//!
//! Each sample looks outward in 16 directions. Whenever the horizon rises, the terrain that raised it fills the angle
//! between the old horizon and the new, so its radiance is added with that angle's weight. The sky is what remains. Farther
//! rings are read from coarser levels. The method has no noise, so one pass gives the final light.

use std::f32::consts::TAU;
use std::sync::Arc;

use escarp_plan::FramePlan;
use glam::{IVec2, Vec2};

use super::cache::{LightMap, TilesRead};
use super::grid::{MAP_LENGTH, MapKey, sample_at};
use super::heights::{NO_HEIGHT, has_height};
use super::radiance::{MapTexels, decode_light, pack_light};
use super::rings::TerrainRing;
use crate::frame::CpuFrame;
use crate::simd::*;

/// The number of directions. One value for each fits the lanes.
pub const DIRECTIONS: usize = LANES;
/// The distances at which a sample looks at its own level, and then at each coarser level, in that level's cells.
const NEAR_STEPS: [f32; 11] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0];
const FAR_STEPS: [f32; 5] = [9.25, 10.5, 12.0, 14.0, 16.0];
/// The tangents of the two elevations between which the brightness of the hidden sky is interpolated.
const SKY_TANGENTS: [f32; 2] = [0.08, 0.6];

/// The level whose steps cross the whole terrain.
pub fn top_level(plan: &FramePlan) -> i32 {
    plan.terrain.grid.root().level + 5
}

/// A unit vector on the grid, whose y runs south.
pub fn direction(index: usize) -> Vec2 {
    Vec2::from_angle(TAU * index as f32 / DIRECTIONS as f32)
}

/// Sixteen samples in one row of a map.
struct AmbientSamples<S: Simd> {
    /// The first one's column and row in the map, and its index in the nearest ring.
    first: IVec2,
    index: usize,
    height: Floats<S>,
    normal: Vector<S, 3>,
    /// The rise of the tangent plane for each metre along the grid's x and y.
    gradient: Vector<S, 2>,
    cell_m: f32,
}

/// What those samples have seen so far in one direction.
struct HorizonScan<S: Simd> {
    direction: Vec2,
    /// The slope of the tangent plane in that direction.
    slope: Floats<S>,
    /// The parts of the normal that are along the direction, and up.
    normal: Vector<S, 2>,
    /// The tangent of the horizon's elevation.
    horizon: Floats<S>,
    /// The [`Self::weight_below`] of the horizon.
    weight: Floats<S>,
    bounced: Vector<S, 3>,
}

impl<S: Simd> HorizonScan<S> {
    /// The horizon starts on the tangent plane.
    #[inline(always)]
    fn new(samples: &AmbientSamples<S>, direction: Vec2) -> Self {
        let up = samples.normal[2];
        let slope = samples.gradient.dot(Vector::splat(up.simd, direction));
        let normal = Vector([-slope * up, up]);
        let scan = Self { direction, slope, normal, horizon: slope, weight: slope, bounced: Vector::zero(up.simd) };
        Self { weight: scan.weight_below(slope), ..scan }
    }

    /// The fraction of the irradiance that a uniform light gives from the elevations between zero and this tangent.
    #[inline(always)]
    fn weight_below(&self, tangent: Floats<S>) -> Floats<S> {
        let sine = tangent / tangent.mul_add(tangent, 1.0).sqrt();
        // The integrals of cos² and of sin·cos. The first is a series in the sine, whose last term makes it exact at 90°.
        let integrals = Vector([sine * (sine * sine).polynomial([1.0, -1.0 / 6.0, -0.048]), sine * sine * 0.5]);
        self.normal.dot(integrals) * (2.0 / DIRECTIONS as f32)
    }

    /// Raises the horizon to `tangent`, if that is higher. `packed_radiance` is the light of the terrain there.
    #[inline(always)]
    fn raise(&mut self, tangent: Floats<S>, packed_radiance: Words<S>) {
        self.horizon = self.horizon.max(tangent);
        let weight = self.weight_below(self.horizon);
        self.bounced =
            decode_light(unpack_color(packed_radiance)).truncate().mul_add(weight - self.weight, self.bounced);
        self.weight = weight;
    }

    /// `steps` are in whole cells, so neighbouring samples read neighbouring heights.
    #[inline(always)]
    fn look_near(
        &mut self,
        frame: &CpuFrame<S>,
        samples: &AmbientSamples<S>,
        ring: &TerrainRing,
        steps: &[Vec2],
        tiles: &mut TilesRead,
    ) {
        for step in steps {
            let index = samples.index.wrapping_add_signed(ring.heights.offset(step.as_ivec2()));
            // A step lands beside the direction, so its height is measured from the tangent plane.
            let on_plane = samples.gradient.dot(frame.vector(step * samples.cell_m)) + samples.height;
            let above_plane = load_floats(frame.simd, &ring.heights.values, index) - on_plane;
            let tangent = above_plane.mul_add(step.length_recip() / samples.cell_m, self.slope);
            if tangent.simd_gt(self.horizon).any_true() {
                self.raise(tangent, load_words(frame.simd, ring.radiance(frame, tiles), index));
            }
        }
    }

    #[inline(always)]
    fn look_far(
        &mut self,
        frame: &CpuFrame<S>,
        samples: &AmbientSamples<S>,
        ring: &TerrainRing,
        tiles: &mut TilesRead,
    ) {
        let cells_per_m = ring.scale / samples.cell_m;
        let [nearest, .., farthest] = FAR_STEPS;
        let relief_cells = (ring.highest - samples.height) * cells_per_m;
        if !(relief_cells * nearest.recip()).max(relief_cells * farthest.recip()).simd_gt(self.horizon).any_true() {
            return;
        }
        let start = ring.corner + samples.first.as_vec2() * ring.scale + 0.5;
        for distance in FAR_STEPS {
            let position = start + self.direction * distance;
            let columns = words_from_floats(lane_indices(frame.simd).mul_add(ring.scale, position.x));
            let indices = columns + (position.y as i32 * ring.heights.size.x) as u32;
            let heights = gather(&ring.heights.values, indices).bitcast::<Floats<S>>();
            let tangent = (heights - samples.height) * (cells_per_m / distance);
            if tangent.simd_gt(self.horizon).any_true() {
                self.raise(tangent, gather(ring.radiance(frame, tiles), indices));
            }
        }
    }

    /// The luminance that the terrain hides of the sky, which has these luminances at [`SKY_TANGENTS`].
    #[inline(always)]
    fn hidden_sky(&self, [low, high]: [f32; 2]) -> Floats<S> {
        let bottom = self.slope.max(0.0);
        let fraction = ((self.horizon + bottom) * 0.5 - SKY_TANGENTS[0]) * (SKY_TANGENTS[1] - SKY_TANGENTS[0]).recip();
        (self.weight - self.weight_below(bottom)).masked(self.horizon.simd_gt(0.0))
            * fraction.saturate().mul_add(high - low, low)
    }

    /// The weight of what lies below the horizontal, but above all the terrain. That is the land beyond the data.
    #[inline(always)]
    fn off_site_weight(&self) -> Floats<S> {
        (-self.weight).masked(self.horizon.simd_lt(0.0))
    }
}

impl<S: Simd> CpuFrame<'_, S> {
    pub(super) fn ambient_map(&self, key: MapKey) -> Arc<LightMap<[u32; MAP_LENGTH]>> {
        self.light_maps.ambient.get(key, self.light_maps.frame_number, |tiles| compute_ambient_map(self, key, tiles))
    }
}

#[simd]
fn compute_ambient_map<S: Simd>(frame: &CpuFrame<S>, key: MapKey, tiles: &mut TilesRead) -> [u32; MAP_LENGTH] {
    frame.light_maps.spend_allowance();
    let CpuFrame { simd, shaders, plan, .. } = *frame;
    let globals = &frame.uniforms.globals;
    let near = TerrainRing::new(frame, key, key.level, tiles);
    let far: Vec<_> =
        (key.level + 1..=top_level(plan)).map(|level| TerrainRing::new(frame, key, level, tiles)).collect();
    let slopes = MapTexels::new(frame, plan.terrain.pyramid, key, tiles);
    let directions: [Vec2; DIRECTIONS] = std::array::from_fn(direction);
    let near_steps = directions.map(|direction| NEAR_STEPS.map(|distance| (direction * distance).round()));
    let Vector([east, south]) = Vector::from_items(simd, &directions, Vec2::to_array);
    let mut sky_luminances = Vector::zero(simd);
    for (luminance, tangent) in sky_luminances.0.iter_mut().zip(SKY_TANGENTS) {
        *luminance = shaders.luminance(shaders.sky_radiance(Vector([east, -south, frame.splat(tangent)]).normalize()));
    }

    let mut map = [0; MAP_LENGTH];
    for first in (0..MAP_LENGTH).step_by(LANES) {
        let index = near.heights.index(key.first_sample() + sample_at(first));
        let ground = load_floats(simd, &near.heights.values, index);
        // The bias clears the terraces of rounded heights. A sample in a void is put above everything.
        let height =
            has_height(ground).select(ground + globals.height_step_m * globals.exaggeration, frame.splat(-NO_HEIGHT));
        let normal = shaders.normal_from_slope_map(slopes.at(simd, first));
        let gradient = Vector([-normal[0], normal[1]]) * normal[2].recip();
        let samples = AmbientSamples {
            first: sample_at(first),
            index,
            height,
            normal,
            gradient,
            cell_m: key.cell_m(&plan.terrain) as f32,
        };
        let mut bounced = Vector::zero(simd);
        let mut hidden_sky = frame.splat(0.0);
        for lane in 0..if has_height(ground).any_true() { DIRECTIONS } else { 0 } {
            let mut scan = HorizonScan::new(&samples, directions[lane]);
            scan.look_near(frame, &samples, &near, &near_steps[lane], tiles);
            for ring in &far {
                scan.look_far(frame, &samples, ring, tiles);
            }
            bounced = shaders.off_site_radiance().mul_add(scan.off_site_weight(), bounced + scan.bounced);
            hidden_sky += scan.hidden_sky(sky_luminances.lane(lane));
        }
        let open_sky = shaders.luminance(shaders.sky_irradiance(normal)).max(1e-6);
        pack_light(bounced, 1.0 - hidden_sky / open_sky).store_slice(&mut map[first..first + LANES]);
    }
    map
}
