//! Messages over the view. Faults stay until they are dismissed or mended; good news goes by itself.

use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use eframe::egui::{self, Align2, Frame, RichText};
use escarp_data::Error;

use crate::session::Session;

const LINGER: Duration = Duration::from_secs(6);

#[derive(Default)]
pub struct Notices(Vec<Notice>);

struct Notice {
    text: String,
    /// `None` for a fault.
    expires: Option<Instant>,
    /// What keeps a layer from opening, if that is what it tells.
    refusal: Option<Error>,
}

impl Notices {
    pub fn tell(&mut self, text: String) {
        log(&text);
        self.0.push(Notice { text, expires: Some(Instant::now() + LINGER), refusal: None });
    }

    pub fn fail(&mut self, fault: impl Display) {
        self.add_fault(format!("{fault:#}"), None);
    }

    /// Takes the session's new faults, and withdraws those that are over.
    pub fn follow(&mut self, session: &mut Session) {
        let stands = |fault: &Error| session.opened.errors().any(|it| it == fault);
        self.0.retain(|notice| notice.refusal.as_ref().is_none_or(stands));
        session.faults.drain(..).for_each(|fault| self.add_fault(fault.to_string(), Some(fault).filter(stands)));
    }

    fn add_fault(&mut self, text: String, refusal: Option<Error>) {
        if self.0.iter().all(|notice| notice.text != text) {
            log(&format!("error: {text}"));
            self.0.push(Notice { text, expires: None, refusal });
        }
    }

    pub fn show(&mut self, ui: &egui::Ui, view: egui::Rect) {
        self.0.retain(|notice| notice.expires.is_none_or(|expires| Instant::now() < expires));
        if self.0.is_empty() {
            return;
        }
        let area = egui::Area::new(ui.make_persistent_id("notices"))
            .pivot(Align2::RIGHT_BOTTOM)
            .fixed_pos(view.max - egui::vec2(12.0, 12.0));
        area.show(ui, |ui| {
            self.0.retain(|notice| !Frame::popup(ui.style()).inner_margin(10).show(ui, |ui| notice.show(ui)).inner)
        });
    }
}

impl Notice {
    /// True if it was dismissed.
    fn show(&self, ui: &mut egui::Ui) -> bool {
        ui.set_width(420.0);
        if let Some(expires) = self.expires {
            ui.request_repaint_after(expires.saturating_duration_since(Instant::now()));
            ui.label(&self.text);
            return false;
        }
        ui.label(RichText::new(&self.text).color(ui.visuals().error_fg_color));
        ui.button("Dismiss").clicked() || ui.input(|input| input.key_pressed(egui::Key::Escape))
    }
}

/// The window may outlive the terminal that started it, and `eprintln!` would then panic.
fn log(line: &str) {
    // The test runner captures only what the macros print.
    if cfg!(test) { eprintln!("{line}") } else { _ = writeln!(std::io::stderr(), "{line}") }
}
