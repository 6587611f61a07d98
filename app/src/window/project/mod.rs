//! The scene as a file: saving it, asking before it is lost, and recovering it.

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

/// What would lose unsaved work.
pub enum Intent {
    Open { paths: Vec<PathBuf>, starts_anew: bool },
    Quit,
}

pub struct Project {
    pub recent: Vec<PathBuf>,
    pub dialog: Option<PathDialog>,
    home: Home,
    autosave: Autosave,
    /// It waits for an answer, and then perhaps for a save.
    intent: Option<Intent>,
    saving: Option<(Scene, PathBuf, JoinHandle<Result<()>>)>,
    listing: Job<Option<PathBuf>, Vec<PathBuf>>,
    search: Option<JoinHandle<Option<Orphan>>>,
    orphan: Option<Orphan>,
    pub may_quit: bool,
    title: String,
}

impl Project {
    pub fn new(home: Home) -> Self {
        let searched = home.clone();
        Self {
            recent: Vec::new(),
            dialog: None,
            autosave: Autosave::new(&home),
            home,
            intent: None,
            saving: None,
            listing: Job::default(),
            search: Some(std::thread::spawn(move || Orphan::find(&searched))),
            orphan: None,
            may_quit: false,
            title: String::new(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.saving.is_some() || self.search.is_some()
    }

    /// Does it, once any unsaved work that it would lose has been saved or given up.
    pub fn intend(&mut self, intent: Intent, session: &mut Session) {
        let replaces = match &intent {
            Intent::Open { paths, starts_anew } => {
                *starts_anew || session.is_demo || paths.iter().any(|it| project::is_project(it))
            }
            Intent::Quit => true,
        };
        if replaces && session.has_unsaved() { self.intent = Some(intent) } else { self.carry_out(intent, session) }
    }

    fn carry_out(&mut self, intent: Intent, session: &mut Session) {
        match intent {
            Intent::Open { paths, starts_anew } => session.add_files(paths, starts_anew),
            Intent::Quit => self.may_quit = true,
        }
    }

    pub fn save(&mut self, session: &Session) {
        match session.ledger.path.clone().filter(|_| self.saving.is_some() || !session.ledger.is_overtaken()) {
            Some(path) => self.save_as(path, session),
            None => self.ask_for(Asked::Project, session),
        }
    }

    fn save_as(&mut self, path: PathBuf, session: &Session) {
        let (scene, file, earlier) = (session.scene.clone(), path.clone(), self.saving.take());
        let thread = std::thread::spawn(move || {
            earlier.map(|(.., thread)| thread.join());
            write_project(&scene, &file)
        });
        self.saving = Some((session.scene.clone(), path, thread));
    }

    pub fn ask_for(&mut self, asked: Asked, session: &Session) {
        self.dialog = Some(PathDialog::new(asked, session));
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        self.saving.take().map(|(.., thread)| thread.join());
    }
}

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
            Some(Answer::No) => project.intent.take().into_iter().for_each(|intent| project.carry_out(intent, session)),
            Some(Answer::Later) => project.intent = None,
            None => {}
        }
    } else {
        offer_recovery(ui, project, session);
    }

    let Window { project, session, notices, .. } = window;
    let (path, home) = (session.ledger.path.clone(), project.home.clone());
    let list = move || path.and_then(|path| home.remember(&path).ok()).unwrap_or_else(|| home.recent());
    if let Some((_, recent)) = project.listing.ask(ui, session.ledger.path.clone(), list) {
        project.recent.clone_from(recent);
    }
    let unsaved = (session.has_unsaved() && !project.may_quit).then_some((&session.scene, &session.ledger.path));
    let title = format!("{}{name} - Escarp", if unsaved.is_some() { "*" } else { "" });
    if let Err(fault) = project.autosave.keep(unsaved) {
        notices.fail(fault);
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
    let intent = project.intent.take();
    match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(()) => {
            notices.tell(format!("Saved {}", path.display()));
            (session.ledger.saved, session.is_demo) = (Some(scene), false);
            session.ledger.bind(Some(path));
            if let Some(intent) = intent {
                project.intend(intent, session);
            }
        }
        Err(fault) => notices.fail(fault),
    }
}

fn offer_recovery(ui: &egui::Ui, project: &mut Project, session: &mut Session) {
    if let Some(search) = project.search.take_if(|search| search.is_finished()) {
        project.orphan = search.join().unwrap_or_default();
    }
    let Some(answer) = project.orphan.as_ref().and_then(|orphan| prompts::recovery(ui, orphan)) else { return };
    let Some(orphan) = project.orphan.take().filter(|_| answer != Answer::Later) else { return };
    if answer == Answer::Yes {
        session.recover(orphan.scene.clone(), orphan.path.clone(), orphan.written);
    }
    orphan.discard();
}
