//! Which tiles of a sparse pyramid exist: a fine source adds depth only where it lies.

use crate::space::{Rect, TileKey};

#[derive(Clone, Debug)]
pub struct Coverage {
    pub root: TileKey,
    /// Each source's bounds in grid coordinates, and the level that holds all of its detail.
    pub footprints: Vec<(Rect, i32)>,
}

impl Coverage {
    /// The level of the finest source of all.
    pub fn finest(&self) -> i32 {
        self.finest_level(self.root).unwrap_or(self.root.level)
    }

    /// The level of the finest source within a square; `None` if there is none.
    pub fn finest_level(&self, key: TileKey) -> Option<i32> {
        let rect = key.rect();
        self.footprints.iter().filter(|(footprint, _)| footprint.overlaps(rect)).map(|&(_, level)| level).min()
    }

    /// How many levels lie below a tile.
    pub fn depth(&self, key: TileKey) -> i32 {
        self.finest_level(key).map_or(0, |finest| (key.level - finest).max(0))
    }

    pub fn has(&self, key: TileKey) -> bool {
        self.finest_level(key).is_some() && (key == self.root || self.depth(key.parent()) > 0)
    }

    /// The tile itself if it exists, or else the finest above it that does.
    pub(crate) fn at_or_above(&self, key: TileKey) -> Option<TileKey> {
        (key.level..=self.root.level).map(|level| key.ancestor(level)).find(|&tile| self.has(tile))
    }

    pub fn children(&self, key: TileKey) -> impl Iterator<Item = TileKey> {
        key.children().into_iter().filter(|&child| self.has(child))
    }

    /// The tiles with no children, in Z order.
    pub fn leaves(&self) -> Vec<TileKey> {
        let (mut leaves, mut open) = (Vec::new(), vec![self.root]);
        while let Some(key) = open.pop() {
            match self.depth(key) {
                0 => leaves.push(key),
                _ => open.extend(self.children(key)),
            }
        }
        leaves.reverse();
        leaves
    }
}
