//! Codes the meshes of one quality layer, with meshoptimizer's vertex and index codecs.
//!
//! A simplified mesh is one of the levels of detail that the renderer would draw, with its positions rounded to a part
//! of its error. An exact mesh keeps every bit, and the order of its triangles.

use std::ops::Range;

use escarp_tiles::{Material, Mesh, Vertex};
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::ModelInventory;
use crate::source::model::MAX_TRIANGLES;
use crate::source::packing::{ColumnReader, ColumnWriter};

/// A simplified mesh's texture coordinates are rounded to this, which is half a texel of the largest texture.
const UV_STEP: f32 = 1.0 / 4096.0;
/// A simplified mesh has at most this many steps along its diagonal.
const MAX_POSITION_STEPS: f32 = 65_536.0;

#[derive(Serialize, Deserialize)]
pub struct MeshRecord {
    /// The mesh's number in the model.
    pub index: u32,
    /// The number of its texture, and whether that texture's transparent texels are holes.
    pub texture: Option<(u32, bool)>,
    vertex_count: u32,
    triangle_count: u32,
    /// If this is given, positions and texture coordinates are whole numbers in place of floats.
    rounding: Option<VertexRounding>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct VertexRounding {
    origin: [f32; 3],
    step: f32,
}

/// A mesh as it was sent, before it is checked and prepared for drawing.
pub struct ReceivedMesh {
    pub record: MeshRecord,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl VertexRounding {
    fn new(mesh: &Mesh, level: usize) -> Self {
        let bounds = mesh.hierarchy.bounds();
        let step = (mesh.levels[level].error / 2.0).max(bounds.size().length() as f32 / MAX_POSITION_STEPS);
        Self { origin: bounds.min.as_vec3().into(), step }
    }

    fn pack(self, vertex: Vertex) -> Vertex {
        let as_bits = |steps: f32| f32::from_bits((steps.round() as i32).cast_unsigned());
        let position = ((vertex.position - Vec3::from(self.origin)) / self.step).map(as_bits);
        Vertex { position, uv: (vertex.uv / UV_STEP).map(as_bits), ..vertex }
    }

    fn unpack(self, vertex: Vertex) -> Vertex {
        let as_steps = |bits: f32| bits.to_bits().cast_signed() as f32;
        let position = Vec3::from(self.origin) + vertex.position.map(as_steps) * self.step;
        Vertex { position, uv: Vec2::map(vertex.uv, as_steps) * UV_STEP, ..vertex }
    }
}

/// The error of a simplified level of detail once it is rounded, in the mesh's units.
pub fn error(mesh: &Mesh, level: usize) -> f64 {
    f64::from(mesh.levels[level].error + VertexRounding::new(mesh, level).step * 3_f32.sqrt() / 2.0)
}

/// Writes meshes, each given by its index in the inventory and its level of detail.
pub fn put_meshes(writer: &mut ColumnWriter, inventory: &ModelInventory, meshes: &[(usize, usize)]) {
    let mut records = Vec::new();
    let mut all_vertices = Vec::new();
    let mut all_indices = Vec::new();
    for &(index, level) in meshes {
        let (mesh, _) = inventory.meshes[index];
        let rounding = (level > 0).then(|| VertexRounding::new(mesh, level));
        let mut indices = mesh.levels[level].indices.clone();
        if rounding.is_some() {
            meshopt::optimize_vertex_cache_in_place(&mut indices, mesh.vertices.len());
        }
        let vertices = meshopt::optimize_vertex_fetch(&mut indices, &mesh.vertices);
        let is_cut_out = matches!(mesh.material, Material::Textured { is_cut_out: true, .. });
        records.push(MeshRecord {
            index: index as u32,
            texture: inventory.texture_of(mesh).map(|texture| (texture, is_cut_out)),
            vertex_count: vertices.len() as u32,
            triangle_count: indices.len() as u32 / 3,
            rounding,
        });
        all_indices.extend(indices.iter().map(|index| index + all_vertices.len() as u32));
        all_vertices
            .extend(vertices.into_iter().map(|vertex| rounding.map_or(vertex, |rounding| rounding.pack(vertex))));
    }
    writer.put(&records);
    writer.put(&meshopt::encode_vertex_buffer(&all_vertices).expect("encoding cannot fail"));
    writer.put(&meshopt::encode_index_buffer(&all_indices, all_vertices.len()).expect("encoding cannot fail"));
}

/// Reads what [`put_meshes`] wrote.
pub fn take_meshes(reader: &mut ColumnReader) -> Option<Vec<ReceivedMesh>> {
    let records: Vec<MeshRecord> = reader.take_up_to(super::decoding::MAX_RECORD_BYTES)?;
    let total = |count: fn(&MeshRecord) -> u32| records.iter().map(|record| u64::from(count(record))).sum::<u64>();
    let triangle_count = total(|record| record.triangle_count);
    let vertex_count = total(|record| record.vertex_count);
    if triangle_count > MAX_TRIANGLES as u64 || vertex_count > 3 * triangle_count {
        return None;
    }
    let vertices: Vec<Vertex> =
        meshopt::decode_vertex_buffer(&reader.take::<Vec<u8>>()?, vertex_count as usize).ok()?;
    let indices: Vec<u32> =
        meshopt::decode_index_buffer(&reader.take::<Vec<u8>>()?, 3 * triangle_count as usize).ok()?;
    let mut vertex_range = 0..0;
    let mut index_range = 0..0;
    let advance = |range: &mut Range<usize>, count: u32| *range = range.end..range.end + count as usize;
    let to_mesh = |record: MeshRecord| {
        advance(&mut vertex_range, record.vertex_count);
        advance(&mut index_range, 3 * record.triangle_count);
        // Only the meshes of vector layers have rows.
        let unpack = |&vertex| Vertex { row: 0, ..record.rounding.map_or(vertex, |rounding| rounding.unpack(vertex)) };
        let within_mesh = |index: &u32| index.wrapping_sub(vertex_range.start as u32);
        ReceivedMesh {
            vertices: vertices[vertex_range.clone()].iter().map(unpack).collect(),
            indices: indices[index_range.clone()].iter().map(within_mesh).collect(),
            record,
        }
    };
    Some(records.into_iter().map(to_mesh).collect())
}
