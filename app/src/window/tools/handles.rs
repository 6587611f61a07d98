//! The vertex handles of the selected item. Drag a handle to move its vertex, and right-click it to remove the vertex.

use eframe::egui::{self, Color32, CursorIcon, Pos2, Sense, Stroke, Vec2};
use escarp_scene::{Document, Item};
use glam::DVec2;

use crate::window::actions::Actions;
use crate::window::context::PanelContext;
use crate::window::theme;
use crate::window::viewport_context::ViewportContext;

/// An item with more vertices than this gets no handles. Such a line comes from a file.
pub const MAX_HANDLES: usize = 100;

pub fn has_handles(item: &Item) -> bool {
    item.visible && item.points.len() <= MAX_HANDLES
}

pub fn draw_handle(painter: &egui::Painter, center: Pos2, is_highlighted: bool) {
    painter.circle(center, if is_highlighted { 6.5 } else { 5.0 }, Color32::WHITE, Stroke::new(2.0, theme::ACCENT));
}

pub fn show(
    ui: &egui::Ui,
    viewport: &ViewportContext,
    item: &Item,
    is_interactive: bool,
    context: &PanelContext,
    actions: &mut Actions,
) {
    if !has_handles(item) {
        return;
    }
    let painter = ui.painter().with_clip_rect(viewport.response.rect);
    for (index, &point) in item.points.iter().enumerate() {
        let Some(center) = viewport.project_on_terrain(point) else { continue };
        let rect = egui::Rect::from_center_size(center, Vec2::splat(18.0)).intersect(viewport.response.rect);
        if !is_interactive || !rect.is_positive() {
            draw_handle(&painter, center, false);
            continue;
        }
        let handle = ui.interact(rect, ui.make_persistent_id(("handle", index)), Sense::click_and_drag());
        handle.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Point {}", index + 1)));
        draw_handle(&painter, center, handle.hovered() || handle.dragged());
        let is_moved = (handle.dragged() && handle.drag_delta() != Vec2::ZERO) || handle.drag_stopped();
        let pointer = handle.interact_pointer_pos().filter(|_| is_moved);
        if let Some(target) = pointer.and_then(|pos| viewport.pick_terrain(pos)) {
            actions.edit(context, |draft| move_shared_vertex(draft, point, target.truncate()));
        } else if handle.secondary_clicked() && item.points.len() > *item.tool.point_count_range().start() {
            actions.edit(context, |draft| draft.item_mut(item.id).map(|item| item.points.remove(index)));
        }
        handle.on_hover_cursor(CursorIcon::Move);
    }
}

/// Moves a vertex in every item that shares it, so that, for example, a viewshed and a profile move with their mast.
pub fn move_shared_vertex(document: &mut Document, from: DVec2, to: DVec2) {
    let points = document.items.iter_mut().flat_map(|item| &mut item.points);
    points.filter(|point| **point == from).for_each(|point| *point = to);
}
