//! The system's file dialogs, and files dropped on the window.
//!
//! A system dialog cannot be cancelled, so it does not run as a `Task`: the window would have to wait for the dialog
//! before closing. Instead, the window polls the dialog's future, and drops that future when the window closes.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{self, Poll, Waker};

use eframe::egui;
use escarp_data::kinds::file_extensions;
use escarp_data::source::MODEL_EXTENSIONS;
use escarp_scene::{LayerId, Symbol, project};

use super::actions::{Action, Actions};
use super::context::PanelContext;
use super::native::SystemWindow;
use super::project::ProjectAction;

/// The future of an open dialog. It yields the chosen paths, or no paths if the user cancels.
type PathsFuture = Pin<Box<dyn Future<Output = Vec<PathBuf>>>>;

#[derive(Default)]
pub struct FileDialogs {
    dialog: Option<(PathsFuture, FileDialogPurpose)>,
    /// The window that dialogs belong to.
    pub parent: Weak<SystemWindow>,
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
    /// A file for the path dialog's text field.
    Browse,
}

/// Requests a repaint when the dialog's future is woken, so that the window polls the future again.
struct RepaintWaker(egui::Context);

impl task::Wake for RepaintWaker {
    fn wake(self: Arc<Self>) {
        self.0.request_repaint();
    }
}

impl FileDialogs {
    /// Opens a system dialog, unless one is already open.
    pub fn open(&mut self, purpose: FileDialogPurpose) {
        if self.dialog.is_some() {
            return;
        }
        let dialog = self.new_dialog();
        let readable = [file_extensions(), vec![project::EXTENSION]].concat();
        let choice = match purpose {
            FileDialogPurpose::Folder => to_paths_future(dialog.set_title("Add a folder").pick_folder()),
            FileDialogPurpose::Materials => {
                to_paths_future(dialog.set_title("Choose a folder of textures").pick_folder())
            }
            FileDialogPurpose::Symbol(_) => pick_files(dialog.set_title("Choose a model"), &MODEL_EXTENSIONS),
            FileDialogPurpose::Open => pick_files(dialog.set_title("Open"), &readable),
            _ => pick_files(dialog.set_title("Add to the scene"), &readable),
        };
        self.dialog = Some((choice, purpose));
    }

    /// Opens a system dialog for one file to read or to write, starting at the path that is typed in the path dialog.
    pub fn browse(&mut self, start: &Path, is_input: bool) {
        let dialog = self.new_dialog().set_directory(start.parent().unwrap_or(start));
        let dialog = dialog.set_file_name(start.file_name().unwrap_or_default().to_string_lossy());
        self.dialog.get_or_insert_with(|| {
            let choice =
                if is_input { to_paths_future(dialog.pick_file()) } else { to_paths_future(dialog.save_file()) };
            (choice, FileDialogPurpose::Browse)
        });
    }

    fn new_dialog(&self) -> rfd::AsyncFileDialog {
        match self.parent.upgrade() {
            Some(parent) => rfd::AsyncFileDialog::new().set_parent(&*parent),
            None => rfd::AsyncFileDialog::new(),
        }
    }

    /// Handles the result of a closed dialog, and any dropped files.
    pub fn poll(&mut self, ui: &egui::Ui, context: &PanelContext, actions: &mut Actions) {
        if let Some((choice, purpose)) = &mut self.dialog {
            let waker = Waker::from(Arc::new(RepaintWaker(ui.ctx().clone())));
            if let Poll::Ready(paths) = choice.as_mut().poll(&mut task::Context::from_waker(&waker)) {
                use_paths(paths, *purpose, context, actions);
                self.dialog = None;
            }
        }
        let dropped = ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        use_paths(dropped, FileDialogPurpose::Add, context, actions);
    }
}

fn use_paths(paths: Vec<PathBuf>, purpose: FileDialogPurpose, context: &PanelContext, actions: &mut Actions) {
    let Some(path) = paths.last().cloned() else { return };
    match purpose {
        FileDialogPurpose::Materials => actions.edit(context, |draft| draft.look.materials = Some(path)),
        FileDialogPurpose::Symbol(id) => actions.edit(context, |draft| {
            if let Some(layer) = draft.layer_mut(id) {
                layer.style.symbol = Some(Symbol::Model);
                layer.style.model = Some(path);
                layer.style.symbol_field = None;
            }
        }),
        FileDialogPurpose::Open | FileDialogPurpose::Add | FileDialogPurpose::Folder => {
            let replaces_scene = purpose == FileDialogPurpose::Open;
            actions.push(Action::Project(ProjectAction::Open { paths, replaces_scene }));
        }
        FileDialogPurpose::Browse => actions.push(Action::FillPathDialog(path)),
    }
}

fn pick_files(mut dialog: rfd::AsyncFileDialog, extensions: &[&str]) -> PathsFuture {
    // macOS merges all filters and has no wildcard, so any filter would make other files impossible to choose.
    if !cfg!(target_os = "macos") {
        let in_both_cases: Vec<_> =
            extensions.iter().flat_map(|extension| [extension.to_lowercase(), extension.to_uppercase()]).collect();
        dialog = dialog.add_filter("Files that Escarp reads", &in_both_cases).add_filter("All files", &["*"]);
    }
    let files = dialog.pick_files();
    to_paths_future(async { files.await.unwrap_or_default() })
}

fn to_paths_future<T: IntoIterator<Item = rfd::FileHandle>>(files: impl Future<Output = T> + 'static) -> PathsFuture {
    Box::pin(async { files.await.into_iter().map(|file| file.path().to_owned()).collect() })
}
