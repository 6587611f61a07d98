//! Navigation widgets: the map inset, the compass, bookmarks, and fields for a typed coordinate or camera.

mod bookmarks;
mod camera;
mod compass;
mod go_to;
mod inset;
mod pilot;
mod revisit;

pub use bookmarks::{add as add_bookmark, show as show_bookmarks};
use eframe::egui;
pub use go_to::field as go_to_field;
pub use pilot::Pilot;
pub use revisit::follow as revisit;

use super::Window;
use super::screen::Screen;

#[derive(Default)]
pub struct Way {
    pub inset: inset::Inset,
    pub go_to: go_to::GoTo,
    pub camera: camera::CameraCard,
    pub revisit: revisit::Revisit,
}

/// Shows the navigation widgets over the 3D view, and moves the camera when they are used.
pub fn show(ui: &mut egui::Ui, view: &egui::Response, window: &mut Window) {
    let Window { session, live, way, .. } = window;
    let Some((site, viewpoint)) = session.site().cloned().zip(live.drawn_viewpoint()) else { return };
    let screen = Screen { view, viewpoint, site: &site, renderer: &live.renderer };
    way.go_to.mark(ui, &screen);
    let corner = view.rect.min + egui::vec2(12.0, 12.0);
    let (inset, clicked) = way.inset.show(ui, corner, &screen);
    let compass_corner = if inset.width() > 0.0 { inset.right_top() + egui::vec2(8.0, 0.0) } else { corner };
    let bearing = viewpoint.camera.heading - site.north_near(viewpoint.camera.eye.truncate());
    if compass::show(ui, compass_corner, bearing) {
        window.pilot().face_north();
    }
    if let Some(position) = clicked {
        window.pilot().go_to(position, f64::INFINITY);
    }
    camera::show(ui, view, window);
}
