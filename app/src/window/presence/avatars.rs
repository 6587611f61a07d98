//! Draws each person: a small pyramid at their camera, a line from it to a ring where they look, and their cursor.
//!
//! The pyramid has the same size on the screen at any distance. A person whose camera is out of sight gets a tag at
//! the view's edge instead. A click on a tag flies to that person's view.

use std::collections::HashMap;

use eframe::egui::{self, Color32, Painter, Pos2, Rect, Sense, Shape, Stroke, Vec2};
use escarp_core::RelativePos;
use escarp_peer::{Peer, Person, PersonView, Presence};
use escarp_plan::Viewpoint;
use escarp_scene::ViewState;
use glam::{DVec2, DVec3, UVec2};

use super::name_tags::{NameTag, OUTLINE, draw_cursor, draw_dashed_line};
use super::{go_to, lens_of};
use crate::window::actions::Actions;
use crate::window::context::PanelContext;
use crate::window::viewport_context::ViewportContext;
use crate::window::{icons, theme};

/// The length of a pyramid's edges, in egui points.
const PYRAMID_SIZE: f64 = 54.0;
const HEAD_RADIUS: f32 = 10.0;
/// A cursor that is this near to its person's name needs no name of its own.
const NEAR_TAG_DISTANCE: f32 = 70.0;
/// Cameras are in one place if they are nearer to each other than this fraction of the distance to what they look at.
const SAME_PLACE_FRACTION: f64 = 0.02;
/// The height of the image that stands for a person's view. Only its shape matters.
const NOMINAL_HEIGHT_PX: f64 = 1000.0;
/// The view's top left corner has the inset and the compass, which tags keep clear of.
const WIDGETS_SIZE: Vec2 = Vec2::new(225.0, 170.0);

/// One person's camera, as this window sees it.
struct Avatar<'a> {
    viewport: &'a ViewportContext<'a>,
    viewpoint: Viewpoint,
    /// The terrain at the centre of their view.
    focus: Option<DVec3>,
    color: Color32,
}

pub fn show(
    ui: &egui::Ui,
    viewport: &ViewportContext,
    others: &[(Person, Presence)],
    peer: &Peer,
    context: &PanelContext,
    actions: &mut Actions,
) {
    let view_rect = viewport.response.rect;
    let painter = ui.painter().with_clip_rect(view_rect);
    let widgets = Rect::from_min_size(view_rect.min, WIDGETS_SIZE);
    let mut tag_rects = HashMap::new();
    for (person, presence) in others {
        // A follower has the camera of the person whom they follow.
        let shares_camera = presence.following.is_some() || peer.following() == Some(person.id);
        let Some(view) = presence.view.filter(|_| !shares_camera) else { continue };
        let avatar = Avatar::new(viewport, &view, theme::color(person.color.0), context);
        let is_free = |rect: Rect| {
            let is_uncovered = |pos| ui.layer_id_at(pos).is_none_or(|layer| layer == ui.layer_id());
            is_uncovered(rect.left_top())
                && is_uncovered(rect.right_bottom())
                && tag_rects.values().chain([&widgets]).all(|other| !other.intersects(rect))
        };
        let tag_rect = avatar.draw(&painter, person, is_free);
        tag_rects.insert(person.id, tag_rect.expand(3.0));
        let tag =
            ui.interact(tag_rect.intersect(view_rect), ui.make_persistent_id(("avatar", person.id)), Sense::click());
        let help = format!("Go to {}", person.name);
        tag.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, &help));
        if tag.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(&help).clicked() {
            go_to(&view, context, actions);
        }
    }
    for (person, presence) in others {
        if let Some(tip) =
            presence.cursor.and_then(|point| viewport.project(point.0)).filter(|tip| view_rect.contains(*tip))
        {
            draw_sketch(&painter, viewport, &presence.sketch, tip, theme::color(person.color.0));
            let is_near_tag = tag_rects.get(&person.id).is_some_and(|tag| tag.distance_to_pos(tip) < NEAR_TAG_DISTANCE);
            draw_cursor(&painter, tip, person, !is_near_tag);
        }
    }
}

/// Draws the line that a person is digitizing, through its points to their cursor.
fn draw_sketch(painter: &Painter, viewport: &ViewportContext, points: &[DVec2], cursor: Pos2, color: Color32) {
    // A line to a point far outside the window would have too many dashes.
    let near_view = viewport.response.rect.expand(2000.0);
    let vertices =
        points.iter().filter_map(|&point| viewport.project_on_terrain(point).filter(|pos| near_view.contains(*pos)));
    let path: Vec<_> = vertices.chain([cursor]).collect();
    draw_dashed_line(painter, &path, 2.0, color);
    path.iter().rev().skip(1).for_each(|&vertex| _ = painter.circle(vertex, 4.0, color, Stroke::new(1.0, OUTLINE)));
}

impl<'a> Avatar<'a> {
    fn new(viewport: &'a ViewportContext<'a>, view: &PersonView, color: Color32, context: &PanelContext) -> Self {
        let mut settings = ViewState::default();
        (settings.lens, settings.exaggeration) = (lens_of(view), view.exaggeration);
        (settings.curvature, settings.body_radius_m) = (context.view.curvature, context.view.body_radius_m);
        let size = (DVec2::new(view.aspect, 1.0) * NOMINAL_HEIGHT_PX).as_uvec2().max(UVec2::ONE);
        let viewpoint = Viewpoint::from_pose(view.pose, &settings, size);
        Self { viewport, viewpoint, focus: viewport.terrain_at_center_of(&viewpoint), color }
    }

