//! The interface through which the pieces of a set are made.

use std::sync::Arc;

use escarp_core::{Error, Progress, Result, TileKey};
use escarp_tiles::coding::{CodingError, QualityLayer};
use escarp_tiles::{Coverage, Need};

use crate::source::served::{ContentId, ContentSet, Piece, SetDescription};

/// The most levels that a set may have below its root.
const MAX_DEPTH: i32 = 31;

/// Makes the pieces of one set. The same piece must come out the same every time, because servers stand in for each other.
pub trait ContentEncoder: Send + Sync {
    /// The keys of all the pieces, in an order in which they are quick to make.
    fn keys(&self, progress: &Progress) -> Result<Vec<TileKey>>;

    /// A piece's quality layers. `None` if the set has no such piece: the key may come from a client.
    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>>;
}

#[derive(Clone)]
pub struct SharedSet {
    pub description: SetDescription,
    pub encoder: Arc<dyn ContentEncoder>,
}

impl SharedSet {
    /// Whether a key is in the range that arithmetic on tiles is safe for.
    pub fn may_have(&self, key: TileKey) -> bool {
        let root_level = self.description.root.level;
        (root_level.saturating_sub(MAX_DEPTH)..=root_level).contains(&key.level) && key.x >= 0 && key.y >= 0
    }
}

pub fn to_piece(id: ContentId, layers: &[QualityLayer]) -> Result<Piece> {
    Piece::new(id, layers).ok_or(Error::Bug("encoding content that is too large"))
}

/// Every tile of a pyramid, with each tile before its children, so that tiles near each other are made together.
pub fn tiles_of(coverage: &Coverage) -> Vec<TileKey> {
    let mut keys = Vec::new();
    let mut pending = vec![coverage.root];
    while let Some(key) = pending.pop() {
        keys.push(key);
        pending.extend(coverage.children(key).collect::<Vec<_>>().into_iter().rev());
    }
    keys
}

/// Passes on the tiles of a set that this machine itself fetches from a server. They keep their id and their bytes.
pub struct RelayedTiles {
    pub set: ContentSet,
    pub coverage: Coverage,
}

impl ContentEncoder for RelayedTiles {
    fn keys(&self, _: &Progress) -> Result<Vec<TileKey>> {
        Ok(tiles_of(&self.coverage))
    }

    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        self.coverage.has(key).then(|| relay(&self.set, key, progress)).transpose()
    }
}

/// Fetches a whole piece from the scene's own servers.
pub fn relay(set: &ContentSet, key: TileKey, progress: &Progress) -> Result<Vec<QualityLayer>> {
    let pieces = set.fetch_all(&[(key, Need::new(CodingError::EXACT, 1.0))], progress)?;
    Ok(pieces.iter().flat_map(|piece| piece.to_quality_layers()).collect())
}
