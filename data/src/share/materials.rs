//! Shares the user's textures for the terrain's materials. No other file in their folder is shared.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use escarp_core::{CacheKey, Progress, Result};
use escarp_tiles::MATERIAL_NAMES;
use glam::UVec2;
use serde::Serialize;

use super::parts::exact_layer;
use super::scene::SceneBuilder;
use crate::source::packing::{ColumnWriter, PACKING_VERSION, PackedImage};
use crate::source::served::SetId;
use crate::source::{FileVersions, find_material_texture, read_material_texture, served_material_textures};

/// The size at which a renderer uses the textures.
const SIDE: u32 = 512;

#[derive(Serialize)]
struct MaterialSetKey(FileVersions);

impl CacheKey for MaterialSetKey {
    const KIND: &'static str = "shared material";
    const VERSION: u32 = PACKING_VERSION;
}

impl SceneBuilder<'_> {
    /// The set of each texture and each normal map in `folder`, by its file's stem.
    pub fn describe_materials(&mut self, folder: &Path) -> BTreeMap<String, SetId> {
        if let Some(sets) = served_material_textures(folder) {
            return sets.into_iter().map(|(stem, set)| (stem, self.relay_piece(&set))).collect();
        }
        let stems = MATERIAL_NAMES.into_iter().flat_map(|name| [name.to_owned(), format!("{name}_normal")]);
        // The view of this machine reports a folder that cannot be read.
        let files = stems.filter_map(|stem| Some((find_material_texture(folder, &stem).ok()??, stem)));
        let add = |(path, stem): (PathBuf, String)| {
            let id = MaterialSetKey(FileVersions::record([&path])).cache_id().into();
            (stem, self.add_piece(id, move |_: &Progress| Ok(vec![exact_layer(pack_texture(&path)?)])))
        };
        files.map(add).collect()
    }
}

fn pack_texture(path: &Path) -> Result<Vec<u8>> {
    let to_texel = |[red, green, blue]: [f32; 3]| [red, green, blue, 1.0].map(|value| (value * 255.0).round() as u8);
    let texels: Vec<_> = read_material_texture(path, SIDE as usize)?.into_iter().map(to_texel).collect();
    Ok(ColumnWriter::single(&PackedImage::new(UVec2::splat(SIDE), &texels, true)))
}
