//! A mesh of two-sided triangles, with simplified levels of detail and a BVH for ray tracing.

use std::sync::{Arc, LazyLock};

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::{Bvh, Material, Species, TextureWrap};

/// A mesh with fewer triangles than this is not worth simplifying.
const MIN_TRIANGLES_TO_SIMPLIFY: usize = 48;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    /// The unit normal scaled by 127, or zero for flat shading. The fourth component holds the
    /// [texture's wrap modes](Self::with_texture_wrap).
    pub normal: [i8; 4],
    pub uv: Vec2,
    /// sRGB with alpha.
    pub color: [u8; 4],
    /// Added to the instance's row to identify the feature, in a mesh that holds many features.
    pub row: u32,
}

impl Vertex {
    pub fn new(position: Vec3, [red, green, blue]: [u8; 3]) -> Self {
        Self { position, color: [red, green, blue, 255], ..Self::default() }
    }

    /// The same vertex with the given normal, which need not have unit length.
    pub fn with_normal(self, normal: Vec3) -> Self {
        let scaled = (normal.normalize_or_zero() * 127.0).round().extend(self.normal[3].into());
        Self { normal: scaled.to_array().map(|component| component as i8), ..self }
    }

    /// The same vertex with wrap modes for its two texture coordinates. All the vertices of a mesh must have the same.
    ///
    /// They are not in the mesh's [`Material`], because that is a released type that cannot gain a field.
    pub fn with_texture_wrap(mut self, [u, v]: [TextureWrap; 2]) -> Self {
        self.normal[3] = (u as i8) << 2 | v as i8;
        self
    }

    pub fn texture_wrap(&self) -> [TextureWrap; 2] {
        let numbers = [self.normal[3] >> 2, self.normal[3] & 3];
        numbers.map(|number| TextureWrap::ALL.get(number as usize).copied().unwrap_or_default())
    }
}

/// One level of detail of a [`Mesh`]. All levels share the mesh's vertices.
pub struct MeshLod {
    pub indices: Vec<u32>,
    /// The geometric error relative to the full mesh, in the mesh's units.
    pub error: f32,
}

pub struct Mesh {
    /// A unique id, by which the renderer tracks what it has uploaded.
    pub serial: u64,
    pub material: Material,
    pub vertices: Vec<Vertex>,
    /// The levels of detail, starting with the full mesh.
    pub levels: Vec<MeshLod>,
    /// Each triangle's three vertex indices and packed colour, in the order of the BVH's leaves.
    pub triangles: Vec<[u32; 4]>,
    /// The bounding volume hierarchy over `triangles`.
    pub hierarchy: Bvh,
    /// The mean sRGB colour of the triangles, weighted by area.
    pub mean_color: [u8; 3],
}

impl Mesh {
    /// Welds equal vertices, and drops triangles that have no area or an invalid vertex. `None` if no triangle is left.
    pub fn new(vertices: Vec<Vertex>, indices: &[u32], material: Material) -> Option<Self> {
        let doubled_area = |corners: &[u32; 3]| {
            let position = |index: u32| vertices.get(index as usize).map_or(Vec3::NAN, |vertex| vertex.position);
            let [a, b, c] = corners.map(position);
            Some((b - a).cross(c - a).length()).filter(|area| area.is_normal())
        };
        let (valid, areas): (Vec<[u32; 3]>, Vec<f32>) =
            indices.as_chunks().0.iter().filter_map(|corners| Some((*corners, doubled_area(corners)?))).unzip();
        if valid.is_empty() {
            return None;
        }
        let (count, remap) = meshopt::generate_vertex_remap(&vertices, Some(valid.as_flattened()));
        let indices = meshopt::remap_index_buffer(Some(valid.as_flattened()), count, &remap);
        let vertices = meshopt::remap_vertex_buffer(&vertices, count, &remap);

        let with_color = |&[a, b, c]: &[u32; 3]| {
            let color = triangle_color([a, b, c].map(|index| vertices[index as usize]), &material);
            [a, b, c, u32::from_le_bytes(color)]
        };
        let mut triangles: Vec<_> = indices.as_chunks().0.iter().map(with_color).collect();
        let weighted_color = |(triangle, &area): (&[u32; 4], &f32)| {
            glam::DVec4::from(triangle[3].to_le_bytes().map(f64::from)) * f64::from(area)
        };
        let color_sum: glam::DVec4 = triangles.iter().zip(&areas).map(weighted_color).sum();
        let hierarchy = Bvh::build(&mut triangles, 4, |triangle| {
            let [a, b, c] = [0, 1, 2].map(|corner| vertices[triangle[corner] as usize].position);
            [a.min(b).min(c), a.max(b).max(c)]
        });
        // Every alpha is 255, so the sum of the alphas is 255 times the sum of the weights.
        let mean_color = (color_sum.truncate() / color_sum.w * 255.0 + 0.5).to_array().map(|channel| channel as u8);
        // Facades are not simplified, because that would distort their rows of windows.
        let levels = build_lods(&vertices, indices, !matches!(material, Material::Facade { .. }));
        Some(Self { serial: super::next_serial(), material, vertices, levels, triangles, hierarchy, mean_color })
    }

