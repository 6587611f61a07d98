//! A mesh of two-sided triangles, with its simplified levels and a hierarchy for rays.

use std::sync::{Arc, LazyLock};

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::{Hierarchy, Material, Species};

/// A mesh with fewer triangles than this is not worth simplifying.
const SIMPLE_ENOUGH: usize = 48;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    /// Zero where each triangle is flat.
    pub normal: [i8; 4],
    pub uv: Vec2,
    /// sRGB.
    pub color: [u8; 4],
    /// Added to the instance's row, in a mesh that holds many features.
    pub row: u32,
}

impl Vertex {
    pub fn new(position: Vec3, [red, green, blue]: [u8; 3]) -> Self {
        Self { position, color: [red, green, blue, 255], ..Self::default() }
    }

    pub fn facing(self, normal: Vec3) -> Self {
        Self { normal: (normal.normalize_or_zero() * 127.0).round().extend(0.0).to_array().map(|it| it as i8), ..self }
    }
}

pub struct Level {
    pub indices: Vec<u32>,
    /// How far it strays from the whole mesh, in the mesh's units.
    pub error: f32,
}

pub struct Mesh {
    pub serial: u64,
    pub material: Material,
    pub vertices: Vec<Vertex>,
    /// The whole mesh first.
    pub levels: Vec<Level>,
    /// The three corners of each and its packed colour, in the order of the hierarchy.
    pub triangles: Vec<[u32; 4]>,
    pub hierarchy: Hierarchy,
    /// sRGB, by area.
    pub mean_color: [u8; 3],
}

