//! The bottom bar: what is under the cursor, what is loading, and how to move.

use eframe::egui::{self, Align, Layout, ProgressBar};
use escarp_data::site::{Heights, Site};
use glam::DVec3;

use super::Window;

pub fn show(ui: &mut egui::Ui, window: &Window) {
    let site = window.session.site();
    ui.horizontal(|ui| {
        if let Some(site) = site {
            ui.weak(&site.coords.label);
            ui.label(window.controls.under_cursor.map_or(String::new(), |point| place(site, point)));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let missing = window.live.renderer.stats.missing_tiles;
            if window.session.is_opening() {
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

fn place(site: &Site, point: DVec3) -> String {
    let [x, y] = site.coords.to_map(point.truncate()).to_array();
    let degrees =
        |value: f64, [more, less]: [char; 2]| format!("{:.5}° {}", value.abs(), if value < 0.0 { less } else { more });
    let across = match site.coords.is_geographic {
        true => format!("{}   {}", degrees(y, ['N', 'S']), degrees(x, ['E', 'W'])),
        false => format!("{x:.1} E   {y:.1} N"),
    };
    match site.heights_are {
        Heights::Measured => format!("{across}     Height {:.1} m", point.z),
        Heights::Uncalibrated => format!("{across}     Height {:.1}     Uncalibrated", point.z),
        Heights::Absent => across,
    }
}
