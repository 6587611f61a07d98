//! The light that nearby objects take from the ground, and the light that they bounce to it.
//!
//! The objects around a map are drawn from above, which gives each cell a bottom, a top and a colour. Each sample then
//! looks outward in 16 directions, as in `ambient`, and adds up the elevations that those cells fill.

use std::sync::Arc;

use escarp_plan::FramePlan;
use escarp_tiles::Instance;
use glam::{Affine3, DAffine3, DMat3, DVec3, IVec2, Vec2, Vec3};

use super::ambient::{DIRECTIONS, direction};
use super::cache::{LightMap, TilesRead};
use super::casters::{MapView, for_each_triangle, tinted, tree_crown};
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapKey};
use super::heights::NO_HEIGHT;
use super::object_shadows::map_corners;
use super::radiance::pack_light;
use crate::frame::CpuFrame;
use crate::raster::{BandArea, Faces, rasterize};
use crate::shaders::MEAN_TREE_BRIGHTNESS;
use crate::simd::*;

/// The range of the widths of the maps' cells. Finer maps would not reach far enough, and coarser ones hold no house.
pub const OCCLUSION_CELL_M: [f64; 2] = [0.4, 8.0];
/// The fraction of its ambient light that the ground keeps at the foot of a long wall.
pub const LIGHT_BESIDE_WALL: f32 = 0.55;
/// The distances at which a sample looks, in cells.
const STEPS: [u8; 17] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20, 23, 26, 29, 32];
const MARGIN: usize = 32;
const SIDE: usize = MAP_SAMPLES + 2 * MARGIN;
const AREA: BandArea = BandArea { top: 0, rows: SIDE, width: SIDE };

pub fn view(plan: &FramePlan, key: MapKey) -> MapView {
    let cells_per_m = key.cell_m(&plan.terrain).recip();
    let scale = DVec3::new(cells_per_m, -cells_per_m, plan.viewpoint.exaggeration);
    let first_sample = (key.first_sample() - MARGIN as i32).as_dvec2();
    let translation = -(plan.terrain.grid.origin * scale.truncate() + first_sample).extend(0.0);
    MapView { map_from_scene: DAffine3::from_mat3_translation(DMat3::from_diagonal(scale), translation), samples: SIDE }
}

/// The objects around a map, seen from above.
struct ObjectColumns {
    bottoms: Vec<f32>,
    tops: Vec<f32>,
    /// Four bytes: the sRGB colour, and the angle of the wall's normal on the grid, in 254ths of a half turn. The last is
    /// [`NO_WALL`] for a roof or a tree.
    surfaces: Vec<u32>,
}

const NO_WALL: u8 = 255;

fn pack_surface(color: Vec3, wall: u8) -> u32 {
    u32::from_le_bytes((color * 255.0 + 0.5).as_u8vec3().extend(wall).to_array())
}

/// A triangle in a map's view, with the bottom of its object.
struct ColumnTriangle {
    corners: [Vec3; 3],
    bottom: f32,
    color: Vec3,
}

impl ObjectColumns {
    /// `None` if no object is near the map.
    fn draw<S: Simd>(frame: &CpuFrame<S>, view: &MapView) -> Option<Self> {
        let mut instances = frame.light_maps.casters.instances_in(view).peekable();
        instances.peek()?;
        let mut columns = Self {
            bottoms: vec![-NO_HEIGHT; SIDE * SIDE],
            tops: vec![NO_HEIGHT; SIDE * SIDE],
            surfaces: vec![0; SIDE * SIDE],
        };
        let (mut roofs, mut walls) = (Vec::new(), Vec::new());
        let m_per_cell = Vec3::new(1.0, 1.0, 0.0) / view.map_from_scene.matrix3.x_axis.x as f32 + Vec3::Z;
        for (instance, map_from_mesh) in instances {
            if let Some((radius, _)) = tree_crown(&instance.mesh) {
                columns.draw_tree(instance, &map_from_mesh, radius);
                continue;
            }
            let bottom = instance.mesh.hierarchy.transformed_bounds(map_from_mesh)[0].z;
            for_each_triangle(&instance.mesh, &map_from_mesh, SIDE, |corners @ [a, b, c], color| {
                let normal = ((b - a) * m_per_cell).cross((c - a) * m_per_cell);
                let list = if 3.0 * normal.z.abs() > normal.length() { &mut roofs } else { &mut walls };
                list.push(ColumnTriangle { corners, bottom, color: tinted(color, instance.tint) });
            });
        }
        roofs.chunks(LANES).for_each(|triangles| columns.draw_roofs(frame.simd, triangles));
        walls.iter().for_each(|triangle| columns.draw_wall(triangle));
        Some(columns)
    }

