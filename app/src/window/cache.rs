//! The dialog that shows the disk usage of the tile cache, and clears the cache.

use std::io;

use eframe::egui::{self, Button, Modal};
use escarp_data::pyramid::{Cache, CacheUsage};
use indicatif::HumanBytes;

use super::task::WindowTask;
use super::theme;

const EXPLANATION: &str = "Escarp keeps the coarse levels of each raster here, so that it opens faster the next time. \
                       Clearing them loses none of your work, and leaves those that are in use.";

#[derive(Default)]
pub struct CacheDialog {
    is_open: bool,
    pub task: WindowTask<io::Result<CacheReport>>,
    report: Option<io::Result<CacheReport>>,
}

pub struct CacheReport {
    usage: CacheUsage,
    freed_bytes: Option<u64>,
}

impl CacheDialog {
    pub fn open(&mut self, cache: &Cache) {
        self.is_open = true;
        self.report = None;
        self.start_measuring(cache.clone(), false);
    }

    /// Measures the cache on another thread, optionally after clearing it.
    fn start_measuring(&mut self, cache: Cache, clear_first: bool) {
        self.task.start(move || {
            let freed_bytes = clear_first.then(|| cache.clear()).transpose()?;
            Ok(CacheReport { usage: cache.usage()?, freed_bytes })
        });
    }

    pub fn show(&mut self, ui: &egui::Ui, cache: &Cache) {
        self.report = self.task.poll(ui).or(self.report.take());
        if !self.is_open {
            return;
        }
        let dialog = Modal::new(ui.make_persistent_id("cache")).frame(theme::dialog_frame(ui)).show(ui, |ui| {
            ui.set_width(420.0);
            ui.heading("Tile cache");
            ui.colored_label(theme::SECONDARY_TEXT, EXPLANATION);
            ui.add(egui::Label::new(cache.folder().display().to_string()).selectable(true));
            let clearable_bytes = match &self.report {
                Some(Ok(report)) => report.show(ui),
                Some(Err(error)) => {
                    ui.colored_label(ui.visuals().error_fg_color, error.to_string());
                    0
                }
                None => 0,
            };
            ui.add_space(6.0);
            let can_clear = clearable_bytes > 0 && !self.task.is_running();
            ui.horizontal(|ui| {
                if ui.add_enabled(can_clear, Button::new("Clear")).clicked() {
                    self.start_measuring(cache.clone(), true);
                }
                ui.button("Close").clicked()
            })
            .inner
        });
        self.is_open = !dialog.inner && !dialog.should_close();
    }
}

impl CacheReport {
    /// Returns the number of bytes that clearing would free.
    fn show(&self, ui: &mut egui::Ui) -> u64 {
        let CacheUsage { bytes, bytes_in_use, .. } = self.usage;
        let [total, limit, in_use] = [bytes, Cache::LIMIT_BYTES, bytes_in_use].map(HumanBytes);
        ui.add(egui::ProgressBar::new(bytes as f32 / Cache::LIMIT_BYTES as f32).desired_height(8.0));
        ui.label(format!("It holds {total} of at most {limit}, and {in_use} is in use."));
        if let Some(freed) = self.freed_bytes {
            ui.strong(format!("Freed {}.", HumanBytes(freed)));
        }
        bytes - bytes_in_use
    }
}
