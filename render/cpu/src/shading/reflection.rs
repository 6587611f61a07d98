//! Traces the rays that water reflects, over the terrain and against the objects.

use escarp_plan::light::REFLECTION_CELL_PX;
use glam::Vec3;

use crate::frame::CpuFrame;
use crate::light_maps::LightReader;
use crate::simd::*;

/// Each step of a reflected ray is this fraction of the distance so far: in a quick frame, and in any other.
const STEP_FRACTIONS: [f32; 2] = [0.3, 0.08];
/// A step reads heights that have at least this many cells in its length.
const CELLS_PER_STEP: f32 = 3.0;
/// The number of times that the step which hits the terrain is halved.
const BISECTIONS: u32 = 4;
/// Rays are cast against objects one at a time, so this many neighbouring lanes share one: in a quick frame, and in any other.
const LANES_PER_RAY: [usize; 2] = [4, 2];

/// The radiance of the object, terrain or sky that water with this normal reflects at `start`.
#[simd]
pub fn trace_reflection<S: Simd>(
    frame: &CpuFrame<S>,
    light: &mut LightReader<S>,
    start: Vector<S, 3>,
    normal: Vector<S, 3>,
    is_water: Mask<S>,
) -> Vector<S, 3> {
    let shaders = &frame.shaders;
    let direction = shaders.reflection_direction(start, normal);
    let mut radiance = shaders.displayed_sky(direction);
    let (is_hit, distance) = march(frame, light, start, direction, is_water);
    if is_hit.any_true() {
        let hit = direction.mul_add(distance, start);
        let terrain = light.terrain_radiance(frame, hit, frame.pixel_m(hit) * REFLECTION_CELL_PX as f32, is_hit);
        radiance.set(is_hit, shaders.apply_haze_beyond_water(terrain, direction, start, hit));
    }
    if frame.light_maps.casters.are_active() {
        reflect_objects(
            frame,
            start,
            direction,
            is_hit.select(distance, frame.splat(f32::MAX)).masked(is_water),
            &mut radiance,
        );
    }
    radiance
}

/// Replaces the radiance of the rays that hit an object within their `max_distance`.
#[inline(always)]
fn reflect_objects<S: Simd>(
    frame: &CpuFrame<S>,
    start: Vector<S, 3>,
    direction: Vector<S, 3>,
    max_distance: Floats<S>,
    radiance: &mut Vector<S, 3>,
) {
    let viewpoint = &frame.plan.viewpoint;
    let cast = |lane: usize| {
        let origin = viewpoint.to_scene(Vec3::from(start.lane(lane)).as_dvec3());
        let heading = Vec3::from(direction.lane(lane)) / Vec3::new(1.0, 1.0, viewpoint.exaggeration as f32);
        (max_distance[lane] > 0.0).then(|| frame.light_maps.casters.cast_ray(origin, heading, max_distance[lane]))?
    };
    let lanes_per_ray = LANES_PER_RAY[usize::from(!frame.is_quick())];
    let lanes = (frame.uniforms.sample as usize % lanes_per_ray..).step_by(lanes_per_ray);
    let mut hits = [None; LANES];
    hits.chunks_mut(lanes_per_ray).zip(lanes).for_each(|(hits, lane)| hits.fill(cast(lane)));
    let shows_object = Vector::from_items(frame.simd, &hits, |hit| [f32::from(hit.is_some())])[0].simd_gt(0.0);
    let color = Vector::from_items(frame.simd, &hits, |hit| hit.unwrap_or_default().color.into());
    let mut normal = Vector::from_items(frame.simd, &hits, |hit| hit.unwrap_or_default().normal.into());
    normal.set(normal.dot(normal).simd_gt(0.0), frame.shaders.exaggerated_normal(normal));
    radiance.set(shows_object, frame.shaders.reflected_object_radiance(color, normal, direction));
}

/// Marches rays over the terrain, in steps that grow with the distance. Returns which rays hit it, and how far away.
#[inline(always)]
fn march<S: Simd>(
    frame: &CpuFrame<S>,
    light: &mut LightReader<S>,
    start: Vector<S, 3>,
    direction: Vector<S, 3>,
    is_active: Mask<S>,
) -> (Mask<S>, Floats<S>) {
    let globals = &frame.uniforms.globals;
    let step_fraction = STEP_FRACTIONS[usize::from(!frame.is_quick())];
    let terrain = &frame.plan.terrain;
    let dem_cell_m = (terrain.grid.cell_m * f64::from(terrain.finest_level).exp2()) as f32;
    let start_cell_m = frame.pixel_m(start) * REFLECTION_CELL_PX as f32;
    let start_height = frame.shaders.true_height(start) * globals.exaggeration;
    let start_height =
        start_height.max(light.terrain_height(frame, start, start_cell_m, is_active)) + start_cell_m * 0.01;
    let curvature = globals.curvature_per_m * (1.0 - direction[2] * direction[2]);

    // Each ray is above the terrain at `near`. Once it has hit, it is below the terrain at `far`.
    let mut near = frame.splat(0.0);
    // Each sample steps to other places, so that their mean misses no thin crest.
    let mut far = start_cell_m.max(dem_cell_m) * (1.0 + step_fraction * frame.uniforms.mip_rounding);
    let mut is_hit = Mask::splat(frame.simd, false);
    let mut is_marching = is_active;
    let mut bisections = 0;
    while is_marching.any_true() || (is_hit.any_true() && bisections < BISECTIONS) {
        let is_bisecting = !is_marching.any_true();
        let (distance, is_tested) = if is_bisecting { ((near + far) * 0.5, is_hit) } else { (far, is_marching) };
        let point = direction.mul_add(distance, start);
        let height = curvature.mul_add(distance, direction[2]).mul_add(distance, start_height);
        let cell_m = (frame.pixel_m(point) * REFLECTION_CELL_PX as f32).max(far * (step_fraction / CELLS_PER_STEP));
        let is_below = is_tested & height.simd_lt(light.terrain_height(frame, point, cell_m, is_tested));
        near = (is_tested & !is_below).select(distance, near);
        if is_bisecting {
            far = is_below.select(distance, far);
            bisections += 1;
        } else {
            let [west, south, east, north] = globals.site_bounds.to_array();
            let is_on_site =
                point[0].simd_ge(west) & point[0].simd_le(east) & point[1].simd_ge(south) & point[1].simd_le(north);
            is_hit |= is_below;
            is_marching &= !is_below & is_on_site & height.simd_lt(globals.height_range.y * globals.exaggeration);
            far = is_marching.select(far + (far * step_fraction).max(start_cell_m), far);
        }
    }
    (is_hit, far)
}
