//! Small pictures that the fonts lack, drawn from shapes.

use eframe::egui::{self, Align2, Color32, FontId, Painter, Pos2, Rect, Response, Sense, Shape, Stroke, Vec2, vec2};

use super::theme;

/// The side of an icon's square, in egui points.
const SIZE: f32 = 16.0;

#[derive(Clone, Copy)]
pub enum Icon {
    /// Two people.
    Shared,
    /// One person.
    Private,
    Lock,
    /// A comment that is pinned to a place.
    Place,
    /// A comment that is pinned to a view.
    View,
}

impl Icon {
    /// Adds the icon as a widget. `label` names it for screen readers.
    pub fn show(self, ui: &mut egui::Ui, color: Color32, label: &str, sense: Sense) -> Response {
        let (rect, response) = ui.allocate_exact_size(Vec2::splat(SIZE), sense);
        let role = if sense.senses_click() { egui::Role::Button } else { egui::Role::Image };
        response.widget_info(|| egui::WidgetInfo::labeled(role, ui.is_enabled(), label));
        let is_highlighted = sense.senses_click() && response.hovered();
        self.draw(ui.painter(), rect.center(), if is_highlighted { Color32::WHITE } else { color });
        response
    }

    fn draw(self, painter: &Painter, center: Pos2, color: Color32) {
        let stroke = Stroke::new(1.4, color);
        match self {
            Self::Shared => {
                draw_person(painter, center + vec2(3.0, -0.5), color.gamma_multiply(0.6));
                draw_person(painter, center + vec2(-2.5, 0.5), color);
            }
            Self::Private => draw_person(painter, center, color),
            Self::Lock => {
                let shackle = Rect::from_center_size(center - vec2(0.0, 2.0), vec2(6.0, 8.0));
                painter.rect_stroke(shackle, 3.0, stroke, egui::StrokeKind::Middle);
                painter.rect_filled(Rect::from_center_size(center + vec2(0.0, 2.5), vec2(10.0, 7.0)), 1.5, color);
            }
            Self::Place => {
                painter.circle_stroke(center - vec2(0.0, 2.0), 3.2, Stroke::new(1.8, color));
                let tip = [vec2(-3.3, 0.5), vec2(3.3, 0.5), vec2(0.0, 6.0)].map(|offset| center + offset);
                painter.add(Shape::convex_polygon(tip.into(), color, Stroke::NONE));
            }
            Self::View => {
                let frame = Rect::from_center_size(center, vec2(12.0, 9.0));
                painter.rect_stroke(frame, 1.5, stroke, egui::StrokeKind::Middle);
                painter.circle_filled(center, 1.8, color);
            }
        }
    }
}

fn draw_person(painter: &Painter, center: Pos2, color: Color32) {
    painter.circle_filled(center - vec2(0.0, 3.0), 2.5, color);
    let shoulders = egui::CornerRadius { nw: 4, ne: 4, sw: 0, se: 0 };
    painter.rect_filled(Rect::from_center_size(center + vec2(0.0, 3.0), vec2(9.0, 5.0)), shoulders, color);
}

/// Draws a disc of a person's colour, with the first letter of their name.
pub fn draw_initial(painter: &Painter, center: Pos2, radius: f32, name: &str, color: Color32) {
    painter.circle_filled(center, radius, color);
    let initial: String = name.chars().find(|c| c.is_alphanumeric()).unwrap_or('?').to_uppercase().take(1).collect();
    painter.text(center, Align2::CENTER_CENTER, initial, FontId::proportional(1.2 * radius), theme::DARK_BACKGROUND);
}

/// Adds [`draw_initial`]'s disc as a widget.
pub fn initial(ui: &mut egui::Ui, name: &str, color: Color32, sense: Sense) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(22.0), sense);
    draw_initial(ui.painter(), rect.center(), 10.5, name, color);
    response
}
