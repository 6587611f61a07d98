//! What leaves Escarp as a file. A [`Studio`] makes pictures, films and models for the commands and the window alike.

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

/// Takes each row of a picture in turn, in premultiplied sRGB.
type Rows<'a> = &'a mut dyn FnMut(&[[u8; 4]]) -> Result<()>;

pub fn write_project(scene: &Scene, path: &Path) -> Result<()> {
    let (text, mut draft) = (project::text(scene, path)?, Draft::new(path)?);
    draft.write(|file| {
        file.write_all(text.as_bytes()).and_then(|()| file.flush())?;
        // After a power cut, the new name could otherwise be on a file with nothing in it.
        Ok(file.get_ref().sync_all()?)
    })?;
    draft.publish()
}

/// The words of a name, as part of a file's.
pub fn slug(name: &str) -> String {
    let words = name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(48).collect()
}
