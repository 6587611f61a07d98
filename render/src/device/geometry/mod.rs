//! One buffer that holds every mesh and instance group in use. Both the rasteriser and the ray tracer read it.
//! `shaders/object_rays.wgsl` describes the layout.
//!
//! Each mesh and each group has one range of the buffer. A mesh or a group is *evicted* when it leaves main memory,
//! because its tile was evicted or its layer removed, and its range and its texture are then freed. If the free ranges
//! are too short for a frame, the buffer is emptied, and only what that frame needs is written again.

mod model_textures;
mod range_allocator;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::{Arc, Weak};

use bytemuck::{Pod, cast_slice};
use escarp_plan::affine_rows;
use escarp_tiles::{Bvh, InstanceGroup, Material, Mesh, Species, UNIT_CUBE};
use glam::Affine3;
use model_textures::ModelTextures;
use range_allocator::RangeAllocator;
use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::Gpu;

/// Addresses in the buffer count units of this size.
const UNIT_BYTES: usize = 16;
/// Every address is a multiple of this, so that vertices and BVH nodes are aligned to their size. Address zero means
/// "none", so this is also the first address.
const ALIGNMENT_UNITS: u32 = 2;
const INITIAL_BYTES: usize = 1 << 16;
const MAX_BYTES: u64 = 1 << 30;
/// The buffer is replaced by a smaller one when evictions leave it this many times larger than its contents.
const SHRINK_RATIO: usize = 8;

/// A group that rays can hit, with its transforms to and from offset coordinates.
pub struct RayGroup<'a> {
    pub group: &'a Arc<InstanceGroup>,
    pub offset_from_group: Affine3,
    pub group_from_offset: Affine3,
}

/// Where a mesh is in the buffer.
pub struct MeshAllocation {
    mesh: Weak<Mesh>,
    bvh: BvhAllocation,
    /// The first index of each level of detail.
    pub first_indices: Vec<u32>,
}

/// A range of the buffer. It holds a BVH's nodes, items and header. For a mesh, its vertices and indices come first.
struct BvhAllocation(Range<u32>);

pub struct GeometryBuffer {
    pub buffer: wgpu::Buffer,
    pub textures: ModelTextures,
    allocator: RangeAllocator,
    /// The BVH over all the groups of the last update.
    top_bvh: Option<BvhAllocation>,
    /// The meshes in the buffer, by serial number.
    meshes: FxHashMap<u64, MeshAllocation>,
    /// The groups in the buffer, by serial number.
    groups: FxHashMap<u64, (Weak<InstanceGroup>, BvhAllocation)>,
}

impl MeshAllocation {
    /// The vertices start the mesh's range, and each fills two units.
    pub fn first_vertex(&self) -> i32 {
        self.bvh.0.start as i32 / 2
    }
}

impl BvhAllocation {
    fn header_address(&self) -> u32 {
        self.0.end - ALIGNMENT_UNITS
    }
}

impl GeometryBuffer {
    pub fn new(gpu: &Gpu) -> Self {
        Self::with_capacity(gpu, INITIAL_BYTES, ModelTextures::default())
    }

    fn with_capacity(gpu: &Gpu, bytes: usize, textures: ModelTextures) -> Self {
        Self {
            buffer: gpu.create_buffer(bytes, BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::INDEX),
            textures,
            allocator: RangeAllocator::new(ALIGNMENT_UNITS..(bytes / UNIT_BYTES) as u32),
            top_bvh: None,
            meshes: FxHashMap::default(),
            groups: FxHashMap::default(),
        }
    }

    /// The address of the BVH over all groups, or zero if there are no groups.
    pub fn top_bvh_address(&self) -> u32 {
        self.top_bvh.as_ref().map_or(0, BvhAllocation::header_address)
    }

    pub fn mesh(&self, mesh: &Mesh) -> Option<&MeshAllocation> {
        self.meshes.get(&mesh.serial)
    }

    pub fn has_trees(&self) -> bool {
        [Species::Broadleaf, Species::Conifer].into_iter().any(|species| self.mesh(&Mesh::tree(species)).is_some())
    }

    /// Frees what has been evicted, and uploads the groups that rays can hit. Returns false if they do not fit in the
    /// device's largest buffer. Rays then hit no objects.
    pub fn update(&mut self, gpu: &Gpu, groups: &[RayGroup]) -> bool {
        self.free_evicted(gpu);
        if groups.is_empty() || self.write_groups(gpu, groups).is_some() {
            return true;
        }
        let max_bytes = gpu.device.limits().max_storage_buffer_binding_size.min(MAX_BYTES) as usize;
        let mut bytes = self.buffer.size() as usize;
        loop {
            self.replace_buffer(gpu, bytes);
            let fits = self.write_groups(gpu, groups).is_some();
            // A nearly full buffer would soon be emptied again, so it grows until a third is free.
            if bytes == max_bytes || (fits && self.used_bytes() < bytes * 2 / 3) {
                return fits;
            }
            bytes = (bytes * 2).min(max_bytes);
        }
    }

    fn used_bytes(&self) -> usize {
        self.allocator.used_length() as usize * UNIT_BYTES
    }

    /// Starts again with an empty buffer. The textures are kept.
    fn replace_buffer(&mut self, gpu: &Gpu, bytes: usize) {
        *self = Self::with_capacity(gpu, bytes, std::mem::take(&mut self.textures));
    }

