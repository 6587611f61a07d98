//! Meshes made from polygons: extruded footprints, surfaces in space, and the box.

use std::sync::{Arc, LazyLock};

use glam::{DVec2, DVec3, Vec2};

use super::{Material, Mesh, Vertex};

/// A wall has the whole numbers of bays and storeys that come nearest to these.
pub const BAY_M: f64 = 3.4;
pub const STOREY_M: f64 = 3.2;

/// A building one unit each way on the middle of its base, with walls that run on a unit below.
pub static BLOCK: LazyLock<Arc<Mesh>> =
    LazyLock::new(|| unit_box(-1.0, Material::Facade { is_stretched: true }, [150, 148, 150]));
/// The same from its base up, and plain.
pub static CUBE: LazyLock<Arc<Mesh>> = LazyLock::new(|| unit_box(0.0, Material::Plain, [255; 3]));

fn unit_box(bottom: f64, material: Material, roof: [u8; 3]) -> Arc<Mesh> {
    let mut faces = Faces::default();
    let ring = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)].map(DVec2::from);
    for side in ring.windows(2) {
        faces.wall([side[0], side[1]], [bottom, 1.0], DVec2::new, ([255; 3], 0));
    }
    faces.polygon(&[ring.map(|corner| corner.extend(1.0)).into()], (roof, 0));
    Arc::new(faces.mesh(material).expect("a box has an area"))
}

/// Heights and places are from the mesh's origin.
pub struct Building<'a> {
    /// Closed.
    pub rings: &'a [Vec<DVec2>],
    /// Where the walls end, where the first storey begins, and the roof.
    pub levels: [f64; 3],
    pub wall: [u8; 3],
    pub roof: [u8; 3],
    pub row: u32,
}

/// A colour and a row.
type Finish = ([u8; 3], u32);

#[derive(Default)]
pub struct Faces {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl Faces {
    pub fn mesh(self, material: Material) -> Option<Mesh> {
        Mesh::new(self.vertices, &self.indices, material)
    }

    pub fn building(&mut self, building: &Building, mut ground: impl FnMut(DVec2) -> f64) {
        let [bottom, base, top] = building.levels;
        let storey_m = (top - base) / ((top - base) / STOREY_M).round().max(1.0);
        for side in building.rings.iter().flat_map(|ring| ring.windows(2)) {
            let bays = (side[0].distance(side[1]) / BAY_M + 0.3).floor();
            // On a slope, each wall's windows begin at the first storey that clears the ground.
            let buried = ((ground(side[0]).max(ground(side[1])) - base) / storey_m - 0.3).ceil();
            let uv = |end: f64, z: f64| DVec2::new(end * bays, (z - base) / storey_m - buried);
            self.wall([side[0], side[1]], [bottom, top], uv, (building.wall, building.row));
        }
        let roof: Vec<_> = building.rings.iter().map(|ring| ring.iter().map(|at| at.extend(top)).collect()).collect();
        self.polygon(&roof, (building.roof, building.row));
    }

    /// `uv` takes the end, 0 or 1, and the height.
    fn wall(&mut self, ends: [DVec2; 2], heights: [f64; 2], uv: impl Fn(f64, f64) -> DVec2, finish: Finish) {
        let normal = -(ends[1] - ends[0]).perp().extend(0.0);
        self.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| self.vertices.len() as u32 + corner));
        for (end, z) in [(0, heights[0]), (1, heights[0]), (1, heights[1]), (0, heights[1])] {
            self.vertices.push(vertex(ends[end].extend(z), normal, uv(end as f64, z).as_vec2(), finish));
        }
    }

    /// Closed rings in any plane: an outline, and its holes.
    pub fn polygon(&mut self, rings: &[Vec<DVec3>], finish: Finish) {
        let outline = &rings[0];
        let normal: DVec3 = outline.windows(2).map(|side| (side[0] - outline[0]).cross(side[1] - outline[0])).sum();
        let Some((across, up)) = normal.try_normalize().map(|it| it.any_orthonormal_pair()) else { return };
        let corners = || rings.iter().flat_map(|ring| &ring[1..]);
        let starts = rings.iter().scan(0, |count, ring| Some(std::mem::replace(count, *count + ring.len() as u32 - 1)));
        let (holes, mut triangles): (Vec<_>, _) = (starts.skip(1).collect(), Vec::new());
        earcut::Earcut::new().earcut(corners().map(|at| [at.dot(across), at.dot(up)]), &holes, &mut triangles);
        self.indices.extend(triangles.into_iter().map(|corner: u32| self.vertices.len() as u32 + corner));
        self.vertices.extend(corners().map(|&at| vertex(at, normal, Vec2::ZERO, finish)));
    }
}

fn vertex(at: DVec3, normal: DVec3, uv: Vec2, (color, row): Finish) -> Vertex {
    Vertex { uv, row, ..Vertex::new(at.as_vec3(), color).facing(normal.as_vec3()) }
}
