//! A folder that holds the numbered frames of one film. Each frame is written atomically, so several machines can
//! render into the folder at once. A manifest file in the folder identifies the film and its settings.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use escarp_data::scene::{Scene, View};

use super::atomic_file::write_error_message;
use super::{AtomicFile, VideoOptions};

const MANIFEST_FILE: &str = "film.json";
/// The file name of a frame, in ffmpeg's pattern syntax.
pub const FRAME_PATTERN: &str = "frame-%06d.png";

pub struct FrameFolder {
    pub folder: PathBuf,
}

impl FrameFolder {
    /// Creates or reopens the folder, and writes the manifest. Frames from a different film are an error, unless the
    /// folder `is_temporary`, in which case they are deleted.
    pub fn open(folder: &Path, scene: &Scene, video: &VideoOptions, is_temporary: bool) -> Result<Self> {
        let frames = Self { folder: folder.to_owned() };
        let manifest = manifest_json(scene, video)?;
        std::fs::create_dir_all(folder).with_context(|| write_error_message(folder))?;
        if frames.frame_files()?.next().is_some()
            && std::fs::read(folder.join(MANIFEST_FILE)).ok() != Some(manifest.clone())
        {
            ensure!(
                is_temporary,
                "{}: its frames are of another film, or have other settings; remove them, or choose another folder",
                folder.display()
            );
            frames.frame_files()?.try_for_each(std::fs::remove_file)?;
        }
        let mut output = AtomicFile::new(&folder.join(MANIFEST_FILE))?;
        output.write(|file| Ok(file.write_all(&manifest)?))?;
        output.commit().map(|()| frames)
    }

    pub fn frame_path(&self, number: u32) -> PathBuf {
        self.folder.join(FRAME_PATTERN.replace("%06d", &format!("{number:06}")))
    }

    fn frame_files(&self) -> Result<impl Iterator<Item = PathBuf>> {
        let is_frame = |path: &PathBuf| {
            let number = path.file_stem().and_then(|stem| stem.to_str()?.rsplit('-').next()?.parse().ok());
            number.is_some_and(|number| self.frame_path(number) == *path)
        };
        Ok(std::fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).filter(is_frame))
    }

    /// Deletes the frames and the manifest, and then the folder if it is empty. Other files are kept.
    pub fn remove(self) -> Result<()> {
        self.frame_files()?.chain([self.folder.join(MANIFEST_FILE)]).try_for_each(std::fs::remove_file)?;
        _ = std::fs::remove_dir(&self.folder);
        Ok(())
    }
}

/// The contents of the manifest. Input files are identified by name and length, not by path, so that the manifest is
/// the same on every machine.
fn manifest_json(scene: &Scene, video: &VideoOptions) -> Result<Vec<u8>> {
    let view = View { memory_mib: 0, ..scene.view };
    let mut portable = Scene { frame: None, camera: None, bookmarks: Vec::new(), view, ..scene.clone() };
    for path in portable.local_paths() {
        let length = path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        *path = format!("{} {length:?}", path.file_name().unwrap_or_default().display()).into();
    }
    let fingerprint = format!("{:016x}", twox_hash::XxHash3_64::oneshot(&serde_json::to_vec(&(portable, video))?));
    let size = video.picture.size;
    let frames = video.frame_count(&scene.film);
    let manifest = serde_json::json!({ "size": size, "fps": video.fps, "frames": frames, "fingerprint": fingerprint });
    Ok(serde_json::to_vec_pretty(&manifest)?)
}
