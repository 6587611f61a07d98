//! The objects of a frame. The visible instances are sorted by shading, mesh and level of detail, and then nearest
//! first.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use escarp_tiles::{Material, Mesh, Species};
use glam::{Affine3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::FrameRequest;
use crate::terrain::Horizon;
use crate::vectors::{DrawInstance, ObjectSelection, PlacedGroup};

/// One visible copy of a mesh. The layout matches `ObjectInstance` in `shaders/instance.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct ObjectInstance {
    /// The rows of the transform from the mesh's coordinates to metres from the eye, before exaggeration and curvature.
    pub offset_from_mesh: [[f32; 4]; 3],
    /// An sRGB colour that multiplies the mesh's colours.
    pub tint: [u8; 3],
    /// 255 for a conifer or a stretched facade, and otherwise 0.
    pub variant: u8,
}

/// How a mesh is shaded. Meshes with equal shading can share a pipeline and its texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectShading {
    Facade,
    Plain,
    Textured { is_alpha_tested: bool, texture_serial: u64 },
    Foliage,
}

/// The instances of one level of detail of one mesh.
#[non_exhaustive]
pub struct ObjectBatch {
    pub shading: ObjectShading,
    pub mesh: Arc<Mesh>,
    /// An index into the mesh's levels of detail.
    pub level: usize,
    /// A range of [`ObjectPlan::instances`].
    pub instances: Range<u32>,
}

/// The objects that a frame draws, or casts rays against.
#[derive(Default)]
#[non_exhaustive]
pub struct ObjectPlan {
    pub batches: Vec<ObjectBatch>,
    pub instances: Vec<ObjectInstance>,
    pub(crate) selection: ObjectSelection,
}

impl ObjectPlan {
    /// The groups that rays can hit. They include every visible instance, and those near enough to cast a shadow into
    /// the view.
    pub fn groups(&self) -> &[PlacedGroup] {
        &self.selection.groups
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.mesh.levels[batch.level].indices.len() / 3 * batch.instances.len()).sum()
    }

    /// Replaces the batches and the instances with the visible part of the selection.
    pub(crate) fn list_instances(&mut self, request: &FrameRequest, horizon: &Horizon) {
        let visible = self.selection.visible_instances(request, horizon);
        // The instances of each mesh and level. Distances are positive, so their bits sort as they do.
        let mut by_mesh: FxHashMap<_, Vec<(u32, &DrawInstance)>> = FxHashMap::default();
        for object in visible.iter().flatten() {
            by_mesh.entry((object.mesh.serial, object.level)).or_default().push((object.distance.to_bits(), object));
        }
        let mut lists: Vec<_> = by_mesh.into_iter().collect();
        lists.sort_unstable_by_key(|(key, objects)| (ObjectShading::of(&objects[0].1.mesh.material), *key));
        lists.par_iter_mut().for_each(|(_, objects)| objects.sort_unstable_by_key(|&(distance, _)| distance));
        self.instances.clear();
        self.batches.clear();
        for ((_, level), objects) in lists {
            let mesh = Arc::clone(objects[0].1.mesh);
            let first_instance = self.instances.len() as u32;
            self.instances.extend(objects.iter().map(|(_, object)| ObjectInstance::new(object)));
            let instances = first_instance..self.instances.len() as u32;
            self.batches.push(ObjectBatch { shading: ObjectShading::of(&mesh.material), mesh, level, instances });
        }
    }
}

impl ObjectShading {
    fn of(material: &Material) -> Self {
        match material {
            Material::Plain => Self::Plain,
            Material::Facade { .. } => Self::Facade,
            Material::Foliage(_) => Self::Foliage,
            Material::Textured { picture, is_cut_out } => {
                Self::Textured { is_alpha_tested: *is_cut_out && picture.has_holes, texture_serial: picture.serial }
            }
        }
    }
}

impl ObjectInstance {
    fn new(object: &DrawInstance) -> Self {
        let is_second_variant = matches!(
            object.mesh.material,
            Material::Facade { is_stretched: true } | Material::Foliage(Species::Conifer)
        );
        Self {
            offset_from_mesh: affine_rows(object.offset_from_mesh).map(Into::into),
            tint: object.tint,
            variant: 255 * u8::from(is_second_variant),
        }
    }
}

/// The three rows of a transform's matrix, each ending with its translation.
pub fn affine_rows(affine: Affine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| affine.matrix3.row(row).extend(affine.translation[row]))
}
