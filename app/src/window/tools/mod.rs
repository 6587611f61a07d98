//! The analyst's tools. One is picked up from the bar, its points are put on the ground, and the item that it makes
//! has a card.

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
    /// While there is one, clicks on the ground are its points.
    pen: Option<Pen>,
    /// The station of the selected item that the pointer is on, in the chart or in the view.
    marked: Option<usize>,
}

impl Tools {
    pub fn takes_clicks(&self) -> bool {
        self.pen.is_some()
    }

    pub fn select(&mut self, id: Option<ItemId>) {
        *self = Self { selected: id, ..Self::default() };
    }

    /// Adds an item with the settings that suit the site, and selects it.
    pub fn add(&mut self, tool: Tool, points: Vec<DVec2>, heights: &[f64], session: &mut Session) {
        let item = Item::new(kit::fitted(tool, heights, session), points);
        // One map of the whole site hides another.
        let is_whole = |it: &Item| matches!(it.tool, Tool::Coloring { .. });
        let hidden: Vec<_> = session.scene.items.iter().filter(|it| is_whole(it) && is_whole(&item)).cloned().collect();
        hidden.into_iter().for_each(|old| session.apply(Edit::SetItem(Item { visible: false, ..old })));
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
                let is_held = window
                    .tools
                    .pen
                    .as_ref()
                    .is_some_and(|pen| pen.tool(&window.session).map(Tool::title) == Some(tool.title()));
                if ui.add(Button::new(tool.title()).selected(is_held)).on_hover_text(help).clicked() {
                    window.close_cards();
                    pick_up(tool, is_held, window);
                }
            }
        }
    });
}

fn pick_up(tool: Tool, is_held: bool, Window { tools, session, .. }: &mut Window) {
    if *tool.points().end() == 0 {
        tools.add(tool, Vec::new(), &[], session);
    } else if !is_held {
        tools.pen = Some(Pen::New(tool, Vec::new()));
    }
}

/// Shows what lies over the view.
pub fn show(ui: &mut egui::Ui, view: &egui::Response, window: &mut Window) {
    let Window { session, live, tools, studies, .. } = window;
    let Some((site, viewpoint)) = session.site().cloned().zip(live.drawn_viewpoint()) else { return };
    let screen = Screen { view, viewpoint, site: &site, renderer: &live.renderer };
    let was_drawing = tools.takes_clicks();
    tools.selected.take_if(|id| session.scene.item(*id).is_none());
    pen::follow(ui, &screen, tools, session);
    legend::show(ui, view.rect, tools.selected, session, studies);
    let Some(item) = tools.selected.and_then(|id| session.scene.item(id)).cloned() else { return };
    chart::mark(ui, &screen, &mut tools.marked, studies.outcome(item.id).map_or(&[], |it| &it.section));
    handles::show(ui, &screen, &item, !tools.takes_clicks(), session);
    // The key that puts the pen down must not close the card too.
    if !card::show(view, window) && (!was_drawing || window.tools.takes_clicks()) {
        window.tools.select(None);
    }
}
