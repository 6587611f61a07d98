//! Groups of mesh instances that share one origin, and are paged, positioned and ray traced together.

use std::sync::Arc;

use glam::{Affine3, DAffine3, Vec3};

use super::{Bvh, Material, Mesh};

/// One placement of a mesh in an [`InstanceGroup`].
#[derive(Clone)]
pub struct Instance {
    pub mesh: Arc<Mesh>,
    pub group_from_mesh: Affine3,
    pub mesh_from_group: Affine3,
    /// An sRGB colour that multiplies the mesh's colours.
    pub tint: [u8; 3],
    /// The row of the feature that the instance represents.
    pub row: u32,
}

impl Instance {
    /// `None` if the transform is not finite or has no inverse.
    pub fn new(mesh: Arc<Mesh>, mut group_from_mesh: DAffine3, tint: [u8; 3], row: u32) -> Option<Self> {
        // CAD drawings flatten blocks with a Z scale of zero, which has no inverse. A tiny scale is used instead.
        let axes = &mut group_from_mesh.matrix3;
        if axes.z_axis.length() < 1e-6 * axes.x_axis.length() {
            axes.z_axis = axes.x_axis.cross(axes.y_axis).normalize() * 1e-6 * axes.x_axis.length();
        }
        let mesh_from_group = group_from_mesh.inverse().as_affine3();
        let group_from_mesh = group_from_mesh.as_affine3();
        (group_from_mesh.is_finite() && mesh_from_group.is_finite()).then_some(Self {
            mesh,
            group_from_mesh,
            mesh_from_group,
            tint,
            row,
        })
    }

    /// Whether the instance blocks walking and lines of sight. True for everything except trees.
    pub fn is_solid(&self) -> bool {
        !matches!(self.mesh.material, Material::Foliage(_))
    }
}

pub struct InstanceGroup {
    /// A unique id, by which the renderer tracks what it has uploaded.
    pub serial: u64,
    /// The instances in the order of the BVH's leaves. Each leaf holds one instance.
    pub instances: Vec<Instance>,
    /// The bounding volume hierarchy over `instances`.
    pub hierarchy: Bvh,
}

impl InstanceGroup {
    pub fn new(mut instances: Vec<Instance>) -> Self {
        let bounds = |instance: &Instance| instance.mesh.hierarchy.transformed_bounds(instance.group_from_mesh);
        let hierarchy = Bvh::build(&mut instances, 1, bounds);
        Self { serial: super::next_serial(), instances, hierarchy }
    }

    /// The size in main memory, including the meshes that are not shared.
    pub fn bytes(&self) -> usize {
        let meshes = self.instances.iter().map(|instance| &instance.mesh);
        let mesh_bytes: usize = meshes.filter(|mesh| Arc::strong_count(mesh) == 1).map(|mesh| mesh.bytes()).sum();
        size_of_val(&self.instances[..]) + size_of_val(&self.hierarchy.nodes[..]) + mesh_bytes
    }

    /// The nearest intersection with a ray: its distance in multiples of `direction`, and the row of the feature hit.
    pub fn raycast(&self, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> {
        self.raycast_filtered(|_| true, origin, direction)
    }

    /// Like [`Self::raycast`], but tests only the instances for which `filter` returns true.
    pub fn raycast_filtered(&self, filter: fn(&Instance) -> bool, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> {
        let hits = self.hierarchy.items_along_ray(origin, direction).filter_map(|index| {
            let instance = Some(&self.instances[index]).filter(|instance| filter(instance))?;
            let origin_in_mesh = instance.mesh_from_group.transform_point3(origin);
            let direction_in_mesh = instance.mesh_from_group.transform_vector3(direction);
            let (distance, vertex_row) = instance.mesh.raycast(origin_in_mesh, direction_in_mesh)?;
            Some((distance, instance.row + vertex_row))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
