//! Files that arrive by dialog or by drop.

use std::path::PathBuf;
use std::thread::JoinHandle;

use eframe::egui;

use crate::session::Session;

#[derive(Default)]
pub struct Files {
    /// The open dialog, and whether its files start a new scene.
    dialog: Option<(JoinHandle<Vec<PathBuf>>, bool)>,
}

impl Files {
    pub fn ask(&mut self, frame: &eframe::Frame, starts_anew: bool) {
        if self.dialog.is_some() {
            return;
        }
        let kinds = ["tif", "tiff", "shp", "vrt", "img", "asc", "hgt", "dem", "bil", "jp2", "png", "jpg"];
        let kinds: Vec<_> = kinds.iter().flat_map(|kind| [kind.to_lowercase(), kind.to_uppercase()]).collect();
        let choice = rfd::AsyncFileDialog::new()
            .set_parent(frame)
            .set_title(if starts_anew { "Open" } else { "Add to the scene" })
            .add_filter("Elevation, imagery and shapefiles", &kinds)
            .add_filter("All files", &["*"])
            .pick_files();
        let wait = move || pollster::block_on(choice).iter().flatten().map(|file| file.path().to_owned()).collect();
        self.dialog = Some((std::thread::spawn(wait), starts_anew));
    }

    pub fn receive(&mut self, ui: &egui::Ui, session: &mut Session) {
        let dropped = ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        let answered = self.dialog.take_if(|(dialog, _)| dialog.is_finished());
        let chosen = answered.map(|(dialog, starts_anew)| (dialog.join().unwrap_or_default(), starts_anew));
        for (paths, starts_anew) in chosen.into_iter().chain([(dropped, false)]) {
            if !paths.is_empty() {
                session.add_files(paths, starts_anew);
            }
        }
        if self.dialog.is_some() {
            ui.request_repaint_after_secs(0.2);
        }
    }
}
