//! The pieces that are kept in memory. The least recently used are dropped first.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ContentId, Piece};

const LIMIT_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct RecentPieces {
    /// Each piece, with the value that `use_count` had when it was last used.
    pieces: FxHashMap<ContentId, (Arc<Piece>, u64)>,
    use_count: u64,
    total_bytes: usize,
}

impl RecentPieces {
    /// The piece, without counting this as a use.
    pub fn peek(&self, id: ContentId) -> Option<&Arc<Piece>> {
        Some(&self.pieces.get(&id)?.0)
    }

    pub fn get(&mut self, id: ContentId) -> Option<Arc<Piece>> {
        let (piece, last_use) = self.pieces.get_mut(&id)?;
        self.use_count += 1;
        *last_use = self.use_count;
        Some(piece.clone())
    }

    /// Adds or replaces a piece. To make room, it drops others, but none that `is_needed`.
    pub fn insert(&mut self, id: ContentId, piece: Arc<Piece>, is_needed: impl Fn(ContentId) -> bool) {
        self.use_count += 1;
        self.total_bytes += size_in_memory(&piece);
        let replaced = self.pieces.insert(id, (piece, self.use_count));
        self.total_bytes -= replaced.map_or(0, |(piece, _)| size_in_memory(&piece));
        if self.total_bytes <= LIMIT_BYTES {
            return;
        }
        let others = self.pieces.iter().filter(|&(&other, _)| other != id && !is_needed(other));
        let mut newest_first: Vec<_> = others.map(|(&other, &(_, last_use))| (last_use, other)).collect();
        newest_first.sort_unstable_by(|a, b| b.cmp(a));
        // A quarter is freed at a time, so that most insertions need no sorting.
        while self.total_bytes > LIMIT_BYTES / 4 * 3
            && let Some((piece, _)) = newest_first.pop().and_then(|(_, oldest)| self.pieces.remove(&oldest))
        {
            self.total_bytes -= size_in_memory(&piece);
        }
    }
}

fn size_in_memory(piece: &Piece) -> usize {
    size_of::<(ContentId, Piece)>() + piece.bytes().len() + size_of_val(piece.table())
}
