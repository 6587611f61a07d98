//! A folder that holds the numbered frames of one film. Each frame is written atomically, so several machines can
//! render into the folder at once. A manifest file in the folder identifies the film and its settings.

use std::io;
use std::path::{Path, PathBuf};

use escarp_core::{Error, Result};

use super::AtomicFile;
use super::atomic_file::write_error;
use super::film_manifest::FilmManifest;

const MANIFEST_FILE: &str = "film.json";
/// The file name of a frame, in ffmpeg's pattern syntax.
pub const FRAME_PATTERN: &str = "frame-%06d.png";

pub struct FrameFolder {
    pub folder: PathBuf,
}

impl FrameFolder {
    /// Creates or reopens the folder, and writes the manifest. Frames from a different film are an error, unless the
    /// folder `is_temporary`, in which case they are deleted.
    pub fn open(folder: &Path, manifest: &FilmManifest, is_temporary: bool) -> Result<Self> {
        let frames = Self { folder: folder.to_owned() };
        let manifest_path = folder.join(MANIFEST_FILE);
        let to_error = |cause| write_error(folder, cause);
        std::fs::create_dir_all(folder).map_err(to_error)?;
        let mut old_frames = frames.frame_files().map_err(to_error)?.peekable();
        if old_frames.peek().is_some() && !std::fs::read(&manifest_path).is_ok_and(|stored| manifest.matches(&stored)) {
            if !is_temporary {
                let cause =
                    "its frames are of another film, or have other settings; remove them, or choose another folder";
                return Err(Error::file(folder, cause));
            }
            old_frames.try_for_each(std::fs::remove_file).map_err(to_error)?;
        }
        drop(old_frames);
        AtomicFile::save(&manifest_path, &manifest.to_json()).map(|()| frames)
    }

    pub fn frame_path(&self, number: u32) -> PathBuf {
        self.folder.join(FRAME_PATTERN.replace("%06d", &format!("{number:06}")))
    }

    fn frame_files(&self) -> io::Result<impl Iterator<Item = PathBuf>> {
        let is_frame = |path: &PathBuf| {
            let number = path.file_stem().and_then(|stem| stem.to_str()?.rsplit('-').next()?.parse().ok());
            number.is_some_and(|number| self.frame_path(number) == *path)
        };
        Ok(std::fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).filter(is_frame))
    }

    /// Deletes the frames and the manifest, and then the folder if it is empty. Other files are kept.
    pub fn remove(self) -> Result<()> {
        let remove_files =
            || self.frame_files()?.chain([self.folder.join(MANIFEST_FILE)]).try_for_each(std::fs::remove_file);
        remove_files().map_err(|cause| Error::file(&self.folder, format!("its frames cannot be removed: {cause}")))?;
        _ = std::fs::remove_dir(&self.folder);
        Ok(())
    }
}
