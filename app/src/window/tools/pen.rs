//! Putting a tool's points on the ground, by clicks or by typing.

use eframe::egui::{self, Color32, CursorIcon, Key, Pos2, Stroke};
use escarp_data::scene::{Edit, ItemId, Tool};
use glam::DVec2;

use super::Tools;
use crate::session::Session;
use crate::window::fields;
use crate::window::screen::Screen;

/// A click this many points from an item's point is on it.
const SNAP: f32 = 8.0;

pub enum Pen {
    /// With too few points yet to be an item.
    New(Tool, Vec<DVec2>),
    Extending(ItemId),
}

impl Pen {
    pub fn tool<'a>(&'a self, session: &'a Session) -> Option<&'a Tool> {
        Some(self.parts(session)?.0)
    }

    fn parts<'a>(&'a self, session: &'a Session) -> Option<(&'a Tool, &'a [DVec2])> {
        match self {
            Self::New(tool, points) => Some((tool, points)),
            Self::Extending(id) => session.scene.item(*id).map(|item| (&item.tool, &item.points[..])),
        }
    }
}

pub fn follow(ui: &egui::Ui, screen: &Screen, tools: &mut Tools, session: &mut Session) {
    let Some((tool, points)) = tools.pen.as_ref().and_then(|pen| pen.parts(session)) else {
        tools.pen = None;
        return;
    };
    let (tool, points, view) = (tool.clone(), points.to_vec(), screen.view);
    view.clone().on_hover_cursor(CursorIcon::Crosshair);
    let shown: Vec<_> = points.iter().filter_map(|&at| screen.on_ground(at)).collect();
    let (mut typed, is_new) = (None, matches!(tools.pen, Some(Pen::New(..))));
    band(ui, screen, &tool, &shown, is_new);
    let is_entered =
        !ui.text_edit_focused() && ui.input(|it| it.key_pressed(Key::Enter) || it.key_pressed(Key::Escape));
    let is_closed = is_new
        && !screen.card(tool.title(), |ui| {
            ui.label(prompt(&tool, points.len()));
            typed = fields::place(ui, "Or type it", screen.site, None, 0.0);
        });

    let click = view.interact_pointer_pos().filter(|_| view.clicked());
    let is_on =
        |point: Option<&Pos2>| click.zip(point).is_some_and(|(click, point)| click.distance(*point) < SNAP / 2.0);
    let is_again = is_on(shown.last()) || (tool.is_closed() && is_on(shown.first()));
    let next = typed.or_else(|| click.filter(|_| !is_again).and_then(|at| snapped(at, screen, session)));
    if let Some(at) = next.filter(|at| !points.contains(at)) {
        put(at, screen, tools, session);
    } else if is_closed || (!is_new && (is_entered || is_again || view.secondary_clicked())) {
        tools.pen = None;
    }
}

fn put(at: DVec2, screen: &Screen, tools: &mut Tools, session: &mut Session) {
    match tools.pen.take() {
        Some(Pen::New(tool, mut points)) => {
            points.push(at);
            if points.len() < *tool.points().start() {
                tools.pen = Some(Pen::New(tool, points));
                return;
            }
            let heights: Vec<_> = points.iter().filter_map(|&at| screen.renderer.height(screen.site, at)).collect();
            tools.add(tool, points, &heights, session);
        }
        Some(Pen::Extending(id)) => {
            let Some(mut item) = session.scene.item(id).cloned() else { return };
            item.points.push(at);
            session.apply(Edit::SetItem(item));
        }
        None => {}
    }
    let item = tools.selected.and_then(|id| session.scene.item(id));
    let goes_on =
        item.filter(|it| it.points.len() < *it.tool.points().end() && !matches!(it.tool, Tool::Viewshed { .. }));
    tools.pen = goes_on.map(|item| Pen::Extending(item.id));
}

/// The point of an item that is under the pointer, or else the building or the ground.
fn snapped(at: Pos2, screen: &Screen, session: &Session) -> Option<DVec2> {
    let items = session.scene.items.iter().filter(|item| item.visible && item.points.len() <= super::handles::MOST);
    let is_near = |&point: &DVec2| screen.on_ground(point).is_some_and(|shown| shown.distance(at) < SNAP);
    items.flat_map(|item| item.points.iter().copied()).find(is_near).or_else(|| Some(screen.surface(at)?.truncate()))
}

/// The line to the pointer, and the points that are in no item yet.
fn band(ui: &egui::Ui, screen: &Screen, tool: &Tool, shown: &[Pos2], is_new: bool) {
    let (painter, stroke) = (ui.painter().with_clip_rect(screen.view.rect), Stroke::new(1.5, Color32::WHITE));
    let pending = &shown[if is_new { 0 } else { shown.len().saturating_sub(1) }..];
    let closing = shown.first().filter(|_| tool.is_closed() && shown.len() > 1);
    let path: Vec<_> = pending.iter().copied().chain(screen.view.hover_pos()).chain(closing.copied()).collect();
    if !matches!(tool, Tool::Viewshed { .. }) && path.iter().all(|at| at.distance(screen.view.rect.center()) < 1e4) {
        painter.extend(egui::Shape::dashed_line(&path, stroke, 6.0, 4.0));
    }
    pending.iter().filter(|_| is_new).for_each(|&at| super::handles::dot(&painter, at, false));
}

fn prompt(tool: &Tool, count: usize) -> &'static str {
    match (tool, count) {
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
