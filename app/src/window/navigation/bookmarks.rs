//! The side panel's list of bookmarks. A click on a bookmark flies the camera to it.

use eframe::egui::{self, Align, Button, Layout, TextEdit};
use escarp_data::scene::{Bookmark, Edit};

use crate::session::Session;
use crate::window::commands::WindowCommand;
use crate::window::{Window, fields};

/// Bookmarks the current view under the first unused name of the form "View 1".
pub fn add(session: &mut Session) {
    let bookmarks = &session.scene.bookmarks;
    let mut names = (1..).map(|number| format!("View {number}"));
    let name = names.find(|name| bookmarks.iter().all(|bookmark| bookmark.name != *name)).unwrap_or_default();
    session.apply(Edit::SetBookmarks(bookmarks.iter().cloned().chain(Bookmark::of(&session.scene, name)).collect()));
}

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let mut bookmarks = window.session.scene.bookmarks.clone();
    let mut clicked = None;
    let mut index = 0;
    bookmarks.retain_mut(|bookmark| {
        index += 1;
        let row = |ui: &mut egui::Ui| {
            let keep = !fields::remove_button(ui, "Remove this bookmark");
            let config =
                egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            let menu = egui::containers::menu::MenuButton::from_button(Button::new("…").frame(false)).config(config);
            menu.ui(ui, |ui| {
                ui.add(TextEdit::singleline(&mut bookmark.name).desired_width(170.0));
                if ui.button("Update to this view").clicked() {
                    if let Some(updated) = Bookmark::of(&window.session.scene, bookmark.name.clone()) {
                        *bookmark = updated;
                    }
                    ui.close();
                }
            });
            let name = Button::selectable(false, (bookmark.name.as_str(), egui::Atom::grow())).truncate();
            if ui.add_sized([ui.available_width(), 22.0], name).on_hover_text("Fly there").clicked() {
                clicked = Some(bookmark.clone());
            }
            keep
        };
        let line = |ui: &mut egui::Ui| ui.with_layout(Layout::right_to_left(Align::Center), row).inner;
        ui.push_id(index, |ui| ui.horizontal(line).inner).inner
    });
    window.session.apply(Edit::SetBookmarks(bookmarks));
    if let Some(bookmark) = &clicked {
        window.camera_mover().go_to_bookmark(bookmark);
    }
    WindowCommand::AddBookmark.button(ui, window, frame);
}
