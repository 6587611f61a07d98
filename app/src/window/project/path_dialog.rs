//! The dialog that asks for one file's name. It works where the system has no file dialog, and offers that too.

use std::path::PathBuf;

use eframe::egui::{self, Key, Modal, TextEdit};
use escarp_data::export::Format;
use escarp_data::scene::project::is_project;

use super::Asked;
use crate::session::Session;
use crate::window::exports::Output;
use crate::window::files::Purpose;
use crate::window::{Window, theme};

pub struct PathDialog {
    pub text: String,
    asked: Asked,
    /// The text that was last looked up, and whether its file exists.
    looked_up: Option<(String, bool)>,
    /// The project's own file, if that holds changes that the scene lacks.
    overtaken: Option<String>,
}

impl PathDialog {
    pub fn new(asked: Asked, session: &Session) -> Self {
        let text = asked.suggestion(session).display().to_string();
        let overtaken = (asked == Asked::Project && session.ledger.is_overtaken()).then(|| text.clone());
        Self { text, asked, looked_up: None, overtaken }
    }

    fn exists(&mut self, session: &Session) -> bool {
        if self.looked_up.as_ref().is_none_or(|(text, _)| *text != self.text) {
            self.looked_up = Some((self.text.clone(), self.asked.exists(&self.path(session), session)));
        }
        self.looked_up.as_ref().is_some_and(|(_, exists)| *exists)
    }

    /// With the home folder for a leading `~`, and the extension if it was left out.
    fn path(&self, session: &Session) -> PathBuf {
        let typed = PathBuf::from(self.text.trim().trim_matches('"'));
        let in_home = typed.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or(typed);
        let is_picture = matches!(self.asked, Asked::Export(Output::Picture(_) | Output::Bookmarks(_)));
        match self.asked.extension(session) {
            _ if is_picture && Format::of(&path).is_some() => path,
            _ if self.asked == Asked::Project && is_project(&path) => path,
            Some(wanted) if path.extension().is_none_or(|own| own != wanted) && !path.is_dir() => {
                path.with_added_extension(wanted)
            }
            _ => path,
        }
    }
}

pub fn show(ui: &egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let Window { project, session, files, .. } = window;
    let Some(dialog) = &mut project.dialog else { return };
    let (asked, is_new) = (dialog.asked, dialog.looked_up.is_none());
    let (is_read, [title, verb]) = (asked.extension(session).is_none(), asked.words(session));
    let modal = Modal::new(ui.make_persistent_id("path")).frame(theme::dialog(ui)).show(ui, |ui| {
        ui.set_width(520.0_f32.min(ui.content_rect().width() - 60.0));
        let heading = ui.heading(title);
        let field = ui.add(TextEdit::singleline(&mut dialog.text).desired_width(f32::INFINITY)).labelled_by(heading.id);
        if is_new {
            select_stem(&field, &dialog.text);
        }
        let exists = dialog.exists(session);
        let is_sound = !dialog.text.trim().is_empty() && (exists || !is_read);
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        // A name and its Enter can come in one slow frame, before the warning has been seen.
        let is_unwarned = exists && !is_read && field.changed();
        if is_entered {
            field.request_focus();
        }
        let remark = match (is_read, exists) {
            (true, false) => "There is no such file.",
            _ if dialog.overtaken.as_ref() == Some(&dialog.text) => {
                "Something else has changed this file meanwhile. Choose another name to keep both."
            }
            (false, true) => "A file of that name exists, and will be replaced.",
            _ => "",
        };
        ui.colored_label(ui.visuals().warn_fg_color, remark);
        let buttons = ui.horizontal(|ui| {
            let verb = if exists && !is_read { "Replace" } else { verb };
            let is_clicked = ui.add_enabled(is_sound, theme::main_button(verb)).clicked();
            let agrees = is_clicked || (is_sound && is_entered && !is_unwarned);
            if ui.button("Browse…").clicked() {
                files.browse(frame, &dialog.path(session), if is_read { Purpose::ToRead } else { Purpose::ToWrite });
            }
            (agrees, ui.button("Cancel").clicked())
        });
        buttons.inner
    });
    let ((agrees, cancels), path) = (modal.inner, dialog.path(session));
    if agrees {
        project.dialog = None;
        asked.carry_out(path, window);
    } else if cancels || modal.should_close() {
        (project.dialog, project.intent) = (None, None);
    }
}

/// Typing then replaces the name, and keeps the folder and the extension.
fn select_stem(field: &egui::Response, text: &str) {
    let start = text.rfind(std::path::is_separator).map_or(0, |at| at + 1);
    let end = text.rfind('.').filter(|&dot| dot > start).unwrap_or(text.len());
    let [start, end] = [start, end].map(|at| egui::text::CCursor::new(text[..at].chars().count()));
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(egui::text::CCursorRange::two(start, end)));
    state.store(&field.ctx, field.id);
    field.request_focus();
}
