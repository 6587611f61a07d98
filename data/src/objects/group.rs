//! Instances that share one origin, and that are paged, placed and traced together.

use std::sync::Arc;

use glam::{Affine3, DAffine3, Vec3};

use super::{Hierarchy, Material, Mesh};

#[derive(Clone)]
pub struct Instance {
    pub mesh: Arc<Mesh>,
    pub group_from_mesh: Affine3,
    pub mesh_from_group: Affine3,
    /// sRGB.
    pub tint: [u8; 3],
    /// The feature that it stands for.
    pub row: u32,
}

impl Instance {
    /// `None` if the transform leaves nothing to see.
    pub fn new(mesh: Arc<Mesh>, mut group_from_mesh: DAffine3, tint: [u8; 3], row: u32) -> Option<Self> {
        // Drawings flatten blocks with a scale of zero, which has no inverse.
        let axes = &mut group_from_mesh.matrix3;
        if axes.z_axis.length() < 1e-6 * axes.x_axis.length() {
            axes.z_axis = axes.x_axis.cross(axes.y_axis).normalize() * 1e-6 * axes.x_axis.length();
        }
        let [group_from_mesh, mesh_from_group] = [group_from_mesh, group_from_mesh.inverse()].map(|it| it.as_affine3());
        (group_from_mesh.is_finite() && mesh_from_group.is_finite()).then_some(Self {
            mesh,
            group_from_mesh,
            mesh_from_group,
            tint,
            row,
        })
    }

    /// Whether it stops a walker and a line of sight, as all but a tree do.
    pub fn is_solid(&self) -> bool {
        !matches!(self.mesh.material, Material::Foliage(_))
    }
}

pub struct Group {
    pub serial: u64,
    /// In the order of the hierarchy, which has one in each leaf.
    pub instances: Vec<Instance>,
    pub hierarchy: Hierarchy,
}

impl Group {
    pub fn new(mut instances: Vec<Instance>) -> Self {
        let hierarchy = Hierarchy::over(&mut instances, 1, |it| it.mesh.hierarchy.bounds_through(it.group_from_mesh));
        Self { serial: super::serial(), instances, hierarchy }
    }

    /// In main memory, with the meshes that it alone uses.
    pub fn bytes(&self) -> usize {
        let own = self.instances.iter().filter(|it| Arc::strong_count(&it.mesh) == 1).map(|it| it.mesh.bytes());
        size_of_val(&self.instances[..]) + size_of_val(&self.hierarchy.nodes[..]) + own.sum::<usize>()
    }

    /// The nearest thing that a ray meets: how many lengths of `direction` away, and its row.
    pub fn hit(&self, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> {
        self.hit_among(|_| true, origin, direction)
    }

    /// The same, of the instances that count.
    pub fn hit_among(&self, counts: fn(&Instance) -> bool, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> {
        let hits = self.hierarchy.along(origin, direction).filter_map(|index| {
            let Instance { mesh, mesh_from_group, row, .. } = Some(&self.instances[index]).filter(|it| counts(it))?;
            let hit =
                mesh.hit(mesh_from_group.transform_point3(origin), mesh_from_group.transform_vector3(direction))?;
            Some((hit.0, row + hit.1))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
