//! The prefixes of pieces that have come from peers, each with an editor's signature of its head.
//!
//! A head has the hash of each layer, so the signature covers the whole piece. Nothing is kept without it. The peer
//! that passes a piece on may be a viewer, and cannot alter it.

use std::ops::Range;
use std::sync::Arc;

use escarp_core::PyramidId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::source::served::piece::SIGNATURE_BYTES;
use crate::source::served::{ContentId, Hash, Piece, RecentPieces};

/// Part of a piece, as it passes between peers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SignedRange {
    /// The bytes, from the start that was asked for.
    pub bytes: Vec<u8>,
    /// The signature of the piece's head.
    pub signature: Vec<u8>,
}

impl SignedRange {
    /// What a prefix has of `range`. `None` if that is nothing.
    pub(crate) fn of(piece: &Piece, range: Range<usize>) -> Option<Self> {
        let bytes =
            piece.bytes().get(range.start..range.end.min(piece.bytes().len())).filter(|bytes| !bytes.is_empty())?;
        Some(Self { bytes: bytes.to_vec(), signature: piece.signature?.to_vec() })
    }
}

/// The pieces of one scene that this machine has. They are in the tile cache, which may drop any of them.
pub struct PieceStore {
    cache: Cache,
    /// These may end within a layer, which the cache's files do not keep up with.
    recent: Mutex<RecentPieces>,
}

/// A piece that is being made longer.
pub struct PieceDownload {
    store: Arc<PieceStore>,
    id: ContentId,
    pub(super) piece: Arc<Piece>,
    /// The length that is wanted. The piece may turn out to be shorter.
    pub end: usize,
}

/// The name of a piece's file. A peer chooses the key, so the hash must be one that cannot be made to collide.
fn cache_id(id: ContentId) -> PyramidId {
    PyramidId(Hash::of(format!("Escarp 1 signed piece {id}").as_bytes()).to_u64())
}

impl PieceStore {
    pub(super) fn new(cache: &Cache) -> Self {
        Self { cache: cache.clone(), recent: Mutex::default() }
    }

    /// Starts from what is here of a piece. This may read the disk.
    pub fn download(self: &Arc<Self>, id: ContentId, end: usize) -> PieceDownload {
        PieceDownload { store: self.clone(), id, piece: self.get(id), end }
    }

    /// The prefix is empty if there is none, or if its file is damaged.
    pub(super) fn get(&self, id: ContentId) -> Arc<Piece> {
        let read = || {
            let file = self.cache.read(cache_id(id))?;
            let (&signature, bytes) = file.split_first_chunk()?;
            let mut piece = Piece::from_bytes(id, bytes).ok()?.checked_part();
            piece.signature = Some(signature);
            Some(Arc::new(piece)).inspect(|piece| _ = self.keep(id, piece))
        };
        let recent = self.recent.lock().get(id);
        recent.or_else(read).unwrap_or_default()
    }

    /// Keeps a prefix in memory, unless a longer one is there. Returns whether it has a layer more than that one.
    fn keep(&self, id: ContentId, piece: &Arc<Piece>) -> bool {
        let mut recent = self.recent.lock();
        let old = recent.peek(id).cloned().unwrap_or_default();
        if piece.bytes().len() > old.bytes().len() {
            recent.insert(id, piece.clone(), |_| false);
        }
        piece.layer_count() > old.layer_count()
    }
}

impl PieceDownload {
    /// The name of the piece.
    pub fn id(&self) -> ContentId {
        self.id
    }

    /// How many bytes are here.
    pub fn length(&self) -> usize {
        self.piece.bytes().len()
    }

    /// Whether all of the piece is here.
    pub fn is_complete(&self) -> bool {
        self.piece.is_complete()
    }

    /// The bytes that are still wanted. `None` if there are none.
    pub fn missing(&self) -> Option<Range<usize>> {
        let end = self.piece.total_length().map_or(self.end, |length| length.min(self.end));
        Some(self.length()..end).filter(|range| !range.is_empty())
    }

    /// Whether it ends within its head or a layer, so that no hash has confirmed its last bytes yet.
    pub fn has_unchecked_bytes(&self) -> bool {
        self.piece.checked_length() < self.length()
    }

    /// What is here from `start` on. `None` if that is nothing.
    pub fn range_from(&self, start: usize) -> Option<SignedRange> {
        SignedRange::of(&self.piece, start..self.end)
    }

