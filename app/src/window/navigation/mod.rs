//! Navigation in the window: the mouse and keyboard controls, the moves that commands request, and the widgets.

mod bookmarks;
mod camera_card;
mod camera_move;
mod compass;
mod controls;
mod go_to;
mod inset;
mod restore_view;
mod terrain_picker;

pub use bookmarks::{add as add_bookmark, show as show_bookmarks};
pub use camera_move::{CameraMove, keep_anchor_in_place};
pub use controls::{CameraControls, NavigationMode};
use eframe::egui;
use escarp_scene::ViewState;
pub use go_to::GoToField;
pub use terrain_picker::TerrainPicker;

use super::actions::{Action, Actions};
use super::context::PanelContext;
use super::viewport_context::ViewportContext;

/// The pitch of the top-down view, in degrees.
const TOP_DOWN_PITCH: f64 = -90.0;
/// The steepest pitch of any other view, in degrees up or down.
const MAX_OBLIQUE_PITCH: f64 = 89.9;

#[derive(Default)]
pub struct NavigationWidgets {
    pub inset: inset::MapInset,
    pub go_to: GoToField,
    pub camera_card: camera_card::CameraCard,
    pub restore_view: restore_view::RestoreView,
}

impl NavigationWidgets {
    /// Shows the map inset, the compass and the mark of a typed coordinate over the 3D view.
    pub fn show(
        &mut self,
        ui: &mut egui::Ui,
        viewport: &ViewportContext,
        context: &PanelContext,
        actions: &mut Actions,
    ) {
        self.go_to.mark_target(ui, viewport);
        let corner = viewport.response.rect.min + egui::vec2(12.0, 12.0);
        let (inset, clicked) = self.inset.show(ui, corner, viewport, context.wake);
        if let Some(position) = clicked {
            actions.push(Action::Camera(CameraMove::GoTo { position, max_width_m: f64::INFINITY }));
        }
        let compass_corner = if inset.width() > 0.0 { inset.right_top() + egui::vec2(8.0, 0.0) } else { corner };
        let pose = viewport.viewpoint.pose();
        let bearing = pose.heading - viewport.site.north_near(pose.eye.truncate());
        if compass::show(ui, compass_corner, bearing, pose.roll) {
            actions.push(Action::Camera(CameraMove::FaceNorth));
        }
    }
}

/// Whether the view is orthographic and looks straight down, like a map.
pub fn is_top_down(view: &ViewState) -> bool {
    let looks_down = view.lens.needs_orthographic_height() || view.pose.is_none_or(|pose| pose.pitch == TOP_DOWN_PITCH);
    view.lens.orthographic && looks_down
}
