//! Messages over the view. Faults stay until they are dismissed; good news goes by itself.

use std::fmt::Display;
use std::time::{Duration, Instant};

use eframe::egui::{self, Align2, Frame, RichText};

const LINGER: Duration = Duration::from_secs(6);

#[derive(Default)]
pub struct Notices(Vec<Notice>);

struct Notice {
    text: String,
    /// `None` for a fault.
    expires: Option<Instant>,
}

impl Notices {
    pub fn tell(&mut self, text: String) {
        eprintln!("{text}");
        self.0.push(Notice { text, expires: Some(Instant::now() + LINGER) });
    }

    pub fn fail(&mut self, fault: impl Display) {
        let text = format!("{fault:#}");
        if self.0.iter().all(|notice| notice.text != text) {
            eprintln!("error: {text}");
            self.0.push(Notice { text, expires: None });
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
