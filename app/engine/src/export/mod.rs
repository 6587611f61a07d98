//! Exports images, videos, 3D models and projects. The command line and the window both use the same [`Exporter`].
//! Every output is written under a temporary name, and renamed when it is complete.

mod atomic_file;
mod atomic_file_set;
mod composer;
mod exporter;
pub mod ffmpeg;
mod frame_folder;
mod image_options;
mod input;
mod model;
mod panorama;
mod paper;
mod positions;
mod video;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
pub use atomic_file::AtomicFile;
pub use atomic_file_set::{AtomicFileSet, ensure_not_scene_input};
use escarp_data::scene::{Scene, project};
pub use exporter::{Exporter, bookmark_paths};
pub use image_options::{ImageLayout, ImageOptions};
pub use input::ExportInput;
pub use model::ModelOptions;
pub use paper::PaperSize;
pub use video::{FrameRange, VideoOptions};

/// A callback that receives an image's rows from top to bottom, in premultiplied sRGB.
type RowSink<'a> = &'a mut dyn FnMut(&[[u8; 4]]) -> Result<()>;

/// Saves a scene as a project file, atomically.
pub fn write_project(scene: &Scene, path: &Path) -> Result<()> {
    let text = project::text(scene, path)?;
    let mut output = AtomicFile::new(path)?;
    output.write(|file| {
        file.write_all(text.as_bytes()).and_then(|()| file.flush())?;
        // Sync before the rename. Otherwise a power cut could leave an empty file under the final name.
        Ok(file.get_ref().sync_all()?)
    })?;
    output.commit()
}

/// Makes a name safe for use in a file name: lower-case words joined by hyphens, at most 48 characters.
pub fn slug(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(48).collect()
}
