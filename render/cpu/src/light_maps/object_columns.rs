//! Draws the objects around a light map from above. Each cell gets a *column*: a bottom, a top, and its sides' colours.

use std::f32::consts::PI;

use escarp_core::Rect;
use escarp_tiles::{Instance, Material};
use glam::{Affine3, DVec2, IVec2, Vec2, Vec3};

use super::casters::{MapView, for_each_triangle, tinted, tree_crown};
use super::grid::MAP_SAMPLES;
use super::heights::NO_HEIGHT;
use super::object_shadows::map_corners;
use crate::frame::CpuFrame;
use crate::raster::{BandArea, Faces, rasterize};
use crate::shaders::MEAN_TREE_BRIGHTNESS;
use crate::simd::*;

/// How far the columns reach beyond the map, in cells.
pub const COLUMN_MARGIN: usize = 32;
pub const COLUMNS_PER_SIDE: usize = MAP_SAMPLES + 2 * COLUMN_MARGIN;
const COLUMN_COUNT: usize = COLUMNS_PER_SIDE * COLUMNS_PER_SIDE;
const AREA: BandArea = BandArea { top: 0, rows: COLUMNS_PER_SIDE, width: COLUMNS_PER_SIDE };

pub struct ObjectColumns {
    pub bottoms: Vec<f32>,
    pub tops: Vec<f32>,
    /// The height up to which each column is in the shadow of the others.
    pub shadow_tops: Vec<f32>,
    /// The x and the y of the normal of the wall in each cell. They are zero where there is only a roof or a tree.
    normals: [Vec<f32>; 2],
    /// The sRGB colour of the side that the normal points to, and of the other side.
    colors: [Vec<u32>; 2],
    /// How far along the normal the outermost wall on each of those sides is.
    wall_offsets: Vec<[f32; 2]>,
}

/// A triangle in a map's view, and how far down it is solid.
struct ColumnTriangle {
    corners: [Vec3; 3],
    bottom: f32,
    color: u32,
}

fn to_word(color: Vec3) -> u32 {
    u32::from_le_bytes((color * 255.0 + 0.5).as_u8vec3().extend(255).to_array())
}

impl ObjectColumns {
    /// `None` if no object is near the map.
    pub fn draw<S: Simd>(frame: &CpuFrame<S>, view: &MapView) -> Option<Self> {
        let mut instances = frame.light_maps.casters.instances_in(view).peekable();
        instances.peek()?;
        let mut columns = Self {
            bottoms: vec![-NO_HEIGHT; COLUMN_COUNT],
            tops: vec![NO_HEIGHT; COLUMN_COUNT],
            shadow_tops: vec![NO_HEIGHT; COLUMN_COUNT],
            normals: [(); 2].map(|()| vec![0.0; COLUMN_COUNT]),
            colors: [(); 2].map(|()| vec![0; COLUMN_COUNT]),
            wall_offsets: vec![[0.0; 2]; COLUMN_COUNT],
        };
        let (mut roofs, mut walls) = (Vec::new(), Vec::new());
        let m_per_unit = Vec2::splat(view.map_from_scene.matrix3.x_axis.x.recip() as f32).extend(1.0);
        for (instance, map_from_mesh) in instances {
            if let Some((radius, _)) = tree_crown(&instance.mesh) {
                columns.draw_tree(instance, &map_from_mesh, radius);
                continue;
            }
            // A building is solid under its roof. A model may be a bridge.
            let is_building = matches!(instance.mesh.material, Material::Facade { .. });
            let base = is_building.then(|| instance.mesh.hierarchy.transformed_bounds(map_from_mesh)[0].z);
            for_each_triangle(&instance.mesh, &map_from_mesh, view.samples, |corners @ [a, b, c], color| {
                let normal = ((b - a) * m_per_unit).cross((c - a) * m_per_unit);
                let list = if 3.0 * normal.z.abs() > normal.length() { &mut roofs } else { &mut walls };
                let bottom = base.unwrap_or(a.z.min(b.z).min(c.z));
                list.push(ColumnTriangle { corners, bottom, color: to_word(tinted(color, instance.tint)) });
            });
        }
        roofs.chunks(LANES).for_each(|triangles| columns.draw_roofs(frame.simd, triangles));
        walls.iter().for_each(|triangle| columns.draw_wall(triangle));
        columns.cast_shadows(frame.simd, frame.uniforms.globals.toward_sun, m_per_unit.x);
        Some(columns)
    }

    #[simd]
    fn cast_shadows<S: Simd>(&mut self, _: S, toward_sun: Vec3, cell_m: f32) {
        let sunward = (toward_sun.truncate() * Vec2::new(1.0, -1.0)).normalize_or(Vec2::X);
        let rise_per_cell = cell_m * toward_sun.z / toward_sun.truncate().length().max(1e-4);
        let side = COLUMNS_PER_SIDE as i32;
        for distance in (2..COLUMNS_PER_SIDE as i32 / 2).step_by(2) {
            let step = (sunward * distance as f32).round().as_ivec2();
            let [first, end] = [(-step).max(IVec2::ZERO), (side - step).min(IVec2::splat(side))];
            for y in first.y..end.y {
                let shadows = &mut self.shadow_tops[(y * side + first.x) as usize..(y * side + end.x) as usize];
                for (shadow, top) in
                    shadows.iter_mut().zip(&self.tops[((y + step.y) * side + first.x + step.x) as usize..])
                {
                    *shadow = shadow.max(top - rise_per_cell * distance as f32);
                }
            }
        }
    }