    /// Frees the top-level BVH, which every update rewrites, and everything that has been evicted. A group keeps its
    /// meshes in main memory, so no group that stays refers to a freed range.
    fn free_evicted(&mut self, gpu: &Gpu) {
        if let Some(BvhAllocation(range)) = self.top_bvh.take() {
            self.allocator.free(range);
        }
        let used_before = self.used_bytes();
        let groups = self.groups.extract_if(|_, (group, _)| group.strong_count() == 0).map(|(_, (_, bvh))| bvh);
        let meshes = self.meshes.extract_if(|_, allocation| allocation.mesh.strong_count() == 0);
        groups.chain(meshes.map(|(_, allocation)| allocation.bvh)).for_each(|bvh| self.allocator.free(bvh.0));
        self.textures.free_evicted();
        let used = self.used_bytes();
        if used < used_before && self.buffer.size() as usize > (used * SHRINK_RATIO).max(INITIAL_BYTES) {
            self.replace_buffer(gpu, (2 * used).next_power_of_two().max(INITIAL_BYTES));
        }
    }

    /// Like the `write` methods below, this returns `None` if the buffer is full.
    fn write_groups(&mut self, gpu: &Gpu, groups: &[RayGroup]) -> Option<()> {
        self.write_mesh(gpu, &UNIT_CUBE)?;
        let addressed = groups.iter().map(|placed| Some((placed, self.write_group(gpu, placed.group)?)));
        let mut addressed = addressed.collect::<Option<Vec<_>>>()?;
        let bvh = Bvh::build(&mut addressed, 1, |(placed, _)| {
            placed.group.hierarchy.transformed_bounds(placed.offset_from_group)
        });
        let items: Vec<_> = addressed
            .into_iter()
            .map(|(placed, address)| pack_bvh_item(placed.group_from_offset, address, [255; 3]))
            .collect();
        self.top_bvh = Some(self.write_bvh(gpu, &[], &bvh, &items, 0)?);
        Some(())
    }

    /// Returns the address of the group's BVH header.
    fn write_group(&mut self, gpu: &Gpu, group: &Arc<InstanceGroup>) -> Option<u32> {
        if !self.groups.contains_key(&group.serial) {
            let mut items = Vec::with_capacity(group.instances.len());
            for instance in &group.instances {
                let mesh_address = self.write_mesh(gpu, &instance.mesh)?;
                items.push(pack_bvh_item(instance.mesh_from_group, mesh_address, instance.tint));
            }
            let bvh = self.write_bvh(gpu, &[], &group.hierarchy, &items, 0)?;
            self.groups.insert(group.serial, (Arc::downgrade(group), bvh));
        }
        self.groups.get(&group.serial).map(|(_, bvh)| bvh.header_address())
    }

    /// Returns the address of the mesh's BVH header.
    fn write_mesh(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>) -> Option<u32> {
        if self.mesh(mesh).is_none() {
            let index_arrays = mesh.levels.iter().map(|level| cast_slice(&level.indices));
            let arrays: Vec<&[u8]> = [cast_slice(&mesh.vertices)].into_iter().chain(index_arrays).collect();
            let species = if let Material::Foliage(species) = mesh.material { species as u32 + 1 } else { 0 };
            let bvh = self.write_bvh(gpu, &arrays, &mesh.hierarchy, &mesh.triangles, species)?;
            // Each array of indices starts where the array before it ends, and a unit holds four indices.
            let first_indices = arrays[..mesh.levels.len()].iter().scan(bvh.0.start, |address, previous_array| {
                *address += aligned_units(previous_array) as u32;
                Some(4 * *address)
            });
            let first_indices = first_indices.collect();
            self.meshes.insert(mesh.serial, MeshAllocation { mesh: Arc::downgrade(mesh), bvh, first_indices });
        }
        Some(self.mesh(mesh)?.bvh.header_address())
    }

    /// Allocates one range, and writes `arrays` and then the BVH to it. `species` is a tree's species plus one, and
    /// zero for anything else.
    fn write_bvh<T: Pod>(
        &mut self,
        gpu: &Gpu,
        arrays: &[&[u8]],
        bvh: &Bvh,
        items: &[T],
        species: u32,
    ) -> Option<BvhAllocation> {
        let nodes: &[u8] = cast_slice(&bvh.nodes);
        let items: &[u8] = cast_slice(items);
        let units: usize = arrays.iter().copied().chain([nodes, items]).map(aligned_units).sum();
        let range = self.allocator.allocate(u32::try_from(units).ok()?.checked_add(ALIGNMENT_UNITS)?)?;
        let mut next_address = range.start;
        let mut append = |bytes: &[u8]| {
            let address = next_address;
            gpu.queue.write_buffer(&self.buffer, u64::from(address) * UNIT_BYTES as u64, bytes);
            next_address += aligned_units(bytes) as u32;
            address
        };
        for array in arrays {
            append(array);
        }
        let vertices_address = if arrays.is_empty() { 0 } else { range.start };
        let header = [append(nodes), append(items), vertices_address, species];
        append(cast_slice(&header));
        Some(BvhAllocation(range))
    }
}

/// The number of units that an array takes up, including the padding that aligns the next array.
fn aligned_units(bytes: &[u8]) -> usize {
    bytes.len().div_ceil(UNIT_BYTES).next_multiple_of(ALIGNMENT_UNITS as usize)
}

/// Packs a group or an instance as an item of the BVH above it. `address` is that of its own BVH header.
fn pack_bvh_item(inner_from_outer: Affine3, address: u32, [red, green, blue]: [u8; 3]) -> [[u32; 4]; 4] {
    let [x, y, z] = affine_rows(inner_from_outer).map(bytemuck::cast);
    [x, y, z, [address, u32::from_le_bytes([red, green, blue, 255]), 0, 0]]
}
