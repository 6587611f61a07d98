//! The project file: saving, autosaving, prompting before unsaved changes are lost, and recovery after a crash.

mod path_dialog;
mod path_purpose;
mod prompts;

use std::path::PathBuf;
use std::thread::JoinHandle;

use anyhow::Result;
use eframe::egui::{self, ViewportCommand};
use escarp_data::scene::{Scene, project};
use path_dialog::PathDialog;
pub use path_purpose::PathPurpose;
use prompts::PromptAnswer;

use super::Window;
use super::task::LatestTask;
use crate::export::write_project;
use crate::session::Session;
use crate::user_data::{Autosave, RecoveryFile, UserData};

/// An action that can discard unsaved changes, and so may need the user's confirmation.
pub enum ProjectAction {
    Open { paths: Vec<PathBuf>, replaces_scene: bool },
    Quit,
}

pub struct ProjectState {
    pub recent: Vec<PathBuf>,
    pub dialog: Option<PathDialog>,
    home: UserData,
    autosave: Autosave,
    /// The action that waits for the answer to the unsaved-changes prompt, and then perhaps for a save to finish.
    pending_action: Option<ProjectAction>,
    /// The scene that is being saved, its path, and the thread that writes it.
    saving: Option<(Scene, PathBuf, JoinHandle<Result<()>>)>,
    /// Adds the project's path to the list of recent projects, and reads that list.
    recent_task: LatestTask<Option<PathBuf>, Vec<PathBuf>>,
    /// The search, at startup, for an autosave that an earlier run left behind.
    recovery_search: Option<JoinHandle<Option<RecoveryFile>>>,
    recovery_file: Option<RecoveryFile>,
    /// Set once the window may close without a further prompt.
    pub may_quit: bool,
    title: String,
}

impl ProjectState {
    pub fn new(home: UserData) -> Self {
        let thread_home = home.clone();
        Self {
            recent: Vec::new(),
            dialog: None,
            autosave: Autosave::new(&home),
            home,
            pending_action: None,
            saving: None,
            recent_task: LatestTask::default(),
            recovery_search: Some(std::thread::spawn(move || RecoveryFile::find_newest(&thread_home))),
            recovery_file: None,
            may_quit: false,
            title: String::new(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.saving.is_some() || self.recovery_search.is_some()
    }

    /// Performs the action at once, or, if it would discard unsaved changes, after the user saves or discards them.
    pub fn request(&mut self, action: ProjectAction, session: &mut Session) {
        let discards_scene = match &action {
            ProjectAction::Open { paths, replaces_scene: starts_anew } => {
                *starts_anew || session.is_demo || paths.iter().any(|path| project::is_project(path))
            }
            ProjectAction::Quit => true,
        };
        if discards_scene && session.has_unsaved() {
            self.pending_action = Some(action)
        } else {
            self.perform(action, session)
        }
    }

    fn perform(&mut self, action: ProjectAction, session: &mut Session) {
        match action {
            ProjectAction::Open { paths, replaces_scene: starts_anew } => session.add_files(paths, starts_anew),
            ProjectAction::Quit => self.may_quit = true,
        }
    }

    /// Saves to the project's file. Asks for a path if there is none, or if another program has changed the file.
    pub fn save(&mut self, session: &Session) {
        match session
            .save_state
            .path
            .clone()
            .filter(|_| self.saving.is_some() || !session.save_state.is_modified_externally())
        {
            Some(path) => self.save_as(path, session),
            None => self.open_path_dialog(PathPurpose::SaveProject, session),
        }
    }

    fn save_as(&mut self, path: PathBuf, session: &Session) {
        let scene = session.scene.clone();
        let file = path.clone();
        let previous_save = self.saving.take();
        let thread = std::thread::spawn(move || {
            // Saves must reach the disk in order.
            previous_save.map(|(.., thread)| thread.join());
            write_project(&scene, &file)
        });
        self.saving = Some((session.scene.clone(), path, thread));
    }

    pub fn open_path_dialog(&mut self, purpose: PathPurpose, session: &Session) {
        self.dialog = Some(PathDialog::new(purpose, session));
    }
}

impl Drop for ProjectState {
    fn drop(&mut self) {
        self.saving.take().map(|(.., thread)| thread.join());
    }
}

/// Shows the path dialog or a prompt, and updates the recent projects, the autosave and the window's title.
pub fn show(ui: &egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    finish_saving(window);
    let Window { project, session, .. } = window;
    if ui.input(|input| input.viewport().close_requested()) && !project.may_quit {
        project.request(ProjectAction::Quit, session);
        if !project.may_quit {
            ui.send_viewport_cmd(ViewportCommand::CancelClose);
        }
    }
    let name = session.save_state.path.as_ref().and_then(|path| path.file_stem());
    let name = name.map_or("Untitled".into(), |stem| stem.display().to_string());
    if project.dialog.is_some() {
        path_dialog::show(ui, window, frame);
    } else if project.pending_action.is_some() && project.saving.is_none() {
        match prompts::ask_to_save(ui, &name) {
            Some(PromptAnswer::Yes) => project.save(session),
            Some(PromptAnswer::No) => {
                project.pending_action.take().into_iter().for_each(|action| project.perform(action, session))
            }
            Some(PromptAnswer::Later) => project.pending_action = None,
            None => {}
        }
    } else {
        offer_recovery(ui, project, session);
    }

    let Window { project, session, notices, .. } = window;
    let path = session.save_state.path.clone();
    let home = project.home.clone();
    let update_recent =
        move || path.and_then(|path| home.add_recent_project(&path).ok()).unwrap_or_else(|| home.recent_projects());
    if let Some((_, recent)) = project.recent_task.request(ui, session.save_state.path.clone(), update_recent) {
        project.recent.clone_from(recent);
    }
    let unsaved = (session.has_unsaved() && !project.may_quit).then_some((&session.scene, &session.save_state.path));
    let title = format!("{}{name} - Escarp", if unsaved.is_some() { "*" } else { "" });
    if let Err(error) = project.autosave.update(unsaved) {
        notices.error(error);
    }
    if project.may_quit {
        ui.send_viewport_cmd(ViewportCommand::Close);
    } else if project.title != title {
        ui.send_viewport_cmd(ViewportCommand::Title(title.clone()));
        project.title = title;
    }
}

fn finish_saving(Window { project, session, notices, .. }: &mut Window) {
    let Some((scene, path, thread)) = project.saving.take_if(|(.., thread)| thread.is_finished()) else { return };
    let pending_action = project.pending_action.take();
    match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(()) => {
            notices.info(format!("Saved {}", path.display()));
            session.save_state.saved = Some(scene);
            session.is_demo = false;
            session.save_state.set_file(Some(path));
            if let Some(action) = pending_action {
                project.request(action, session);
            }
        }
        Err(error) => notices.error(error),
    }
}

fn offer_recovery(ui: &egui::Ui, project: &mut ProjectState, session: &mut Session) {
    if let Some(search) = project.recovery_search.take_if(|search| search.is_finished()) {
        project.recovery_file = search.join().unwrap_or_default();
    }
    let Some(answer) = project.recovery_file.as_ref().and_then(|file| prompts::ask_to_recover(ui, file)) else {
        return;
    };
    let Some(file) = project.recovery_file.take().filter(|_| answer != PromptAnswer::Later) else { return };
    if answer == PromptAnswer::Yes {
        session.recover(file.scene.clone(), file.path.clone(), file.written);
    }
    file.discard();
}
