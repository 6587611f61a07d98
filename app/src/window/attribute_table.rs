//! The attribute table. Rows are read a page at a time on another thread. The table's filter is the layer's own filter,
//! so it also controls which features are drawn.

use std::sync::Arc;

use eframe::egui::{self, Align, Layout, TextEdit};
use egui_extras::{Column, TableBuilder};
use escarp_core::Wake;
use escarp_data::site::LayerStatus;
use escarp_data::source::{Feature, Table};
use escarp_scene::{LayerEntry, LayerId};

use super::actions::Actions;
use super::context::PanelContext;
use super::fields::EditedText;
use super::layers::diagnostic_text;
use super::task::LatestTask;

/// Rows in a page. Two pages are kept in memory: the page of the first visible row, and the next page.
const PAGE_ROWS: usize = 200;
/// In egui points.
const ROW_HEIGHT: f32 = 19.0;

/// The table's memory address, which identifies it, and the filter expression.
type TableQuery = (usize, String);

#[derive(Default)]
pub struct AttributeTable {
    pub layer: Option<LayerId>,
    page: usize,
    count: LatestTask<TableQuery, usize>,
    rows: LatestTask<(TableQuery, usize), Vec<Feature>>,
    /// The identified row that the table last scrolled to, so that it scrolls there only once.
    scrolled_to: Option<u32>,
}

impl AttributeTable {
    pub fn open(&mut self, entry: &LayerEntry) {
        self.layer = Some(entry.id);
        self.page = 0;
    }

    pub fn is_busy(&self) -> bool {
        self.count.is_running() || self.rows.is_running()
    }

    /// `identified` is the layer and row of the feature that was last clicked in the 3D view.
    pub fn show(
        &mut self,
        ui: &mut egui::Ui,
        context: &PanelContext,
        identified: Option<(LayerId, u32)>,
        actions: &mut Actions,
    ) {
        let Some(entry) = self.layer.and_then(|id| context.document.layer(id)) else { return self.close() };
        let open_layer = context.session.loaded().layer(entry.id);
        let status = context.session.layer_status(entry.id);
        let Some((open_layer, table)) = open_layer.and_then(|open_layer| Some((open_layer, open_layer.table()?)))
        else {
            // An invalid filter makes the layer fail. The panel then stays open, so that the user can correct it.
            let is_open = status != LayerStatus::Ready && title_bar(ui, entry, "", context, actions);
            if let LayerStatus::Failed(failure) = status {
                ui.colored_label(ui.visuals().error_fg_color, diagnostic_text(&failure, entry));
            }
            ui.take_available_space();
            if !is_open {
                self.close();
            }
            return;
        };
        let query = (Arc::as_ptr(table).addr(), open_layer.entry().style.filter.clone().unwrap_or_default());
        let task_table = table.clone();
        let filter = query.1.clone();
        let latest = self.count.request(context.wake, query.clone(), move |_| task_table.count(&filter));
        let count = latest.filter(|(key, _)| *key == query).map(|(_, count)| count.clone());
        let summary = match &count {
            Some(Ok(1)) => "1 feature".into(),
            Some(Ok(count)) => format!("{count} features"),
            Some(Err(_)) => String::new(),
            None => "counting…".into(),
        };
        if !title_bar(ui, entry, &summary, context, actions) {
            return self.close();
        }
        if let Some(Err(error)) = &count {
            ui.colored_label(ui.visuals().error_fg_color, diagnostic_text(&error.clone().into(), entry));
        }
        let count = count.and_then(Result::ok).unwrap_or(0);
        let selected = identified.filter(|(layer, _)| *layer == entry.id).map(|(_, row)| row);
        egui::ScrollArea::horizontal()
            .auto_shrink(false)
            .show(ui, |ui| self.show_rows(ui, table, query, count, selected, context.wake));
    }

    fn close(&mut self) {
        self.layer = None;
        self.count.cancel();
        self.rows.cancel();
    }

    fn show_rows(
        &mut self,
        ui: &mut egui::Ui,
        table: &Arc<Table>,
        query: TableQuery,
        count: usize,
        selected: Option<u32>,
        wake: &Wake,
    ) {
        let task_table = table.clone();
        let filter = query.1.clone();
        let first_row = self.page * PAGE_ROWS;
        let read_rows = move |_: &_| task_table.rows(&filter, first_row..first_row + 2 * PAGE_ROWS);
        let latest = self.rows.request(wake, (query.clone(), first_row), read_rows);
        let loaded = latest
            .filter(|((key, _), _)| *key == query)
            .and_then(|((_, first_loaded), rows)| Some((*first_loaded, rows.as_ref().ok()?)));
        let columns = Column::initial(140.0).at_least(40.0).clip(true);
        let mut builder = TableBuilder::new(ui)
            .id_salt(query.0)
            .striped(true)
            .resizable(true)
            .auto_shrink(false)
            .columns(columns, table.fields.len());
        if let Some(row) = selected.filter(|_| std::mem::replace(&mut self.scrolled_to, selected) != selected) {
            builder = builder.animate_scrolling(false).scroll_to_row(row as usize, Some(Align::Center));
        }
        let mut first_visible = usize::MAX;
        let header = |mut row: egui_extras::TableRow| {
            table.fields.iter().for_each(|field| _ = row.col(|ui| _ = ui.strong(&field.name)))
        };
        builder.header(ROW_HEIGHT, header).body(|body| {
            body.rows(ROW_HEIGHT, count, |mut row| {
                first_visible = first_visible.min(row.index());
                row.set_selected(selected == Some(row.index() as u32));
                let feature = loaded.and_then(|(first_loaded, rows)| rows.get(row.index().checked_sub(first_loaded)?));
                for column in 0..table.fields.len() {
                    row.col(|ui| {
                        let text = feature.map_or("…", |feature| &feature.values[column]);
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

/// The layer's name, `summary`, the filter and the Close button. Returns false if the user closed the table.
fn title_bar(
    ui: &mut egui::Ui,
    entry: &LayerEntry,
    summary: &str,
    context: &PanelContext,
    actions: &mut Actions,
) -> bool {
    let contents = |ui: &mut egui::Ui| {
        let is_closed = ui.button("Close").clicked();
        let mut edited = EditedText::load(ui, "filter", entry.style.filter.clone().unwrap_or_default());
        let field = TextEdit::singleline(&mut edited.text).hint_text("Filter, such as height > 10 AND name LIKE 'A%'");
        let of_another =
            context.is_layer_of_another(entry.id).then(|| "Only the person who has its file can filter it".into());
        let refusal = of_another.or_else(|| context.refusal_to_share(escarp_scene::Target::Layer(entry.id)));
        let field = field.id(edited.id).desired_width(ui.available_width());
        let field = super::fields::unless_refused(ui, refusal, |ui| ui.add(field));
        field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Filter the features"));
        if edited.is_entered(&field) {
            let filter = Some(edited.text.trim().to_owned()).filter(|text| !text.is_empty());
            actions.edit(context, |draft| draft.layer_mut(entry.id).map(|layer| layer.style.filter = filter));
        }
        edited.store(&field, false);
        !is_closed
    };
    let bar = ui.horizontal(|ui| {
        ui.strong(&entry.name);
        ui.weak(summary);
        ui.push_id(entry.id, |ui| ui.with_layout(Layout::right_to_left(Align::Center), contents).inner).inner
    });
    bar.inner
}