impl Mesh {
    /// Equal vertices are welded, and triangles with no area or a bad corner are dropped. `None` if none is left.
    pub fn new(vertices: Vec<Vertex>, indices: &[u32], material: Material) -> Option<Self> {
        let doubled_area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|it| vertices.get(it as usize).map_or(Vec3::NAN, |vertex| vertex.position));
            Some((b - a).cross(c - a).length()).filter(|area| area.is_normal())
        };
        let (sound, areas): (Vec<[u32; 3]>, Vec<f32>) =
            indices.as_chunks().0.iter().filter_map(|it| Some((*it, doubled_area(it)?))).unzip();
        if sound.is_empty() {
            return None;
        }
        let (count, remap) = meshopt::generate_vertex_remap(&vertices, Some(sound.as_flattened()));
        let indices = meshopt::remap_index_buffer(Some(sound.as_flattened()), count, &remap);
        let vertices = meshopt::remap_vertex_buffer(&vertices, count, &remap);

        let colored = |&[a, b, c]: &[u32; 3]| {
            [a, b, c, u32::from_le_bytes(color_of([a, b, c].map(|it| vertices[it as usize]), &material))]
        };
        let mut triangles: Vec<_> = indices.as_chunks().0.iter().map(colored).collect();
        let weighted =
            |(it, &area): (&[u32; 4], &f32)| glam::DVec4::from(it[3].to_le_bytes().map(f64::from)) * f64::from(area);
        let sum: glam::DVec4 = triangles.iter().zip(&areas).map(weighted).sum();
        let hierarchy = Hierarchy::over(&mut triangles, 4, |triangle| {
            let [a, b, c] = [0, 1, 2].map(|corner| vertices[triangle[corner] as usize].position);
            [a.min(b).min(c), a.max(b).max(c)]
        });
        let mean_color = (sum.truncate() / sum.w * 255.0 + 0.5).to_array().map(|it| it as u8);
        // Simplifying a facade would bend its rows of windows.
        let levels = levels(&vertices, indices, !matches!(material, Material::Facade { .. }));
        Some(Self { serial: super::serial(), material, vertices, levels, triangles, hierarchy, mean_color })
    }

    /// The one mesh of a species: a square that the shader turns to the eye. Its corners span the crown.
    pub fn tree(species: Species) -> Arc<Self> {
        static TREES: LazyLock<[Arc<Mesh>; 2]> = LazyLock::new(|| {
            [(Species::Broadleaf, 0.48), (Species::Conifer, 0.26)].map(|(species, radius)| {
                let corner = |[u, v, x, y, z]: [f32; 5]| Vertex {
                    uv: Vec2::new(u, v),
                    ..Vertex::new(Vec3::new(x * radius, y * radius, z), [255; 3])
                };
                let corners =
                    [[-1., -1., -1., -1., 0.], [1., -1., 1., 1., 0.], [1., 1., 1., -1., 1.], [-1., 1., -1., 1., 1.]];
                let mesh = Mesh::new(corners.map(corner).into(), &[0, 1, 2, 0, 2, 3], Material::Foliage(species));
                Arc::new(mesh.expect("the square has an area"))
            })
        });
        TREES[species as usize].clone()
    }

    pub fn faces(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(|&[a, b, c, _]| [a, b, c].map(|corner| self.vertices[corner as usize].position))
    }

    /// In main memory.
    pub fn bytes(&self) -> usize {
        let indices: usize = self.levels.iter().map(|level| size_of_val(&level.indices[..])).sum();
        size_of_val(&self.vertices[..])
            + indices
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.hierarchy.nodes[..])
    }

    /// The nearest triangle that a ray meets: how many lengths of `direction` away, and its row.
    pub fn hit(&self, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> {
        // Möller and Trumbore's test.
        let meets = |index: usize| {
            let [a, b, c] = [0, 1, 2].map(|corner| self.vertices[self.triangles[index][corner] as usize]);
            let (ab, ac, from_a) = (b.position - a.position, c.position - a.position, origin - a.position);
            let (p, q) = (direction.cross(ac), from_a.cross(ab));
            let [u, v, distance] = (Vec3::new(from_a.dot(p), direction.dot(q), ac.dot(q)) / ab.dot(p)).to_array();
            (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some((distance, a.row))
        };
        match self.material {
            Material::Foliage(_) => {
                let to_crown = Vec3::Z * 0.55 - origin;
                let distance = to_crown.dot(direction) / direction.length_squared();
                let radius = self.vertices[0].position.x.abs() * 0.8;
                (((direction * distance - to_crown) / Vec3::new(radius, radius, 0.45)).length() < 1.0 && distance > 0.0)
                    .then_some((distance, 0))
            }
            _ => self.hierarchy.along(origin, direction).filter_map(meets).min_by(|a, b| a.0.total_cmp(&b.0)),
        }
    }
}

fn color_of(corners: [Vertex; 3], material: &Material) -> [u8; 4] {
    let texel = match material {
        Material::Textured { picture, .. } => picture.texel(corners.iter().map(|it| it.uv).sum::<Vec2>() / 3.0),
        _ => [255; 4],
    };
    let channel = |index: usize| {
        (corners.iter().map(|it| u32::from(it.color[index])).sum::<u32>() * u32::from(texel[index]) / 765) as u8
    };
    [channel(0), channel(1), channel(2), 255]
}

/// Each level has about a third of the triangles of the last, by Garland and Heckbert's quadric error.
fn levels(vertices: &[Vertex], indices: Vec<u32>, simplifies: bool) -> Vec<Level> {
    let positions = VertexDataAdapter::new(bytemuck::cast_slice(vertices), size_of::<Vertex>(), 0)
        .expect("a vertex begins with its position");
    let coarser = |level: &Level| {
        let (count, mut error) = (level.indices.len(), 0.0);
        if !simplifies || count < 3 * SIMPLE_ENOUGH {
            return None;
        }
        let options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive;
        let indices = meshopt::simplify(&level.indices, &positions, count / 3, f32::MAX, options, Some(&mut error));
        (1..count * 3 / 4).contains(&indices.len()).then_some(Level { indices, error: level.error + error })
    };
    std::iter::successors(Some(Level { indices, error: 0.0 }), coarser).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dome(side: u32) -> Mesh {
        let vertex = |index: u32| {
            let at = Vec2::new((index % side) as f32, (index / side) as f32) / (side - 1) as f32 * 2.0 - 1.0;
            Vertex::new(at.extend(2.0 - at.length_squared()), [200, 100, 0])
        };
        let cell = |at: u32| [at, at + 1, at + side, at + 1, at + side + 1, at + side];
        let indices: Vec<_> = (0..side * (side - 1)).filter(|at| at % side < side - 1).flat_map(cell).collect();
        Mesh::new((0..side * side).map(vertex).collect(), &indices, Material::Plain).unwrap()
    }

    #[test]
    fn each_level_is_smaller_and_keeps_near_its_stated_error() {
        let mesh = dome(60);
        assert!(mesh.levels.len() >= 4 && mesh.mean_color == [200, 100, 0]);
        for pair in mesh.levels.windows(2) {
            assert!(pair[1].indices.len() < pair[0].indices.len() / 2);
            for corners in pair[1].indices.chunks(3) {
                let middle = corners.iter().map(|&it| mesh.vertices[it as usize].position).sum::<Vec3>() / 3.0;
                let height = 2.0 - middle.truncate().length_squared() - middle.z;
                let distance = height / (1.0 + 4.0 * middle.truncate().length_squared()).sqrt();
                assert!(distance < 2.5 * pair[1].error + 1e-3, "{distance} against {}", pair[1].error);
            }
        }
    }

    #[test]
    fn a_ray_finds_the_surface_from_either_side() {
        let mesh = dome(60);
        for at in [Vec2::new(0.013, 0.4), Vec2::new(-0.77, 0.31), Vec2::new(0.9, -0.95)] {
            let height = 2.0 - at.length_squared();
            assert!((mesh.hit(at.extend(5.0), Vec3::NEG_Z).unwrap().0 - (5.0 - height)).abs() < 1e-3);
            assert!((mesh.hit(at.extend(-1.0), Vec3::Z).unwrap().0 - (1.0 + height)).abs() < 1e-3);
        }
        assert_eq!(mesh.hit(Vec3::new(1.1, 0.0, 5.0), Vec3::NEG_Z), None);
    }
}
