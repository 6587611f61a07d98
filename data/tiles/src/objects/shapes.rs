//! The built-in shapes of moving objects. Each is one mesh in metres, stands on its origin and faces along y. Its body is
//! white, so that it takes the object's colour.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, LazyLock};

use glam::{DAffine3, Vec3};

use super::{Instance, InstanceGroup, Material, Mesh, Vertex};

const BODY: [u8; 3] = [255; 3];
const GLASS: [u8; 3] = [60, 70, 85];
const TYRE: [u8; 3] = [30; 3];

type SharedShape = LazyLock<Arc<InstanceGroup>>;

pub static CAR: SharedShape = LazyLock::new(|| {
    let mut shape = ShapeBuilder::default();
    shape.add_block([0.9, -2.2, 2.2, 0.3], [0.86, -2.15, 2.05, 0.9], BODY);
    shape.add_block([0.84, -1.9, 1.0, 0.9], [0.7, -1.5, 0.3, 1.42], GLASS);
    shape.add_block([0.7, -1.5, 0.3, 1.42], [0.66, -1.45, 0.22, 1.48], BODY);
    shape.add_axles(&[-1.35, 1.35], 0.92, 0.32);
    shape.build()
});

pub static TRUCK: SharedShape = LazyLock::new(|| {
    let mut shape = ShapeBuilder::default();
    shape.add_block([1.25, -5.0, 2.6, 1.0], [1.25, -5.0, 2.6, 3.8], BODY);
    shape.add_block([1.2, 2.8, 5.0, 0.5], [1.2, 2.8, 5.0, 1.9], BODY);
    shape.add_block([1.2, 2.8, 5.0, 1.9], [1.12, 2.8, 4.7, 2.8], GLASS);
    shape.add_block([1.12, 2.8, 4.7, 2.8], [1.05, 2.8, 4.3, 3.1], BODY);
    shape.add_axles(&[-3.6, -2.3, 3.8], 1.26, 0.5);
    shape.build()
});

pub static AIRCRAFT: SharedShape = LazyLock::new(|| {
    let mut shape = ShapeBuilder::default();
    shape.add_block([1.0, -9.0, 13.0, 0.0], [1.7, -15.0, 15.0, 1.6], BODY);
    shape.add_block([1.7, -15.0, 15.0, 1.6], [1.0, -14.5, 12.0, 3.3], BODY);
    shape.add_block([0.3, -14.5, -9.5, 3.3], [0.1, -15.0, -13.5, 8.5], BODY);
    for side in [-1.0, 1.0] {
        shape.add_plate([(0.0, -2.0), (15.0 * side, -5.0), (15.0 * side, -3.5), (0.0, 5.0)], [1.0, 1.4]);
        shape.add_plate([(0.0, -14.0), (6.0 * side, -15.0), (6.0 * side, -14.0), (0.0, -10.5)], [2.3, 2.6]);
    }
    shape.build()
});

pub static BOX: SharedShape = LazyLock::new(|| {
    let mut shape = ShapeBuilder::default();
    shape.add_block([0.5, -0.5, 0.5, 0.0], [0.5, -0.5, 0.5, 1.0], BODY);
    shape.build()
});

pub static SPHERE: SharedShape = LazyLock::new(|| {
    const SECTORS: usize = 16;
    const RINGS: usize = 8;
    let vertex = |(sector, ring): (usize, usize)| {
        let (sin, cos) = (TAU * (sector % SECTORS) as f32 / SECTORS as f32).sin_cos();
        let (radius, z) = (PI * ring as f32 / RINGS as f32).sin_cos();
        let normal = Vec3::new(cos * radius, sin * radius, z);
        Vertex::new((normal + Vec3::Z) / 2.0, BODY).with_normal(normal)
    };
    let mut shape = ShapeBuilder::default();
    for (sector, ring) in (0..SECTORS * RINGS).map(|index| (index % SECTORS, index / SECTORS)) {
        shape.add_quad([(sector, ring), (sector + 1, ring), (sector + 1, ring + 1), (sector, ring + 1)].map(vertex));
    }
    shape.build()
});

pub static ARROW: SharedShape = LazyLock::new(|| {
    let mut shape = ShapeBuilder::default();
    for side in [-1.0, 1.0] {
        shape.add_plate([(0.0, -0.25), (0.35 * side, -0.5), (0.175 * side, 0.0), (0.0, 0.5)], [0.0, 0.15]);
    }
    shape.build()
});

/// A level rectangle that is centred on x: its half width, its back and front y, and its height.
type CrossSection = [f32; 4];

/// Collects triangles, three vertices to each.
#[derive(Default)]
struct ShapeBuilder(Vec<Vertex>);

impl ShapeBuilder {
    fn add_quad(&mut self, corners: [Vertex; 4]) {
        self.0.extend([0, 1, 2, 0, 2, 3].map(|corner| corners[corner]));
    }

    /// Adds the six flat faces between two quadrilaterals.
    fn add_solid(&mut self, bottom: [Vec3; 4], top: [Vec3; 4], color: [u8; 3]) {
        let side = |from: usize| [bottom[from], bottom[(from + 1) % 4], top[(from + 1) % 4], top[from]];
        for face in (0..4).map(side).chain([bottom, top]) {
            self.add_quad(face.map(|position| Vertex::new(position, color)));
        }
    }

    fn add_block(&mut self, bottom: CrossSection, top: CrossSection, color: [u8; 3]) {
        let corners = |[x, back, front, z]: CrossSection| {
            [(-x, back), (x, back), (x, front), (-x, front)].map(|(x, y)| Vec3::new(x, y, z))
        };
        self.add_solid(corners(bottom), corners(top), color);
    }

    fn add_plate(&mut self, outline: [(f32, f32); 4], heights: [f32; 2]) {
        let [bottom, top] = heights.map(|z| outline.map(|(x, y)| Vec3::new(x, y, z)));
        self.add_solid(bottom, top, BODY);
    }

    /// Adds one dark block for each pair of wheels.
    fn add_axles(&mut self, positions: &[f32], half_width: f32, radius: f32) {
        for y in positions {
            let section = |half_length: f32, z| [half_width, y - half_length, y + half_length, z];
            self.add_block(section(0.7 * radius, 0.0), section(radius, 1.8 * radius), TYRE);
        }
    }

    fn build(self) -> Arc<InstanceGroup> {
        let indices: Vec<_> = (0..self.0.len() as u32).collect();
        let mesh = Mesh::new(self.0, &indices, Material::Plain).expect("a shape has an area");
        Arc::new(InstanceGroup::new(Instance::new(Arc::new(mesh), DAffine3::IDENTITY, BODY, 0).into_iter().collect()))
    }
}
