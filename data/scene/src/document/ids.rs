//! Ids that are never reused, and that several authors can create without asking each other.
//!
//! An id is a `u32`: the author's number in the high 16 bits, and that author's counter in the low 16 bits. Layers,
//! items, saved views, keyframes and comments are counted separately. The counters are saved, and undo never lowers them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const IDS_PER_AUTHOR: u32 = 1 << 16;

/// The number of one user who edits a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author(pub u16);

impl Author {
    /// The author of a document that is not shared.
    pub const LOCAL: Self = Self(0);

    /// The author who created the entry with this id.
    pub fn of_id(id: u32) -> Self {
        Self((id / IDS_PER_AUTHOR) as u16)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommentId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SavedViewId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KeyframeId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct IdCounters {
    pub layers: IdCounter,
    pub items: IdCounter,
    #[serde(rename = "bookmarks")]
    pub saved_views: IdCounter,
    pub keyframes: IdCounter,
    #[serde(skip_serializing_if = "IdCounter::is_empty")]
    pub comments: IdCounter,
}

/// How many ids of one list each author has used. It is saved as `[author, count]` pairs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(u16, u32)>", into = "Vec<(u16, u32)>")]
pub(crate) struct IdCounter(BTreeMap<u16, u32>);

impl IdCounter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns an id that was never used. An author who has used all 65,536 continues with the next author number.
    pub fn allocate(&mut self, author: Author) -> u32 {
        let count_of = |number: u16| self.0.get(&number).copied().unwrap_or(0);
        let mut numbers = (0..=u16::MAX).map(|step| author.0.wrapping_add(step));
        let number = numbers.find(|&number| count_of(number) < IDS_PER_AUTHOR).unwrap_or(author.0);
        let id = u32::from(number) * IDS_PER_AUTHOR + count_of(number) % IDS_PER_AUTHOR;
        self.reserve(id);
        id
    }

    /// Marks this id, and all earlier ids of its author, as used.
    pub fn reserve(&mut self, id: u32) {
        let count = self.0.entry((id / IDS_PER_AUTHOR) as u16).or_default();
        *count = (*count).max(id % IDS_PER_AUTHOR + 1);
    }
}

impl From<Vec<(u16, u32)>> for IdCounter {
    fn from(counts: Vec<(u16, u32)>) -> Self {
        Self(counts.into_iter().collect())
    }
}

impl From<IdCounter> for Vec<(u16, u32)> {
    fn from(counter: IdCounter) -> Self {
        counter.0.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_author_counts_in_its_own_range() {
        let mut counter = IdCounter::default();
        assert_eq!([0, 7, 0, 7].map(|number| counter.allocate(Author(number))), [0, 0x7_0000, 1, 0x7_0001]);
    }

    #[test]
    fn an_author_with_no_ids_left_continues_after_the_next_authors_ids() {
        let mut counter = IdCounter::default();
        counter.reserve(0xffff);
        counter.reserve(0x1_0004);
        assert_eq!(counter.allocate(Author::LOCAL), 0x1_0005);
    }
}
