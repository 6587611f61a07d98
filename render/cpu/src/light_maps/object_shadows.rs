//! The shadows of objects, as shadow maps that look along the sun's rays.
//!
//! The maps tile a plane that faces the sun, at levels whose cells are 2ⁿ metres wide. A pixel reads the level whose cells
//! are about its own size, so there are no cascades, and only the maps that some pixel reads are drawn.

use std::sync::Arc;

use escarp_plan::FramePlan;
use escarp_plan::materials::{IMPOSTOR_HALF_WIDTH, IMPOSTOR_SIZE};
use glam::{Affine3, DAffine3, DMat3, DVec3, Mat2, Vec2, Vec3};

use super::cache::{LightMap, MapSamples};
use super::casters::{MapView, for_each_triangle, tree_crown};
use super::grid::MapKey;
use crate::frame::CpuFrame;
use crate::raster::{BandArea, Faces, rasterize};
use crate::shaders::{SHADOW_IMPOSTOR_COVERAGE, SHADOW_IMPOSTOR_MIP};
use crate::simd::*;
use crate::textures::tree_impostors;

pub const OBJECT_SHADOW_SAMPLES: usize = 64;
const MAX_STRETCH: f64 = 4.0;
const AREA: BandArea = BandArea { top: 0, rows: OBJECT_SHADOW_SAMPLES, width: OBJECT_SHADOW_SAMPLES };

pub struct ObjectShadowMap {
    /// How far toward the sun the last object on each ray is, in metres from `origin_m`.
    pub depths: Vec<f32>,
    pub origin_m: f64,
}

impl MapSamples for Option<ObjectShadowMap> {
    fn bytes(&self) -> usize {
        self.as_ref().map_or(0, |map| size_of_val(&map.depths[..]))
    }
}

/// The transform from exaggerated scene coordinates to axes whose z points to the sun. Under a low sun, y is stretched, or
/// a cell would fall on a long strip of the ground.
pub fn sun_from_scene(plan: &FramePlan) -> DMat3 {
    let toward_sun = plan.light.toward_sun;
    let across = DVec3::Z.cross(toward_sun).normalize_or(DVec3::X);
    let stretch = (0.5 / toward_sun.z.abs()).clamp(1.0, MAX_STRETCH);
    DMat3::from_cols(across, toward_sun.cross(across) * stretch, toward_sun).transpose()
}

/// A point's coordinates on the sun's axes, from the grid's corner.
pub fn sun_position(plan: &FramePlan, in_scene: DVec3) -> DVec3 {
    sun_from_scene(plan)
        * (in_scene.truncate() - plan.terrain.grid.origin).extend(in_scene.z * plan.viewpoint.exaggeration)
}

/// A map's depths start at the eye that it is computed for, so that they are precise near that.
pub fn view(plan: &FramePlan, key: MapKey) -> MapView {
    let cells_per_m = f64::from(-key.level).exp2();
    let scale = DVec3::new(cells_per_m, cells_per_m, 1.0);
    let exaggeration = DMat3::from_diagonal(DVec3::new(1.0, 1.0, plan.viewpoint.exaggeration));
    let first_sample = key.xy.as_dvec2() * (OBJECT_SHADOW_SAMPLES - 1) as f64;
    let origin = first_sample.extend(sun_position(plan, plan.viewpoint.camera.eye).z);
    let matrix = DMat3::from_diagonal(scale) * sun_from_scene(plan) * exaggeration;
    let map_from_scene = DAffine3::from_mat3_translation(matrix, sun_position(plan, DVec3::ZERO) * scale - origin);
    MapView { map_from_scene, samples: OBJECT_SHADOW_SAMPLES }
}

impl<S: Simd> CpuFrame<'_, S> {
    /// A map with no object in it has no samples.
    pub(super) fn object_shadow_map(&self, key: MapKey) -> Arc<LightMap<Option<ObjectShadowMap>>> {
        self.light_maps.object_shadows.get(key, self.light_maps.frame_number, |_| draw_object_shadows(self, key))
    }
}

fn draw_object_shadows<S: Simd>(frame: &CpuFrame<S>, key: MapKey) -> Option<ObjectShadowMap> {
    let view = view(frame.plan, key);
    let mut instances = frame.light_maps.casters.instances_in(&view).peekable();
    instances.peek()?;
    let mut depths = vec![f32::MIN; AREA.rows * AREA.width];
    let mut triangles = Vec::with_capacity(LANES);
    for (instance, map_from_mesh) in instances {
        if let Some((_, is_conifer)) = tree_crown(&instance.mesh) {
            draw_tree(frame, &view, &map_from_mesh, is_conifer, &mut depths);
            continue;
        }
        for_each_triangle(&instance.mesh, &map_from_mesh, view.samples, |corners, _| {
            triangles.push(corners);
            if triangles.len() == LANES {
                draw_triangles(frame.simd, &triangles, &mut depths);
                triangles.clear();
            }
        });
    }
    draw_triangles(frame.simd, &triangles, &mut depths);
    Some(ObjectShadowMap { depths, origin_m: sun_position(frame.plan, frame.plan.viewpoint.camera.eye).z })
}

