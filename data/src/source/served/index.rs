//! The index of a published scene, which says where each piece is in the pack files.
//!
//! Its entries are sorted with the coarsest pieces first, and cut into pages. The manifest lists the pages, so a client
//! fetches only those that it needs, and can check each by its hash.

use std::ops::Range;

use escarp_core::TileKey;
use serde::{Deserialize, Serialize};

use super::{Hash, SetDescription, SetId};

/// The first page holds the roots, which the first picture waits for, so it is short.
const FIRST_PAGE_ENTRIES: usize = 24;
const MIN_PAGE_ENTRIES: usize = 128;
const MAX_PAGE_BYTES: u64 = 16 << 20;

/// A piece's place in the order of the index: its depth below its root, its set, and its position in Z order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IndexKey(u8, u64, u64);

impl IndexKey {
    pub fn new(set: SetDescription, key: TileKey) -> Self {
        let spread_bits = |value: i32| (0..32).map(|bit| (value as u64 >> bit & 1) << (2 * bit)).sum::<u64>();
        Self(set.root.level.wrapping_sub(key.level) as u8, set.id.0, spread_bits(key.x) | spread_bits(key.y) << 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexEntry {
    pub key: IndexKey,
    /// The number of the pack file.
    pub pack: u32,
    pub offset: u64,
    pub length: u32,
    /// The hash that ends the piece's head.
    pub hash: Hash,
}

/// The part of the index that is in the manifest.
#[derive(Clone, Serialize, Deserialize)]
pub struct PackIndex {
    /// Names the index file and the pack files. It changes with their contents, so that caches never mix two versions.
    pub id: SetId,
    pages: Vec<PageLink>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PageLink {
    first: IndexKey,
    offset: u64,
    length: u64,
    /// In hexadecimal.
    pub hash: String,
}

impl PackIndex {
    /// Also returns the contents of the index file.
    pub fn build(id: SetId, mut entries: Vec<IndexEntry>) -> (Self, Vec<u8>) {
        entries.sort_unstable_by_key(|entry| entry.key);
        // The list of pages and each page both grow with the square root of the number of pieces.
        let page_entries = (2 * entries.len().isqrt()).max(MIN_PAGE_ENTRIES);
        let (first_page, rest) = entries.split_at(FIRST_PAGE_ENTRIES.min(entries.len()));
        let mut file = Vec::new();
        let mut pages = Vec::new();
        for page in first_page.chunks(FIRST_PAGE_ENTRIES).chain(rest.chunks(page_entries)) {
            let bytes = postcard::to_allocvec(page).expect("an entry holds plain values");
            let hash = hexadecimal_hash(&bytes);
            pages.push(PageLink { first: page[0].key, offset: file.len() as u64, length: bytes.len() as u64, hash });
            file.extend(bytes);
        }
        (Self { id, pages }, file)
    }

    /// The page that would list a piece.
    pub(super) fn page_of(&self, key: IndexKey) -> Option<&PageLink> {
        self.pages[..self.pages.partition_point(|page| page.first <= key)].last()
    }
}

impl PageLink {
    /// Where the page is in the index file.
    pub(super) fn range(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.length.min(MAX_PAGE_BYTES))
    }

    /// The page's entries. `None` if `bytes` are not the page.
    pub(super) fn parse(&self, bytes: &[u8]) -> Option<Vec<IndexEntry>> {
        (hexadecimal_hash(bytes) == self.hash).then(|| postcard::from_bytes(bytes).ok())?
    }
}

fn hexadecimal_hash(bytes: &[u8]) -> String {
    format!("{:032x}", u128::from_be_bytes(Hash::of(bytes).0))
}

pub fn index_name(id: SetId) -> String {
    format!("{id}.escarp-index")
}

pub fn pack_name(id: SetId, number: u32) -> String {
    format!("{id}-{number}.escarp-pack")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_is_on_the_page_that_its_key_leads_to() {
        let sets =
            [(3, 5), (9, 0)].map(|(id, level)| SetDescription { id: SetId(id), root: TileKey { level, x: 0, y: 0 } });
        let mut entries = Vec::new();
        for set in sets {
            let mut pending = vec![set.root];
            while let Some(key) = pending.pop() {
                let offset = entries.len() as u64;
                entries.push(IndexEntry {
                    key: IndexKey::new(set, key),
                    pack: 0,
                    offset,
                    length: 1,
                    hash: Hash::of(&[]),
                });
                pending.extend(key.children().into_iter().filter(|child| child.level >= set.root.level - 5));
            }
        }
        let (index, file) = PackIndex::build(SetId(1), entries.clone());
        let read = |page: &PageLink| page.parse(&file[page.range().start as usize..page.range().end as usize]).unwrap();
        assert!(entries.iter().all(|entry| read(index.page_of(entry.key).unwrap()).contains(entry)));
        assert!(sets.iter().all(|&set| index.page_of(IndexKey::new(set, set.root)).unwrap().offset == 0));
        assert_eq!(index.pages[1].parse(&file[..index.pages[1].length as usize]), None);
    }
}
