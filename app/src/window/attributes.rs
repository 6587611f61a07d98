//! The attribute table. Its filter is the layer's, and so governs what is drawn.

use std::sync::Arc;

use eframe::egui::{self, Align, Layout, TextEdit};
use egui_extras::{Column, TableBuilder};
use escarp_data::Result;
use escarp_data::scene::{Edit, Layer, LayerId};
use escarp_data::source::{Feature, Source, Table};

use super::job::Job;
use crate::session::Session;

/// Two pages are held: the one at the top of the view, and the next.
const PAGE: usize = 200;
const ROW_HEIGHT: f32 = 19.0;

/// The table by its address, and the filter.
type Query = (usize, String);

#[derive(Default)]
pub struct Attributes {
    pub layer: Option<LayerId>,
    typed: String,
    page: usize,
    count: Job<Query, Result<usize>>,
    rows: Job<(Query, usize), Result<Vec<Feature>>>,
    scrolled_to: Option<u32>,
}

impl Attributes {
    pub fn open(&mut self, layer: &Layer) {
        (self.layer, self.typed, self.page) = (Some(layer.id), layer.style.filter.clone().unwrap_or_default(), 0);
    }

    /// `identified` is the feature that was last clicked in the view.
    pub fn show(&mut self, ui: &mut egui::Ui, session: &mut Session, identified: Option<(LayerId, u32)>) {
        let opened = session.opened.clone();
        let Some((open, Ok(Source::Table(table)))) =
            self.layer.and_then(|id| opened.layer(id)).map(|open| (open, &open.source))
        else {
            self.layer = None;
            return;
        };
        let query = (Arc::as_ptr(table).addr(), open.layer.style.filter.clone().unwrap_or_default());
        let (counted, filter) = (table.clone(), query.1.clone());
        let count =
            self.count.ask(ui, query.clone(), move || counted.count(&filter)).filter(|(asked, _)| *asked == query);
        let count = count.and_then(|(_, count)| count.clone().ok());
        ui.horizontal(|ui| {
            ui.strong(&open.layer.name);
            ui.weak(count.map_or("counting…".into(), |count| format!("{count} features")));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.layer.take_if(|_| ui.button("Close").clicked());
                let field =
                    TextEdit::singleline(&mut self.typed).hint_text("Filter, such as height > 10 AND name LIKE 'A%'");
                if ui.add(field.desired_width(ui.available_width())).lost_focus()
                    && let Some(mut layer) = session.scene.layer(open.layer.id).cloned()
                {
                    layer.style.filter = Some(self.typed.trim().to_owned()).filter(|it| !it.is_empty());
                    session.apply(Edit::SetLayer(layer));
                }
            });
        });
        let selected = identified.filter(|(layer, _)| *layer == open.layer.id).map(|(_, row)| row);
        egui::ScrollArea::horizontal()
            .auto_shrink(false)
            .show(ui, |ui| self.grid(ui, table, query, count.unwrap_or(0), selected));
    }

    fn grid(&mut self, ui: &mut egui::Ui, table: &Arc<Table>, query: Query, count: usize, selected: Option<u32>) {
        let (read, filter, first) = (table.clone(), query.1.clone(), self.page * PAGE);
        let held = self.rows.ask(ui, (query.clone(), first), move || read.rows(&filter, first..first + 2 * PAGE));
        let held = held
            .filter(|((asked, _), _)| *asked == query)
            .and_then(|((_, first), rows)| Some((*first, rows.as_ref().ok()?)));
        let columns = Column::initial(140.0).at_least(40.0).clip(true);
        let mut grid = TableBuilder::new(ui)
            .id_salt(query.0)
            .striped(true)
            .resizable(true)
            .auto_shrink(false)
            .columns(columns, table.fields.len());
        if let Some(row) = selected.filter(|_| std::mem::replace(&mut self.scrolled_to, selected) != selected) {
            grid = grid.animate_scrolling(false).scroll_to_row(row as usize, Some(Align::Center));
        }
        let mut top = usize::MAX;
        let titles = |mut row: egui_extras::TableRow| {
            table.fields.iter().for_each(|field| _ = row.col(|ui| _ = ui.strong(&field.name)))
        };
        grid.header(ROW_HEIGHT, titles).body(|body| {
            body.rows(ROW_HEIGHT, count, |mut row| {
                top = top.min(row.index());
                row.set_selected(selected == Some(row.index() as u32));
                let feature = held.and_then(|(first, rows)| rows.get(row.index().checked_sub(first)?));
                for field in 0..table.fields.len() {
                    row.col(|ui| {
                        _ = ui.add(
                            egui::Label::new(feature.map_or("…", |it| &it.values[field])).truncate().selectable(true),
                        )
                    });
                }
            });
        });
        if top < count && std::mem::replace(&mut self.page, top / PAGE) != self.page {
            ui.request_repaint();
        }
    }
}
