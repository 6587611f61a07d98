//! The pins of comments in the 3D view. A pin's pointed corner is at its place.

use eframe::egui::{self, Color32, CornerRadius, CursorIcon, Pos2, Rect, Sense, Stroke, StrokeKind, Vec2};

use super::thread::{show_summary, summary};
use super::{Comments, NewPin, author_color};
use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::viewport_context::ViewportContext;
use crate::window::wording::{counted, short_name};
use crate::window::{icons, theme};

/// In egui points.
const PIN_SIZE: f32 = 28.0;

impl Comments {
    /// Draws the pins, and places that of a new comment at a click.
    pub fn show_pins(
        &mut self,
        ui: &egui::Ui,
        viewport: &ViewportContext,
        context: &PanelContext,
        actions: &mut Actions,
    ) {
        let view = viewport.response;
        let painter = ui.painter().with_clip_rect(view.rect);
        let threads = if self.hides_pins { Vec::new() } else { context.document.comment_threads() };
        for (first, replies) in threads {
            let tip = first.place.filter(|_| self.is_listed(first)).and_then(|place| viewport.project(place));
            let Some(tip) = tip.filter(|tip| view.rect.contains(*tip)) else { continue };
            let sense = if self.is_placing() { Sense::hover() } else { Sense::click() };
            let pin = ui.interact(pin_rect(tip).intersect(view.rect), ui.make_persistent_id(("pin", first.id)), sense);
            pin.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Pin: {}", summary(first))));
            let is_selected = self.is_card_open && self.selected == Some(first.id);
            let color = if first.is_resolved { theme::SECONDARY_TEXT } else { author_color(&first.author, context) };
            let center = draw_pin(&painter, tip, is_selected || pin.hovered());
            icons::draw_initial(&painter, center, 10.0, &first.author, color);
            let pin = pin.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui(|ui| {
                ui.set_max_width(240.0);
                ui.strong(short_name(&first.author));
                show_summary(ui, first);
                if !replies.is_empty() {
                    ui.weak(counted(replies.len(), ["reply", "replies"]));
                }
            });
            if pin.clicked() {
                self.selected = Some(first.id);
                self.must_scroll_to_selected = true;
                actions.push(Action::OpenComments);
            }
        }
        if self.is_placing() {
            self.place_new_pin(&painter, viewport);
        }
    }

    fn place_new_pin(&mut self, painter: &egui::Painter, viewport: &ViewportContext) {
        let view = viewport.response.clone().on_hover_cursor(CursorIcon::Crosshair);
        if let Some(place) =
            view.interact_pointer_pos().filter(|_| view.clicked()).and_then(|pos| viewport.pick_surface(pos))
        {
            self.new_pin = Some(NewPin::Place(place));
            self.new_text.focus();
        }
        if let Some(NewPin::Place(place)) = self.new_pin
            && let Some(tip) = viewport.project(place)
        {
            draw_plus(painter, draw_pin(painter, tip, true));
        }
    }
}

fn pin_rect(tip: Pos2) -> Rect {
    Rect::from_min_size(tip - Vec2::Y * PIN_SIZE, Vec2::splat(PIN_SIZE))
}

/// Draws an empty pin, and returns its centre.
fn draw_pin(painter: &egui::Painter, tip: Pos2, is_highlighted: bool) -> Pos2 {
    let corners = CornerRadius { sw: 0, ..CornerRadius::same(PIN_SIZE as u8 / 2) };
    let fill = if is_highlighted { theme::ACCENT } else { theme::PANEL_BACKGROUND };
    painter.rect(pin_rect(tip), corners, fill, Stroke::new(1.5, Color32::WHITE), StrokeKind::Inside);
    pin_rect(tip).center()
}

fn draw_plus(painter: &egui::Painter, center: Pos2) {
    for arm in [Vec2::X * 5.5, Vec2::Y * 5.5] {
        painter.line_segment([center - arm, center + arm], Stroke::new(2.0, Color32::WHITE));
    }
}
