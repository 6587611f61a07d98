//! One buffer that holds every mesh and instance group in use. Both the rasteriser and the ray tracer read it.
//! `shaders/object_rays.wgsl` describes the layout.
//!
//! The buffer is filled from the front. When it is full it is emptied, and whatever is still in use is written again.

use bytemuck::Pod;
use escarp_data::objects::{Bvh, InstanceGroup, Material, Mesh, Species, UNIT_CUBE};
use glam::{Affine3, Vec4};
use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::Gpu;

/// Addresses in the buffer count units of this size.
const UNIT_BYTES: usize = 16;
const INITIAL_BYTES: usize = 1 << 16;
const MAX_BYTES: u64 = 1 << 30;

/// Where a mesh is in the buffer.
pub struct MeshAllocation {
    /// The address of the mesh's BVH header.
    address: u32,
    pub first_vertex: i32,
    /// The first index of each level of detail.
    pub first_indices: Vec<u32>,
}

pub struct GeometryBuffer {
    pub buffer: wgpu::Buffer,
    /// The address of the BVH over all groups, or zero if there are no groups.
    pub top_bvh_address: u32,
    /// The address of the first free unit.
    used_units: u32,
    /// The meshes in the buffer, by serial number.
    meshes: FxHashMap<u64, MeshAllocation>,
    /// The address of each group's BVH header, by serial number.
    groups: FxHashMap<u64, u32>,
}

impl GeometryBuffer {
    pub fn new(gpu: &Gpu) -> Self {
        Self::with_capacity(gpu, INITIAL_BYTES)
    }

    fn with_capacity(gpu: &Gpu, bytes: usize) -> Self {
        let buffer = gpu.create_buffer(bytes, BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::INDEX);
        Self { buffer, top_bvh_address: 0, used_units: 2, meshes: FxHashMap::default(), groups: FxHashMap::default() }
    }

    pub fn mesh(&self, mesh: &Mesh) -> Option<&MeshAllocation> {
        self.meshes.get(&mesh.serial)
    }

    pub fn has_trees(&self) -> bool {
        [Species::Broadleaf, Species::Conifer].into_iter().any(|species| self.mesh(&Mesh::tree(species)).is_some())
    }

    /// Uploads the groups that rays can hit. Each comes with its transforms to and from offset coordinates.
    /// Returns false if they do not fit in the device's largest buffer. Rays then hit no objects.
    pub fn update(&mut self, gpu: &Gpu, groups: &[(&InstanceGroup, Affine3, Affine3)]) -> bool {
        let max_bytes = gpu.device.limits().max_storage_buffer_binding_size.min(MAX_BYTES) as usize;
        self.top_bvh_address = 0;
        if groups.is_empty() || self.write_groups(gpu, groups).is_some() {
            return true;
        }
        let mut bytes = self.buffer.size() as usize;
        loop {
            *self = Self::with_capacity(gpu, bytes);
            let fits = self.write_groups(gpu, groups).is_some();
            // A nearly full buffer would soon be emptied again, so it grows until a third is free.
            if bytes == max_bytes || (fits && self.used_units as usize * UNIT_BYTES < bytes * 2 / 3) {
                return fits;
            }
            bytes = (bytes * 2).min(max_bytes);
        }
    }

    /// Like the `write` methods below, this returns `None` if the buffer is full.
    fn write_groups(&mut self, gpu: &Gpu, groups: &[(&InstanceGroup, Affine3, Affine3)]) -> Option<()> {
        self.write_mesh(gpu, &UNIT_CUBE)?;
        let mut addressed =
            groups.iter().map(|placed| Some((placed, self.write_group(gpu, placed.0)?))).collect::<Option<Vec<_>>>()?;
        let bvh = Bvh::build(&mut addressed, 1, |((group, offset_from_group, _), _)| {
            group.hierarchy.transformed_bounds(*offset_from_group)
        });
        let items: Vec<_> = addressed
            .into_iter()
            .map(|((.., group_from_offset), address)| pack_bvh_item(*group_from_offset, address, [255; 3]))
            .collect();
        // The top-level BVH is rewritten in every update, so the next update may reuse its space.
        let used_before = self.used_units;
        self.top_bvh_address = self.write_bvh(gpu, &bvh, &items, [0; 2])?;
        self.used_units = used_before;
        Some(())
    }

    fn write_group(&mut self, gpu: &Gpu, group: &InstanceGroup) -> Option<u32> {
        if !self.groups.contains_key(&group.serial) {
            let mut items = Vec::with_capacity(group.instances.len());
            for instance in &group.instances {
                let mesh_address = self.write_mesh(gpu, &instance.mesh)?;
                items.push(pack_bvh_item(instance.mesh_from_group, mesh_address, instance.tint));
            }
            let address = self.write_bvh(gpu, &group.hierarchy, &items, [0; 2])?;
            self.groups.insert(group.serial, address);
        }
        Some(self.groups[&group.serial])
    }

    fn write_mesh(&mut self, gpu: &Gpu, mesh: &Mesh) -> Option<u32> {
        if self.mesh(mesh).is_none() {
            let vertices = self.write(gpu, &mesh.vertices)?;
            // A unit holds four indices, or half of a vertex.
            let first_indices =
                mesh.levels.iter().map(|level| Some(4 * self.write(gpu, &level.indices)?)).collect::<Option<_>>()?;
            let species = if let Material::Foliage(species) = mesh.material { species as u32 + 1 } else { 0 };
            let address = self.write_bvh(gpu, &mesh.hierarchy, &mesh.triangles, [vertices, species])?;
            self.meshes
                .insert(mesh.serial, MeshAllocation { address, first_vertex: vertices as i32 / 2, first_indices });
        }
        Some(self.mesh(mesh)?.address)
    }

    /// Writes a BVH's nodes, items and header, and returns the header's address.
    fn write_bvh<T: Pod>(
        &mut self,
        gpu: &Gpu,
        bvh: &Bvh,
        items: &[T],
        [vertices_address, species]: [u32; 2],
    ) -> Option<u32> {
        let nodes_address = self.write(gpu, &bvh.nodes)?;
        let items_address = self.write(gpu, items)?;
        self.write(gpu, &[nodes_address, items_address, vertices_address, species])
    }

    /// Appends items and returns their address. Every address is even, so that vertices and nodes are aligned to their
    /// size of two units.
    fn write<T: Pod>(&mut self, gpu: &Gpu, items: &[T]) -> Option<u32> {
        let address = self.used_units;
        let end = address as usize + size_of_val(items).div_ceil(2 * UNIT_BYTES) * 2;
        (end * UNIT_BYTES <= self.buffer.size() as usize).then(|| {
            gpu.queue.write_buffer(&self.buffer, u64::from(address) * UNIT_BYTES as u64, bytemuck::cast_slice(items));
            self.used_units = end as u32;
            address
        })
    }
}

pub fn affine_rows(affine: Affine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| affine.matrix3.row(row).extend(affine.translation[row]))
}

/// Packs a group or an instance as an item of the BVH above it. `address` is that of its own BVH header.
fn pack_bvh_item(inner_from_outer: Affine3, address: u32, [red, green, blue]: [u8; 3]) -> [[u32; 4]; 4] {
    let [x, y, z] = affine_rows(inner_from_outer).map(bytemuck::cast);
    [x, y, z, [address, u32::from_le_bytes([red, green, blue, 255]), 0, 0]]
}