    fn add(&mut self, cell: IVec2, bottom: f32, top: f32, surface: u32) {
        if cell.min_element() >= 0 && cell.max_element() < SIDE as i32 {
            let index = cell.y as usize * SIDE + cell.x as usize;
            self.bottoms[index] = self.bottoms[index].min(bottom);
            self.tops[index] = self.tops[index].max(top);
            self.surfaces[index] = surface;
        }
    }

    /// A crown is an ellipsoid, a little smaller than the tree because light passes between its outer leaves.
    fn draw_tree(&mut self, tree: &Instance, map_from_mesh: &Affine3, radius: f32) {
        let center = map_from_mesh.transform_point3(Vec3::Z * 0.6);
        let radius_cells = 0.75 * radius * map_from_mesh.matrix3.x_axis.truncate().length();
        let half_height = 0.33 * map_from_mesh.matrix3.z_axis.z;
        let surface = pack_surface(tinted([255; 4], tree.tint) * MEAN_TREE_BRIGHTNESS, NO_WALL);
        let first = (center.truncate() - radius_cells).ceil().as_ivec2().max(IVec2::ZERO);
        let last = (center.truncate() + radius_cells).floor().as_ivec2().min(IVec2::splat(SIDE as i32));
        for cell in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))) {
            let squared = 1.0 - cell.as_vec2().distance_squared(center.truncate()) / radius_cells.powi(2);
            if squared > 0.0 {
                self.add(
                    cell,
                    center.z - half_height * squared.sqrt(),
                    center.z + half_height * squared.sqrt(),
                    surface,
                );
            }
        }
    }

    #[simd]
    fn draw_roofs<S: Simd>(&mut self, simd: S, triangles: &[ColumnTriangle]) {
        let corners = map_corners(simd, triangles, |triangle| triangle.corners);
        rasterize(
            &corners,
            first_lanes(simd, triangles.len()),
            AREA,
            Faces::Both,
            #[inline(always)]
            |fragments| {
                let ColumnTriangle { bottom, color, .. } = triangles[fragments.triangle];
                let first = AREA.pixel_index(fragments.x, fragments.y);
                let is_higher = fragments.is_covered
                    & fragments.depth.simd_gt(load_packet(simd, &self.tops, first, SIDE).bitcast::<Floats<S>>());
                let surface = Words::splat(simd, pack_surface(color, NO_WALL));
                let planes = [
                    bytemuck::cast_slice_mut(&mut self.tops),
                    bytemuck::cast_slice_mut(&mut self.bottoms),
                    &mut self.surfaces[..],
                ];
                for (plane, value) in
                    planes.into_iter().zip([fragments.depth.bitcast(), splat(simd, bottom).bitcast(), surface])
                {
                    store_packet(is_higher.select(value, load_packet(simd, plane, first, SIDE)), plane, first, SIDE);
                }
            },
        );
    }

    /// A wall covers no area from above, so its longest edge is drawn as a line. It replaces the colour of the roof,
    /// since it is the wall that the ground sees.
    fn draw_wall(&mut self, &ColumnTriangle { corners: [a, b, c], bottom, color }: &ColumnTriangle) {
        let edges = [[a, b], [b, c], [c, a]].map(|edge| edge.map(Vec3::truncate));
        let length = |[from, to]: &[Vec2; 2]| from.distance(*to);
        let Some([from, to]) = edges.into_iter().max_by(|a, b| length(a).total_cmp(&length(b))) else { return };
        let square = escarp_core::Rect { min: glam::DVec2::NEG_ONE, max: glam::DVec2::splat(SIDE as f64) };
        let Some([start, end]) =
            square.clip([from.as_dvec2(), to.as_dvec2()]).map(|ends| ends.map(|end| end.as_vec2()))
        else {
            return;
        };
        let half_turns = ((to - from).perp().to_angle() / std::f32::consts::PI).rem_euclid(1.0);
        let surface = pack_surface(color, (half_turns * 254.0) as u8);
        let step_count = (2.0 * start.distance(end)) as u32 + 1;
        for step in 0..=step_count {
            self.add(
                start.lerp(end, step as f32 / step_count as f32).round().as_ivec2(),
                bottom,
                a.z.max(b.z).max(c.z),
                surface,
            );
        }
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
    let lit = LitColumns::new(frame, columns);

    let mut map = Box::new([0; MAP_LENGTH]);
    for first in (0..MAP_LENGTH).step_by(LANES) {
        let on_terrain = key.positions_in_ancestor(simd, terrain_key.level, first);
        let ground = on_terrain.sample_floats(heights);
        let index = (first / MAP_SAMPLES + MARGIN) * SIDE + first % MAP_SAMPLES + MARGIN;
        let mut hidden = frame.splat(0.0);
        // The light that would be bounced if the irradiance were one, from all the objects and from their sunlit sides.
        let [mut from_ambient, mut from_sun] = [Vector::<S, 3>::zero(simd); 2];
        for steps in &steps {
            // The squared sines of the lowest and the highest elevation that are filled so far.
            let [mut lowest, mut highest] = [frame.splat(1.0), frame.splat(0.0)];
            for &step in steps {
                let index = index.wrapping_add_signed(step.y as isize * SIDE as isize + step.x as isize);
                let top = load_floats(simd, &columns.tops, index) - ground;
                if !top.simd_gt(0.0).any_true() {
                    continue;
                }
                // The face of a column is half a cell nearer than its centre.
                let squared_m = ((step.length() - 0.5) * cell_m).powi(2);
                let [top, bottom] =
                    [top.max(0.0), (load_floats(simd, &columns.bottoms, index) - ground).max(0.0).min(top.max(0.0))];
                let [high, low] =
                    [top * top / top.mul_add(top, squared_m), bottom * bottom / bottom.mul_add(bottom, squared_m)];
                let filled = high - low - (high.min(highest) - low.max(lowest)).max(0.0);
                let is_object = high.simd_gt(low);
                [lowest, highest] = [is_object.select(lowest.min(low), lowest), highest.max(high.masked(is_object))];
                // Objects fade out toward the last step, so that their effect has no edge.
                let weight = filled
                    * ((1.0 - (step.length_squared() / (MARGIN as f32 + 2.0).powi(2)).powi(2)) / DIRECTIONS as f32);
                let (albedo, sun_cosine) = lit.seen_along(simd, index, step);
                hidden += weight;
                from_ambient = albedo.mul_add(weight, from_ambient);
                from_sun = albedo.mul_add(weight * sun_cosine, from_sun);
            }
        }
        let side = frame.vector(Vec3::X);
        let ambient = frame.shaders.irradiance(side, frame.splat(0.0), frame.shaders.unoccluded_ambient(side));
        let sun = frame.vector(frame.uniforms.light.sun_irradiance) * shadows.visibility(&on_terrain, frame.splat(0.0));
        let bounced = (from_ambient * ambient + from_sun * sun) * f32::from(plan.light.has_color_bleeding);
        // A sample inside an object is blended with those outside it, so it must not be darker than they are.
        let is_inside = load_floats(simd, &columns.tops, index).simd_gt(ground)
            & load_floats(simd, &columns.bottoms, index).simd_lt(ground + 0.5);
        let share = is_inside.select(((1.0 - LIGHT_BESIDE_WALL) / hidden).min(1.0), frame.splat(1.0));
        pack_light(bounced * share, 1.0 - hidden * share).store_slice(&mut map[first..first + LANES]);
    }
    map
}

