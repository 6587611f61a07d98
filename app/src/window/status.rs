//! The status bar: the coordinates under the cursor, the progress of background work, and a navigation hint.

use eframe::egui::{self, Align, Layout, ProgressBar};
use escarp_data::scene::{Quantity, Units};
use escarp_data::site::{ElevationStatus, Site};
use glam::DVec3;

use super::Window;

pub fn show(ui: &mut egui::Ui, window: &Window) {
    let site = window.session.site();
    ui.horizontal(|ui| {
        if let Some(site) = site {
            ui.weak(&site.coords.label);
            let units = window.session.scene.view.units;
            ui.label(window.controls.under_cursor.map_or(String::new(), |point| format_position(site, point, units)));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let missing_tiles = window.live.renderer.stats.missing_tiles;
            let analysis = window.analyses.running().map(|(item, progress)| (item.name.as_str(), progress));
            if let Some((description, progress)) = window.export_queue.running().or(analysis) {
                if ui.small_button("Cancel").clicked() {
                    progress.cancel();
                }
                ui.add(ProgressBar::new(progress.fraction_done()).desired_width(140.0).desired_height(8.0));
                ui.label(description);
            } else if window.session.is_loading() {
                ui.label("Opening…");
            } else if window.live.is_offline() {
                ui.colored_label(ui.visuals().warn_fg_color, "Offline: some tiles are missing. Trying again…");
            } else if let Some(fraction) = site.and_then(|site| site.preparation_progress()) {
                ui.add(ProgressBar::new(fraction).desired_width(140.0).desired_height(8.0));
                ui.label("Preparing detail");
            } else if window.screenshots.is_busy() {
                ui.label("Finishing the screenshot…");
            } else if site.is_some() && missing_tiles > 0 {
                ui.label(format!("Loading tiles: {missing_tiles}"));
            } else if site.is_some() {
                ui.add(egui::Label::new(egui::RichText::new(window.controls.hint()).weak()).truncate());
            }
        });
    });
}

fn format_position(site: &Site, point: DVec3, units: Units) -> String {
    let coordinates = site.format_position(point.truncate());
    match site.heights_are {
        ElevationStatus::Measured => format!("{coordinates}     Height {}", units.format(Quantity::Height, point.z)),
        ElevationStatus::Uncalibrated => format!("{coordinates}     Height {:.1}     Uncalibrated", point.z),
        ElevationStatus::Absent => coordinates,
    }
}
