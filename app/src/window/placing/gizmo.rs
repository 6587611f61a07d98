//! The gizmo of the selected copy of a model: its bounding box, and four handles that move, rotate, scale and lift it.

use eframe::egui::{self, Align2, Color32, CursorIcon, FontId, Pos2, Sense, Stroke};
use escarp_core::RelativePos;
use escarp_scene::{Placement, Style};
use escarp_tiles::Aabb;
use glam::{DAffine3, DVec2, DVec3};

use crate::window::theme::ACCENT;
use crate::window::viewport_context::ViewportContext;

/// The radius of a handle, in egui points.
const RADIUS: f32 = 10.0;
/// However small the model appears, the outer handles are at least this far from its origin. In egui points.
const MIN_HANDLE_DISTANCE: f32 = 34.0;
/// A ray that rises or falls by less than this per metre is treated as horizontal, so it misses a horizontal plane.
const MIN_RAY_SLOPE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
enum GizmoHandle {
    Move,
    Rotate,
    Scale,
    Lift,
}

impl GizmoHandle {
    /// The handle's screen offset from the model's origin. `projected` is the offset of its point on the model.
    fn offset_from_origin(self, projected: egui::Vec2) -> egui::Vec2 {
        // A point along the view direction, such as the model's top in a top-down view, projects onto the origin.
        let fallback_direction = match self {
            Self::Move => return egui::Vec2::ZERO,
            Self::Rotate | Self::Scale => egui::Vec2::DOWN,
            Self::Lift => egui::Vec2::LEFT,
        };
        let direction = if projected.length() < 0.01 { fallback_direction } else { projected.normalized() };
        direction * projected.length().max(MIN_HANDLE_DISTANCE)
    }
}

#[derive(Default)]
pub struct Gizmo {
    /// At the start of the drag: the placement, the model's origin in the scene, and the pointer's position.
    drag_start: Option<(Placement, DVec3, Pos2)>,
}

impl Gizmo {
    pub fn show(
        &mut self,
        ui: &egui::Ui,
        viewport: &ViewportContext,
        bounds: Aabb,
        scene_from_model: DAffine3,
        placement: &mut Placement,
    ) {
        let painter = ui.painter_at(viewport.response.rect);
        let project = |in_model: DVec3| viewport.project(scene_from_model.transform_point3(in_model));
        let corners = bounds.corners().map(project);
        // A box edge joins two corners whose indices differ in one bit.
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit))).filter(|(from, to)| from != to);
        for (from, to) in edges {
            if let Some(ends) = corners[from].zip(corners[to]) {
                painter.line_segment(ends.into(), Stroke::new(1.2, Color32::from_white_alpha(200)));
            }
        }
        let Some(origin) = project(DVec3::ZERO) else { return };
        let handles = [
            (GizmoHandle::Move, DVec3::ZERO, "✚", "Drag to move"),
            (GizmoHandle::Rotate, DVec3::Y * bounds.max.y * 1.3, "↻", "Drag to turn"),
            (GizmoHandle::Scale, bounds.min.with_x(bounds.max.x), "⇲", "Drag to scale"),
            (GizmoHandle::Lift, DVec3::Z * bounds.max.z.max(1e-3), "↕", "Drag to raise or sink"),
        ];
        for (handle, in_model, icon, help) in handles {
            let Some(offset) = project(in_model).map(|pos| pos - origin) else { continue };
            let center = origin + handle.offset_from_origin(offset);
            let hit_rect =
                egui::Rect::from_center_size(center, egui::Vec2::splat(2.4 * RADIUS)).intersect(viewport.response.rect);
            let response = ui
                .interact(hit_rect, egui::Id::unique(handle), Sense::drag())
                .on_hover_text(help)
                .on_hover_cursor(CursorIcon::Grab);
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, help));
            painter.circle(center, RADIUS + f32::from(response.hovered()), ACCENT, Stroke::new(1.5, Color32::WHITE));
            painter.text(center, Align2::CENTER_CENTER, icon, FontId::proportional(12.0), Color32::WHITE);
            if response.drag_started() {
                let press_pos = ui.input(|input| input.pointer.press_origin());
                self.drag_start = press_pos.map(|pos| (*placement, scene_from_model.translation, pos));
            }
            // The end of the pointer's movement may arrive in the same frame as the button's release.
            let is_dragging = response.dragged() || response.drag_stopped();
            if let Some((start, pointer)) = self.drag_start.zip(response.interact_pointer_pos()).filter(|_| is_dragging)
            {
                *placement = apply_drag(handle, viewport, start, pointer).unwrap_or(*placement);
            }
        }
    }
}

/// The placement after a handle is dragged from the window position `from` to `to`.
fn apply_drag(
    handle: GizmoHandle,
    viewport: &ViewportContext,
    (start, origin, from): (Placement, DVec3, Pos2),
    to: Pos2,
) -> Option<Placement> {
    let viewpoint = &viewport.viewpoint;
    let origin_pos = viewport.project(origin)?;
    let relative_origin = viewpoint.to_relative(origin);
    // The vector from the model's origin to where the pointer's ray meets the horizontal plane through that origin.
    let offset_on_plane = |pos: Pos2| -> Option<DVec2> {
        let ray = viewpoint.pixel_ray(viewport.to_pixel(pos));
        let along_ray = (relative_origin.z - ray.origin.z) / ray.direction.z;
        let meets_plane = ray.direction.z.abs() > MIN_RAY_SLOPE && (along_ray > 0.0 || ray.extends_backward);
        meets_plane.then(|| (ray.at(along_ray) - relative_origin).truncate())
    };
    Some(match handle {
        GizmoHandle::Move => {
            let terrain_pos = viewport.project(origin - DVec3::Z * start.lift_m)?;
            let target = viewport.pick_terrain(terrain_pos + (to - from))?;
            Placement { at: viewport.site.coords.to_map(target.truncate()).into(), ..start }
        }
        GizmoHandle::Rotate => {
            let degrees = offset_on_plane(from)?.angle_to(offset_on_plane(to)?).to_degrees();
            Placement { heading: (start.heading - degrees).rem_euclid(360.0), ..start }
        }
        GizmoHandle::Scale => {
            let scale = start.scale * f64::from(to.distance(origin_pos) / from.distance(origin_pos).max(1.0));
            Placement { scale: scale.clamp(*Placement::SCALE.start(), *Placement::SCALE.end()), ..start }
        }
        GizmoHandle::Lift => {
            let rise_px = (viewport.to_pixel(to) - viewport.to_pixel(from)).dot(viewpoint.up_in_image());
            let rise_m = rise_px * viewpoint.m_per_px(RelativePos(relative_origin)) / viewpoint.exaggeration;
            Placement {
                lift_m: (start.lift_m + rise_m).clamp(*Style::OFFSET_M.start(), *Style::OFFSET_M.end()),
                ..start
            }
        }
    })
}
