//! Methods of release 0.1 that have since been renamed. Nothing in Escarp calls them.

#![allow(deprecated)]

impl crate::PyramidId {
    /// TEMPORARY: use `CacheKey::cache_id`.
    pub fn from_hash(inputs: impl std::fmt::Debug) -> Self {
        Self(twox_hash::XxHash3_64::oneshot(format!("{inputs:?}").as_bytes()))
    }
}
