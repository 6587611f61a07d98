//! The field that goes to a typed coordinate.

use eframe::egui::{self, Key, TextEdit};
use glam::DVec2;

use crate::window::screen::Screen;
use crate::window::{Window, theme};

/// How much of the DEM is then in view, at most.
const CELLS_ACROSS: f64 = 600.0;

#[derive(Default)]
pub struct GoTo {
    pub wants_focus: bool,
    text: String,
    fault: Option<String>,
    /// It is marked until the view is clicked.
    found: Option<DVec2>,
}

pub fn field(ui: &mut egui::Ui, window: &mut Window) {
    let (go_to, Some(site)) = (&mut window.way.go_to, window.session.site().cloned()) else { return };
    let edit = TextEdit::singleline(&mut go_to.text).hint_text("Go to a coordinate").margin(egui::vec2(6.0, 4.0));
    let field = ui.add(edit.desired_width(ui.available_width().min(250.0)));
    field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Go to"));
    if std::mem::take(&mut go_to.wants_focus) {
        go_to.text.clear();
        field.request_focus();
    }
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    go_to.fault.take_if(|_| field.changed() || field.lost_focus());
    if let Some(fault) = &go_to.fault {
        egui::Tooltip::for_widget(&field).show(|ui| ui.colored_label(ui.visuals().warn_fg_color, fault));
    }
    match is_entered.then(|| site.locate(&go_to.text, 0.0)) {
        Some(Ok(at)) => {
            go_to.found = Some(at);
            window.pilot().go_to(at, CELLS_ACROSS * site.grid.cell_m);
        }
        Some(Err(fault)) => {
            go_to.fault = Some(theme::sentence(fault));
            field.request_focus();
        }
        None => {}
    }
}

impl GoTo {
    pub fn mark(&mut self, ui: &egui::Ui, screen: &Screen) {
        self.found.take_if(|_| screen.view.clicked());
        if let Some(at) = self.found.and_then(|at| screen.on_ground(at)) {
            screen.ring(ui, at);
        }
    }
}
