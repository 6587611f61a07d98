//! The toolbar's text field that moves the camera to a typed coordinate.

use eframe::egui::{self, Key, TextEdit};
use glam::DVec2;

use crate::window::screen::Screen;
use crate::window::{Window, theme};

/// After the move, the view is at most this many DEM cells wide.
const CELLS_ACROSS: f64 = 600.0;

#[derive(Default)]
pub struct GoTo {
    pub wants_focus: bool,
    text: String,
    fault: Option<String>,
    /// The position that was entered. A ring marks it until the user clicks in the 3D view.
    found: Option<DVec2>,
}

pub fn field(ui: &mut egui::Ui, window: &mut Window) {
    let go_to = &mut window.way.go_to;
    let Some(site) = window.session.site().cloned() else { return };
    let edit = TextEdit::singleline(&mut go_to.text).hint_text("Go to a coordinate").margin(egui::vec2(6.0, 4.0));
    let field = ui.add(edit.desired_width(ui.available_width().min(250.0)));
    field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Go to"));
    if std::mem::take(&mut go_to.wants_focus) {
        go_to.text.clear();
        field.request_focus();
    }
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    go_to.fault.take_if(|_| field.changed() || field.lost_focus());
    if let Some(error) = &go_to.fault {
        egui::Tooltip::for_widget(&field).show(|ui| ui.colored_label(ui.visuals().warn_fg_color, error));
    }
    match is_entered.then(|| site.locate(&go_to.text, 0.0)) {
        Some(Ok(position)) => {
            go_to.found = Some(position);
            window.pilot().go_to(position, CELLS_ACROSS * site.grid.cell_m);
        }
        Some(Err(error)) => {
            go_to.fault = Some(theme::sentence(error));
            field.request_focus();
        }
        None => {}
    }
}

impl GoTo {
    pub fn mark(&mut self, ui: &egui::Ui, screen: &Screen) {
        self.found.take_if(|_| screen.view.clicked());
        if let Some(pos) = self.found.and_then(|position| screen.on_ground(position)) {
            screen.ring(ui, pos);
        }
    }
}
