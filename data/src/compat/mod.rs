//! Items of release 0.1 that have since been renamed or replaced. Nothing in Escarp calls them.
//!
//! Each public module of this crate re-exports its file here. `tests/released` pins the result.
//!
//! The functions that use serde are `#[inline]`, so that they are compiled only by a program that calls them.

#![allow(deprecated)]

/// Keeps the old names of structs: `Old = New;`. An enum needs `pub use New as Old`, so that its variants can be
/// imported.
macro_rules! renamed_structs {
    ($($old:ident $(<$lifetime:lifetime>)? = $new:ty;)+) => {$(
        #[doc(hidden)]
        #[deprecated = concat!("renamed to `", stringify!($new), "`")]
        pub type $old $(<$lifetime>)? = $new;
    )+};
}

pub mod analysis;
pub mod analysis_export;
pub mod demo;
pub mod export;
pub mod film;
pub mod objects;
pub mod paging;
pub mod pyramid;
pub mod scene;
pub mod site;
pub mod source;
pub mod space;
pub mod vector;

#[doc(hidden)]
pub use escarp_core::lower_thread_priority as give_way_to_frames;
