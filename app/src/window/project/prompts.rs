//! The prompts about unsaved changes: whether to save them, and whether to recover them after a crash.

use eframe::egui::{self, Button, Modal};

use crate::user_data::RecoveryFile;
use crate::window::theme;

#[derive(Clone, Copy, PartialEq)]
pub enum PromptAnswer {
    Yes,
    No,
    Later,
}

pub fn ask_to_save(ui: &egui::Ui, name: &str) -> Option<PromptAnswer> {
    let text = format!("{name} has changes that will otherwise be lost.");
    show_prompt(ui, "Save your work?", &text, ["Save", "Don't save", "Cancel"])
}

pub fn ask_to_recover(ui: &egui::Ui, file: &RecoveryFile) -> Option<PromptAnswer> {
    let name = file.path.as_ref().map_or("an untitled project".into(), |path| path.display().to_string());
    let ago = match file.written.elapsed().unwrap_or_default().as_secs() / 60 {
        ..2 => "a moment".into(),
        minutes @ ..120 => format!("{minutes} minutes"),
        minutes @ ..2880 => format!("{} hours", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    };
    let text = format!("Escarp ended with unsaved changes to {name}. The last was made {ago} ago.");
    show_prompt(ui, "Recover your work?", &text, ["Recover", "Discard", "Ask next time"])
}

/// Shows a modal dialog with three buttons. Enter answers `Yes`, and closing the dialog answers `Later`.
fn show_prompt(ui: &egui::Ui, title: &str, text: &str, [yes, no, later]: [&str; 3]) -> Option<PromptAnswer> {
    let dialog = Modal::new(ui.make_persistent_id(title)).frame(theme::dialog_frame(ui)).show(ui, |ui| {
        ui.set_width(400.0);
        ui.heading(title);
        ui.label(text);
        ui.add_space(6.0);
        let buttons = [
            (theme::primary_button(yes), PromptAnswer::Yes),
            (Button::new(no), PromptAnswer::No),
            (Button::new(later), PromptAnswer::Later),
        ];
        ui.horizontal(|ui| buttons.map(|(button, answer)| ui.add(button).clicked().then_some(answer))).inner
    });
    let by_key = ui.input(|input| input.key_pressed(egui::Key::Enter)).then_some(PromptAnswer::Yes);
    let by_button = dialog.inner.into_iter().flatten().next();
    by_button.or(by_key).or(dialog.should_close().then_some(PromptAnswer::Later))
}
