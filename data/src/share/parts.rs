//! The encoders of the sets that are not pyramids: a header with a list of parts, or a single piece.

use std::sync::OnceLock;

use escarp_core::{Progress, Result, TileKey};
use escarp_tiles::coding::{CodingError, QualityLayer};
use parking_lot::Mutex;
use serde::Serialize;

use super::encoder::{ContentEncoder, relay};
use super::scene::SceneBuilder;
use crate::pyramid::lock_unless_cancelled;
use crate::source::packing::{ColumnWriter, PartFile};
use crate::source::served::{ContentSet, OBJECT_ROOT, PartsOrigin, SetDescription, SetId, part_index, part_key};

impl SceneBuilder<'_> {
    /// Adds a set of parts. `pack` makes its header and all its parts, when the first of its pieces is needed.
    pub fn add_parts<H: Serialize>(
        &mut self,
        id: SetId,
        pack: impl Fn(&Progress) -> Result<(H, PartFile)> + Send + Sync + 'static,
    ) -> SetId {
        let pack = move |progress: &Progress| {
            pack(progress).map(|(header, parts)| (ColumnWriter::single(&(parts.part_count(), header)), parts))
        };
        self.add_object_set(id, PartsEncoder { pack: Box::new(pack), packed: OnceLock::new(), lock: Mutex::new(()) })
    }

    /// Adds a set that has one piece.
    pub fn add_piece(
        &mut self,
        id: SetId,
        encode: impl Fn(&Progress) -> Result<Vec<QualityLayer>> + Send + Sync + 'static,
    ) -> SetId {
        self.add_object_set(id, PieceEncoder(encode))
    }

    /// Passes on a set of parts that this machine fetched. It keeps its id and its bytes.
    pub fn relay_parts(&mut self, origin: &PartsOrigin) -> SetId {
        self.add_object_set(origin.set.description.id, origin.clone())
    }

    /// Like [`Self::relay_parts`], for a set that has one piece.
    pub fn relay_piece(&mut self, set: &ContentSet) -> SetId {
        self.relay_parts(&PartsOrigin { set: set.clone(), part_count: 0 })
    }

    fn add_object_set(&mut self, id: SetId, encoder: impl ContentEncoder + 'static) -> SetId {
        self.add_set(SetDescription { id, root: OBJECT_ROOT }, encoder).id
    }
}

pub fn exact_layer(bytes: Vec<u8>) -> QualityLayer {
    QualityLayer { bytes, error: CodingError::EXACT }
}

/// A set has a root even if it has no part.
fn part_keys(part_count: usize) -> Vec<TileKey> {
    (0..part_count.max(1)).map(part_key).collect()
}

/// A set's header, and its parts.
type PackedSet = (Vec<u8>, PartFile);
type PackSet = dyn Fn(&Progress) -> Result<PackedSet> + Send + Sync;

/// Few formats can seek to a row, so one pass over the file packs every part.
struct PartsEncoder {
    pack: Box<PackSet>,
    packed: OnceLock<PackedSet>,
    /// Locked during the pass, so that a second caller waits for the first.
    lock: Mutex<()>,
}

impl PartsEncoder {
    fn packed(&self, progress: &Progress) -> Result<&PackedSet> {
        let check = || progress.check();
        let _guard = lock_unless_cancelled(&self.lock, &check)?;
        match self.packed.get() {
            Some(packed) => Ok(packed),
            None => (self.pack)(progress).map(|packed| self.packed.get_or_init(|| packed)),
        }
    }
}

impl ContentEncoder for PartsEncoder {
    fn keys(&self, progress: &Progress) -> Result<Vec<TileKey>> {
        self.packed(progress).map(|(_, parts)| part_keys(parts.part_count()))
    }

    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        let Some(index) = part_index(key) else { return Ok(None) };
        let (header, parts) = self.packed(progress)?;
        let layers = (index == 0).then(|| header.clone()).into_iter().chain(parts.read(index)?);
        Ok(Some(layers.map(exact_layer).collect::<Vec<_>>()).filter(|layers| !layers.is_empty()))
    }
}

struct PieceEncoder<F>(F);

impl<F: Fn(&Progress) -> Result<Vec<QualityLayer>> + Send + Sync> ContentEncoder for PieceEncoder<F> {
    fn keys(&self, _: &Progress) -> Result<Vec<TileKey>> {
        Ok(vec![OBJECT_ROOT])
    }

    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        (key == OBJECT_ROOT).then(|| self.0(progress)).transpose()
    }
}

impl ContentEncoder for PartsOrigin {
    fn keys(&self, _: &Progress) -> Result<Vec<TileKey>> {
        Ok(part_keys(self.part_count))
    }

    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        let exists = part_index(key).is_some_and(|index| index < self.part_count.max(1));
        exists.then(|| relay(&self.set, key, progress)).transpose()
    }
}