    /// Makes a cell's column reach from `bottom` to `top`, and returns its index. `None` if there is no such cell.
    fn extend(&mut self, cell: IVec2, bottom: f32, top: f32) -> Option<usize> {
        let is_inside = cell.min_element() >= 0 && cell.max_element() < COLUMNS_PER_SIDE as i32;
        let index = is_inside.then(|| cell.y as usize * COLUMNS_PER_SIDE + cell.x as usize)?;
        self.bottoms[index] = self.bottoms[index].min(bottom);
        self.tops[index] = self.tops[index].max(top);
        Some(index)
    }

    /// A crown is an ellipsoid, a little smaller than the tree because light passes between its outer leaves.
    fn draw_tree(&mut self, tree: &Instance, map_from_mesh: &Affine3, radius: f32) {
        let center = map_from_mesh.transform_point3(Vec3::Z * 0.6);
        let radius_cells = 0.75 * radius * map_from_mesh.matrix3.x_axis.truncate().length();
        let half_height = 0.33 * map_from_mesh.matrix3.z_axis.z;
        let color = to_word(tinted([255; 4], tree.tint) * MEAN_TREE_BRIGHTNESS);
        let first = (center.truncate() - radius_cells).ceil().as_ivec2().max(IVec2::ZERO);
        let last = (center.truncate() + radius_cells).floor().as_ivec2().min(IVec2::splat(COLUMNS_PER_SIDE as i32));
        for cell in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))) {
            let reach =
                half_height * (1.0 - cell.as_vec2().distance_squared(center.truncate()) / radius_cells.powi(2)).sqrt();
            if let Some(index) = (reach > 0.0).then(|| self.extend(cell, center.z - reach, center.z + reach)).flatten()
            {
                self.colors.iter_mut().for_each(|colors| colors[index] = color);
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
                let top = load_packet(simd, &self.tops, first, AREA.width).bitcast::<Floats<S>>();
                let is_higher = fragments.is_covered & fragments.depth.simd_gt(top);
                let lowest = load_packet(simd, &self.bottoms, first, AREA.width).bitcast::<Floats<S>>();
                store_packet(
                    fragments.is_covered.select(lowest.min(bottom), lowest).bitcast(),
                    &mut self.bottoms,
                    first,
                    AREA.width,
                );
                store_packet(is_higher.select(fragments.depth, top).bitcast(), &mut self.tops, first, AREA.width);
                for colors in &mut self.colors {
                    let old = load_packet(simd, colors, first, AREA.width);
                    store_packet(is_higher.select(Words::splat(simd, color), old), colors, first, AREA.width);
                }
            },
        );
    }

    /// A wall covers no area from above, so its longest edge is drawn as a line. It replaces the colour of the roof,
    /// since it is the wall that the ground sees.
    fn draw_wall(&mut self, &ColumnTriangle { corners: [a, b, c], bottom, color }: &ColumnTriangle) {
        let edges = [[a, b], [b, c], [c, a]].map(|edge| edge.map(|corner| corner.truncate().as_dvec2()));
        let length = |[from, to]: &[DVec2; 2]| from.distance(*to);
        let longest = edges.into_iter().max_by(|a, b| length(a).total_cmp(&length(b)));
        let square = Rect { min: DVec2::NEG_ONE, max: DVec2::splat(COLUMNS_PER_SIDE as f64) };
        let Some([start, end]) = longest.and_then(|edge| square.clip(edge)).map(|ends| ends.map(|end| end.as_vec2()))
        else {
            return;
        };
        let own_normal = (end - start).perp().normalize_or(Vec2::X);
        let step_count = (2.0 * start.distance(end)) as u32 + 1;
        for point in (0..=step_count).map(|step| start.lerp(end, step as f32 / step_count as f32)) {
            let Some(index) = self.extend(point.round().as_ivec2(), bottom, a.z.max(b.z).max(c.z)) else { continue };
            let mut normal = Vec2::new(self.normals[0][index], self.normals[1][index]);
            // Of parallel walls in one cell, each side sees the outermost. A wall at another angle replaces them.
            if normal.dot(own_normal).abs() < (PI / 8.0).cos() {
                normal = own_normal;
                [self.normals[0][index], self.normals[1][index]] = normal.into();
                self.wall_offsets[index] = [f32::MIN; 2];
            }
            for (side, outward) in [normal, -normal].into_iter().enumerate() {
                let offset = outward.dot(point - point.round());
                if offset >= self.wall_offsets[index][side] {
                    (self.wall_offsets[index][side], self.colors[side][index]) = (offset, color);
                }
            }
        }
    }

    /// The sRGB colours of the 16 columns from `index`, and their outward normals, on the side that is seen by looking
    /// along the unit vector `sight`. A roof or a tree is taken to be round.
    #[inline(always)]
    pub fn sides_seen<S: Simd>(&self, simd: S, index: usize, sight: Vec2) -> (Vector<S, 3>, Vector<S, 2>) {
        let normal = Vector([load_floats(simd, &self.normals[0], index), load_floats(simd, &self.normals[1], index)]);
        let along_sight = normal.dot(Vector::splat(simd, sight));
        let color = along_sight
            .simd_lt(0.0)
            .select(load_words(simd, &self.colors[0], index), load_words(simd, &self.colors[1], index));
        let outward =
            Vector::select(along_sight.simd_eq(0.0), Vector::splat(simd, -0.7 * sight), normal * -along_sight.signum());
        (unpack_color(color).truncate(), outward)
    }
}
