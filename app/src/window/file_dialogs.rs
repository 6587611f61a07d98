//! The system's file dialogs, and files dropped on the window. One dialog at a time is awaited on another thread.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use eframe::egui;
use escarp_data::scene::{Edit, LayerId, Look, Symbol, project};
use escarp_data::source::{MODEL_EXTENSIONS, RASTER_EXTENSIONS, VECTOR_EXTENSIONS};

use super::project::{ProjectAction, ProjectState};
use crate::session::Session;

#[derive(Default)]
pub struct FileDialogs {
    dialog: Option<(JoinHandle<Vec<PathBuf>>, FileDialogPurpose)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FileDialogPurpose {
    /// Files that start a new scene.
    Open,
    /// Files to add to the current scene.
    Add,
    /// A folder to add to the current scene.
    Folder,
    /// A folder of detail textures.
    Materials,
    /// A model to place at each point of a layer.
    Symbol(LayerId),
    /// An existing file, for the path dialog's text field.
    BrowseInput,
    /// A file to write, for the path dialog's text field.
    BrowseOutput,
}

impl FileDialogs {
    /// Opens a system dialog, unless one is already open.
    pub fn open(&mut self, frame: &eframe::Frame, purpose: FileDialogPurpose) {
        if self.dialog.is_some() {
            return;
        }
        let dialog = rfd::AsyncFileDialog::new().set_parent(frame);
        let thread = if matches!(purpose, FileDialogPurpose::Materials | FileDialogPurpose::Folder) {
            let title =
                if purpose == FileDialogPurpose::Folder { "Add a folder" } else { "Choose a folder of textures" };
            spawn_dialog_thread(dialog.set_title(title).pick_folder())
        } else {
            let title = match purpose {
                FileDialogPurpose::Symbol(_) => "Choose a model",
                FileDialogPurpose::Open => "Open",
                _ => "Add to the scene",
            };
            let extensions = match purpose {
                FileDialogPurpose::Symbol(_) => MODEL_EXTENSIONS.to_vec(),
                _ => [&RASTER_EXTENSIONS[..], &VECTOR_EXTENSIONS, &MODEL_EXTENSIONS, &["zip", project::EXTENSION]]
                    .concat(),
            };
            let extensions: Vec<_> =
                extensions.iter().flat_map(|extension| [extension.to_lowercase(), extension.to_uppercase()]).collect();
            let mut dialog = dialog.set_title(title);
            // macOS merges all filters and has no wildcard, so any filter would make other files impossible to choose.
            if !cfg!(target_os = "macos") {
                dialog = dialog.add_filter("Files that Escarp reads", &extensions).add_filter("All files", &["*"]);
            }
            let choice = dialog.pick_files();
            spawn_dialog_thread(async { choice.await.unwrap_or_default() })
        };
        self.dialog = Some((thread, purpose));
    }

    /// Opens a system dialog for one file, starting at the path that is typed in the path dialog.
    pub fn browse(&mut self, frame: &eframe::Frame, start: &Path, purpose: FileDialogPurpose) {
        let dialog = rfd::AsyncFileDialog::new().set_parent(frame).set_directory(start.parent().unwrap_or(start));
        let dialog = dialog.set_file_name(start.file_name().unwrap_or_default().to_string_lossy());
        self.dialog.get_or_insert_with(|| match purpose {
            FileDialogPurpose::BrowseInput => (spawn_dialog_thread(dialog.pick_file()), purpose),
            _ => (spawn_dialog_thread(dialog.save_file()), purpose),
        });
    }

    /// Handles the result of a closed dialog, and any dropped files.
    pub fn poll(&mut self, ui: &egui::Ui, session: &mut Session, project: &mut ProjectState) {
        let dropped = ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        let finished = self.dialog.take_if(|(thread, _)| thread.is_finished());
        let chosen = finished.map(|(thread, purpose)| (thread.join().unwrap_or_default(), purpose));
        for (mut paths, purpose) in chosen.into_iter().chain([(dropped, FileDialogPurpose::Add)]) {
            match purpose {
                _ if paths.is_empty() => {}
                FileDialogPurpose::Materials => {
                    session.apply(Edit::SetLook(Look { materials: paths.pop(), ..session.scene.look.clone() }));
                }
                FileDialogPurpose::Symbol(id) => {
                    let Some(mut layer) = session.scene.layer(id).cloned() else { continue };
                    layer.style.symbol = Some(Symbol::Model);
                    layer.style.model = paths.pop();
                    layer.style.symbol_field = None;
                    session.apply(Edit::SetLayer(layer));
                }
                FileDialogPurpose::Open | FileDialogPurpose::Add | FileDialogPurpose::Folder => {
                    project.request(
                        ProjectAction::Open { paths, replaces_scene: purpose == FileDialogPurpose::Open },
                        session,
                    );
                }
                FileDialogPurpose::BrowseInput | FileDialogPurpose::BrowseOutput => {
                    project.dialog.iter_mut().for_each(|dialog| dialog.text = paths[0].display().to_string());
                }
            }
        }
        if self.dialog.is_some() {
            ui.request_repaint_after_secs(0.2);
        }
    }
}

/// Waits for a dialog on a new thread, which returns the chosen paths.
fn spawn_dialog_thread<T: IntoIterator<Item = rfd::FileHandle>>(
    choice: impl Future<Output = T> + Send + 'static,
) -> JoinHandle<Vec<PathBuf>> {
    std::thread::spawn(|| pollster::block_on(choice).into_iter().map(|file| file.path().to_owned()).collect())
}
