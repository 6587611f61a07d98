//! Turns a loaded scene into content that other Escarps can open, for a server to send or to [`publish`] as files.
//!
//! [`SharedContent::new`] only describes the scene, so it is quick. Each piece is encoded when it is first read.

mod encoder;
mod materials;
mod objects;
mod parts;
mod publishing;
mod rasters;
mod scene;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use encoder::{ContentEncoder, SharedSet};
use escarp_core::{CacheKey, Diagnostic, Error, Progress, Result};
use escarp_scene::{Document, ViewState};
use parking_lot::Mutex;
pub use publishing::{PublishOptions, PublishReport, publish};
use scene::SceneBuilder;
use serde::Serialize;

use crate::cache::Cache;
use crate::pyramid::lock_unless_cancelled;
use crate::site::LoadedLayers;
pub use crate::source::served::ContentId;
use crate::source::served::{Piece, RecentPieces, SetId};

/// The number of locks among which the pieces are spread, so that a piece that several clients want is encoded once.
const ENCODING_LOCKS: usize = 256;

/// The visible layers of a scene, as a manifest and pieces of content. It holds no path of this machine.
pub struct SharedContent {
    manifest: Vec<u8>,
    sets: BTreeMap<SetId, SharedSet>,
    warnings: Vec<Diagnostic>,
    loaded: Arc<LoadedLayers>,
    cache: Cache,
    recent: Mutex<RecentPieces>,
    encoding_locks: [Mutex<()>; ENCODING_LOCKS],
}

/// Part of a piece of content.
#[non_exhaustive]
pub struct ContentRange {
    pub bytes: Vec<u8>,
    /// The length of the whole piece.
    pub total_length: u64,
}

#[derive(Serialize)]
struct EncodedPieceKey(ContentId);

impl CacheKey for EncodedPieceKey {
    const KIND: &'static str = "encoded piece";
    const VERSION: u32 = 1;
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
            cache: cache.clone(),
            recent: Mutex::default(),
            encoding_locks: std::array::from_fn(|_| Mutex::new(())),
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
        let Some(set) = self.sets.get(&id.set).filter(|set| set.may_have(id.key)) else { return Ok(None) };
        Ok(self.piece(id, &*set.encoder, progress)?.map(|piece| {
            let total_length = piece.bytes().len() as u64;
            let end = range.end.min(total_length);
            ContentRange { bytes: piece.bytes()[range.start.min(end) as usize..end as usize].to_vec(), total_length }
        }))
    }

    fn piece(&self, id: ContentId, encoder: &dyn ContentEncoder, progress: &Progress) -> Result<Option<Arc<Piece>>> {
        if let Some(piece) = self.recent.lock().get(id) {
            return Ok(Some(piece));
        }
        let cache_id = EncodedPieceKey(id).cache_id();
        let check = || progress.check();
        let _guard = lock_unless_cancelled(&self.encoding_locks[cache_id.0 as usize % ENCODING_LOCKS], &check)?;
        let cached = self.cache.read(cache_id).and_then(|bytes| Piece::from_bytes(id, &bytes).ok());
        let piece = match cached.filter(Piece::is_complete) {
            Some(piece) => piece,
            None => {
                let layers = Error::catch_panic("encoding content", || encoder.encode(id.key, progress))?;
                let Some(layers) = layers else { return Ok(None) };
                check_files_are_unchanged(&self.loaded)?;
                let piece = encoder::to_piece(id, &layers)?;
                // Without a cache, the piece is encoded again for a later client.
                self.cache.write(cache_id, piece.bytes()).ok();
                piece
            }
        };
        let piece = Arc::new(piece);
        self.recent.lock().insert(id, piece.clone(), |_| false);
        Ok(Some(piece))
    }
}

/// Fails if a shown layer's file has changed since it was opened. A piece that was read from it would then not be the
/// piece that its name stands for, and clients would mix two versions.
fn check_files_are_unchanged(loaded: &LoadedLayers) -> Result<()> {
    let changed = loaded.layers.iter().find(|open_layer| open_layer.is_shown() && open_layer.is_outdated());
    changed.map_or(Ok(()), |open_layer| {
        Err(Error::file(&open_layer.layer.path, "it has changed since it was opened; serve or publish the scene again"))
    })
}
