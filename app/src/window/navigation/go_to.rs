//! The toolbar's text field that moves the camera to a typed coordinate.

use eframe::egui::{self, Key, TextEdit};
use escarp_core::ScenePos;
use glam::DVec2;

use super::CameraMove;
use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::theme;
use crate::window::viewport_context::ViewportContext;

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

impl GoToField {
    pub fn show(&mut self, ui: &mut egui::Ui, context: &PanelContext, actions: &mut Actions) {
        let Some(site) = context.site() else { return };
        let edit = TextEdit::singleline(&mut self.text).hint_text("Go to a coordinate").margin(egui::vec2(6.0, 4.0));
        let field = ui.add(edit.desired_width(ui.available_width().min(250.0)));
        field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Go to"));
        if std::mem::take(&mut self.wants_focus) {
            self.text.clear();
            field.request_focus();
        }
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        self.error.take_if(|_| field.changed() || field.lost_focus());
        if let Some(error) = &self.error {
            egui::Tooltip::for_widget(&field).show(|ui| ui.colored_label(ui.visuals().warn_fg_color, error));
        }
        match is_entered.then(|| site.locate(&self.text, 0.0)) {
            Some(Ok(position)) => {
                self.target = Some(position);
                let max_width_m = MAX_VIEW_WIDTH_CELLS * site.grid.cell_m;
                actions.push(Action::Camera(CameraMove::GoTo { position: ScenePos(position), max_width_m }));
            }
            Some(Err(error)) => {
                self.error = Some(theme::capitalize(error));
                field.request_focus();
            }
            None => {}
        }
    }

    /// Draws a ring in the 3D view at the position that was entered.
    pub fn mark_target(&mut self, ui: &egui::Ui, viewport: &ViewportContext) {
        self.target.take_if(|_| viewport.response.clicked());
        if let Some(pos) = self.target.and_then(|position| viewport.project_on_terrain(position)) {
            viewport.draw_ring(ui, pos);
        }
    }
}
