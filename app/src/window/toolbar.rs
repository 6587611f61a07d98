//! The top bar: a row of menus and navigation modes, and below it a row of tools.

use eframe::egui::{self, Align, Button, Layout};
use escarp_data::scene::{Edit, Units, View};

use super::commands::Command;
use super::controls::Mode;
use super::exports::Kind;
use super::project::{Asked, Intent};
use super::{Window, tools, way};
use crate::export;

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    ui.horizontal(|ui| {
        ui.menu_button("File", |ui| file_menu(ui, window, frame));
        ui.menu_button("Export", |ui| export_menu(ui, window, frame));
        ui.menu_button("View", |ui| view_menu(ui, window, frame));
        let modes = [Mode::Orbit, Mode::Fly, Mode::Walk].map(Command::Enter);
        for group in [&[Command::Undo, Command::Redo][..], &[modes[0], modes[1], modes[2], Command::Plan]] {
            ui.separator();
            group.iter().for_each(|command| command.button(ui, window, frame));
        }
        ui.separator();
        [Command::FrameAll, Command::Timeline].into_iter().for_each(|command| command.button(ui, window, frame));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.available_width() > 260.0 {
                Command::Screenshot.button(ui, window, frame);
            }
            way::go_to_field(ui, window);
        });
    });
    let tools_enabled = window.session.site().is_some() && window.live.layout != export::Layout::SideBySide;
    ui.add_enabled_ui(tools_enabled, |ui| tools::bar(ui, window));
}

fn file_menu(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    Command::Open.button(ui, window, frame);
    let recent = window.project.recent.clone();
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            for path in recent {
                let name = path.file_stem().unwrap_or_default().display().to_string();
                if ui.button(name).on_hover_text(path.display().to_string()).clicked() {
                    window.project.intend(Intent::Open { paths: vec![path], starts_anew: true }, &mut window.session);
                }
            }
        });
    });
    for group in [&[Command::Add, Command::Folder, Command::Url][..], &[Command::Save, Command::SaveAs]] {
        ui.separator();
        group.iter().for_each(|command| command.button(ui, window, frame));
    }
    ui.separator();
    if ui.button("Tile cache…").on_hover_text("See what Escarp keeps on disk, and clear it").clicked() {
        window.cache.open(&window.session.cache);
    }
    Command::Quit.button(ui, window, frame);
}

fn export_menu(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    [Kind::Picture, Kind::Film, Kind::Model]
        .into_iter()
        .for_each(|kind| Command::Export(kind).button(ui, window, frame));
    let has_drawings = window.session.scene.items.iter().any(|item| item.tool.is_drawing());
    if ui.add_enabled(has_drawings, Button::new("Export all drawings…")).clicked() {
        window.project.ask_for(Asked::Drawings, &window.session);
    }
    ui.separator();
    [Command::CopyPicture, Command::Screenshot].into_iter().for_each(|command| command.button(ui, window, frame));
}

fn view_menu(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    for command in [Command::Camera, Command::North, Command::Bookmark, Command::ViewFrom, Command::Inset] {
        command.button(ui, window, frame);
    }
    ui.separator();
    for layout in [export::Layout::SideBySide, export::Layout::Anaglyph] {
        Command::Stereo(layout).button(ui, window, frame);
    }
    ui.separator();
    let mut units = window.session.scene.view.units;
    ui.radio_value(&mut units, Units::Metric, "Metric");
    ui.radio_value(&mut units, Units::Imperial, "Imperial");
    window.session.apply(Edit::SetView(View { units, ..window.session.scene.view }));
    ui.separator();
    [Command::Overlay, Command::Shortcuts].into_iter().for_each(|command| command.button(ui, window, frame));
}
