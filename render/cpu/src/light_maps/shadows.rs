//! The shadows of the terrain. They have the soft edges of `terrain_sun_visibility` in `shaders/heightfield.wgsl`.
//!
//! The rays of neighbouring samples are parallel, so at each step they read neighbouring heights, with one load. A ray
//! takes 48 steps at its own level. All that lies beyond comes from one map of *distant shadows* on the next level, which
//! in turn takes 24 steps and reads the next. A ridge therefore casts from any distance, at a fixed cost for each sample.

use std::ops::RangeInclusive;
use std::sync::Arc;

use escarp_core::TILE_CELLS;
use escarp_plan::light::{PENUMBRA_HALF_ANGLE, RAY_CELLS_PER_LEVEL, SHADOW_SOFTNESS_CELLS};
use glam::Vec2;

use super::cache::{LightMap, MapSamples, TilesRead};
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapKey, sample_at};
use super::heights::{NO_HEIGHT, has_height};
use crate::frame::CpuFrame;
use crate::simd::*;

const STEPS_PER_LEVEL: i32 = RAY_CELLS_PER_LEVEL as i32;
/// A shadow map's lengths are stored in this fraction of a cell.
const UNITS_PER_CELL: f32 = 128.0;

pub struct ShadowMap {
    /// Two halves: how far the ray passes above the terrain where it is most blocked, plus 2¹⁵, and its half width there.
    /// A shadow's edge is placed between the samples, since the first changes linearly across it.
    samples: [u32; MAP_LENGTH],
    /// Whether every sample sees the whole sun.
    pub is_sunlit: bool,
}

/// The terrain that most blocks each sample's ray.
pub struct DistantShadowMap {
    /// The height from which a ray would just touch that terrain.
    tops: [f32; MAP_LENGTH],
    /// The ray's half width there.
    half_widths: [f32; MAP_LENGTH],
}

impl MapSamples for ShadowMap {}
impl MapSamples for DistantShadowMap {}

impl ShadowMap {
    /// The fraction of the sun that is seen from `cells_above` the terrain.
    #[inline(always)]
    pub fn visibility<S: Simd>(&self, position: &GridPosition<S>, cells_above: Floats<S>) -> Floats<S> {
        let mut corners = [position.fraction; 4];
        for (corner, words) in corners.iter_mut().zip(position.corners(&self.samples)) {
            *corner = Vector([floats_from_words(words & 0xffff), floats_from_words(words >> 16)]);
        }
        let Vector([gap, half_width]) = bilinear(corners, position.fraction);
        (cells_above.mul_add(UNITS_PER_CELL, gap - 32768.0) / half_width).mul_add(0.5, 0.5).smoothstep()
    }
}

/// One step of every ray of a map.
struct SunStep {
    /// The offsets of the two heights that the ray passes between, and the weight of the second.
    offsets: [isize; 2],
    fraction: f32,
    /// How far the ray has risen.
    rise: f32,
    half_width: f32,
}

impl<S: Simd> CpuFrame<'_, S> {
    pub(super) fn shadow_map(&self, key: MapKey) -> Arc<LightMap<ShadowMap>> {
        self.light_maps.shadows.get(key, self.light_maps.frame_number, |tiles| compute_shadow_map(self, key, tiles))
    }

    fn distant_shadow_map(&self, key: MapKey) -> Arc<LightMap<DistantShadowMap>> {
        self.light_maps.distant_shadows.get(key, self.light_maps.frame_number, |tiles| {
            find_blockers(self, key, STEPS_PER_LEVEL / 2..=STEPS_PER_LEVEL, tiles).0
        })
    }
}

#[simd]
fn compute_shadow_map<S: Simd>(frame: &CpuFrame<S>, key: MapKey, tiles: &mut TilesRead) -> ShadowMap {
    let (blockers, starts) = find_blockers(frame, key, 1..=STEPS_PER_LEVEL, tiles);
    let units_per_m = UNITS_PER_CELL / key.cell_m(&frame.plan.terrain) as f32;
    let mut map = ShadowMap { samples: [0; MAP_LENGTH], is_sunlit: true };
    for first in (0..MAP_LENGTH).step_by(LANES) {
        let start = load_floats(frame.simd, &starts, first);
        let half_width = load_floats(frame.simd, &blockers.half_widths, first)
            .mul_add(units_per_m, SHADOW_SOFTNESS_CELLS * UNITS_PER_CELL);
        let gap = (start - load_floats(frame.simd, &blockers.tops, first)) * units_per_m;
        // A ray starts above the ground so that it clears its own cell. That must not shorten a distant ridge's shadow.
        let softness = SHADOW_SOFTNESS_CELLS * UNITS_PER_CELL;
        let gap = gap - softness * (1.0 - softness / half_width);
        // A ray that nothing blocks gets a small gap, or it would push the edge of the next sample's shadow away.
        let open_gap = half_width + UNITS_PER_CELL;
        let gap = has_height(start).select(gap.min(open_gap), open_gap);
        map.is_sunlit &= gap.simd_ge(half_width).all_true();
        let fit = (32000.0 / gap.abs().max(half_width)).min(1.0);
        let words = words_from_floats(gap.mul_add(fit, 32768.5)) | words_from_floats((half_width * fit).max(1.0)) << 16;
        words.store_slice(&mut map.samples[first..first + LANES]);
    }
    map
}

