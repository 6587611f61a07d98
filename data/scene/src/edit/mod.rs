//! Changing a document.
//!
//! Code changes a [`Draft`] with ordinary assignments. The difference from the original becomes a [`Transaction`] of
//! per-field changes, which can be sent, validated, applied and inverted. The [`Editor`] applies transactions and keeps
//! their inverses for undo.

mod apply;
mod assignment;
mod diff;
mod draft;
mod editor;
mod masts;
mod merged_fields;
mod project_merge;
mod rights;
mod shared_editing;
#[cfg(test)]
mod tests;
mod transaction;
mod undo;

pub use assignment::{Assignment, quote_key, split_key};
pub use draft::Draft;
pub use editor::Editor;
pub use merged_fields::MergedRecord;
pub use project_merge::MergeReport;
pub use rights::EditRights;
pub use transaction::{Change, FieldOverride, Target, Transaction};
