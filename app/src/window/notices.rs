//! Messages shown over the 3D view. An error stays until it is dismissed or fixed. Other messages expire.

use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use eframe::egui::{self, Align2, Frame, RichText};
use escarp_data::Error;

use crate::session::Session;

/// How long a message that is not an error stays visible.
const INFO_DURATION: Duration = Duration::from_secs(6);

#[derive(Default)]
pub struct Notices(Vec<Notice>);

struct Notice {
    text: String,
    /// `None` for an error, which does not expire.
    expires: Option<Instant>,
    /// The error that stops a layer from opening, if the notice reports such an error.
    layer_error: Option<Error>,
}

impl Notices {
    pub fn info(&mut self, text: String) {
        log(&text);
        self.0.push(Notice { text, expires: Some(Instant::now() + INFO_DURATION), layer_error: None });
    }

    pub fn error(&mut self, error: impl Display) {
        self.push_error(format!("{error:#}"), None);
    }

    /// Adds the session's new errors, and removes the layer errors that no longer apply.
    pub fn sync_errors(&mut self, session: &mut Session) {
        let still_applies = |error: &Error| session.loaded.errors().any(|current| current == error);
        self.0.retain(|notice| notice.layer_error.as_ref().is_none_or(still_applies));
        for error in session.errors.drain(..) {
            self.push_error(error.to_string(), Some(error).filter(still_applies));
        }
    }

    fn push_error(&mut self, text: String, layer_error: Option<Error>) {
        if self.0.iter().all(|notice| notice.text != text) {
            log(&format!("error: {text}"));
            self.0.push(Notice { text, expires: None, layer_error });
        }
    }

    pub fn show(&mut self, ui: &egui::Ui, view_rect: egui::Rect) {
        self.0.retain(|notice| notice.expires.is_none_or(|expires| Instant::now() < expires));
        if self.0.is_empty() {
            return;
        }
        let area = egui::Area::new(ui.make_persistent_id("notices"))
            .pivot(Align2::RIGHT_BOTTOM)
            .fixed_pos(view_rect.max - egui::vec2(12.0, 12.0));
        area.show(ui, |ui| {
            self.0.retain(|notice| {
                let is_dismissed = Frame::popup(ui.style()).inner_margin(10).show(ui, |ui| notice.show(ui)).inner;
                !is_dismissed
            })
        });
    }
}

impl Notice {
    /// Returns true if the user dismissed the notice.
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

/// Writes to stderr and ignores failure. `eprintln!` would panic if the window outlives the terminal that started it.
fn log(line: &str) {
    // The test runner captures only what the macros print.
    if cfg!(test) { eprintln!("{line}") } else { _ = writeln!(std::io::stderr(), "{line}") }
}