/// The corners of up to 16 triangles in a map's view, as the rasteriser takes them. Its samples are at half pixels.
#[inline(always)]
pub fn map_corners<S: Simd, T>(simd: S, triangles: &[T], corners: impl Fn(&T) -> [Vec3; 3]) -> [Vector<S, 4>; 3] {
    [0, 1, 2].map(|corner| {
        Vector::from_items(simd, triangles, |triangle| {
            (corners(triangle)[corner] + Vec3::new(0.5, 0.5, 0.0)).extend(1.0).into()
        })
    })
}

#[simd]
fn draw_triangles<S: Simd>(simd: S, triangles: &[[Vec3; 3]], depths: &mut [f32]) {
    let corners = map_corners(simd, triangles, |corners| *corners);
    rasterize(
        &corners,
        first_lanes(simd, triangles.len()),
        AREA,
        Faces::Both,
        #[inline(always)]
        |fragments| {
            raise(depths, fragments.x, fragments.y, fragments.is_covered, fragments.depth);
        },
    );
}

#[inline(always)]
fn raise<S: Simd>(depths: &mut [f32], x: usize, y: usize, is_covered: Mask<S>, depth: Floats<S>) {
    let first = AREA.pixel_index(x, y);
    let old = load_packet(depth.simd, depths, first, AREA.width).bitcast::<Floats<S>>();
    store_packet(is_covered.select(old.max(depth), old).bitcast(), depths, first, AREA.width);
}

/// The sun sees a tree as its impostor, on a plane through the tree's centre.
#[simd]
fn draw_tree<S: Simd>(
    frame: &CpuFrame<S>,
    view: &MapView,
    map_from_mesh: &Affine3,
    is_conifer: bool,
    depths: &mut [f32],
) {
    let Some(impostors) = tree_impostors(true) else { return };
    let shaders = &frame.shaders;
    let globals = &frame.uniforms.globals;
    let axes = shaders.impostor_axes(frame.vector(globals.toward_sun / Vec3::new(1.0, 1.0, globals.exaggeration)));
    let layer = (shaders.impostor_layer(frame.splat(f32::from(is_conifer)), axes) + 0.5).floor();
    let map_from_scene = view.map_from_scene.matrix3.as_mat3();
    let height_m = map_from_mesh.matrix3.z_axis.length() / map_from_scene.z_axis.length();
    let [right, up] = [0, 1].map(|axis| map_from_scene * Vec3::from(axes.0[axis].lane(0)) * height_m);
    let center = map_from_mesh.transform_point3(Vec3::Z * 0.5);
    let impostor_from_map = Mat2::from_cols(right.truncate(), up.truncate()).inverse().transpose();
    let texels_per_cell = IMPOSTOR_SIZE.x as f32 / (2.0 * IMPOSTOR_HALF_WIDTH * right.truncate().length());
    let mip = (texels_per_cell as u32).max(1).ilog2().clamp(SHADOW_IMPOSTOR_MIP as u32, 6);
    let filter_width = frame.splat((1 << mip) as f32 / IMPOSTOR_SIZE.x as f32);

    let half_size = (right.abs() + up.abs()).truncate() * IMPOSTOR_HALF_WIDTH;
    let first = (center.truncate() - half_size).ceil().max(Vec2::ZERO).as_usizevec2();
    let end = (center.truncate() + half_size + 1.0).min(Vec2::splat(view.samples as f32)).as_usizevec2();
    for y in (first.y / PACKET_HEIGHT * PACKET_HEIGHT..end.y).step_by(PACKET_HEIGHT) {
        for x in (first.x / PACKET_WIDTH * PACKET_WIDTH..end.x).step_by(PACKET_WIDTH) {
            let from_center = pixel_centers(frame.simd, x, y) - frame.vector(center.truncate() + 0.5);
            let position = Vector([
                from_center.dot(frame.vector(impostor_from_map.x_axis)),
                from_center.dot(frame.vector(impostor_from_map.y_axis)),
            ]);
            let coverage =
                impostors.sample(layer, shaders.impostor_uv(position, frame.splat(mip as f32)), filter_width)[3];
            let is_inside = position[0].abs().max(position[1].abs()).simd_lt(IMPOSTOR_HALF_WIDTH);
            let depth = position.dot(frame.vector([right.z, up.z])) + center.z;
            raise(depths, x, y, is_inside & coverage.simd_gt(SHADOW_IMPOSTOR_COVERAGE), depth);
        }
    }
}
