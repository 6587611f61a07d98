//! The drawing, measuring and analysis tools. The user chooses a tool in the toolbar and clicks its points on the
//! terrain. That adds an item to the scene, whose settings and results appear on a card.

mod card;
mod chart;
mod defaults;
mod digitizer;
mod handles;
mod legend;
mod list;
mod settings;

pub use chart::show as show_chart;
use digitizer::Digitizer;
use eframe::egui::{self, Button};
use escarp_data::scene::{Edit, Item, ItemId, Tool};
use glam::DVec2;
pub use list::show as show_list;

use super::Window;
use super::viewport_context::ViewportContext;
use crate::session::Session;

#[derive(Default)]
pub struct Tools {
    pub selected: Option<ItemId>,
    /// The active digitizer. While it is set, each click on the terrain adds a point.
    digitizer: Option<Digitizer>,
    /// The index of the selected item's profile station that is under the pointer, in the chart or in the 3D view.
    marked_station: Option<usize>,
}

impl Tools {
    pub fn is_digitizing(&self) -> bool {
        self.digitizer.is_some()
    }

    pub fn select(&mut self, id: Option<ItemId>) {
        *self = Self { selected: id, ..Self::default() };
    }

    /// Adds an item with defaults that suit the site, and selects it. `heights` are the terrain heights at `points`.
    pub fn add(&mut self, tool: Tool, points: Vec<DVec2>, heights: &[f64], session: &mut Session) {
        let item = Item::new(defaults::with_site_defaults(tool, heights, session), points);
        // A colouring covers the whole site, so a new one hides the existing ones.
        let is_coloring = |item: &Item| matches!(item.tool, Tool::Coloring { .. });
        let to_hide: Vec<_> =
            session.scene.items.iter().filter(|other| is_coloring(other) && is_coloring(&item)).cloned().collect();
        to_hide.into_iter().for_each(|old| session.apply(Edit::SetItem(Item { visible: false, ..old })));
        session.apply(Edit::AddItem(item));
        self.select(session.scene.items.last().map(|item| item.id));
    }
}

pub fn show_toolbar(ui: &mut egui::Ui, window: &mut Window) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(2.0, 2.0);
        for (index, group) in defaults::groups().into_iter().enumerate() {
            ui.add_space(if index > 0 { 14.0 } else { 0.0 });
            for (tool, help) in group {
                let active_tool = window.tools.digitizer.as_ref().and_then(|digitizer| digitizer.tool(&window.session));
                let is_active = active_tool.map(Tool::title) == Some(tool.title());
                if ui.add(Button::new(tool.title()).selected(is_active)).on_hover_text(help).clicked() {
                    window.close_cards();
                    activate(tool, is_active, window);
                }
            }
        }
    });
}

/// Adds the item at once if the tool needs no points. Otherwise starts digitizing, unless the tool was already active.
fn activate(tool: Tool, was_active: bool, Window { tools, session, .. }: &mut Window) {
    if *tool.point_count_range().end() == 0 {
        tools.add(tool, Vec::new(), &[], session);
    } else if !was_active {
        tools.digitizer = Some(Digitizer::New(tool, Vec::new()));
    }
}

/// Shows the tools' overlays on the 3D view: the digitizer, the legend, and the selected item's handles and card.
pub fn show(ui: &mut egui::Ui, view: &egui::Response, window: &mut Window) {
    let Window { session, live, tools, analyses: studies, .. } = window;
    let Some((site, viewpoint)) = session.site().cloned().zip(live.drawn_viewpoint()) else { return };
    let screen = ViewportContext { view, viewpoint, site: &site, renderer: &live.renderer };
    let was_digitizing = tools.is_digitizing();
    tools.selected.take_if(|id| session.scene.item(*id).is_none());
    digitizer::update(ui, &screen, tools, session);
    legend::show(ui, view.rect, tools.selected, session, studies);
    let Some(item) = tools.selected.and_then(|id| session.scene.item(id)).cloned() else { return };
    chart::mark_station(
        ui,
        &screen,
        &mut tools.marked_station,
        studies.successful_result(item.id).map_or(&[], |result| &result.section),
    );
    handles::show(ui, &screen, &item, !tools.is_digitizing(), session);
    // The Escape press that ends digitizing must not also close the card.
    if !card::show(view, window) && (!was_digitizing || window.tools.is_digitizing()) {
        window.tools.select(None);
    }
}
