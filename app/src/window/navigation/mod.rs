//! Navigation widgets: the map inset, the compass, bookmarks, and fields for a typed coordinate or camera.

mod bookmarks;
mod camera;
mod camera_mover;
mod compass;
mod go_to;
mod inset;
mod restore_view;

pub use bookmarks::{add as add_bookmark, show as show_bookmarks};
pub use camera_mover::CameraMover;
use eframe::egui;
pub use go_to::field as go_to_field;
pub use restore_view::poll_restore_view;

use super::Window;
use super::viewport_context::ViewportContext;

#[derive(Default)]
pub struct NavigationWidgets {
    pub inset: inset::MapInset,
    pub go_to: go_to::GoToField,
    pub camera: camera::CameraCard,
    pub restore_view: restore_view::RestoreView,
}

/// Shows the navigation widgets over the 3D view, and moves the camera when they are used.
pub fn show(ui: &mut egui::Ui, view: &egui::Response, window: &mut Window) {
    let Window { session, live, navigation: way, .. } = window;
    let Some((site, viewpoint)) = session.site().cloned().zip(live.drawn_viewpoint()) else { return };
    let screen = ViewportContext { view, viewpoint, site: &site, renderer: &live.renderer };
    way.go_to.mark_target(ui, &screen);
    let corner = view.rect.min + egui::vec2(12.0, 12.0);
    let (inset, clicked) = way.inset.show(ui, corner, &screen);
    let compass_corner = if inset.width() > 0.0 { inset.right_top() + egui::vec2(8.0, 0.0) } else { corner };
    let bearing = viewpoint.camera.heading - site.north_near(viewpoint.camera.eye.truncate());
    if compass::show(ui, compass_corner, bearing) {
        window.camera_mover().face_north();
    }
    if let Some(position) = clicked {
        window.camera_mover().go_to(position, f64::INFINITY);
    }
    camera::show(ui, view, window);
}
