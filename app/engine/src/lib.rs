//! Escarp as a library: open files, edit, view and export a scene. It needs no window, and no particular renderer.
//!
//! # The parts
//!
//! ```text
//! files ─► Session ─┬─► LiveView ─► one frame after another, as tiles arrive
//!            ▲      └─► ExportInput ─► Exporter ─► pictures, films and 3D models
//!      Transaction
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`session`] | [`Session`] holds an open scene, applies edits, and loads and analyses in the background |
//! | [`live`] | Draws a session interactively: at a lower quality while the camera moves, and refined when it stops |
//! | [`wall`] | Draws one screen's part of a display wall's numbered frames |
//! | [`navigation`] | Camera movements, each a function from one viewpoint to the next |
//! | [`export`] | Draws a snapshot of a session at full quality, and writes files |
//!
//! [`OpenedProject`] opens files on the calling thread, without a session.
//!
//! The document, its transactions and the view are defined in `escarp-scene`. Drawing goes through
//! [`escarp_plan::Backend`], so the program chooses the renderer. `escarp-render` has the backend for wgpu.
//!
//! # Opening and editing
//!
//! ```no_run
//! use escarp_data::pyramid::Cache;
//! use escarp_engine::Session;
//!
//! let size = glam::UVec2::new(1280, 720);
//! let mut session = Session::open(&["dem.tif".into(), "photo.tif".into()], Cache::of_user(), size)?;
//! session.edit(|draft| draft.look.fog = 0.5)?;
//! // After an edit of the layers, this waits until they are loaded again.
//! session.wait_for_layers(size);
//! let input = session.export_input();
//! # Ok::<(), escarp_core::Diagnostic>(())
//! ```
//!
//! `examples/render.rs` also renders a picture. An interactive program does not wait: it calls [`Session::poll`]
//! on every frame, and shows what [`Session::take_diagnostics`] returns.
//!
//! # Adding an export
//!
//! 1. Put the file format's writer in `escarp_data::export`. It takes plain data, and draws nothing.
//! 2. Add a file to this crate's [`export`] module, with the export's options and a `save_` method on
//!    [`Exporter`](export::Exporter). The method checks its `Progress`, and writes through
//!    [`AtomicFileSet`](export::AtomicFileSet) so that a failure leaves no partial file. See `export/model.rs`.
//! 3. Call the method from a command in `app/src/cli/`, and from a dialog in `app/src/window/exports/`.

#![warn(missing_docs)]

pub mod export;
mod ground;
pub mod live;
pub mod navigation;
pub mod session;
pub mod wall;

pub use escarp_tiles::{Fleet, FleetShape, MovingObject};
pub use ground::resolve_orthographic_height;
pub use session::{LayerStatus, OpenedProject, Session};
