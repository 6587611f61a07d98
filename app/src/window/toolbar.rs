//! The top bar's first row: the menus, the navigation modes and the Go to field.

use std::path::PathBuf;

use eframe::egui::{self, Align, Button, Layout};
use escarp_engine::export::ImageLayout;
use escarp_scene::Units;

use super::actions::{Action, Actions};
use super::commands::WindowCommand::{self, *};
use super::context::PanelContext;
use super::exports::ExportKind;
use super::navigation::{GoToField, NavigationMode};
use super::project::{PathPurpose, ProjectAction};
use super::sharing::Sharing;

pub fn show(
    ui: &mut egui::Ui,
    recent_projects: &[PathBuf],
    go_to: &mut GoToField,
    sharing: &mut Sharing,
    context: &PanelContext,
    actions: &mut Actions,
) {
    let [orbit, fly, walk] = [NavigationMode::Orbit, NavigationMode::Fly, NavigationMode::Walk].map(SetMode);
    ui.horizontal(|ui| {
        ui.menu_button("File", |ui| file_menu(ui, recent_projects, sharing, context, actions));
        ui.menu_button("Export", |ui| export_menu(ui, context, actions));
        ui.menu_button("View", |ui| view_menu(ui, context, actions));
        for group in [&[Undo, Redo][..], &[orbit, fly, walk, TopDown], &[FrameAll, ToggleTimeline, ToggleServeCard]] {
            ui.separator();
            buttons(ui, group, context, actions);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.available_width() > 60.0 {
                ToggleShareCard.button(ui, context, actions);
            }
            if ui.available_width() > 260.0 {
                Screenshot.button(ui, context, actions);
            }
            go_to.show(ui, context, actions);
        });
    });
}

fn buttons(ui: &mut egui::Ui, commands: &[WindowCommand], context: &PanelContext, actions: &mut Actions) {
    commands.iter().for_each(|command| command.button(ui, context, actions));
}

fn file_menu(
    ui: &mut egui::Ui,
    recent_projects: &[PathBuf],
    sharing: &mut Sharing,
    context: &PanelContext,
    actions: &mut Actions,
) {
    Open.button(ui, context, actions);
    ui.add_enabled_ui(!recent_projects.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            for path in recent_projects {
                let name = path.file_stem().unwrap_or_default().display().to_string();
                if ui.button(name).on_hover_text(path.display().to_string()).clicked() {
                    let paths = vec![path.clone()];
                    actions.push(Action::Project(ProjectAction::Open { paths, replaces_scene: true }));
                }
            }
        });
    });
    ui.separator();
    buttons(ui, &[AddFiles, AddFolder, AddUrl, MergeProject], context, actions);
    ui.separator();
    buttons(ui, &[ToggleShareCard, Join], context, actions);
    sharing.show_stored_scenes_menu(ui, context, actions);
    ui.separator();
    buttons(ui, &[Save, SaveAs], context, actions);
    let package = ui.add_enabled(!context.document.layers.is_empty(), Button::new("Save with data…"));
    if package.on_hover_text("Pack the project and all of its files into one zip file").clicked() {
        actions.push(Action::ChoosePath(PathPurpose::SavePackage));
    }
    ui.separator();
    super::scripting::show_switch(ui, context, actions);
    if ui.button("Tile cache…").on_hover_text("See what Escarp keeps on disk, and clear it").clicked() {
        actions.push(Action::OpenCacheDialog);
    }
    Quit.button(ui, context, actions);
}

fn export_menu(ui: &mut egui::Ui, context: &PanelContext, actions: &mut Actions) {
    buttons(ui, &[ExportKind::Image, ExportKind::Film, ExportKind::Model].map(Export), context, actions);
    let has_drawings = context.document.items.iter().any(|item| item.tool.is_drawing());
    if ui.add_enabled(has_drawings, Button::new("Export all drawings…")).clicked() {
        actions.push(Action::ChoosePath(PathPurpose::ExportDrawings));
    }
    let publish = ui.add_enabled(context.site().is_some(), Button::new("Publish a folder…"));
    if publish.on_hover_text("Write the scene as static files, for a web server").clicked() {
        actions.push(Action::OpenPublishDialog);
    }
    ui.separator();
    buttons(ui, &[CopyImage, Screenshot], context, actions);
}

fn view_menu(ui: &mut egui::Ui, context: &PanelContext, actions: &mut Actions) {
    buttons(ui, &[ToggleCameraCard, FaceNorth, AddBookmark, RestoreView, ToggleInset], context, actions);
    ui.separator();
    buttons(ui, &[ImageLayout::SideBySide, ImageLayout::Anaglyph].map(Stereo), context, actions);
    ui.separator();
    actions.change_view(context, |view| {
        ui.radio_value(&mut view.units, Units::Metric, "Metric");
        ui.radio_value(&mut view.units, Units::Imperial, "Imperial");
    });
    ui.separator();
    buttons(ui, &[ToggleOverlay, ToggleShortcuts], context, actions);
}
