//! Screenshots. A request waits until the view is fully refined, and a task then writes the file.

use std::path::PathBuf;
use std::sync::Arc;

use escarp_core::{Error, Task};
use escarp_data::export::{EmbeddedView, ImageWriter};
use escarp_engine::export::{AtomicFileSet, ExportError, ImageLayout};
use escarp_plan::Backend;
use escarp_scene::{Document, ViewState};
use glam::UVec2;

use super::actions::{Action, Actions};
use super::context::PanelContext;

#[derive(Default)]
pub struct Screenshots {
    /// Whether a request is waiting for the view to be refined. The camera controls are disabled meanwhile.
    pub is_waiting: bool,
    /// Writes the file. It is short and ignores cancellation, so closing the window does not lose the screenshot.
    save_task: Option<Task<PathBuf, ExportError>>,
}

impl Screenshots {
    pub fn is_busy(&self) -> bool {
        self.is_waiting || self.save_task.is_some()
    }

    pub fn report_finished(&mut self, actions: &mut Actions) {
        match Task::take_finished(&mut self.save_task) {
            Some(Ok(path)) => actions.push(Action::Inform(format!("Saved {}", path.display()))),
            Some(Err(error)) => actions.report(error),
            None => {}
        }
    }

    /// Starts saving the view, if it is finished. `document` and `view` are those that it shows.
    pub fn start_if_ready(&mut self, document: Arc<Document>, view: ViewState, context: &PanelContext) {
        let live = context.live;
        if self.save_task.is_some() || !live.is_finished() {
            return;
        }
        let backend = &live.renderer.backend;
        let readbacks: Vec<_> =
            live.eye_targets().iter().map(|eye| (backend.read_pixels(eye.target), eye.size.x, eye.region)).collect();
        let size = live.eye_targets()[0].region.size;
        let layout = live.layout;
        self.is_waiting = false;
        self.save_task = Some(Task::spawn("saving a screenshot", context.wake.clone(), move |_| {
            let mut eye_images = Vec::new();
            for (read_pixels, target_width, region) in readbacks {
                let crop = |row: &[[u8; 4]]| row[region.corner.x as usize..][..size.x as usize].to_vec();
                eye_images.push(read_pixels()?.chunks(target_width as usize).flat_map(crop).collect());
            }
            save(&eye_images, size, layout, &document, &view)
        }));
    }
}

/// The first unused path of the form `escarp-001.png` in the user's pictures folder, or else in the working folder.
fn unused_path() -> Result<PathBuf, Error> {
    let pictures_folder = directories::UserDirs::new().and_then(|folders| Some(folders.picture_dir()?.to_owned()));
    let folder = pictures_folder.filter(|folder| folder.is_dir()).map_or_else(std::env::current_dir, Ok);
    let folder = folder.map_err(|error| Error::file(".".as_ref(), error))?;
    let mut candidates = (1..=u32::MAX).map(|number| folder.join(format!("escarp-{number:03}.png")));
    candidates.find(|path| !path.exists()).ok_or_else(|| Error::file(&folder, "no name is free for a screenshot"))
}

fn save(
    eye_images: &[Vec<[u8; 4]>],
    size: UVec2,
    layout: ImageLayout,
    document: &Document,
    view: &ViewState,
) -> Result<PathBuf, ExportError> {
    let path = unused_path()?;
    let output = AtomicFileSet::new(document, &path)?;
    let xmp = EmbeddedView::capture(document, view).map(|embedded| embedded.for_image_size(size).xmp(None));
    let writer = ImageWriter { size: size * UVec2::new(layout.columns(), 1), xmp, ..ImageWriter::default() };
    let [left_rows, right_rows] = [0, eye_images.len() - 1].map(|eye| eye_images[eye].chunks(size.x as usize));
    let is_stereo = eye_images.len() > 1;
    output.write(|path| {
        writer.write::<Error>(path, |write_row| {
            left_rows.zip(right_rows).try_for_each(|(left, right)| {
                if is_stereo { write_row(&layout.join_rows(left, right)) } else { write_row(left) }
            })
        })
    })?;
    output.commit()?;
    Ok(path)
}
