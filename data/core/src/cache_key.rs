//! Ids for cached data: the xxh3 hash of a versioned key, serialised with postcard.

use serde::Serialize;
use twox_hash::XxHash3_64;

/// Identifies a pyramid or a cached file by all of its inputs, so that equal ids mean equal contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct PyramidId(pub u64);

/// A struct that holds every input on which some cached data depends.
///
/// postcard must be able to serialise it. So it has no `#[serde(flatten)]` field, and holds a path as an `OsStr`,
/// which need not be UTF-8.
pub trait CacheKey: Serialize {
    /// Keeps the ids of different kinds of data apart.
    const KIND: &'static str;
    /// Raise this when the same inputs start to give different data.
    const VERSION: u32;

    fn cache_id(&self) -> PyramidId {
        let bytes = postcard::to_allocvec(&(Self::KIND, Self::VERSION, self)).expect("a cache key holds plain values");
        PyramidId(XxHash3_64::oneshot(&bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize)]
    struct ExampleKey<const VERSION: u32> {
        name: &'static str,
        cell_m: f64,
    }

    impl<const VERSION: u32> CacheKey for ExampleKey<VERSION> {
        const KIND: &'static str = "example";
        const VERSION: u32 = VERSION;
    }

    #[test]
    fn an_id_is_the_hash_of_the_kind_the_version_and_the_fields() {
        let bytes = [b"\x07example\x01\x03dem".as_slice(), &2.5_f64.to_le_bytes()].concat();
        let id = ExampleKey::<1> { name: "dem", cell_m: 2.5 }.cache_id();
        assert_eq!(id, PyramidId(XxHash3_64::oneshot(&bytes)));
        assert_eq!(id, PyramidId(6_730_159_614_719_532_387));
        assert_ne!(id, ExampleKey::<2> { name: "dem", cell_m: 2.5 }.cache_id());
    }
}
