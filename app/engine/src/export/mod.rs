//! Exports pictures, films, 3D models and projects.
//!
//! An [`ExportInput`] is a snapshot of a scene. An [`Exporter`] draws it at full quality through any
//! [`Backend`](escarp_plan::Backend), and has one `save_` method for each kind of output. The command line and the
//! window call the same methods.
//!
//! ```no_run
//! use escarp_core::Progress;
//! use escarp_data::pyramid::Cache;
//! use escarp_engine::Session;
//! use escarp_engine::export::{Exporter, ImageOptions};
//! use escarp_plan::{Backend, FrameRenderer};
//!
//! /// `escarp_render::GpuRenderer::headless` gives a renderer that needs no window, and `escarp_cpu` one that needs no driver.
//! fn render(renderer: FrameRenderer<impl Backend + 'static>) -> Result<(), Box<dyn std::error::Error>> {
//!     let options = ImageOptions::default();
//!     let session = Session::open(&["dem.tif".into(), "photo.tif".into()], Cache::of_user(), options.size)?;
//!     let mut exporter = Exporter::new(session.export_input(), renderer);
//!     Ok(exporter.save_image(&options, "view.png".as_ref(), &Progress::default())?)
//! }
//! ```
//!
//! Every method blocks, counts its work in a [`Progress`](escarp_core::Progress), and stops soon after that is
//! cancelled. An interactive program calls it from a [`Task`](escarp_core::Task).
//!
//! An output is written under a temporary name, and renamed when it is complete. So a failed or cancelled export leaves
//! an existing file as it was. What a killed export leaves is removed by the next export to that folder. No export
//! overwrites a layer's file.

mod atomic_file;
mod atomic_file_set;
mod composer;
mod depth_map;
mod error;
mod exporter;
pub mod ffmpeg;
mod film_manifest;
mod film_manifest_0_1;
mod frame_folder;
mod image;
mod image_layout;
mod image_options;
mod input;
mod map_scale;
mod model;
mod package;
mod panorama;
mod paper;
mod positions;
mod staging_folder;
mod video;
mod video_options;

use std::path::Path;

pub use atomic_file::AtomicFile;
pub use atomic_file_set::{AtomicFileSet, ensure_not_scene_input};
pub use error::ExportError;
use escarp_scene::Project;
pub use exporter::Exporter;
pub use image::{bookmark_paths, slug};
pub use image_layout::ImageLayout;
pub use image_options::ImageOptions;
pub use input::ExportInput;
pub use model::{ModelOptions, ModelReport};
pub use package::write_package;
pub use paper::PaperSize;
pub use video_options::{FrameRange, VideoOptions};

/// A callback that receives an image's rows from top to bottom, in premultiplied sRGB.
type RowSink<'a> = &'a mut dyn FnMut(&[[u8; 4]]) -> Result<(), ExportError>;

/// Saves a project file, atomically.
pub fn write_project(project: &Project, path: &Path) -> escarp_core::Result<()> {
    AtomicFile::save(path, project.to_text(path)?.as_bytes())
}
