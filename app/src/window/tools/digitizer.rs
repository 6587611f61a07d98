//! Digitizing: collects a tool's points from clicks on the terrain or from typed coordinates.

use eframe::egui::{self, Color32, CursorIcon, Key, Pos2, Stroke};
use escarp_data::scene::{Edit, ItemId, Tool};
use glam::DVec2;

use super::Tools;
use crate::session::Session;
use crate::window::fields;
use crate::window::viewport_context::ViewportContext;

/// A click within this distance of an item's vertex snaps to that vertex. In egui points.
const SNAP_DISTANCE: f32 = 8.0;

pub enum Digitizer {
    /// A tool and its points so far, which are still too few to make an item.
    New(Tool, Vec<DVec2>),
    /// Adds points to an existing item.
    Extending(ItemId),
}

impl Digitizer {
    pub fn tool<'a>(&'a self, session: &'a Session) -> Option<&'a Tool> {
        Some(self.tool_and_points(session)?.0)
    }

    fn tool_and_points<'a>(&'a self, session: &'a Session) -> Option<(&'a Tool, &'a [DVec2])> {
        match self {
            Self::New(tool, points) => Some((tool, points)),
            Self::Extending(id) => session.scene.item(*id).map(|item| (&item.tool, &item.points[..])),
        }
    }
}

/// Draws the active digitizer and handles this frame's input, which may add a point or end digitizing.
pub fn update(ui: &egui::Ui, screen: &ViewportContext, tools: &mut Tools, session: &mut Session) {
    let Some((tool, points)) = tools.digitizer.as_ref().and_then(|digitizer| digitizer.tool_and_points(session)) else {
        tools.digitizer = None;
        return;
    };
    let tool = tool.clone();
    let points = points.to_vec();
    let view = screen.view;
    view.clone().on_hover_cursor(CursorIcon::Crosshair);
    let projected: Vec<_> = points.iter().filter_map(|&point| screen.project_on_terrain(point)).collect();
    let is_new = matches!(tools.digitizer, Some(Digitizer::New(..)));
    draw_rubber_band(ui, screen, &tool, &projected, is_new);
    let finish_key_pressed =
        !ui.text_edit_focused() && ui.input(|input| input.key_pressed(Key::Enter) || input.key_pressed(Key::Escape));
    let mut typed_point = None;
    let is_card_closed = is_new
        && !screen.show_card(tool.title(), |ui| {
            ui.label(prompt(&tool, points.len()));
            typed_point = fields::coordinate_field(ui, "Or type it", screen.site, None, 0.0);
        });

    let click = view.interact_pointer_pos().filter(|_| view.clicked());
    let is_clicked = |point: Option<&Pos2>| {
        click.zip(point).is_some_and(|(click, point)| click.distance(*point) < SNAP_DISTANCE / 2.0)
    };
    // A second click on the last vertex, or a click on a polygon's first vertex, ends the item.
    let is_end_clicked = is_clicked(projected.last()) || (tool.is_closed() && is_clicked(projected.first()));
    let next =
        typed_point.or_else(|| click.filter(|_| !is_end_clicked).and_then(|pos| snap_or_pick(pos, screen, session)));
    if let Some(point) = next.filter(|point| !points.contains(point)) {
        add_point(point, screen, tools, session);
    } else if is_card_closed || (!is_new && (finish_key_pressed || is_end_clicked || view.secondary_clicked())) {
        tools.digitizer = None;
    }
}

/// Adds a point, and creates the item once it has enough. Digitizing continues if the item accepts more points.
fn add_point(point: DVec2, screen: &ViewportContext, tools: &mut Tools, session: &mut Session) {
    match tools.digitizer.take() {
        Some(Digitizer::New(tool, mut points)) => {
            points.push(point);
            if points.len() < *tool.point_count_range().start() {
                tools.digitizer = Some(Digitizer::New(tool, points));
                return;
            }
            let heights: Vec<_> =
                points.iter().filter_map(|&vertex| screen.renderer.height(screen.site, vertex)).collect();
            tools.add(tool, points, &heights, session);
        }
        Some(Digitizer::Extending(id)) => {
            let Some(mut item) = session.scene.item(id).cloned() else { return };
            item.points.push(point);
            session.apply(Edit::SetItem(item));
        }
        None => {}
    }
    let item = tools.selected.and_then(|id| session.scene.item(id));
    let unfinished = item.filter(|item| {
        item.points.len() < *item.tool.point_count_range().end() && !matches!(item.tool, Tool::Viewshed { .. })
    });
    tools.digitizer = unfinished.map(|item| Digitizer::Extending(item.id));
}

/// The item vertex near the pointer, or else the point on the object or terrain under the pointer.
fn snap_or_pick(pointer: Pos2, screen: &ViewportContext, session: &Session) -> Option<DVec2> {
    let items =
        session.scene.items.iter().filter(|item| item.visible && item.points.len() <= super::handles::MAX_HANDLES);
    let is_near =
        |&vertex: &DVec2| screen.project_on_terrain(vertex).is_some_and(|pos| pos.distance(pointer) < SNAP_DISTANCE);
    let near_vertex = items.flat_map(|item| item.points.iter().copied()).find(is_near);
    near_vertex.or_else(|| Some(screen.pick_surface(pointer)?.truncate()))
}

/// Draws the dashed line to the pointer, and the points that do not belong to an item yet.
fn draw_rubber_band(ui: &egui::Ui, screen: &ViewportContext, tool: &Tool, projected: &[Pos2], is_new: bool) {
    let painter = ui.painter().with_clip_rect(screen.view.rect);
    let stroke = Stroke::new(1.5, Color32::WHITE);
    let first_pending = if is_new { 0 } else { projected.len().saturating_sub(1) };
    let pending = &projected[first_pending..];
    let closing = projected.first().filter(|_| tool.is_closed() && projected.len() > 1);
    let path: Vec<_> = pending.iter().copied().chain(screen.view.hover_pos()).chain(closing.copied()).collect();
    // A line to a point far outside the window would have too many dashes.
    let is_near_view = path.iter().all(|pos| pos.distance(screen.view.rect.center()) < 1e4);
    if !matches!(tool, Tool::Viewshed { .. }) && is_near_view {
        painter.extend(egui::Shape::dashed_line(&path, stroke, 6.0, 4.0));
    }
    pending.iter().filter(|_| is_new).for_each(|&pos| super::handles::draw_handle(&painter, pos, false));
}

fn prompt(tool: &Tool, point_count: usize) -> &'static str {
    match (tool, point_count) {
        (Tool::Sight(_) | Tool::Viewshed { .. }, 0) => "Click where the observer stands.",
        (Tool::Sight(_), _) => "Click the target.",
        (Tool::Flood { .. }, _) => "Click a place that the water reaches.",
        (Tool::SunHours { .. }, _) => "Click the middle of the area.",
        (Tool::Point | Tool::Mast { .. }, _) => "Click where it stands.",
        (Tool::Profile, 0) => "Click the start of the line. To follow a road or a track, press Esc and click that.",
        (_, 0) => "Click the first point.",
        _ => "Click the next point.",
    }
}
