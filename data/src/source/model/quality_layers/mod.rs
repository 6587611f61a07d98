//! Codes a model's faces as quality layers: a billboard, then simplified meshes with reduced textures, and at last the
//! exact model.
//!
//! A layer holds only the meshes and textures that are better than in the layers before it. Each mesh is sent once for
//! all its instances. Errors are in the model's units.

mod billboard;
mod decoding;
mod meshes;
mod stages;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use decoding::decode_model;
use escarp_tiles::coding::{CodingError, QualityLayer};
use escarp_tiles::{Material, Mesh, TextureImage};
use glam::{DAffine3, UVec2};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use stages::ModelStage;

use super::ModelPart;
use crate::source::packing::{ColumnWriter, PackedImage};

/// A model gets no billboard if it is itself less than this many times as large.
const MIN_BILLBOARD_GAIN: usize = 2;

/// The instances of a model. A layer that has these replaces everything in the layers before it.
#[derive(Serialize, Deserialize)]
struct PartRecords {
    cad_layers: Vec<String>,
    parts: Vec<PartRecord>,
}

/// A [`ModelPart`], with indices in place of its mesh and its CAD layers.
#[derive(Serialize, Deserialize)]
struct PartRecord {
    mesh: u32,
    model_from_mesh: [f64; 12],
    tint: [u8; 3],
    cad_layer: u32,
    frozen_layers: Vec<u32>,
}

/// A model's parts, with each of their meshes and textures listed once.
struct ModelInventory<'a> {
    parts: &'a [&'a ModelPart],
    /// Each mesh, and the most by which any of its instances enlarges it.
    meshes: Vec<(&'a Mesh, f64)>,
    textures: Vec<&'a TextureImage>,
    /// The index of each mesh and each texture in its list, by its serial number.
    indices: FxHashMap<u64, u32>,
}

/// Codes the faces of `parts`. The last layer's error is zero. It makes the
/// textures exact, so the layer before it may have an error of zero too.
pub(crate) fn encode_model(parts: &[&ModelPart]) -> Vec<QualityLayer> {
    let inventory = ModelInventory::new(parts);
    let billboard = billboard::make_billboard(&inventory);
    let stages = stages::choose_stages(&inventory, billboard.as_ref().map_or(f64::INFINITY, |(_, error)| *error));
    let mut layers = inventory.encode(&stages);
    if let Some((pictures, error)) = billboard {
        let pictures: Vec<_> = pictures.iter().collect();
        let inventory = ModelInventory::new(&pictures);
        let billboard = inventory.encode(&[ModelStage { error, ..ModelStage::exact(&inventory) }]).remove(0);
        if layers.iter().map(|layer| layer.bytes.len()).sum::<usize>() >= MIN_BILLBOARD_GAIN * billboard.bytes.len() {
            layers.insert(0, billboard);
        }
    }
    layers
}

impl<'a> ModelInventory<'a> {
    fn new(parts: &'a [&'a ModelPart]) -> Self {
        let mut meshes = Vec::new();
        let mut textures = Vec::new();
        let mut indices = FxHashMap::default();
        for part in parts {
            let index = *indices.entry(part.mesh.serial).or_insert_with(|| push_new(&mut meshes, (&*part.mesh, 0.0)));
            let (_, scale) = &mut meshes[index as usize];
            *scale = max_scale(part.model_from_mesh).max(*scale);
            if let Material::Textured { picture, .. } = &part.mesh.material {
                indices.entry(picture.serial).or_insert_with(|| push_new(&mut textures, &**picture));
            }
        }
        Self { parts, meshes, textures, indices }
    }

    /// The index of a mesh's texture, if it has one.
    fn texture_of(&self, mesh: &Mesh) -> Option<u32> {
        let Material::Textured { picture, .. } = &mesh.material else { return None };
        self.indices.get(&picture.serial).copied()
    }

    /// One layer for each stage that adds anything to the stage before it.
    fn encode(&self, stages: &[ModelStage]) -> Vec<QualityLayer> {
        let mut layers = Vec::new();
        let mut sent_levels = vec![None; self.meshes.len()];
        // For each texture, the mip level that was sent last, and whether it was sent without loss.
        let mut sent_mips: Vec<Option<(usize, bool)>> = vec![None; self.textures.len()];
        for stage in stages {
            let is_new = |&(index, level): &(usize, usize)| sent_levels[index].replace(level) != Some(level);
            let meshes: Vec<_> = stage.mesh_levels.iter().copied().enumerate().filter(is_new).collect();
            let mut textures = Vec::new();
            for (index, (&mip, sent)) in stage.texture_mips.iter().zip(&mut sent_mips).enumerate() {
                if sent.is_none_or(|(sent_mip, was_lossless)| sent_mip != mip || (stage.is_lossless && !was_lossless)) {
                    let texture = self.textures[index];
                    let size = (texture.size >> mip as u32).max(UVec2::ONE);
                    let image = PackedImage::new(size, &texture.mips[mip], !stage.is_lossless && !texture.has_holes);
                    *sent = Some((mip, image.is_lossless()));
                    textures.push((index as u32, image));
                }
            }
            if meshes.is_empty() && textures.is_empty() && !layers.is_empty() {
                continue;
            }
            let mut writer = ColumnWriter::default();
            writer.put(&layers.is_empty().then(|| self.part_records()));
            meshes::put_meshes(&mut writer, self, &meshes);
            writer.put(&textures.len());
            textures.iter().for_each(|texture| writer.put(texture));
            let error = CodingError { max: stage.error as f32, ..CodingError::default() };
            layers.push(QualityLayer { bytes: writer.finish(), error });
        }
        layers
    }

    fn part_records(&self) -> PartRecords {
        let mut cad_layers = Vec::new();
        let mut indices = FxHashMap::default();
        let mut index_of = |name: &Arc<str>| {
            *indices.entry(name.clone()).or_insert_with(|| push_new(&mut cad_layers, name.to_string()))
        };
        let to_record = |part: &&ModelPart| PartRecord {
            mesh: self.indices[&part.mesh.serial],
            model_from_mesh: part.model_from_mesh.to_cols_array(),
            tint: part.tint,
            cad_layer: index_of(&part.layer),
            frozen_layers: part.frozen_layers.iter().map(&mut index_of).collect(),
        };
        let parts = self.parts.iter().map(to_record).collect();
        PartRecords { cad_layers, parts }
    }
}

/// Adds an item to a list, and returns its index.
fn push_new<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}

fn max_scale(transform: DAffine3) -> f64 {
    let axes = transform.matrix3;
    axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length())
}
