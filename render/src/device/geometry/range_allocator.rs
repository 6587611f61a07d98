//! Allocates and frees ranges of a buffer.

use std::collections::BTreeMap;
use std::ops::Range;

/// A first-fit allocator. It prefers low addresses, because a software driver commits only the memory that is written.
pub struct RangeAllocator {
    /// The end of each free range, by its start. No two free ranges touch.
    free: BTreeMap<u32, u32>,
    used_length: u32,
}

impl RangeAllocator {
    /// An allocator in which all of `space` is free.
    pub fn new(space: Range<u32>) -> Self {
        Self { free: BTreeMap::from([(space.start, space.end)]), used_length: 0 }
    }

    /// The total length of the allocated ranges.
    pub fn used_length(&self) -> u32 {
        self.used_length
    }

    /// Returns `None` if no free range is long enough. `length` must not be zero.
    pub fn allocate(&mut self, length: u32) -> Option<Range<u32>> {
        let (&start, &end) = self.free.iter().find(|&(start, end)| end - start >= length)?;
        self.free.remove(&start);
        if start + length < end {
            self.free.insert(start + length, end);
        }
        self.used_length += length;
        Some(start..start + length)
    }

    /// Frees a range that [`Self::allocate`] returned, and merges it with the free ranges on either side.
    pub fn free(&mut self, range: Range<u32>) {
        self.used_length -= range.end - range.start;
        let end = self.free.remove(&range.end).unwrap_or(range.end);
        let before = self.free.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        self.free.insert(before.map_or(range.start, |(&start, _)| start), end);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_freed_range_is_reused_before_later_space() {
        let mut allocator = RangeAllocator::new(2..100);
        let ranges = [10, 20, 30].map(|length| allocator.allocate(length).unwrap());
        assert_eq!(ranges, [2..12, 12..32, 32..62]);
        assert_eq!(allocator.allocate(39), None);
        allocator.free(ranges[1].clone());
        assert_eq!(allocator.allocate(21), Some(62..83));
        assert_eq!(allocator.allocate(15), Some(12..27));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn ranges_never_overlap_and_freeing_them_all_restores_the_whole_space(
            steps in prop::collection::vec((1..200_u32, prop::option::of(any::<Index>())), 1..80)
        ) {
            let mut allocator = RangeAllocator::new(0..1000);
            let mut held: Vec<Range<u32>> = Vec::new();
            for (length, index_to_free) in steps {
                if let Some(range) = allocator.allocate(length) {
                    prop_assert!(range.end <= 1000 && range.len() == length as usize);
                    prop_assert!(held.iter().all(|other| other.end <= range.start || range.end <= other.start));
                    held.push(range);
                }
                if let Some(index) = index_to_free.filter(|_| !held.is_empty()) {
                    allocator.free(held.swap_remove(index.index(held.len())));
                }
                prop_assert_eq!(allocator.used_length() as usize, held.iter().map(Range::len).sum::<usize>());
            }
            held.into_iter().for_each(|range| allocator.free(range));
            prop_assert_eq!(allocator.allocate(1000), Some(0..1000));
        }
    }
}
