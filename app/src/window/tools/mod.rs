//! The drawing, measuring and analysis tools. The user chooses a tool in the toolbar and clicks its points on the
//! terrain. That adds an item to the scene, whose settings and results appear on a card.

mod card;
mod chart;
mod handles;
mod kit;
mod legend;
mod list;
mod pen;
mod settings;

pub use chart::show as show_chart;
use eframe::egui::{self, Button};
use escarp_data::scene::{Edit, Item, ItemId, Tool};
use glam::DVec2;
pub use list::show as show_list;
use pen::Pen;

use super::Window;
use super::screen::Screen;
use crate::session::Session;

#[derive(Default)]
pub struct Tools {
    pub selected: Option<ItemId>,
    /// The active digitizer. While it is set, each click on the terrain adds a point.
    pen: Option<Pen>,
    /// The index of the selected item's profile station that is under the pointer, in the chart or in the 3D view.
    marked: Option<usize>,
}

impl Tools {
    pub fn takes_clicks(&self) -> bool {
        self.pen.is_some()
    }

    pub fn select(&mut self, id: Option<ItemId>) {
        *self = Self { selected: id, ..Self::default() };
    }

    /// Adds an item with defaults that suit the site, and selects it. `heights` are the terrain heights at `points`.
    pub fn add(&mut self, tool: Tool, points: Vec<DVec2>, heights: &[f64], session: &mut Session) {
        let item = Item::new(kit::fitted(tool, heights, session), points);
        // A colouring covers the whole site, so a new one hides the existing ones.
        let is_coloring = |item: &Item| matches!(item.tool, Tool::Coloring { .. });
        let to_hide: Vec<_> =
            session.scene.items.iter().filter(|other| is_coloring(other) && is_coloring(&item)).cloned().collect();
        to_hide.into_iter().for_each(|old| session.apply(Edit::SetItem(Item { visible: false, ..old })));
        session.apply(Edit::AddItem(item));
        self.select(session.scene.items.last().map(|item| item.id));
    }
}

pub fn bar(ui: &mut egui::Ui, window: &mut Window) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(2.0, 2.0);
        for (index, group) in kit::groups().into_iter().enumerate() {
            ui.add_space(if index > 0 { 14.0 } else { 0.0 });
            for (tool, help) in group {
                let active_tool = window.tools.pen.as_ref().and_then(|digitizer| digitizer.tool(&window.session));
                let is_active = active_tool.map(Tool::title) == Some(tool.title());
                if ui.add(Button::new(tool.title()).selected(is_active)).on_hover_text(help).clicked() {
                    window.close_cards();
                    pick_up(tool, is_active, window);
                }
            }
        }
    });
}

/// Adds the item at once if the tool needs no points. Otherwise starts digitizing, unless the tool was already active.
fn pick_up(tool: Tool, was_active: bool, Window { tools, session, .. }: &mut Window) {
    if *tool.points().end() == 0 {
        tools.add(tool, Vec::new(), &[], session);
    } else if !was_active {
        tools.pen = Some(Pen::New(tool, Vec::new()));
    }
}

/// Shows the tools' overlays on the 3D view: the digitizer, the legend, and the selected item's handles and card.
pub fn show(ui: &mut egui::Ui, view: &egui::Response, window: &mut Window) {
    let Window { session, live, tools, studies, .. } = window;
    let Some((site, viewpoint)) = session.site().cloned().zip(live.drawn_viewpoint()) else { return };
    let screen = Screen { view, viewpoint, site: &site, renderer: &live.renderer };
    let was_digitizing = tools.takes_clicks();
    tools.selected.take_if(|id| session.scene.item(*id).is_none());
    pen::follow(ui, &screen, tools, session);
    legend::show(ui, view.rect, tools.selected, session, studies);
    let Some(item) = tools.selected.and_then(|id| session.scene.item(id)).cloned() else { return };
    chart::mark(ui, &screen, &mut tools.marked, studies.outcome(item.id).map_or(&[], |result| &result.section));
    handles::show(ui, &screen, &item, !tools.takes_clicks(), session);
    // The Escape press that ends digitizing must not also close the card.
    if !card::show(view, window) && (!was_digitizing || window.tools.takes_clicks()) {
        window.tools.select(None);
    }
}
