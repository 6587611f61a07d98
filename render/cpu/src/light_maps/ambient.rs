//! The terrain's ambient light: what other slopes bounce to it, and how much of the sky they leave.
//!
//! Each sample looks outward in 16 directions. Whenever the horizon rises, the terrain that raised it fills the angle
//! between the old horizon and the new, so its radiance is added with that angle's weight. The sky is what remains. Farther
//! rings are read from coarser levels. The method has no noise, so one pass gives the final light.

use std::cell::OnceCell;
use std::f32::consts::TAU;
use std::sync::Arc;

use escarp_plan::FramePlan;
use glam::{IVec2, Vec2};

use super::cache::{LightMap, TilesRead};
use super::grid::{MAP_CELLS, MAP_LENGTH, MAP_SAMPLES, MapKey};
use super::heights::{NO_HEIGHT, has_height};
use super::radiance::{MapTexels, decode_light, pack_light};
use super::tile_windows::SampleWindow;
use crate::frame::CpuFrame;
use crate::simd::*;

/// The number of directions. One value for each fits the lanes.
pub const DIRECTIONS: usize = LANES;
/// The distances at which a sample looks at its own level, and then at each coarser level, in that level's cells.
const NEAR_STEPS: [f32; 11] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0];
const FAR_STEPS: [f32; 5] = [9.25, 10.5, 12.0, 14.0, 16.0];
/// How far a ring's window reaches beyond the map, in its own cells.
const RING_MARGIN: i32 = 17;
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

/// The terrain around a map, at one level.
struct TerrainRing {
    level: i32,
    /// The ring's cells in one of the map's.
    scale: f32,
    /// The map's first sample, in the ring's cells from the window's first.
    corner: Vec2,
    heights: SampleWindow<f32>,
    highest: f32,
    /// Filled when the ring first raises a horizon.
    radiance: OnceCell<SampleWindow<u32>>,
}

impl TerrainRing {
    fn new<S: Simd>(frame: &CpuFrame<S>, key: MapKey, level: i32, tiles: &mut TilesRead) -> Self {
        let scale = f64::from(key.level - level).exp2();
        let corner = key.first_sample().as_dvec2() * scale;
        let first = corner.floor().as_ivec2() - RING_MARGIN;
        let size = IVec2::splat((f64::from(MAP_CELLS) * scale).ceil() as i32 + 2 * RING_MARGIN + 2);
        let heights = frame.windows(tiles).heights(level, first, size);
        let highest =
            heights.values.iter().fold(NO_HEIGHT, |highest, &height| if height > highest { height } else { highest });
        Self {
            level,
            scale: scale as f32,
            corner: (corner - first.as_dvec2()).as_vec2(),
            heights,
            highest,
            radiance: OnceCell::new(),
        }
    }

    #[inline(always)]
    fn radiance<S: Simd>(&self, frame: &CpuFrame<S>, tiles: &mut TilesRead) -> &[u32] {
        &self.radiance.get_or_init(|| self.read_radiance(frame, tiles)).values
    }

    fn read_radiance<S: Simd>(&self, frame: &CpuFrame<S>, tiles: &mut TilesRead) -> SampleWindow<u32> {
        let SampleWindow { first, size, .. } = self.heights;
        let mut window = SampleWindow::filled(first, size, 0);
        if !frame.plan.light.has_color_bleeding {
            return window;
        }
        let last_on_grid = (frame.plan.terrain.grid.size * f64::from(-self.level).exp2()).ceil().as_ivec2();
        let [low, high] = [first.max(IVec2::ZERO), (first + size - 1).min(last_on_grid)];
        let [first_map, last_map] = [low, high - 1].map(|sample| sample.max(low) / MAP_CELLS);
        for (x, y) in (first_map.y..=last_map.y).flat_map(|y| (first_map.x..=last_map.x).map(move |x| (x, y))) {
            let key = MapKey { level: self.level, xy: IVec2::new(x, y) };
            let map = frame.radiance_map(key);
            let samples = map.read(tiles);
            let [from, to] = [low.max(key.first_sample()), high.min(key.first_sample() + MAP_CELLS)];
            for y in from.y..=to.y {
                let in_map = (from.with_y(y) - key.first_sample()).as_usizevec2();
                let (start, length) = (window.index(from.with_y(y)), (to.x - from.x + 1) as usize);
                window.values[start..][..length]
                    .copy_from_slice(&samples[in_map.y * MAP_SAMPLES + in_map.x..][..length]);
            }
        }
        window
    }
}

/// What 16 samples have seen so far in one direction.
struct HorizonScan<S: Simd> {
    /// The parts of the normal that are along the direction, and up.
    normal: Vector<S, 2>,
    /// The tangent of the horizon's elevation.
    horizon: Floats<S>,
    /// The [`Self::weight_below`] of the horizon.
    weight: Floats<S>,
    bounced: Vector<S, 3>,
}

