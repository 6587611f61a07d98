//! The box about a selected copy, and the four handles that move, turn, scale and lift it.

use eframe::egui::{self, Align2, Color32, CursorIcon, FontId, Pos2, Sense, Stroke};
use escarp_data::objects::Bounds3;
use escarp_data::scene::{Placement, Style};
use glam::{DAffine3, DVec2, DVec3};

use crate::window::screen::Screen;
use crate::window::theme::ACCENT;

const RADIUS: f32 = 10.0;
/// However small the model looks, its handles stand this far from its middle.
const LEAST_SPREAD: f32 = 34.0;

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
enum Handle {
    Move,
    Turn,
    Scale,
    Lift,
}

#[derive(Default)]
pub struct Handles {
    /// The placement and the middle of its base when the drag began, and where the pointer was.
    start: Option<(Placement, DVec3, Pos2)>,
}

impl Handles {
    pub fn show(
        &mut self,
        ui: &egui::Ui,
        screen: &Screen,
        bounds: Bounds3,
        stance: DAffine3,
        placement: &mut Placement,
    ) {
        let painter = ui.painter_at(screen.view.rect);
        let point = |in_group: DVec3| screen.point(stance.transform_point3(in_group));
        let corners = bounds.corners().map(point);
        for (from, to) in
            (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit))).filter(|(from, to)| from != to)
        {
            if let Some(ends) = corners[from].zip(corners[to]) {
                painter.line_segment(ends.into(), Stroke::new(1.2, Color32::from_white_alpha(200)));
            }
        }
        let Some(middle) = point(DVec3::ZERO) else { return };
        let handles = [
            (Handle::Move, DVec3::ZERO, "✚", "Drag to move"),
            (Handle::Turn, DVec3::Y * bounds.max.y * 1.3, "↻", "Drag to turn"),
            (Handle::Scale, bounds.min.with_x(bounds.max.x), "⇲", "Drag to scale"),
            (Handle::Lift, DVec3::Z * bounds.max.z.max(1e-3), "↕", "Drag to raise or sink"),
        ];
        for (handle, in_group, icon, help) in handles {
            let Some(away) = point(in_group).map(|at| at - middle) else { continue };
            let at = middle + away.normalized() * away.length().max(LEAST_SPREAD);
            let grip = egui::Rect::from_center_size(at, egui::Vec2::splat(2.4 * RADIUS)).intersect(screen.view.rect);
            let response = ui
                .interact(grip, egui::Id::unique(handle), Sense::drag())
                .on_hover_text(help)
                .on_hover_cursor(CursorIcon::Grab);
            painter.circle(at, RADIUS + f32::from(response.hovered()), ACCENT, Stroke::new(1.5, Color32::WHITE));
            painter.text(at, Align2::CENTER_CENTER, icon, FontId::proportional(12.0), Color32::WHITE);
            if response.drag_started() {
                self.start =
                    ui.input(|input| input.pointer.press_origin()).map(|at| (*placement, stance.translation, at));
            }
            // The last of a movement may come in the same frame as the release.
            let is_held = response.dragged() || response.drag_stopped();
            if let Some((start, now)) = self.start.zip(response.interact_pointer_pos()).filter(|_| is_held) {
                *placement = dragged(handle, screen, start, now).unwrap_or(*placement);
            }
        }
    }
}

fn dragged(
    handle: Handle,
    screen: &Screen,
    (start, base, from): (Placement, DVec3, Pos2),
    to: Pos2,
) -> Option<Placement> {
    let (viewpoint, middle) = (&screen.viewpoint, screen.point(base)?);
    let relative = viewpoint.relative(base);
    // From the base to where the pointer meets the level plane through it.
    let outward = |at: Pos2| -> Option<DVec2> {
        let ray = viewpoint.ray(screen.pixel(at));
        Some(relative.z / ray.z).filter(|share| *share > 0.0).map(|share| (ray * share - relative).truncate())
    };
    Some(match handle {
        Handle::Move => {
            let under = screen.point(base - DVec3::Z * start.lift_m)?;
            Placement { at: screen.site.coords.to_map(screen.ground(under + (to - from))?.truncate()).into(), ..start }
        }
        Handle::Turn => Placement {
            heading: (start.heading - outward(from)?.angle_to(outward(to)?).to_degrees()).rem_euclid(360.0),
            ..start
        },
        Handle::Scale => {
            let scale = start.scale * f64::from(to.distance(middle) / from.distance(middle).max(1.0));
            Placement { scale: scale.clamp(*Placement::SCALE.start(), *Placement::SCALE.end()), ..start }
        }
        Handle::Lift => {
            let rise_m = (screen.pixel(from).y - screen.pixel(to).y) * relative.length()
                / viewpoint.focal_px
                / viewpoint.exaggeration;
            Placement {
                lift_m: (start.lift_m + rise_m).clamp(*Style::OFFSET_M.start(), *Style::OFFSET_M.end()),
                ..start
            }
        }
    })
}
