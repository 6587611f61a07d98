//! The side panel's list of bookmarks. A click on a bookmark flies the camera to it.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, Align, Button, Layout, TextEdit};
use escarp_scene::{Draft, SavedView, Target};

use super::CameraMove;
use crate::window::actions::{Action, Actions};
use crate::window::commands::WindowCommand;
use crate::window::context::PanelContext;
use crate::window::fields;

/// Bookmarks the current view under the first unused name of the form "View 1".
pub fn add(context: &PanelContext, actions: &mut Actions) {
    let mut names = (1..).map(|number| format!("View {number}"));
    let name = names.find(|name| context.document.saved_views.iter().all(|bookmark| bookmark.name != *name));
    if let Some(bookmark) = SavedView::capture(name.unwrap_or_default(), context.document, context.view) {
        actions.edit(context, |draft| draft.add_saved_view(bookmark));
    }
}

pub fn show(ui: &mut egui::Ui, context: &PanelContext, actions: &mut Actions) {
    for bookmark in &context.document.saved_views {
        let row = |ui: &mut egui::Ui| show_row(ui, bookmark, context, actions);
        ui.push_id(bookmark.id.0, |ui| ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), row)));
    }
    WindowCommand::AddBookmark.button(ui, context, actions);
}

fn show_row(ui: &mut egui::Ui, bookmark: &SavedView, context: &PanelContext, actions: &mut Actions) {
    let refusal = context.refusal_to_remove(Target::SavedView(bookmark.id));
    if fields::unless_refused(ui, refusal, |ui| fields::remove_button(ui, "Remove this bookmark")) {
        actions.edit(context, |draft| draft.saved_views.retain(|other| other.id != bookmark.id));
    }
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::from_button(Button::new("…").frame(false)).config(config).ui(ui, |ui| {
        let mut changed = bookmark.clone();
        ui.add(TextEdit::singleline(&mut changed.name).desired_width(170.0));
        if ui.button("Update to this view").clicked() {
            changed = SavedView::capture(changed.name.clone(), context.document, context.view).unwrap_or(changed);
            changed.id = bookmark.id;
            ui.close();
        }
        if changed != *bookmark {
            actions.edit(context, |draft| replace(draft, changed));
        }
    });
    let name = Button::selectable(false, (bookmark.name.as_str(), egui::Atom::grow())).truncate();
    if ui.add_sized([ui.available_width(), 22.0], name).on_hover_text("Fly there").clicked() {
        actions.push(Action::Camera(CameraMove::Restore(Box::new(bookmark.clone()))));
    }
}

fn replace(draft: &mut Draft, changed: SavedView) {
    if let Some(bookmark) = draft.saved_view_mut(changed.id) {
        *bookmark = changed;
    }
}