/// The columns' surfaces, unpacked.
struct LitColumns {
    albedos: [Vec<f32>; 3],
    /// A wall's normal on the grid, to either side. It is zero where there is no wall.
    normals: [Vec<f32>; 2],
    /// The horizontal part of the direction to the sun, on the grid.
    sunward: Vec2,
}

impl LitColumns {
    #[inline(always)]
    fn new<S: Simd>(frame: &CpuFrame<S>, columns: &ObjectColumns) -> Self {
        let mut planes = [(); 5].map(|()| Vec::with_capacity(SIDE * SIDE));
        for first in (0..SIDE * SIDE).step_by(LANES) {
            let surface = unpack_color(load_words(frame.simd, &columns.surfaces, first));
            let Vector([red, green, blue]) = frame.shaders.linear_from_srgb(surface.truncate());
            let (angle, is_wall) = (surface[3] * (std::f32::consts::PI * 255.0 / 254.0), surface[3].simd_lt(0.999));
            for (plane, lanes) in
                planes.iter_mut().zip([red, green, blue, angle.cos().masked(is_wall), angle.sin().masked(is_wall)])
            {
                plane.extend_from_slice(lanes.as_slice());
            }
        }
        let [red, green, blue, east, south] = planes;
        let sunward = frame.uniforms.globals.toward_sun.truncate() * Vec2::new(1.0, -1.0);
        Self { albedos: [red, green, blue], normals: [east, south], sunward }
    }

    /// The albedos of 16 columns, and the cosine of the sun on the side that is seen by looking along `sight`.
    #[inline(always)]
    fn seen_along<S: Simd>(&self, simd: S, index: usize, sight: Vec2) -> (Vector<S, 3>, Floats<S>) {
        let [red, green, blue] = &self.albedos;
        let albedo =
            Vector([load_floats(simd, red, index), load_floats(simd, green, index), load_floats(simd, blue, index)]);
        let normal = Vector([load_floats(simd, &self.normals[0], index), load_floats(simd, &self.normals[1], index)]);
        let on_wall = normal.dot(Vector::splat(simd, self.sunward)) * -normal.dot(Vector::splat(simd, sight)).signum();
        let on_other = splat(simd, -0.7 * sight.normalize().dot(self.sunward));
        (albedo, normal.dot(normal).simd_gt(0.5).select(on_wall, on_other).max(0.0))
    }
}
