//! Files that arrive by dialog or by drop.

use std::path::PathBuf;
use std::thread::JoinHandle;

use eframe::egui;
use escarp_data::scene::{Edit, Look};

use crate::session::Session;

#[derive(Default)]
pub struct Files {
    dialog: Option<(JoinHandle<Vec<PathBuf>>, Purpose)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The files start a new scene.
    Open,
    Add,
    /// A folder of detail textures.
    Materials,
}

impl Files {
    pub fn ask(&mut self, frame: &eframe::Frame, purpose: Purpose) {
        if self.dialog.is_some() {
            return;
        }
        let dialog = rfd::AsyncFileDialog::new().set_parent(frame);
        let paths = |chosen: &[rfd::FileHandle]| chosen.iter().map(|file| file.path().to_owned()).collect();
        let waiting = if purpose == Purpose::Materials {
            let choice = dialog.set_title("Choose a folder of textures").pick_folder();
            std::thread::spawn(move || paths(pollster::block_on(choice).as_slice()))
        } else {
            let kinds = ["tif", "tiff", "shp", "vrt", "img", "asc", "hgt", "dem", "bil", "jp2", "png", "jpg"];
            let kinds: Vec<_> = kinds.iter().flat_map(|kind| [kind.to_lowercase(), kind.to_uppercase()]).collect();
            let choice = dialog
                .set_title(if purpose == Purpose::Open { "Open" } else { "Add to the scene" })
                .add_filter("Elevation, imagery and shapefiles", &kinds)
                .add_filter("All files", &["*"])
                .pick_files();
            std::thread::spawn(move || paths(&pollster::block_on(choice).unwrap_or_default()))
        };
        self.dialog = Some((waiting, purpose));
    }

    pub fn receive(&mut self, ui: &egui::Ui, session: &mut Session) {
        let dropped = ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        let answered = self.dialog.take_if(|(dialog, _)| dialog.is_finished());
        let chosen = answered.map(|(dialog, purpose)| (dialog.join().unwrap_or_default(), purpose));
        for (mut paths, purpose) in chosen.into_iter().chain([(dropped, Purpose::Add)]) {
            match purpose {
                _ if paths.is_empty() => {}
                Purpose::Materials => {
                    session.apply(Edit::SetLook(Look { materials: paths.pop(), ..session.scene.look.clone() }));
                }
                Purpose::Open | Purpose::Add => session.add_files(paths, purpose == Purpose::Open),
            }
        }
        if self.dialog.is_some() {
            ui.request_repaint_after_secs(0.2);
        }
    }
}
