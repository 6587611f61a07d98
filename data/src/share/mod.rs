//! Turns a loaded scene into content that other Escarps can open, for a server to send or to [`publish`] as files.
//!
//! [`SharedContent::new`] only describes the scene, so it is quick. Each piece is encoded when it is first read.

mod encoded_pieces;
mod encoder;
mod materials;
mod objects;
mod offers;
mod parts;
pub mod peers;
mod publishing;
mod rasters;
mod scene;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use encoded_pieces::{EncodedPieces, check_files_are_unchanged};
use encoder::SharedSet;
use escarp_core::{Diagnostic, Progress, Result};
use escarp_scene::{Document, ViewState};
pub use publishing::{PublishOptions, PublishReport, publish};
use scene::SceneBuilder;

use crate::cache::Cache;
use crate::site::LoadedLayers;
pub use crate::source::served::ContentId;
use crate::source::served::SetId;

/// The visible layers of a scene, as a manifest and pieces of content. It holds no path of this machine.
pub struct SharedContent {
    manifest: Vec<u8>,
    sets: BTreeMap<SetId, SharedSet>,
    warnings: Vec<Diagnostic>,
    loaded: Arc<LoadedLayers>,
    pieces: EncodedPieces,
}

/// Part of a piece of content.
#[non_exhaustive]
pub struct ContentRange {
    pub bytes: Vec<u8>,
    /// The length of the whole piece.
    pub total_length: u64,
}

impl SharedContent {
    /// `document` is the effective document that `loaded` was loaded from. Clients start with `view`.
    pub fn new(document: &Document, view: &ViewState, loaded: &Arc<LoadedLayers>, cache: &Cache) -> Result<Self> {
        let scene = SceneBuilder::new(loaded, cache, None)?.build(document, view)?;
        Ok(Self {
            manifest: scene.manifest.to_bytes(),
            sets: scene.sets,
            warnings: scene.warnings,
            loaded: loaded.clone(),
            pieces: EncodedPieces::new(cache),
        })
    }

    /// The contents of `scene.json`.
    pub fn manifest(&self) -> &[u8] {
        &self.manifest
    }

    /// What is visible in the scene, but is not shared.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Reads a range of a piece, clamped to its length. `None` if the scene has no such piece.
    ///
    /// The first read of a piece encodes it, which may have to wait for its pyramid's build pass. `progress` can cancel
    /// that, and the next read continues the pass. The result is kept in the cache.
    pub fn read(&self, id: ContentId, range: Range<u64>, progress: &Progress) -> Result<Option<ContentRange>> {
        let Some(set) = self.sets.get(&id.set) else { return Ok(None) };
        let check_files = || check_files_are_unchanged(self.loaded.layers.iter().filter(|layer| layer.is_shown()));
        Ok(self.pieces.get(set, id.key, check_files, progress)?.map(|piece| {
            let total_length = piece.bytes().len() as u64;
            let end = range.end.min(total_length);
            ContentRange { bytes: piece.bytes()[range.start.min(end) as usize..end as usize].to_vec(), total_length }
        }))
    }
}
