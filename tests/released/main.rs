//! Pins the exported items of `escarp-data` and `escarp-render` as they were in release 0.1.
//!
//! Each module under `signatures` names every item of one released module with its exact signature, fields, variants and
//! traits, so that this test stops compiling if any of them changes. `program` runs code that was written against that
//! release. These files are never edited to follow a change: the change gets an alias in the crate's `compat` module.
#![allow(deprecated, reason = "the old names are what is tested")]
#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod program;
mod signatures;
