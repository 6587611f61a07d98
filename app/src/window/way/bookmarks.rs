//! The list of bookmarks. Click one to fly there.

use eframe::egui::{self, Align, Button, Layout, TextEdit};
use escarp_data::scene::{Bookmark, Edit};

use crate::session::Session;
use crate::window::commands::Command;
use crate::window::{Window, fields};

pub fn add(session: &mut Session) {
    let bookmarks = &session.scene.bookmarks;
    let mut names = (1..).map(|number| format!("View {number}"));
    let name = names.find(|name| bookmarks.iter().all(|it| it.name != *name)).unwrap_or_default();
    session.apply(Edit::SetBookmarks(bookmarks.iter().cloned().chain(Bookmark::of(&session.scene, name)).collect()));
}

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let (mut bookmarks, mut visited, mut index) = (window.session.scene.bookmarks.clone(), None, 0);
    bookmarks.retain_mut(|bookmark| {
        index += 1;
        let row = |ui: &mut egui::Ui| {
            let stays = !fields::remover(ui, "Remove this bookmark");
            let options =
                egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            egui::containers::menu::MenuButton::from_button(Button::new("…").frame(false)).config(options).ui(
                ui,
                |ui| {
                    ui.add(TextEdit::singleline(&mut bookmark.name).desired_width(170.0));
                    if ui.button("Update to this view").clicked() {
                        if let Some(now) = Bookmark::of(&window.session.scene, bookmark.name.clone()) {
                            *bookmark = now;
                        }
                        ui.close();
                    }
                },
            );
            let name = Button::selectable(false, (bookmark.name.as_str(), egui::Atom::grow())).truncate();
            if ui.add_sized([ui.available_width(), 22.0], name).on_hover_text("Fly there").clicked() {
                visited = Some(bookmark.clone());
            }
            stays
        };
        let line = |ui: &mut egui::Ui| ui.with_layout(Layout::right_to_left(Align::Center), row).inner;
        ui.push_id(index, |ui| ui.horizontal(line).inner).inner
    });
    window.session.apply(Edit::SetBookmarks(bookmarks));
    if let Some(bookmark) = &visited {
        window.pilot().visit(bookmark);
    }
    Command::Bookmark.button(ui, window, frame);
}