impl<S: Simd> HorizonScan<S> {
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
    let cell_m = key.cell_m(&plan.terrain) as f32;
    let rings: Vec<_> = (key.level..=top_level(plan)).map(|level| TerrainRing::new(frame, key, level, tiles)).collect();
    let near = &rings[0];
    let slopes = MapTexels::new(frame, plan.terrain.pyramid, key, tiles);
    let directions: [Vec2; DIRECTIONS] = std::array::from_fn(direction);
    let near_steps = directions.map(|direction| NEAR_STEPS.map(|distance| (direction * distance).round()));
    let Vector([east, south]) = Vector::from_items(simd, &directions, Vec2::to_array);
    let mut sky_brightness = [east; 2];
    for (brightness, tangent) in sky_brightness.iter_mut().zip(SKY_TANGENTS) {
        *brightness = shaders.luminance(shaders.sky_radiance(Vector([east, -south, frame.splat(tangent)]).normalize()));
    }

    let mut map = [0; MAP_LENGTH];
    for first in (0..MAP_LENGTH).step_by(LANES) {
        let sample = IVec2::new((first % MAP_SAMPLES) as i32, (first / MAP_SAMPLES) as i32);
        let index = near.heights.index(key.first_sample() + sample);
        let ground = load_floats(simd, &near.heights.values, index);
        // The bias clears the terraces of rounded heights. A sample in a void is put above everything.
        let height =
            has_height(ground).select(ground + globals.height_step_m * globals.exaggeration, frame.splat(-NO_HEIGHT));
        let normal = shaders.normal_from_slope_map(slopes.at(simd, first));
        let gradient = Vector([-normal[0], normal[1]]) * normal[2].recip();
        let mut bounced = Vector::zero(simd);
        let mut hidden_sky = frame.splat(0.0);
        let directions_to_scan = if has_height(ground).any_true() { &directions[..] } else { &[] };
        for (lane, &direction) in directions_to_scan.iter().enumerate() {
            let slope = gradient.dot(frame.vector(direction));
            let mut scan =
                HorizonScan { normal: Vector([-slope * normal[2], normal[2]]), horizon: slope, weight: slope, bounced };
            scan.weight = scan.weight_below(slope);
            let sky_start = scan.weight.masked(slope.simd_gt(0.0));
            for step in near_steps[lane] {
                // A step is rounded to a sample beside the direction, so its height is measured from the tangent plane.
                let index = index.wrapping_add_signed(near.heights.offset(step.as_ivec2()));
                let above_plane =
                    load_floats(simd, &near.heights.values, index) - gradient.dot(frame.vector(step * cell_m)) - height;
                let tangent = above_plane.mul_add(step.length_recip() / cell_m, slope);
                if tangent.simd_gt(scan.horizon).any_true() {
                    scan.raise(tangent, load_words(simd, near.radiance(frame, tiles), index));
                }
            }
            for ring in &rings[1..] {
                let per_cell = ring.scale / cell_m;
                let relief = ring.highest - height;
                let steepest =
                    (relief * (per_cell / FAR_STEPS[0])).max(relief * (per_cell / FAR_STEPS[FAR_STEPS.len() - 1]));
                if !steepest.simd_gt(scan.horizon).any_true() {
                    continue;
                }
                let start = ring.corner + sample.as_vec2() * ring.scale + 0.5;
                for distance in FAR_STEPS {
                    let position = start + direction * distance;
                    let columns = words_from_floats(lane_indices(simd).mul_add(ring.scale, position.x));
                    let indices = columns + (position.y as i32 * ring.heights.size.x) as u32;
                    let tangent =
                        (gather(&ring.heights.values, indices).bitcast::<Floats<S>>() - height) * (per_cell / distance);
                    if tangent.simd_gt(scan.horizon).any_true() {
                        scan.raise(tangent, gather(ring.radiance(frame, tiles), indices));
                    }
                }
            }
            // Below the level, what no terrain fills is the land beyond the data.
            let is_above_level = scan.horizon.simd_gt(0.0);
            bounced = shaders.off_site_radiance().mul_add((-scan.weight).masked(!is_above_level), scan.bounced);
            let [low, high] = [sky_brightness[0][lane], sky_brightness[1][lane]];
            let middle = (scan.horizon + slope.max(0.0)) * 0.5;
            let brightness = ((middle - SKY_TANGENTS[0]) * (SKY_TANGENTS[1] - SKY_TANGENTS[0]).recip())
                .saturate()
                .mul_add(high - low, low);
            hidden_sky = (scan.weight - sky_start).masked(is_above_level).mul_add(brightness, hidden_sky);
        }
        let open_sky = shaders.luminance(shaders.sky_irradiance(normal)).max(1e-6);
        pack_light(bounced, 1.0 - hidden_sky / open_sky).store_slice(&mut map[first..first + LANES]);
    }
    map
}
