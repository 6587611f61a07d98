//! Makes a model's parts from the first few of its quality layers.

use std::collections::BTreeMap;
use std::sync::Arc;

use escarp_tiles::{Material, Mesh, TextureImage};
use glam::DAffine3;

use super::meshes::{ReceivedMesh, take_meshes};
use super::{PartRecord, PartRecords};
use crate::source::model::{MAX_PARTS, MAX_TRIANGLES, ModelPart};
use crate::source::packing::{ColumnReader, PackedImage};

/// The limit for the columns of one layer, once they are decompressed.
const MAX_LAYER_BYTES: usize = 512 << 20;
/// The limit for a column that describes the parts or the meshes.
pub const MAX_RECORD_BYTES: usize = 160 * MAX_PARTS;
/// The limit for all of a model's textures. With their mips, these take 1.3 GiB.
const MAX_TEXELS: usize = 1 << 28;
/// No mesh reaches this far from its origin. Squares of areas must not overflow an f32.
const MAX_MESH_COORDINATE: f32 = 1e12;

/// `None` if there is no layer, or if a layer is damaged.
pub(crate) fn decode_model(layers: &[&[u8]]) -> Option<Vec<ModelPart>> {
    let mut records = None;
    // The last version of each that any layer holds.
    let mut meshes = BTreeMap::new();
    let mut textures = BTreeMap::new();
    for layer in layers {
        let mut reader = ColumnReader::new(layer, MAX_LAYER_BYTES);
        if let Some(parts) = reader.take_up_to::<Option<PartRecords>>(MAX_RECORD_BYTES)? {
            records = Some(parts);
            meshes.clear();
            textures.clear();
        }
        meshes.extend(take_meshes(&mut reader)?.into_iter().map(|mesh| (mesh.record.index, mesh)));
        for _ in 0..reader.take::<usize>().filter(|&count| count <= MAX_PARTS)? {
            let (index, image) = reader.take()?;
            textures.insert(index, image);
        }
        if meshes.values().map(|mesh| mesh.indices.len() / 3).sum::<usize>() > MAX_TRIANGLES {
            return None;
        }
    }
    let PartRecords { cad_layers, parts } = records.filter(|records| records.parts.len() <= MAX_PARTS)?;
    let textures = decode_textures(textures)?;
    let build = |(index, mesh)| Some((index, build_mesh(mesh, &textures)?));
    let meshes: BTreeMap<_, _> = meshes.into_iter().map(build).collect::<Option<_>>()?;
    let cad_layers: Vec<Arc<str>> = cad_layers.into_iter().map(Into::into).collect();
    let name_of = |index: u32| cad_layers.get(index as usize).cloned();
    let mut model_parts = Vec::new();
    for PartRecord { mesh, model_from_mesh, tint, cad_layer, frozen_layers } in parts {
        let Some(mesh) = meshes.get(&mesh)?.clone() else { continue };
        model_parts.push(ModelPart {
            mesh,
            model_from_mesh: DAffine3::from_cols_array(&model_from_mesh),
            tint,
            layer: name_of(cad_layer)?,
            frozen_layers: frozen_layers.into_iter().map(name_of).collect::<Option<_>>()?,
        });
    }
    Some(model_parts)
}

fn decode_textures(images: BTreeMap<u32, PackedImage>) -> Option<BTreeMap<u32, Arc<TextureImage>>> {
    let mut allowed_texels = MAX_TEXELS;
    let decode = |(index, image): (u32, PackedImage)| {
        let texture = TextureImage::new(image.unpack()?)?;
        allowed_texels = allowed_texels.checked_sub(texture.mips[0].len())?;
        Some((index, Arc::new(texture)))
    };
    images.into_iter().map(decode).collect()
}

/// The outer `None` means that the mesh is damaged. The inner one means that rounding has left it no area.
fn build_mesh(mesh: ReceivedMesh, textures: &BTreeMap<u32, Arc<TextureImage>>) -> Option<Option<Arc<Mesh>>> {
    let material = match mesh.record.texture {
        Some((index, is_cut_out)) => Material::Textured { picture: textures.get(&index)?.clone(), is_cut_out },
        None => Material::Plain,
    };
    let is_in_range = mesh
        .vertices
        .iter()
        .flat_map(|vertex| vertex.position.to_array())
        .all(|coordinate| coordinate.abs() < MAX_MESH_COORDINATE);
    is_in_range.then(|| Mesh::new(mesh.vertices, &mesh.indices, material).map(Arc::new))
}