    /// The shared mesh of a tree species: a quad that the shader turns to face the camera. The vertex positions are
    /// corners of the tree's bounding box, so that the mesh's bounds enclose the crown.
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

    /// The corner positions of each triangle of the full mesh.
    pub fn faces(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(|&[a, b, c, _]| [a, b, c].map(|corner| self.vertices[corner as usize].position))
    }

    /// The wrap modes of the two texture coordinates.
    pub fn texture_wrap(&self) -> [TextureWrap; 2] {
        self.vertices.first().map(Vertex::texture_wrap).unwrap_or_default()
    }

    /// The size in main memory.
    pub fn bytes(&self) -> usize {
        let index_bytes: usize = self.levels.iter().map(|level| size_of_val(&level.indices[..])).sum();
        size_of_val(&self.vertices[..])
            + index_bytes
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.hierarchy.nodes[..])
    }

    /// The nearest intersection with a ray: its distance in multiples of `direction`, and the triangle's
    /// [row](Vertex::row).
    pub fn raycast(&self, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> {
        let (distance, triangle) = self.nearest_triangle(origin, direction)?;
        Some((distance, self.vertices[self.triangles[triangle][0] as usize].row))
    }

    /// Like [`Self::raycast`], but with the index in [`Self::triangles`] of the triangle that is hit.
    pub fn nearest_triangle(&self, origin: Vec3, direction: Vec3) -> Option<(f32, usize)> {
        // The Möller-Trumbore ray-triangle intersection, with the paper's variable names p, q, u and v.
        let intersect = |index: usize| {
            let [a, b, c] = [0, 1, 2].map(|corner| self.vertices[self.triangles[index][corner] as usize]);
            let ab = b.position - a.position;
            let ac = c.position - a.position;
            let from_a = origin - a.position;
            let p = direction.cross(ac);
            let q = from_a.cross(ab);
            let [u, v, distance] = (Vec3::new(from_a.dot(p), direction.dot(q), ac.dot(q)) / ab.dot(p)).to_array();
            (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some((distance, index))
        };
        match self.material {
            Material::Foliage(_) => {
                // A tree is treated as an ellipsoid around its crown, and is hit where the ray is nearest the centre.
                let to_crown = Vec3::Z * 0.55 - origin;
                let distance = to_crown.dot(direction) / direction.length_squared();
                let radius = self.vertices[0].position.x.abs() * 0.8;
                let offset_in_radii = (direction * distance - to_crown) / Vec3::new(radius, radius, 0.45);
                (offset_in_radii.length() < 1.0 && distance > 0.0).then_some((distance, 0))
            }
            _ => self
                .hierarchy
                .items_along_ray(origin, direction)
                .filter_map(intersect)
                .min_by(|a, b| a.0.total_cmp(&b.0)),
        }
    }
}

/// The mean of a triangle's vertex colours, multiplied by the texture at the triangle's centroid.
fn triangle_color(corners: [Vertex; 3], material: &Material) -> [u8; 4] {
    let texel = match material {
        Material::Textured { picture: texture, .. } => {
            let centroid = corners.iter().map(|corner| corner.uv).sum::<Vec2>() / 3.0;
            texture.wrapped_texel(centroid, corners[0].texture_wrap())
        }
        _ => [255; 4],
    };
    let channel = |index: usize| {
        let vertex_sum: u32 = corners.iter().map(|corner| u32::from(corner.color[index])).sum();
        (vertex_sum * u32::from(texel[index]) / (3 * 255)) as u8
    };
    [channel(0), channel(1), channel(2), 255]
}

/// Builds the levels of detail with Garland and Heckbert's quadric error metric. Each level has about a third of the
/// triangles of the previous level.
fn build_lods(vertices: &[Vertex], indices: Vec<u32>, may_simplify: bool) -> Vec<MeshLod> {
    let positions = VertexDataAdapter::new(bytemuck::cast_slice(vertices), size_of::<Vertex>(), 0)
        .expect("a vertex begins with its position");
    let coarser = |level: &MeshLod| {
        let count = level.indices.len();
        if !may_simplify || count < 3 * MIN_TRIANGLES_TO_SIMPLIFY {
            return None;
        }
        let mut error = 0.0;
        let options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive;
        let indices = meshopt::simplify(&level.indices, &positions, count / 3, f32::MAX, options, Some(&mut error));
        (1..count * 3 / 4).contains(&indices.len()).then_some(MeshLod { indices, error: level.error + error })
    };
    std::iter::successors(Some(MeshLod { indices, error: 0.0 }), coarser).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dome(side: u32) -> Mesh {
        let vertex = |index: u32| {
            let xy = Vec2::new((index % side) as f32, (index / side) as f32) / (side - 1) as f32 * 2.0 - 1.0;
            Vertex::new(xy.extend(2.0 - xy.length_squared()), [200, 100, 0])
        };
        let cell = |first: u32| [first, first + 1, first + side, first + 1, first + side + 1, first + side];
        let indices: Vec<_> = (0..side * (side - 1)).filter(|index| index % side < side - 1).flat_map(cell).collect();
        Mesh::new((0..side * side).map(vertex).collect(), &indices, Material::Plain).unwrap()
    }

    #[test]
    fn each_level_of_detail_has_fewer_triangles_and_stays_near_its_stated_error() {
        let mesh = dome(60);
        assert!(mesh.levels.len() >= 4 && mesh.mean_color == [200, 100, 0]);
        for pair in mesh.levels.windows(2) {
            assert!(pair[1].indices.len() < pair[0].indices.len() / 2);
            for corners in pair[1].indices.chunks(3) {
                let middle = corners.iter().map(|&index| mesh.vertices[index as usize].position).sum::<Vec3>() / 3.0;
                let height = 2.0 - middle.truncate().length_squared() - middle.z;
                let distance = height / (1.0 + 4.0 * middle.truncate().length_squared()).sqrt();
                assert!(distance < 2.5 * pair[1].error + 1e-3, "{distance} against {}", pair[1].error);
            }
        }
    }

    #[test]
    fn a_ray_hits_the_surface_from_either_side() {
        let mesh = dome(60);
        for xy in [Vec2::new(0.013, 0.4), Vec2::new(-0.77, 0.31), Vec2::new(0.9, -0.95)] {
            let height = 2.0 - xy.length_squared();
            assert!((mesh.raycast(xy.extend(5.0), Vec3::NEG_Z).unwrap().0 - (5.0 - height)).abs() < 1e-3);
            assert!((mesh.raycast(xy.extend(-1.0), Vec3::Z).unwrap().0 - (1.0 + height)).abs() < 1e-3);
        }
        assert_eq!(mesh.raycast(Vec3::new(1.1, 0.0, 5.0), Vec3::NEG_Z), None);
    }
}
