//! What an Escarp scene holds, how it is edited, and how it is saved. This crate opens no layer's data.
//!
//! A scene's state is split by who it belongs to:
//!
//! | Value | Holds | Scope |
//! |---|---|---|
//! | [`Document`] | Layers, items, look, sun, saved views and the camera path | Shared, saved and undoable |
//! | [`ViewState`] | Camera, projection, exaggeration, units and private overrides | One user. Saved as the opening view |
//! | [`MachineSettings`] | Memory and speed settings | One machine |
//!
//! A [`Project`] is all three as a `.escarp` file. An [`Editor`] holds a document while a user works on it: every
//! change is a [`Transaction`], which is validated against the tables in [`fields`] and can be undone.
//!
//! ```
//! use escarp_scene::{Editor, Project, no_layer_kinds};
//!
//! let mut editor = Editor::new(Project::default(), no_layer_kinds);
//! let transaction = editor.transaction(|draft| draft.look.fog = 2.0)?;
//! editor.commit(&transaction)?;
//! assert_eq!(editor.document().look.fog, 2.0);
//! editor.undo();
//! assert_eq!(editor.document().look.fog, 1.0);
//! # Ok::<(), escarp_core::Error>(())
//! ```

#[cfg(not(without_compat))]
#[deprecated(note = "kept for programs that were written against release 0.1")]
#[doc(hidden)]
pub mod compat;
mod document;
mod edit;
pub mod fields;
pub mod project;
mod values;
mod view;

pub use document::*;
pub use edit::*;
pub use escarp_core::LayerId;
pub use fields::{FieldSpec, KindFields, no_layer_kinds};
pub use project::Project;
/// The value of one field in a transaction. It has the same form as in a project file.
pub use toml::Value;
pub use values::*;
pub use view::*;
