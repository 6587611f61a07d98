//! Finds the water that pixels show, and traces its reflections, as `shaders/water.wgsl` does.

use escarp_plan::light::REFLECTION_CELL_PX;
use glam::Vec3;

use super::ShadedPacket;
use super::noise::locate_noise;
use crate::frame::CpuFrame;
use crate::light_maps::{LightReader, has_height};
use crate::shaders::{LARGE_WAVE_BAND, POLYGON_WATER_DEPTH_M, SMALL_WAVE_BAND, WIND_BAND, Water};
use crate::simd::*;

/// Each step of a reflected ray is this fraction of the distance so far: in a quick frame, and in any other.
const STEP_FRACTIONS: [f32; 2] = [0.3, 0.08];
/// A step reads heights that have at least this many cells in its length.
const CELLS_PER_STEP: f32 = 3.0;
/// The number of times that the step which hits the terrain is halved.
const BISECTIONS: u32 = 4;

#[simd]
pub fn find_water<S: Simd>(frame: &CpuFrame<S>, light: &mut LightReader<S>, packets: &mut [ShadedPacket<S>]) {
    let shaders = &frame.shaders;
    for packet in packets {
        let depth_m = frame.splat(POLYGON_WATER_DEPTH_M);
        packet.water = Water { coverage: packet.water_coverage, relative: packet.relative, depth_m };
        let Some(water_level_m) = frame.plan.light.water_level_m else { continue };
        let intersection = shaders.intersect_water_level(shaders.point_on_ray(packet.pixel));
        let (surface, meets_water) = (intersection.truncate(), intersection[3].simd_gt(0.0));
        let mut bed_height = shaders.true_height(packet.relative);
        let mut has_bed = packet.is_terrain | packet.is_object;
        // A ray can pass over the bed and leave the terrain under the water.
        let lacks_bed = meets_water & packet.is_sky;
        if lacks_bed.any_true() {
            let height =
                light.terrain_height(frame, surface, frame.pixel_m(surface) * REFLECTION_CELL_PX as f32, lacks_bed);
            bed_height = lacks_bed.select(height * frame.uniforms.globals.exaggeration.recip(), bed_height);
            has_bed |= lacks_bed & has_height(height);
        }
        let flooded_depth_m = water_level_m as f32 - bed_height;
        packet.is_flooded = meets_water & has_bed & flooded_depth_m.simd_gt(0.0);
        packet.water.coverage = packet.is_flooded.select(frame.splat(1.0), packet.water.coverage);
        packet.water.relative.set(packet.is_flooded, surface);
        packet.water.depth_m = packet.is_flooded.select(flooded_depth_m, depth_m);
    }
}

#[simd]
pub fn shade_water<S: Simd>(frame: &CpuFrame<S>, light: &mut LightReader<S>, packets: &mut [ShadedPacket<S>]) {
    let shaders = &frame.shaders;
    for packet in packets {
        let water = packet.water;
        let is_water = water.coverage.simd_gt(0.0);
        if !is_water.any_true() {
            continue;
        }
        let normal = ripple_normal(frame, water.relative);
        let direction = shaders.reflection_direction(water.relative, normal);
        let reflection = trace_reflection(frame, light, water.relative, direction, is_water);
        let bed = Vector::select(packet.is_sky, shaders.missing_bed_radiance(), packet.radiance);
        let surface = shaders.water_surface_radiance(water, normal, reflection, bed, packet.sun_visibility);
        packet.radiance.set(is_water, bed.lerp(surface, water.coverage));
        packet.relative = water.relative;
        packet.is_sky &= !is_water;
    }
}

#[inline(always)]
fn ripple_normal<S: Simd>(frame: &CpuFrame<S>, relative: Vector<S, 3>) -> Vector<S, 3> {
    let up = frame.vector([0.0, 0.0, 1.0]);
    let Some(textures) = &frame.textures.materials else { return up };
    let filter_width_m = frame.shaders.footprint_m(relative, up);
    let mut waves = [Vector::zero(frame.simd); 3];
    for (wave, band) in waves.iter_mut().zip([SMALL_WAVE_BAND, LARGE_WAVE_BAND, WIND_BAND]) {
        *wave = frame.shaders.signed_texel(textures.read(&locate_noise(
            frame,
            textures,
            band as usize,
            relative,
            filter_width_m,
        )));
    }
    frame.shaders.normal_from_waves(waves[0], waves[1], waves[2])
}

/// The radiance of the object, terrain or sky that is seen from `start` in `direction`.
#[simd]
fn trace_reflection<S: Simd>(
    frame: &CpuFrame<S>,
    light: &mut LightReader<S>,
    start: Vector<S, 3>,
    direction: Vector<S, 3>,
    is_water: Mask<S>,
) -> Vector<S, 3> {
    let shaders = &frame.shaders;
    let mut radiance = shaders.displayed_sky(direction);
    let (is_hit, distance) = march(frame, light, start, direction, is_water);
    if is_hit.any_true() {
        let hit = direction.mul_add(distance, start);
        let terrain = light.terrain_radiance(frame, hit, frame.pixel_m(hit) * REFLECTION_CELL_PX as f32, is_hit);
        radiance.set(is_hit, shaders.apply_haze_beyond_water(terrain, direction, start, hit));
    }
    let casters = &frame.light_maps.casters;
    if frame.is_quick() || casters.is_empty() {
        return radiance;
    }
    let viewpoint = &frame.plan.viewpoint;
    let max_distance = is_hit.select(distance, frame.splat(f32::MAX));
    let [mut color, mut normal] = [Vector::zero(frame.simd); 2];
    let mut shows_object = Mask::splat(frame.simd, false);
    for lane in set_lanes(is_water) {
        let origin = viewpoint.to_scene(Vec3::from(start.lane(lane)).as_dvec3());
        let heading = Vec3::from(direction.lane(lane)) / Vec3::new(1.0, 1.0, viewpoint.exaggeration as f32);
        if let Some(hit) = casters.cast_ray(origin, heading, max_distance[lane]) {
            shows_object.set(lane, true);
            (0..3).for_each(|axis| (color.0[axis][lane], normal.0[axis][lane]) = (hit.color[axis], hit.normal[axis]));
        }
    }
    normal.set(normal.dot(normal).simd_gt(0.0), shaders.exaggerated_normal(normal));
    radiance.set(shows_object, shaders.reflected_object_radiance(color, normal, direction));
    radiance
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
