//! Saving the view: it waits for the finished picture, and writes it on another thread.

use std::path::PathBuf;
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use glam::UVec2;

use super::notices::Notices;
use crate::export::{Draft, write_png};
use crate::live::LiveView;

#[derive(Default)]
pub struct Screenshots {
    /// While this is set the camera holds still.
    pub is_waiting: bool,
    saving: Option<JoinHandle<Result<PathBuf>>>,
}

impl Screenshots {
    pub fn request(&mut self) {
        self.is_waiting = true;
    }

    pub fn is_busy(&self) -> bool {
        self.is_waiting || self.saving.is_some()
    }

    pub fn advance(&mut self, live: &LiveView, notices: &mut Notices) {
        match self.saving.take_if(|saving| saving.is_finished()).map(JoinHandle::join) {
            Some(Ok(Ok(path))) => notices.tell(format!("Saved {}", path.display())),
            Some(Ok(Err(fault))) => notices.fail(fault),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => {}
        }
        if self.is_waiting && self.saving.is_none() && live.is_finished() {
            let (colors, size) = (live.canvas().read_picture(&live.renderer.gpu), live.canvas().size);
            (self.is_waiting, self.saving) = (false, Some(std::thread::spawn(move || save(&colors()?, size))));
        }
    }
}

impl Drop for Screenshots {
    /// A picture that is being written is finished before the program ends.
    fn drop(&mut self) {
        self.saving.take().map(JoinHandle::join);
    }
}

/// Writes to the first free name in the user's pictures, or else in the working folder.
fn save(colors: &[[u8; 3]], size: UVec2) -> Result<PathBuf> {
    let pictures = directories::UserDirs::new().and_then(|folders| Some(folders.picture_dir()?.to_owned()));
    let folder = pictures.filter(|folder| folder.is_dir()).map_or_else(std::env::current_dir, Ok)?;
    let mut names = (1..=u32::MAX).map(|number| folder.join(format!("escarp-{number:03}.png")));
    let path = names.find(|path| !path.exists()).context("no name is free for a screenshot")?;
    let mut draft = Draft::new(&path)?;
    draft.write(|file| write_png(file, colors, size))?;
    draft.publish().map(|()| path)
}
