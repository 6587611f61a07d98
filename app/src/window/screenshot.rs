//! Saving the view: it waits for the finished picture, and writes it on another thread.

use std::path::PathBuf;
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use escarp_data::export::{Sheet, StoredView};
use escarp_data::scene::Scene;
use glam::UVec2;

use super::notices::Notices;
use crate::export::{Bundle, Layout};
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

    pub fn advance(&mut self, live: &LiveView, scene: &Scene, notices: &mut Notices) {
        match self.saving.take_if(|saving| saving.is_finished()).map(JoinHandle::join) {
            Some(Ok(Ok(path))) => notices.tell(format!("Saved {}", path.display())),
            Some(Ok(Err(fault))) => notices.fail(fault),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => {}
        }
        if self.is_waiting && self.saving.is_none() && live.is_finished() {
            let gpu = &live.renderer.gpu;
            let eyes: Vec<_> =
                live.eyes().iter().map(|it| (it.canvas.read_picture(gpu), it.canvas.size.x, it.piece)).collect();
            let (size, layout, scene) = (live.eyes()[0].piece.size, live.layout, scene.clone());
            self.is_waiting = false;
            self.saving = Some(std::thread::spawn(move || {
                let mut views = Vec::new();
                for (read, width, piece) in eyes {
                    let shown = |row: &[[u8; 3]]| row[piece.corner.x as usize..][..size.x as usize].to_vec();
                    let colors = read()?.chunks(width as usize).flat_map(shown).collect::<Vec<_>>();
                    views.push(colors.into_iter().map(|[red, green, blue]| [red, green, blue, 255]).collect());
                }
                save(&views, size, layout, &scene)
            }));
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
fn save(views: &[Vec<[u8; 4]>], size: UVec2, layout: Layout, scene: &Scene) -> Result<PathBuf> {
    let pictures = directories::UserDirs::new().and_then(|folders| Some(folders.picture_dir()?.to_owned()));
    let folder = pictures.filter(|folder| folder.is_dir()).map_or_else(std::env::current_dir, Ok)?;
    let mut names = (1..=u32::MAX).map(|number| folder.join(format!("escarp-{number:03}.png")));
    let path = names.find(|path| !path.exists()).context("no name is free for a screenshot")?;
    let (bundle, xmp) = (Bundle::new(scene, &path)?, StoredView::of(scene).map(|stored| stored.xmp(None)));
    let sheet = Sheet { size: size * UVec2::new(layout.columns(), 1), xmp, ..Sheet::default() };
    let [first, last] = [0, views.len() - 1].map(|eye| views[eye].chunks(size.x as usize));
    sheet.write::<anyhow::Error>(&bundle.draft(), |rows| {
        first
            .zip(last)
            .try_for_each(|(left, right)| if views.len() > 1 { rows(&layout.join(left, right)) } else { rows(left) })
    })?;
    bundle.publish().map(|()| path)
}
