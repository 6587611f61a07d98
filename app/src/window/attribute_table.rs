//! The attribute table. Rows are read a page at a time on another thread. The table's filter is the layer's own filter,
//! so it also controls which features are drawn.

use std::sync::Arc;

use eframe::egui::{self, Align, Layout, TextEdit};
use egui_extras::{Column, TableBuilder};
use escarp_data::Result;
use escarp_data::scene::{Edit, Layer, LayerId};
use escarp_data::source::{Feature, Source, Table};

use super::task::LatestTask;
use crate::session::Session;

/// Rows in a page. Two pages are kept in memory: the page of the first visible row, and the next page.
const PAGE_ROWS: usize = 200;
const ROW_HEIGHT: f32 = 19.0;

/// The table's memory address, which identifies it, and the filter expression.
type TableQuery = (usize, String);

#[derive(Default)]
pub struct AttributeTable {
    pub layer: Option<LayerId>,
    filter_text: String,
    page: usize,
    count: LatestTask<TableQuery, Result<usize>>,
    rows: LatestTask<(TableQuery, usize), Result<Vec<Feature>>>,
    /// The identified row that the table last scrolled to, so that it scrolls there only once.
    scrolled_to: Option<u32>,
}

impl AttributeTable {
    pub fn open(&mut self, layer: &Layer) {
        self.layer = Some(layer.id);
        self.filter_text = layer.style.filter.clone().unwrap_or_default();
        self.page = 0;
    }

    /// `identified` is the layer and row of the feature that was last clicked in the 3D view.
    pub fn show(&mut self, ui: &mut egui::Ui, session: &mut Session, identified: Option<(LayerId, u32)>) {
        let opened = session.loaded.clone();
        let Some((open, Ok(Source::Table(table)))) =
            self.layer.and_then(|id| opened.layer(id)).map(|open| (open, &open.source))
        else {
            self.layer = None;
            return;
        };
        let query = (Arc::as_ptr(table).addr(), open.layer.style.filter.clone().unwrap_or_default());
        let task_table = table.clone();
        let filter = query.1.clone();
        let latest = self.count.request(ui, query.clone(), move || task_table.count(&filter));
        let count = latest.filter(|(key, _)| *key == query).and_then(|(_, count)| count.clone().ok());
        ui.horizontal(|ui| {
            ui.strong(&open.layer.name);
            ui.weak(count.map_or("counting…".into(), |count| format!("{count} features")));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.layer.take_if(|_| ui.button("Close").clicked());
                let field = TextEdit::singleline(&mut self.filter_text)
                    .hint_text("Filter, such as height > 10 AND name LIKE 'A%'");
                if ui.add(field.desired_width(ui.available_width())).lost_focus()
                    && let Some(mut layer) = session.scene.layer(open.layer.id).cloned()
                {
                    layer.style.filter = Some(self.filter_text.trim().to_owned()).filter(|text| !text.is_empty());
                    session.apply(Edit::SetLayer(layer));
                }
            });
        });
        let selected = identified.filter(|(layer, _)| *layer == open.layer.id).map(|(_, row)| row);
        egui::ScrollArea::horizontal()
            .auto_shrink(false)
            .show(ui, |ui| self.show_rows(ui, table, query, count.unwrap_or(0), selected));
    }

    fn show_rows(
        &mut self,
        ui: &mut egui::Ui,
        table: &Arc<Table>,
        query: TableQuery,
        count: usize,
        selected: Option<u32>,
    ) {
        let task_table = table.clone();
        let filter = query.1.clone();
        let first_row = self.page * PAGE_ROWS;
        let read_rows = move || task_table.rows(&filter, first_row..first_row + 2 * PAGE_ROWS);
        let latest = self.rows.request(ui, (query.clone(), first_row), read_rows);
        let loaded = latest
            .filter(|((key, _), _)| *key == query)
            .and_then(|((_, first_loaded), rows)| Some((*first_loaded, rows.as_ref().ok()?)));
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
        let mut first_visible = usize::MAX;
        let header = |mut row: egui_extras::TableRow| {
            table.fields.iter().for_each(|field| _ = row.col(|ui| _ = ui.strong(&field.name)))
        };
        grid.header(ROW_HEIGHT, header).body(|body| {
            body.rows(ROW_HEIGHT, count, |mut row| {
                first_visible = first_visible.min(row.index());
                row.set_selected(selected == Some(row.index() as u32));
                let feature = loaded.and_then(|(first_loaded, rows)| rows.get(row.index().checked_sub(first_loaded)?));
                for field in 0..table.fields.len() {
                    row.col(|ui| {
                        let text = feature.map_or("…", |feature| &feature.values[field]);
                        ui.add(egui::Label::new(text).truncate().selectable(true));
                    });
                }
            });
        });
        if first_visible < count && std::mem::replace(&mut self.page, first_visible / PAGE_ROWS) != self.page {
            ui.request_repaint();
        }
    }
}