    /// Returns the place of the name tag.
    fn draw(&self, painter: &Painter, person: &Person, is_free: impl Fn(Rect) -> bool) -> Rect {
        let view_rect = self.viewport.response.rect;
        let own = &self.viewport.viewpoint;
        // An orthographic eye can be anywhere along the view's axis, so the avatar stands on what it looks at.
        let place = self.focus.filter(|_| self.viewpoint.is_orthographic()).unwrap_or(self.viewpoint.camera.eye);
        let offset = own.to_view(own.to_relative(place));
        let focus_distance_m = self.focus.map_or(1.0, |focus| own.to_relative(focus).length());
        let is_in_same_place = !own.is_orthographic() && offset.length() < SAME_PLACE_FRACTION * focus_distance_m;
        let head = self.viewport.project(place).filter(|head| view_rect.contains(*head) && !is_in_same_place);
        let tag = NameTag::new(painter, person, if is_in_same_place { " is here too" } else { "" });
        if self.viewpoint.is_orthographic() {
            self.draw_footprint(painter);
        }
        let tag_rect = if let Some(head) = head {
            if !self.viewpoint.is_orthographic() {
                self.draw_line_of_sight(painter, head);
                self.draw_pyramid(painter, head);
            }
            painter.circle_filled(head, HEAD_RADIUS + 1.5, Color32::WHITE);
            icons::draw_initial(painter, head, HEAD_RADIUS, &person.name, self.color);
            let distance = HEAD_RADIUS + 4.0 + tag.size().y / 2.0;
            let [above, below] =
                [-distance, distance].map(|dy| Rect::from_center_size(head + Vec2::Y * dy, tag.size()));
            if view_rect.contains_rect(above) { above } else { below }
        } else {
            let across = Vec2::new(offset.x as f32, offset.y as f32).normalized();
            let direction =
                if is_in_same_place || !across.is_finite() || across == Vec2::ZERO { Vec2::DOWN } else { across };
            let rect = tag.place_at_edge(view_rect, direction, is_free);
            if !is_in_same_place {
                self.draw_line_of_sight(painter, rect.center());
                tag.draw_arrow(painter, rect, direction);
            }
            rect
        };
        tag.draw(painter, tag_rect);
        tag_rect
    }

    fn draw_line_of_sight(&self, painter: &Painter, from: Pos2) {
        let view_rect = self.viewport.response.rect;
        let focus = self.focus.and_then(|focus| self.viewport.project(focus));
        let Some(focus) = focus.filter(|focus| view_rect.contains(*focus)) else { return };
        let end = focus - (focus - from).normalized() * 8.0;
        draw_dashed_line(painter, &[end, from], 1.3, self.color);
        painter.circle_stroke(focus, 6.0, Stroke::new(4.0, OUTLINE));
        painter.circle_stroke(focus, 7.0, Stroke::new(2.0, self.color));
    }

    fn draw_pyramid(&self, painter: &Painter, head: Pos2) {
        let own = &self.viewport.viewpoint;
        let eye = self.viewpoint.camera.eye;
        let m_per_point = own.m_per_px(RelativePos(own.to_relative(eye))) * f64::from(painter.pixels_per_point());
        let corner =
            |pixel| self.viewpoint.to_scene(self.viewpoint.ray(pixel).normalize() * PYRAMID_SIZE * m_per_point);
        let Some(base) = self.project_corners(corner) else { return };
        let sides = base.iter().map(|&corner| vec![head, corner]);
        self.draw_lines(painter, sides.chain([[&base[..], &base[..1]].concat()]).collect());
        painter.add(Shape::convex_polygon(base, self.color.gamma_multiply(0.3), Stroke::NONE));
    }

    /// The outline of an orthographic view, at the depth of its centre.
    fn draw_footprint(&self, painter: &Painter) {
        let Some(focus) = self.focus else { return };
        let depth_m = self.viewpoint.to_view(self.viewpoint.to_relative(focus)).z;
        if let Some(corners) =
            self.project_corners(|pixel| self.viewpoint.to_scene(self.viewpoint.pixel_ray(pixel).at(depth_m)))
        {
            self.draw_lines(painter, vec![[&corners[..], &corners[..1]].concat()]);
        }
    }

    /// Projects the scene point that `to_scene` gives for each corner of the person's image.
    fn project_corners(&self, to_scene: impl Fn(DVec2) -> DVec3) -> Option<Vec<Pos2>> {
        let corners =
            [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].map(|corner| corner * self.viewpoint.size.as_dvec2());
        corners.into_iter().map(|pixel| self.viewport.project(to_scene(pixel)).filter(|pos| pos.is_finite())).collect()
    }

    fn draw_lines(&self, painter: &Painter, lines: Vec<Vec<Pos2>>) {
        for stroke in [Stroke::new(3.0, OUTLINE.gamma_multiply(0.6)), Stroke::new(1.5, self.color)] {
            let segments = lines.iter().flat_map(|line| line.windows(2));
            painter.extend(segments.map(|ends| Shape::line_segment([ends[0], ends[1]], stroke)));
        }
    }
}
