//! The bottom bar: what is under the cursor, what is loading, and how to move.

use eframe::egui::{self, Align, Layout, ProgressBar};
use escarp_data::scene::{Quantity, Units};
use escarp_data::site::{Heights, Site};
use glam::DVec3;

use super::Window;

pub fn show(ui: &mut egui::Ui, window: &Window) {
    let site = window.session.site();
    ui.horizontal(|ui| {
        if let Some(site) = site {
            ui.weak(&site.coords.label);
            ui.label(
                window
                    .controls
                    .under_cursor
                    .map_or(String::new(), |point| place(site, point, window.session.scene.view.units)),
            );
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let missing = window.live.renderer.stats.missing_tiles;
            let study = window.studies.running().map(|(item, progress)| (item.name.as_str(), progress));
            if let Some((doing, progress)) = window.chores.running().or(study) {
                if ui.small_button("Cancel").clicked() {
                    progress.cancel();
                }
                ui.add(ProgressBar::new(progress.share()).desired_width(140.0).desired_height(8.0));
                ui.label(doing);
            } else if window.session.is_opening() {
                ui.label("Opening…");
            } else if window.live.is_offline() {
                ui.colored_label(ui.visuals().warn_fg_color, "Offline: some tiles are missing. Trying again…");
            } else if let Some(share) = site.and_then(|site| site.preparation()) {
                ui.add(ProgressBar::new(share).desired_width(140.0).desired_height(8.0));
                ui.label("Preparing detail");
            } else if window.screenshots.is_busy() {
                ui.label("Finishing the screenshot…");
            } else if site.is_some() && missing > 0 {
                ui.label(format!("Loading tiles: {missing}"));
            } else if site.is_some() {
                ui.add(egui::Label::new(egui::RichText::new(window.controls.hint()).weak()).truncate());
            }
        });
    });
}

fn place(site: &Site, point: DVec3, units: Units) -> String {
    let across = site.address(point.truncate());
    match site.heights_are {
        Heights::Measured => format!("{across}     Height {}", units.show(Quantity::Height, point.z)),
        Heights::Uncalibrated => format!("{across}     Height {:.1}     Uncalibrated", point.z),
        Heights::Absent => across,
    }
}