    /// Adds the next bytes, and stores the piece. `is_signed` is given a head and a signature.
    ///
    /// Returns false if a hash or the signature is wrong. The unchecked bytes are then dropped too, as they may be the cause.
    pub fn add(&mut self, range: &SignedRange, is_signed: impl FnOnce(&[u8], &[u8; SIGNATURE_BYTES]) -> bool) -> bool {
        let extend = || {
            let mut piece = self.piece.extended(self.id, &range.bytes).ok().filter(|_| !range.bytes.is_empty())?;
            if let Some(head) = piece.head().filter(|_| piece.signature.is_none()) {
                piece.signature = Some(range.signature[..].try_into().ok().filter(|given| is_signed(head, given))?);
            }
            Some(Arc::new(piece))
        };
        let Some(piece) = extend() else {
            self.piece = Arc::new(self.piece.checked_part());
            let mut recent = self.store.recent.lock();
            if let Some(kept) = recent.peek(self.id).map(|kept| kept.checked_part()) {
                recent.insert(self.id, Arc::new(kept), |_| false);
            }
            return false;
        };
        let has_new_layer = self.store.keep(self.id, &piece) && piece.layer_count() > self.piece.layer_count();
        if let Some(signature) = piece.signature.filter(|_| has_new_layer) {
            // Without a cache, the piece is fetched again when it is next needed.
            self.store.cache.write(cache_id(self.id), &[&signature, piece.bytes()].concat()).ok();
        }
        self.piece = piece;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::served::piece::tests::{ID, piece};

    /// Stands in for a signature.
    fn sign(head: &[u8]) -> [u8; SIGNATURE_BYTES] {
        std::array::from_fn(|index| Hash::of(head).0[index % Hash::BYTES])
    }

    fn is_signed(head: &[u8], signature: &[u8; SIGNATURE_BYTES]) -> bool {
        sign(head) == *signature
    }

    fn signed(layers: &[(usize, f32)]) -> Piece {
        let mut whole = piece(ID, layers);
        whole.signature = whole.head().map(sign);
        whole
    }

    #[test]
    fn the_whole_layers_of_a_piece_can_be_passed_on_after_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let open_store = || Arc::new(PieceStore::new(&Cache::at(folder.path())));
        let whole = signed(&[(100, 4.0), (300, 1.0), (900, 0.0)]);
        let mut download = open_store().download(ID, 600);
        while let Some(missing) = download.missing() {
            assert!(download.add(&SignedRange::of(&whole, missing.start..missing.start + 40).unwrap(), is_signed));
        }
        let kept = open_store().download(ID, usize::MAX).range_from(0);
        assert_eq!(kept, SignedRange::of(&whole, 0..whole.table()[1].end));
    }

    #[test]
    fn another_piece_under_the_same_name_is_refused_without_its_own_signature() {
        let folder = tempfile::tempdir().unwrap();
        let store = Arc::new(PieceStore::new(&Cache::at(folder.path())));
        let mut forged = piece(ID, &[(101, 0.0)]);
        forged.signature = signed(&[(100, 0.0)]).signature;
        for first_length in [10, 1000] {
            let mut download = store.download(ID, 1000);
            let parts = [0..first_length, first_length..1000].map(|range| SignedRange::of(&forged, range));
            assert!(!parts.iter().flatten().all(|range| download.add(range, is_signed)));
            assert_eq!(store.download(ID, 1000).length(), 0);
        }
    }

    #[test]
    fn no_change_to_a_range_gives_a_wrong_layer() {
        let folder = tempfile::tempdir().unwrap();
        let whole = signed(&[(20, 4.0), (60, 0.0)]);
        let mut random = fastrand::Rng::with_seed(16);
        for round in 0..300 {
            let store = Arc::new(PieceStore::new(&Cache::at(folder.path().join(round.to_string()))));
            let mut range = SignedRange::of(&whole, 0..1000).unwrap();
            let part = if round % 3 == 0 { &mut range.signature } else { &mut range.bytes };
            let index = random.usize(..part.len());
            if random.bool() {
                part.truncate(index)
            } else {
                part[index] ^= random.u8(1..)
            }
            store.download(ID, 1000).add(&range, is_signed);
            let kept = store.get(ID);
            assert!(!kept.is_complete() && kept.layers().eq(whole.layers().take(kept.layer_count())));
        }
    }
}
