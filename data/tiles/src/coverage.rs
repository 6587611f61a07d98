//! Which tiles of a sparse pyramid exist. A fine source adds levels only within its footprint.

use escarp_core::{Rect, TileKey};

/// The set of tiles in a pyramid. Lower levels are finer.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub root: TileKey,
    /// Each source's bounds in grid coordinates, and the level that matches the source's full resolution.
    pub footprints: Vec<(Rect, i32)>,
}

impl Coverage {
    /// The level of the finest source in the whole pyramid.
    pub fn finest(&self) -> i32 {
        self.finest_level(self.root).unwrap_or(self.root.level)
    }

    /// The level of the finest source that overlaps a tile. `None` if no source overlaps the tile.
    pub fn finest_level(&self, key: TileKey) -> Option<i32> {
        let rect = key.rect();
        self.footprints.iter().filter(|(footprint, _)| footprint.overlaps(rect)).map(|&(_, level)| level).min()
    }

    /// The number of levels below a tile. Zero for a leaf.
    pub fn depth(&self, key: TileKey) -> i32 {
        self.finest_level(key).map_or(0, |finest| (key.level - finest).max(0))
    }

    /// Whether the tile exists in the pyramid.
    pub fn has(&self, key: TileKey) -> bool {
        self.finest_level(key).is_some() && (key == self.root || self.depth(key.parent()) > 0)
    }

    /// The tile itself if it exists, or else its nearest ancestor that exists.
    pub fn nearest_existing_tile(&self, key: TileKey) -> Option<TileKey> {
        (key.level..=self.root.level).map(|level| key.ancestor(level)).find(|&tile| self.has(tile))
    }

    /// The children of a tile that exist in the pyramid.
    pub fn children(&self, key: TileKey) -> impl Iterator<Item = TileKey> {
        key.children().into_iter().filter(|&child| self.has(child))
    }

    /// The tiles with no children, in Z order.
    pub fn leaves(&self) -> Vec<TileKey> {
        let mut leaves = Vec::new();
        let mut stack = vec![self.root];
        while let Some(key) = stack.pop() {
            match self.depth(key) {
                0 => leaves.push(key),
                _ => stack.extend(self.children(key)),
            }
        }
        leaves.reverse();
        leaves
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;

    #[test]
    fn a_fine_source_adds_levels_only_within_its_footprint() {
        let rect = |min: f64, max: f64| Rect { min: DVec2::splat(min), max: DVec2::splat(max) };
        let footprints = vec![(rect(0.0, 1024.0), 0), (rect(10.0, 20.0), -3)];
        let leaves = Coverage { root: TileKey { level: 2, x: 0, y: 0 }, footprints }.leaves();
        assert_eq!(leaves.len(), 15 + 3 + 3 + 4);
        assert_eq!(leaves.iter().map(|key| key.span().powi(2)).sum::<f64>(), 1024.0 * 1024.0);
    }
}
