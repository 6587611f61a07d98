//! Exports images, videos, 3D models and projects. The command line and the window both use the same [`Exporter`].
//! Every output is written under a temporary name, and renamed when it is complete.

mod bundle;
mod draft;
mod easel;
pub mod ffmpeg;
mod film;
mod frames;
mod model;
mod panorama;
mod paper;
mod picture;
mod positions;
mod studio;
mod subject;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
pub use bundle::{Bundle, spare_inputs};
pub use draft::Draft;
use escarp_data::scene::{Scene, project};
pub use film::{Reel, Share};
pub use model::Model;
pub use paper::Paper;
pub use picture::{Layout, Picture};
pub use studio::{Studio, bookmark_paths};
pub use subject::Subject;

/// A callback that receives an image's rows from top to bottom, in premultiplied sRGB.
type Rows<'a> = &'a mut dyn FnMut(&[[u8; 4]]) -> Result<()>;

/// Saves a scene as a project file, atomically.
pub fn write_project(scene: &Scene, path: &Path) -> Result<()> {
    let text = project::text(scene, path)?;
    let mut output = Draft::new(path)?;
    output.write(|file| {
        file.write_all(text.as_bytes()).and_then(|()| file.flush())?;
        // Sync before the rename. Otherwise a power cut could leave an empty file under the final name.
        Ok(file.get_ref().sync_all()?)
    })?;
    output.publish()
}

/// Makes a name safe for use in a file name: lower-case words joined by hyphens, at most 48 characters.
pub fn slug(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(48).collect()
}
