//! The tags that name people in the 3D view, and their places along its edge for those who are out of sight.

use std::sync::Arc;

use eframe::egui::{self, Color32, FontId, Galley, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use escarp_peer::Person;

use crate::window::theme;
use crate::window::wording::short_name;

/// Keeps a shape visible on terrain of its own colour.
pub const OUTLINE: Color32 = Color32::from_black_alpha(170);
const PADDING: Vec2 = vec2(7.0, 3.0);
/// The gap between a tag at the edge and that edge, which has room for its arrow. In egui points.
const EDGE_GAP: f32 = 18.0;
/// A tag at the edge tries places this many radians apart, as seen from the view's centre, until one is free.
const SEARCH_STEP: f32 = 0.04;
const SEARCH_STEPS: i32 = 80;

pub struct NameTag {
    text: Arc<Galley>,
    color: Color32,
}

impl NameTag {
    pub fn new(painter: &Painter, person: &Person, suffix: &str) -> Self {
        let text =
            painter.layout_no_wrap(short_name(&person.name) + suffix, FontId::proportional(13.0), Color32::BLACK);
        Self { text, color: theme::color(person.color.0) }
    }

    pub fn size(&self) -> Vec2 {
        self.text.size() + 2.0 * PADDING
    }

    pub fn draw(&self, painter: &Painter, rect: Rect) {
        painter.rect(rect, rect.height() / 2.0, self.color, Stroke::new(1.0, OUTLINE), StrokeKind::Outside);
        painter.galley(rect.min + PADDING, self.text.clone(), Color32::BLACK);
    }

    /// Draws an arrowhead beside the tag.
    pub fn draw_arrow(&self, painter: &Painter, rect: Rect, direction: Vec2) {
        let base = exit_point(rect.expand(2.0), direction);
        let corners = vec![base + direction * 13.0, base - direction.rot90() * 4.5, base + direction.rot90() * 4.5];
        painter.add(Shape::convex_polygon(corners, self.color, Stroke::new(1.0, OUTLINE)));
    }

    /// The free place at the view's edge that is nearest to `direction` from its centre.
    pub fn place_at_edge(&self, view_rect: Rect, direction: Vec2, is_free: impl Fn(Rect) -> bool) -> Rect {
        let centers = view_rect.shrink2(self.size() / 2.0 + Vec2::splat(EDGE_GAP));
        let place = |step: i32| {
            let turned = Vec2::angled(direction.angle() + SEARCH_STEP * step as f32);
            Rect::from_center_size(exit_point(centers, turned), self.size())
        };
        (0..SEARCH_STEPS).flat_map(|step| [step, -step]).map(place).find(|rect| is_free(*rect)).unwrap_or(place(0))
    }
}

/// Where a ray from a rectangle's centre leaves it.
fn exit_point(rect: Rect, direction: Vec2) -> Pos2 {
    let half_size = (rect.size() / 2.0).max(Vec2::splat(1.0));
    rect.center() + direction / (direction.abs() / half_size).max_elem()
}

/// Draws a pointer with its tip at `tip`, and the person's name beside it if `is_named`.
pub fn draw_cursor(painter: &Painter, tip: Pos2, person: &Person, is_named: bool) {
    let tag = NameTag::new(painter, person, "");
    let corners = [vec2(0.0, 0.0), vec2(14.5, 10.5), vec2(6.5, 11.5), vec2(3.0, 18.0)].map(|offset| tip + offset);
    for half in [[0, 1, 2], [0, 2, 3]] {
        painter.add(Shape::convex_polygon(half.map(|index| corners[index]).into(), tag.color, Stroke::NONE));
    }
    painter.line_segment([corners[0], corners[2]], Stroke::new(1.5, tag.color));
    painter.add(Shape::closed_line(corners.into(), Stroke::new(1.3, egui::Color32::WHITE)));
    if is_named {
        tag.draw(painter, Rect::from_min_size(tip + vec2(11.0, 16.0), tag.size()));
    }
}

/// Draws a dashed line over a faint dark one, which keeps it visible on any terrain.
pub fn draw_dashed_line(painter: &Painter, path: &[Pos2], width: f32, color: Color32) {
    let underlay = Stroke::new(width + 1.5, OUTLINE.gamma_multiply(0.5));
    painter.extend(path.windows(2).map(|ends| Shape::line_segment([ends[0], ends[1]], underlay)));
    painter.extend(Shape::dashed_line(path, Stroke::new(width, color), 6.0, 4.0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ray_leaves_a_wide_rectangle_through_the_side_that_it_reaches_first() {
        let rect = Rect::from_center_size(Pos2::ZERO, vec2(200.0, 100.0));
        assert_eq!(exit_point(rect, vec2(1.0, 1.0)), egui::pos2(50.0, 50.0));
        assert_eq!(exit_point(rect, vec2(-1.0, 0.0)), egui::pos2(-100.0, 0.0));
    }
}