/// Takes these steps toward the sun, and then reads the distant shadows beyond them. Also returns the height at which
/// each ray starts, which clears the terraces of rounded heights.
#[simd]
fn find_blockers<S: Simd>(
    frame: &CpuFrame<S>,
    key: MapKey,
    steps: RangeInclusive<i32>,
    tiles: &mut TilesRead,
) -> (DistantShadowMap, [f32; MAP_LENGTH]) {
    let globals = &frame.uniforms.globals;
    let cell_m = key.cell_m(&frame.plan.terrain) as f32;
    let softness_m = SHADOW_SOFTNESS_CELLS * cell_m;
    let has_parent = key.level < frame.plan.terrain.grid.root().level;
    let last_step = if has_parent { *steps.end() } else { TILE_CELLS as i32 };
    // Rows run south. Each step crosses one column or one row.
    let sunward = (globals.toward_sun.truncate() * Vec2::new(1.0, -1.0)).normalize_or(Vec2::X);
    let step_cells = sunward / sunward.abs().max_element();
    let reach = step_cells * last_step as f32;
    let [low, high] = [reach.min(Vec2::ZERO).floor().as_ivec2(), reach.max(Vec2::ZERO).ceil().as_ivec2()];
    let window = frame.windows(tiles).heights(key.level, key.first_sample() + low, high - low + MAP_SAMPLES as i32);

    let cos_elevation = globals.toward_sun.truncate().length();
    let slope = globals.toward_sun.z / cos_elevation.max(1e-4);
    let sun_step = |step: i32| {
        let (position, distance) = (step_cells * step as f32, step_cells.length() * step as f32 * cell_m);
        let position = (position * 1024.0).round() / 1024.0;
        SunStep {
            offsets: [position.floor(), position.ceil()]
                .map(|sample| window.offset(sample.as_ivec2().clamp(low, high))),
            fraction: (position - position.floor()).max_element(),
            rise: distance * (slope + globals.curvature_per_m * distance),
            half_width: distance * PENUMBRA_HALF_ANGLE / cos_elevation.powi(2).max(0.01),
        }
    };
    let steps: Vec<_> = (*steps.start()..=last_step).map(sun_step).collect();
    let highest = window.highest();
    let distant = has_parent.then(|| frame.distant_shadow_map(key.ancestor(key.level + 1)));
    let distant = distant.as_ref().map(|map| map.read(tiles));

    let mut blockers = DistantShadowMap { tops: [0.0; MAP_LENGTH], half_widths: [0.0; MAP_LENGTH] };
    let mut starts = [0.0; MAP_LENGTH];
    for first in (0..MAP_LENGTH).step_by(LANES) {
        let index = window.index(key.first_sample() + sample_at(first));
        let start = load_floats(frame.simd, &window.values, index)
            + (softness_m + globals.height_step_m * globals.exaggeration);
        let [mut top, mut half_width] = [frame.splat(NO_HEIGHT), frame.splat(0.0)];
        if let Some(distant) = distant {
            let position = key.positions_in_ancestor(frame.simd, key.level + 1, first);
            [top, half_width] = [position.sample_floats(&distant.tops), position.sample_floats(&distant.half_widths)];
        }
        let mut least_clearance = (start - top) / (half_width + softness_m);
        // From this far up, a ray clears the whole window by more than its width, and by a cell.
        let max_rise = highest + softness_m + cell_m - start.range(has_height(start))[0];
        for step in steps.iter().take_while(|step| step.rise - step.half_width < max_rise) {
            let before = load_floats(frame.simd, &window.values, index.wrapping_add_signed(step.offsets[0]));
            let after = load_floats(frame.simd, &window.values, index.wrapping_add_signed(step.offsets[1]));
            let step_top = before.lerp(after, frame.splat(step.fraction)) - step.rise;
            let clearance = (start - step_top) * (step.half_width + softness_m).recip();
            let blocks_more = clearance.simd_lt(least_clearance);
            least_clearance = least_clearance.min(clearance);
            top = blocks_more.select(step_top, top);
            half_width = blocks_more.select(frame.splat(step.half_width), half_width);
        }
        // A sample with no blocker gets one that is just too low to matter, which its neighbours can be blended with.
        top.max(start - half_width - 2.0 * cell_m).store_slice(&mut blockers.tops[first..first + LANES]);
        half_width.store_slice(&mut blockers.half_widths[first..first + LANES]);
        start.store_slice(&mut starts[first..first + LANES]);
    }
    (blockers, starts)
}
