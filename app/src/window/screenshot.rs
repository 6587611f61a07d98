//! Screenshots. A request waits until the view is fully refined, and the file is then written on another thread.

use std::path::PathBuf;
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use escarp_data::export::{ImageWriter, StoredView};
use escarp_data::scene::Scene;
use glam::UVec2;

use super::notices::Notices;
use crate::export::{AtomicFileSet, ImageLayout};
use crate::live::LiveView;

#[derive(Default)]
pub struct Screenshots {
    /// Whether a request is waiting for the view to be refined. The camera controls are disabled meanwhile.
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

    /// Reports a finished save, and starts the requested one once the view is ready.
    pub fn update(&mut self, live: &LiveView, scene: &Scene, notices: &mut Notices) {
        match self.saving.take_if(|saving| saving.is_finished()).map(JoinHandle::join) {
            Some(Ok(Ok(path))) => notices.info(format!("Saved {}", path.display())),
            Some(Ok(Err(error))) => notices.error(error),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => {}
        }
        if self.is_waiting && self.saving.is_none() && live.is_finished() {
            let gpu = &live.renderer.gpu;
            let readbacks: Vec<_> = live
                .eye_targets()
                .iter()
                .map(|eye| (eye.target.read_image(gpu), eye.target.size.x, eye.region))
                .collect();
            let size = live.eye_targets()[0].region.size;
            let layout = live.layout;
            let scene = scene.clone();
            self.is_waiting = false;
            self.saving = Some(std::thread::spawn(move || {
                let mut eye_images = Vec::new();
                for (read_pixels, target_width, region) in readbacks {
                    let crop = |row: &[[u8; 3]]| row[region.corner.x as usize..][..size.x as usize].to_vec();
                    let colors = read_pixels()?.chunks(target_width as usize).flat_map(crop).collect::<Vec<_>>();
                    eye_images.push(colors.into_iter().map(|[red, green, blue]| [red, green, blue, 255]).collect());
                }
                save(&eye_images, size, layout, &scene)
            }));
        }
    }
}

impl Drop for Screenshots {
    /// Waits for a screenshot that is being written, so that the program does not exit first.
    fn drop(&mut self) {
        self.saving.take().map(JoinHandle::join);
    }
}

/// Writes to the first unused file name in the user's pictures folder, or else in the working folder.
fn save(eye_images: &[Vec<[u8; 4]>], size: UVec2, layout: ImageLayout, scene: &Scene) -> Result<PathBuf> {
    let pictures_folder = directories::UserDirs::new().and_then(|folders| Some(folders.picture_dir()?.to_owned()));
    let folder = pictures_folder.filter(|folder| folder.is_dir()).map_or_else(std::env::current_dir, Ok)?;
    let mut candidates = (1..=u32::MAX).map(|number| folder.join(format!("escarp-{number:03}.png")));
    let path = candidates.find(|path| !path.exists()).context("no name is free for a screenshot")?;
    let output = AtomicFileSet::new(scene, &path)?;
    let xmp = StoredView::of(scene).map(|stored| stored.xmp(None));
    let writer = ImageWriter { size: size * UVec2::new(layout.columns(), 1), xmp, ..ImageWriter::default() };
    let [left_rows, right_rows] = [0, eye_images.len() - 1].map(|eye| eye_images[eye].chunks(size.x as usize));
    let is_stereo = eye_images.len() > 1;
    writer.write::<anyhow::Error>(&output.temp_path(), |write_row| {
        left_rows.zip(right_rows).try_for_each(|(left, right)| {
            if is_stereo { write_row(&layout.join_rows(left, right)) } else { write_row(left) }
        })
    })?;
    output.commit().map(|()| path)
}
