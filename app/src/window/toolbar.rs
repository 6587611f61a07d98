//! The top bar: a row of menus and navigation modes, and below it a row of tools.

use eframe::egui::{self, Align, Button, Layout};
use escarp_data::scene::{Edit, Units, View};

use super::commands::WindowCommand;
use super::controls::NavigationMode;
use super::exports::ExportKind;
use super::project::{PathPurpose, ProjectAction};
use super::{Window, navigation, tools};
use crate::export;

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    ui.horizontal(|ui| {
        ui.menu_button("File", |ui| file_menu(ui, window, frame));
        ui.menu_button("Export", |ui| export_menu(ui, window, frame));
        ui.menu_button("View", |ui| view_menu(ui, window, frame));
        let modes = [NavigationMode::Orbit, NavigationMode::Fly, NavigationMode::Walk].map(WindowCommand::SetMode);
        for group in
            [&[WindowCommand::Undo, WindowCommand::Redo][..], &[modes[0], modes[1], modes[2], WindowCommand::TopDown]]
        {
            ui.separator();
            group.iter().for_each(|command| command.button(ui, window, frame));
        }
        ui.separator();
        [WindowCommand::FrameAll, WindowCommand::ToggleTimeline]
            .into_iter()
            .for_each(|command| command.button(ui, window, frame));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.available_width() > 260.0 {
                WindowCommand::Screenshot.button(ui, window, frame);
            }
            navigation::go_to_field(ui, window);
        });
    });
    let tools_enabled = window.session.site().is_some() && window.live.layout != export::ImageLayout::SideBySide;
    ui.add_enabled_ui(tools_enabled, |ui| tools::show_toolbar(ui, window));
}

fn file_menu(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    WindowCommand::Open.button(ui, window, frame);
    let recent = window.project.recent.clone();
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            for path in recent {
                let name = path.file_stem().unwrap_or_default().display().to_string();
                if ui.button(name).on_hover_text(path.display().to_string()).clicked() {
                    window
                        .project
                        .request(ProjectAction::Open { paths: vec![path], replaces_scene: true }, &mut window.session);
                }
            }
        });
    });
    for group in [
        &[WindowCommand::AddFiles, WindowCommand::AddFolder, WindowCommand::AddUrl][..],
        &[WindowCommand::Save, WindowCommand::SaveAs],
    ] {
        ui.separator();
        group.iter().for_each(|command| command.button(ui, window, frame));
    }
    ui.separator();
    if ui.button("Tile cache…").on_hover_text("See what Escarp keeps on disk, and clear it").clicked() {
        window.cache_dialog.open(&window.session.cache);
    }
    WindowCommand::Quit.button(ui, window, frame);
}

fn export_menu(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    [ExportKind::Image, ExportKind::Film, ExportKind::Model]
        .into_iter()
        .for_each(|kind| WindowCommand::Export(kind).button(ui, window, frame));
    let has_drawings = window.session.scene.items.iter().any(|item| item.tool.is_drawing());
    if ui.add_enabled(has_drawings, Button::new("Export all drawings…")).clicked() {
        window.project.open_path_dialog(PathPurpose::ExportDrawings, &window.session);
    }
    ui.separator();
    [WindowCommand::CopyImage, WindowCommand::Screenshot]
        .into_iter()
        .for_each(|command| command.button(ui, window, frame));
}

fn view_menu(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    for command in [
        WindowCommand::ToggleCameraCard,
        WindowCommand::FaceNorth,
        WindowCommand::AddBookmark,
        WindowCommand::RestoreView,
        WindowCommand::ToggleInset,
    ] {
        command.button(ui, window, frame);
    }
    ui.separator();
    for layout in [export::ImageLayout::SideBySide, export::ImageLayout::Anaglyph] {
        WindowCommand::Stereo(layout).button(ui, window, frame);
    }
    ui.separator();
    let mut units = window.session.scene.view.units;
    ui.radio_value(&mut units, Units::Metric, "Metric");
    ui.radio_value(&mut units, Units::Imperial, "Imperial");
    window.session.apply(Edit::SetView(View { units, ..window.session.scene.view }));
    ui.separator();
    [WindowCommand::ToggleOverlay, WindowCommand::ToggleShortcuts]
        .into_iter()
        .for_each(|command| command.button(ui, window, frame));
}
