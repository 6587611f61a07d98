//! One buffer that holds every mesh and group in use, for drawing and for rays alike.
//! `shaders/trace.wgsl` describes the layout.
//!
//! It is filled from the front. When it is full it is emptied, and what is still in use is put back.

use bytemuck::Pod;
use escarp_data::objects::{CUBE, Group, Hierarchy, Material, Mesh, Species};
use glam::{Affine3, Vec4};
use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::Gpu;

/// Addresses count these.
const UNIT_BYTES: usize = 16;
const FIRST_BYTES: usize = 1 << 16;
const MOST_BYTES: u64 = 1 << 30;

pub struct MeshPlace {
    address: u32,
    pub first_vertex: i32,
    /// Of each level.
    pub first_indices: Vec<u32>,
}

pub struct Arena {
    pub buffer: wgpu::Buffer,
    /// The address of the group of all groups; zero if there are none.
    pub top: u32,
    used: u32,
    /// By serial number.
    meshes: FxHashMap<u64, MeshPlace>,
    groups: FxHashMap<u64, u32>,
}

impl Arena {
    pub fn new(gpu: &Gpu) -> Self {
        Self::of_size(gpu, FIRST_BYTES)
    }

    fn of_size(gpu: &Gpu, bytes: usize) -> Self {
        let buffer = gpu.buffer(bytes, BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::INDEX);
        Self { buffer, top: 0, used: 2, meshes: FxHashMap::default(), groups: FxHashMap::default() }
    }

    pub fn mesh(&self, mesh: &Mesh) -> Option<&MeshPlace> {
        self.meshes.get(&mesh.serial)
    }

    pub fn has_trees(&self) -> bool {
        [Species::Broadleaf, Species::Conifer].into_iter().any(|species| self.mesh(&Mesh::tree(species)).is_some())
    }

    /// Makes these groups, each with its transforms to and from offset coordinates, the ones that rays meet.
    /// False if they do not fit the largest buffer that the device has; then rays meet none.
    pub fn update(&mut self, gpu: &Gpu, groups: &[(&Group, Affine3, Affine3)]) -> bool {
        let most = gpu.device.limits().max_storage_buffer_binding_size.min(MOST_BYTES) as usize;
        self.top = 0;
        if groups.is_empty() || self.fill(gpu, groups).is_some() {
            return true;
        }
        let mut bytes = self.buffer.size() as usize;
        loop {
            *self = Self::of_size(gpu, bytes);
            let fits = self.fill(gpu, groups).is_some();
            // With little room to spare, it would soon be emptied again.
            if bytes == most || (fits && self.used as usize * UNIT_BYTES < bytes * 2 / 3) {
                return fits;
            }
            bytes = (bytes * 2).min(most);
        }
    }

    fn fill(&mut self, gpu: &Gpu, groups: &[(&Group, Affine3, Affine3)]) -> Option<()> {
        self.put_mesh(gpu, &CUBE)?;
        let mut members = groups.iter().map(|it| Some((it, self.put_group(gpu, it.0)?))).collect::<Option<Vec<_>>>()?;
        let hierarchy = Hierarchy::over(&mut members, 1, |((group, offset_from_group, _), _)| {
            group.hierarchy.bounds_through(*offset_from_group)
        });
        let members: Vec<_> = members
            .into_iter()
            .map(|((.., group_from_offset), address)| member(*group_from_offset, address, [255; 3]))
            .collect();
        // It is written anew each time, so its room is not kept.
        let used = self.used;
        self.top = self.put_tree(gpu, &hierarchy, &members, [0; 2])?;
        self.used = used;
        Some(())
    }

    fn put_group(&mut self, gpu: &Gpu, group: &Group) -> Option<u32> {
        if !self.groups.contains_key(&group.serial) {
            let members = group
                .instances
                .iter()
                .map(|it| Some(member(it.mesh_from_group, self.put_mesh(gpu, &it.mesh)?, it.tint)));
            let members = members.collect::<Option<Vec<_>>>()?;
            let address = self.put_tree(gpu, &group.hierarchy, &members, [0; 2])?;
            self.groups.insert(group.serial, address);
        }
        Some(self.groups[&group.serial])
    }

    fn put_mesh(&mut self, gpu: &Gpu, mesh: &Mesh) -> Option<u32> {
        if self.mesh(mesh).is_none() {
            let vertices = self.put(gpu, &mesh.vertices)?;
            let first_indices =
                mesh.levels.iter().map(|level| Some(4 * self.put(gpu, &level.indices)?)).collect::<Option<_>>()?;
            let species = if let Material::Foliage(species) = mesh.material { species as u32 + 1 } else { 0 };
            let address = self.put_tree(gpu, &mesh.hierarchy, &mesh.triangles, [vertices, species])?;
            self.meshes.insert(mesh.serial, MeshPlace { address, first_vertex: vertices as i32 / 2, first_indices });
        }
        Some(self.mesh(mesh)?.address)
    }

    fn put_tree<T: Pod>(
        &mut self,
        gpu: &Gpu,
        hierarchy: &Hierarchy,
        items: &[T],
        [vertices, species]: [u32; 2],
    ) -> Option<u32> {
        let (nodes, items) = (self.put(gpu, &hierarchy.nodes)?, self.put(gpu, items)?);
        self.put(gpu, &[nodes, items, vertices, species])
    }

    /// Every address is even, so that vertices and nodes lie on whole multiples of their size.
    fn put<T: Pod>(&mut self, gpu: &Gpu, items: &[T]) -> Option<u32> {
        let (address, end) = (self.used, self.used as usize + size_of_val(items).div_ceil(2 * UNIT_BYTES) * 2);
        (end * UNIT_BYTES <= self.buffer.size() as usize).then(|| {
            gpu.queue.write_buffer(&self.buffer, u64::from(address) * UNIT_BYTES as u64, bytemuck::cast_slice(items));
            self.used = end as u32;
            address
        })
    }
}

pub fn rows(affine: Affine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| affine.matrix3.row(row).extend(affine.translation[row]))
}

fn member(inner_from_outer: Affine3, address: u32, [red, green, blue]: [u8; 3]) -> [[u32; 4]; 4] {
    let [x, y, z] = rows(inner_from_outer).map(bytemuck::cast);
    [x, y, z, [address, u32::from_le_bytes([red, green, blue, 255]), 0, 0]]
}
