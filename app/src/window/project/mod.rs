//! The project file: saving, autosaving, prompting before unsaved changes are lost, and recovery after a crash.

mod path_dialog;
mod prompts;
mod requests;

use std::path::PathBuf;
use std::thread::JoinHandle;

use anyhow::Result;
use eframe::egui::{self, ViewportCommand};
use escarp_data::scene::{Scene, project};
use path_dialog::PathDialog;
use prompts::Answer;
pub use requests::Asked;

use super::Window;
use super::job::Job;
use crate::export::write_project;
use crate::home::{Autosave, Home, Orphan};
use crate::session::Session;

/// An action that can discard unsaved changes, and so may need the user's confirmation.
pub enum Intent {
    Open { paths: Vec<PathBuf>, starts_anew: bool },
    Quit,
}

pub struct Project {
    pub recent: Vec<PathBuf>,
    pub dialog: Option<PathDialog>,
    home: Home,
    autosave: Autosave,
    /// The action that waits for the answer to the unsaved-changes prompt, and then perhaps for a save to finish.
    intent: Option<Intent>,
    /// The scene that is being saved, its path, and the thread that writes it.
    saving: Option<(Scene, PathBuf, JoinHandle<Result<()>>)>,
    /// Adds the project's path to the list of recent projects, and reads that list.
    listing: Job<Option<PathBuf>, Vec<PathBuf>>,
    /// The search, at startup, for an autosave that an earlier run left behind.
    search: Option<JoinHandle<Option<Orphan>>>,
    orphan: Option<Orphan>,
    /// Set once the window may close without a further prompt.
    pub may_quit: bool,
    title: String,
}

impl Project {
    pub fn new(home: Home) -> Self {
        let thread_home = home.clone();
        Self {
            recent: Vec::new(),
            dialog: None,
            autosave: Autosave::new(&home),
            home,
            intent: None,
            saving: None,
            listing: Job::default(),
            search: Some(std::thread::spawn(move || Orphan::find(&thread_home))),
            orphan: None,
            may_quit: false,
            title: String::new(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.saving.is_some() || self.search.is_some()
    }

    /// Performs the action at once, or, if it would discard unsaved changes, after the user saves or discards them.
    pub fn intend(&mut self, action: Intent, session: &mut Session) {
        let discards_scene = match &action {
            Intent::Open { paths, starts_anew } => {
                *starts_anew || session.is_demo || paths.iter().any(|path| project::is_project(path))
            }
            Intent::Quit => true,
        };
        if discards_scene && session.has_unsaved() {
            self.intent = Some(action)
        } else {
            self.carry_out(action, session)
        }
    }

    fn carry_out(&mut self, action: Intent, session: &mut Session) {
        match action {
            Intent::Open { paths, starts_anew } => session.add_files(paths, starts_anew),
            Intent::Quit => self.may_quit = true,
        }
    }

    /// Saves to the project's file. Asks for a path if there is none, or if another program has changed the file.
    pub fn save(&mut self, session: &Session) {
        match session.ledger.path.clone().filter(|_| self.saving.is_some() || !session.ledger.is_overtaken()) {
            Some(path) => self.save_as(path, session),
            None => self.ask_for(Asked::Project, session),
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

    pub fn ask_for(&mut self, purpose: Asked, session: &Session) {
        self.dialog = Some(PathDialog::new(purpose, session));
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        self.saving.take().map(|(.., thread)| thread.join());
    }
}

/// Shows the path dialog or a prompt, and updates the recent projects, the autosave and the window's title.
pub fn show(ui: &egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    finish_saving(window);
    let Window { project, session, .. } = window;
    if ui.input(|input| input.viewport().close_requested()) && !project.may_quit {
        project.intend(Intent::Quit, session);
        if !project.may_quit {
            ui.send_viewport_cmd(ViewportCommand::CancelClose);
        }
    }
    let name = session.ledger.path.as_ref().and_then(|path| path.file_stem());
    let name = name.map_or("Untitled".into(), |stem| stem.display().to_string());
    if project.dialog.is_some() {
        path_dialog::show(ui, window, frame);
    } else if project.intent.is_some() && project.saving.is_none() {
        match prompts::unsaved(ui, &name) {
            Some(Answer::Yes) => project.save(session),
            Some(Answer::No) => project.intent.take().into_iter().for_each(|action| project.carry_out(action, session)),
            Some(Answer::Later) => project.intent = None,
            None => {}
        }
    } else {
        offer_recovery(ui, project, session);
    }

    let Window { project, session, notices, .. } = window;
    let path = session.ledger.path.clone();
    let home = project.home.clone();
    let update_recent = move || path.and_then(|path| home.remember(&path).ok()).unwrap_or_else(|| home.recent());
    if let Some((_, recent)) = project.listing.ask(ui, session.ledger.path.clone(), update_recent) {
        project.recent.clone_from(recent);
    }
    let unsaved = (session.has_unsaved() && !project.may_quit).then_some((&session.scene, &session.ledger.path));
    let title = format!("{}{name} - Escarp", if unsaved.is_some() { "*" } else { "" });
    if let Err(error) = project.autosave.keep(unsaved) {
        notices.fail(error);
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
    let pending_action = project.intent.take();
    match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(()) => {
            notices.tell(format!("Saved {}", path.display()));
            session.ledger.saved = Some(scene);
            session.is_demo = false;
            session.ledger.bind(Some(path));
            if let Some(action) = pending_action {
                project.intend(action, session);
            }
        }
        Err(error) => notices.fail(error),
    }
}

fn offer_recovery(ui: &egui::Ui, project: &mut Project, session: &mut Session) {
    if let Some(search) = project.search.take_if(|search| search.is_finished()) {
        project.orphan = search.join().unwrap_or_default();
    }
    let Some(answer) = project.orphan.as_ref().and_then(|file| prompts::recovery(ui, file)) else { return };
    let Some(file) = project.orphan.take().filter(|_| answer != Answer::Later) else { return };
    if answer == Answer::Yes {
        session.recover(file.scene.clone(), file.path.clone(), file.written);
    }
    file.discard();
}
