//! The toolbar's text field that moves the camera to a typed coordinate.

use eframe::egui::{self, Key, TextEdit};
use glam::DVec2;

use crate::window::viewport_context::ViewportContext;
use crate::window::{Window, theme};

/// After the move, the view is at most this many DEM cells wide.
const MAX_VIEW_WIDTH_CELLS: f64 = 600.0;

#[derive(Default)]
pub struct GoToField {
    pub wants_focus: bool,
    text: String,
    error: Option<String>,
    /// The position that was entered. A ring marks it until the user clicks in the 3D view.
    target: Option<DVec2>,
}

pub fn field(ui: &mut egui::Ui, window: &mut Window) {
    let go_to = &mut window.navigation.go_to;
    let Some(site) = window.session.site().cloned() else { return };
    let edit = TextEdit::singleline(&mut go_to.text).hint_text("Go to a coordinate").margin(egui::vec2(6.0, 4.0));
    let field = ui.add(edit.desired_width(ui.available_width().min(250.0)));
    field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Go to"));
    if std::mem::take(&mut go_to.wants_focus) {
        go_to.text.clear();
        field.request_focus();
    }
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    go_to.error.take_if(|_| field.changed() || field.lost_focus());
    if let Some(error) = &go_to.error {
        egui::Tooltip::for_widget(&field).show(|ui| ui.colored_label(ui.visuals().warn_fg_color, error));
    }
    match is_entered.then(|| site.locate(&go_to.text, 0.0)) {
        Some(Ok(position)) => {
            go_to.target = Some(position);
            window.camera_mover().go_to(position, MAX_VIEW_WIDTH_CELLS * site.grid.cell_m);
        }
        Some(Err(error)) => {
            go_to.error = Some(theme::capitalize(error));
            field.request_focus();
        }
        None => {}
    }
}

impl GoToField {
    pub fn mark_target(&mut self, ui: &egui::Ui, screen: &ViewportContext) {
        self.target.take_if(|_| screen.view.clicked());
        if let Some(pos) = self.target.and_then(|position| screen.project_on_terrain(position)) {
            screen.draw_ring(ui, pos);
        }
    }
}
