//! The points of the selected item, to drag and to remove.

use eframe::egui::{self, Color32, CursorIcon, Pos2, Sense, Stroke, Vec2};
use escarp_data::scene::{Edit, Item};
use glam::DVec2;

use crate::session::Session;
use crate::window::screen::Screen;
use crate::window::theme;

/// A line of more points came from a file, and has no handles.
pub const MOST: usize = 100;

pub fn dot(painter: &egui::Painter, at: Pos2, is_lit: bool) {
    painter.circle(at, if is_lit { 6.5 } else { 5.0 }, Color32::WHITE, Stroke::new(2.0, theme::ACCENT));
}

pub fn show(ui: &egui::Ui, screen: &Screen, item: &Item, are_live: bool, session: &mut Session) {
    let painter = ui.painter().with_clip_rect(screen.view.rect);
    for (index, &point) in item.points.iter().enumerate().filter(|_| item.visible && item.points.len() <= MOST) {
        let Some(at) = screen.on_ground(point) else { continue };
        let rect = egui::Rect::from_center_size(at, Vec2::splat(18.0)).intersect(screen.view.rect);
        if !are_live || !rect.is_positive() {
            dot(&painter, at, false);
            continue;
        }
        let handle = ui.interact(rect, ui.make_persistent_id(("handle", index)), Sense::click_and_drag());
        handle.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Point {}", index + 1)));
        dot(&painter, at, handle.hovered() || handle.dragged());
        let is_moved = (handle.dragged() && handle.drag_delta() != Vec2::ZERO) || handle.drag_stopped();
        if let Some(ground) = handle.interact_pointer_pos().filter(|_| is_moved).and_then(|at| screen.ground(at)) {
            shift(point, ground.truncate(), session);
        } else if handle.secondary_clicked() && item.points.len() > *item.tool.points().start() {
            let mut item = item.clone();
            item.points.remove(index);
            session.apply(Edit::SetItem(item));
        }
        handle.on_hover_cursor(CursorIcon::Move);
    }
}

/// Every item that has this point moves it, so a viewshed and a profile stay with their mast.
pub fn shift(from: DVec2, to: DVec2, session: &mut Session) {
    let sharing: Vec<_> = session.scene.items.iter().filter(|item| item.points.contains(&from)).cloned().collect();
    for mut item in sharing {
        item.points.iter_mut().filter(|point| **point == from).for_each(|point| *point = to);
        session.apply(Edit::SetItem(item));
    }
}
