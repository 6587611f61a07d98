//! A folder of one film's numbered frames. Any number of machines may fill it at once, since each frame takes its
//! name only when it is whole. A slate in it says which film they are of.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use escarp_data::scene::{Scene, View};

use super::draft::failure;
use super::{Draft, Reel};

const SLATE: &str = "film.json";
/// As ffmpeg reads it.
pub const PATTERN: &str = "frame-%06d.png";

pub struct Frames {
    pub folder: PathBuf,
}

impl Frames {
    /// Frames of another film are an error, unless the folder `is_scratch`; then they are removed.
    pub fn open(folder: &Path, scene: &Scene, reel: &Reel, is_scratch: bool) -> Result<Self> {
        let (frames, slate) = (Self { folder: folder.to_owned() }, slate(scene, reel)?);
        std::fs::create_dir_all(folder).with_context(|| failure(folder))?;
        if frames.files()?.next().is_some() && std::fs::read(folder.join(SLATE)).ok() != Some(slate.clone()) {
            ensure!(
                is_scratch,
                "{}: its frames are of another film, or have other settings; remove them, or choose another folder",
                folder.display()
            );
            frames.files()?.try_for_each(std::fs::remove_file)?;
        }
        let mut draft = Draft::new(&folder.join(SLATE))?;
        draft.write(|file| Ok(file.write_all(&slate)?))?;
        draft.publish().map(|()| frames)
    }

    pub fn path(&self, number: u32) -> PathBuf {
        self.folder.join(PATTERN.replace("%06d", &format!("{number:06}")))
    }

    fn files(&self) -> Result<impl Iterator<Item = PathBuf>> {
        let is_frame = |path: &PathBuf| {
            let number = path.file_stem().and_then(|stem| stem.to_str()?.rsplit('-').next()?.parse().ok());
            number.is_some_and(|number| self.path(number) == *path)
        };
        Ok(std::fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).filter(is_frame))
    }

    /// Whatever else is in the folder stays.
    pub fn remove(self) -> Result<()> {
        self.files()?.chain([self.folder.join(SLATE)]).try_for_each(std::fs::remove_file)?;
        _ = std::fs::remove_dir(&self.folder);
        Ok(())
    }
}

/// It is the same on every machine, wherever that keeps the files: they count by name and length.
fn slate(scene: &Scene, reel: &Reel) -> Result<Vec<u8>> {
    let view = View { memory_mib: 0, ..scene.view };
    let mut shown = Scene { frame: None, camera: None, bookmarks: Vec::new(), view, ..scene.clone() };
    for path in shown.local_paths() {
        let length = path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        *path = format!("{} {length:?}", path.file_name().unwrap_or_default().display()).into();
    }
    let fingerprint = format!("{:016x}", twox_hash::XxHash3_64::oneshot(&serde_json::to_vec(&(shown, reel))?));
    let (size, frames) = (reel.picture.size, reel.frame_count(&scene.film));
    let slate = serde_json::json!({ "size": size, "fps": reel.fps, "frames": frames, "fingerprint": fingerprint });
    Ok(serde_json::to_vec_pretty(&slate)?)
}
