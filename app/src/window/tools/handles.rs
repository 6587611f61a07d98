//! The vertex handles of the selected item. Drag a handle to move its vertex, and right-click it to remove the vertex.

use eframe::egui::{self, Color32, CursorIcon, Pos2, Sense, Stroke, Vec2};
use escarp_data::scene::{Edit, Item};
use glam::DVec2;

use crate::session::Session;
use crate::window::screen::Screen;
use crate::window::theme;

/// An item with more vertices than this gets no handles. Such a line comes from a file.
pub const MOST: usize = 100;

pub fn dot(painter: &egui::Painter, center: Pos2, is_highlighted: bool) {
    painter.circle(center, if is_highlighted { 6.5 } else { 5.0 }, Color32::WHITE, Stroke::new(2.0, theme::ACCENT));
}

pub fn show(ui: &egui::Ui, screen: &Screen, item: &Item, is_interactive: bool, session: &mut Session) {
    let painter = ui.painter().with_clip_rect(screen.view.rect);
    for (index, &point) in item.points.iter().enumerate().filter(|_| item.visible && item.points.len() <= MOST) {
        let Some(center) = screen.on_ground(point) else { continue };
        let rect = egui::Rect::from_center_size(center, Vec2::splat(18.0)).intersect(screen.view.rect);
        if !is_interactive || !rect.is_positive() {
            dot(&painter, center, false);
            continue;
        }
        let handle = ui.interact(rect, ui.make_persistent_id(("handle", index)), Sense::click_and_drag());
        handle.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Point {}", index + 1)));
        dot(&painter, center, handle.hovered() || handle.dragged());
        let is_moved = (handle.dragged() && handle.drag_delta() != Vec2::ZERO) || handle.drag_stopped();
        if let Some(target) = handle.interact_pointer_pos().filter(|_| is_moved).and_then(|pos| screen.ground(pos)) {
            shift(point, target.truncate(), session);
        } else if handle.secondary_clicked() && item.points.len() > *item.tool.points().start() {
            let mut item = item.clone();
            item.points.remove(index);
            session.apply(Edit::SetItem(item));
        }
        handle.on_hover_cursor(CursorIcon::Move);
    }
}

/// Moves a vertex in every item that shares it, so that, for example, a viewshed and a profile move with their mast.
pub fn shift(from: DVec2, to: DVec2, session: &mut Session) {
    let sharing: Vec<_> = session.scene.items.iter().filter(|item| item.points.contains(&from)).cloned().collect();
    for mut item in sharing {
        item.points.iter_mut().filter(|point| **point == from).for_each(|point| *point = to);
        session.apply(Edit::SetItem(item));
    }
}
