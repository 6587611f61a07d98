//! The identify tool: a card with the attributes of the clicked feature, which are read on another thread.

use std::sync::Arc;

use eframe::egui;
use escarp_core::{Progress, Result};
use escarp_data::site::{LoadedLayers, Site};
use escarp_data::source::Model;
use escarp_scene::{Item, LayerId, Tool};
use glam::{DVec2, DVec3};

use super::actions::Actions;
use super::context::PanelContext;
use super::task::LatestTask;
use super::tools::add_and_select_item;
use super::viewport_context::ViewportContext;

/// The clicked scene point, and the layer and row of the line, point or object that was picked there. If none was
/// picked, the scene point is tested against the polygon fills.
type IdentifyClick = (Option<DVec3>, Option<(LayerId, u32)>);

struct IdentifiedFeature {
    feature: (LayerId, u32),
    title: String,
    values: Vec<(String, String)>,
    /// The line or polygon ring that was clicked, if a profile can be made from it.
    path: Option<Vec<DVec2>>,
}

#[derive(Default)]
pub struct IdentifyTool {
    pub click: Option<IdentifyClick>,
    /// The layer and row of the feature that the card shows.
    pub feature: Option<(LayerId, u32)>,
    /// Keyed by the click and the site's memory address.
    lookup: LatestTask<(IdentifyClick, usize), Option<IdentifiedFeature>>,
}

impl IdentifyTool {
    pub fn is_busy(&self) -> bool {
        self.lookup.is_running()
    }

    pub fn show(&mut self, ui: &egui::Ui, viewport: &ViewportContext, context: &PanelContext, actions: &mut Actions) {
        self.feature = None;
        let Some(click @ (point, _)) = self.click else { return self.lookup.cancel() };
        let loaded = context.session.loaded().clone();
        let site = viewport.site.clone();
        let key = (click, Arc::as_ptr(&site).addr());
        let latest =
            self.lookup.request(context.wake, key, move |progress| find_feature(click, &loaded, &site, progress));
        match latest.filter(|(result_key, _)| *result_key == key).map(|(_, result)| result) {
            Some(Ok(Some(found))) => {
                self.feature = Some(found.feature);
                if let Some(pos) = point.and_then(|point| viewport.project(point)) {
                    viewport.draw_ring(ui, pos);
                }
                let is_open = viewport.show_card(&found.title, |ui| {
                    show_attributes(ui, &found.values);
                    if let Some(path) = found.path.as_ref().filter(|_| ui.button("Profile along it").clicked()) {
                        add_and_select_item(Item::new(Tool::Profile, path.clone()), context, actions);
                    }
                });
                self.click.take_if(|_| !is_open);
            }
            Some(Ok(None)) => self.click = None,
            Some(Err(error)) => {
                actions.report(error.clone());
                self.click = None;
            }
            None => {}
        }
    }
}

fn show_attributes(ui: &mut egui::Ui, values: &[(String, String)]) {
    egui::Grid::new("values").striped(true).max_col_width(150.0).show(ui, |ui| {
        for (name, value) in values {
            ui.weak(name);
            ui.add(egui::Label::new(value).selectable(true).wrap());
            ui.end_row();
        }
    });
    if values.is_empty() {
        ui.weak("It has no attributes");
    }
}

fn find_feature(
    (point, mut feature): IdentifyClick,
    loaded: &LoadedLayers,
    site: &Site,
    progress: &Progress,
) -> Result<Option<IdentifiedFeature>> {
    for layer in site.vectors.iter().rev() {
        if feature.is_none()
            && let Some(point) = point
        {
            feature = layer
                .vectors
                .primitive_index_with(progress)?
                .polygon_row_at(point.truncate())?
                .map(|row| (layer.id, row));
        }
    }
    let Some((id, row)) = feature else { return Ok(None) };
    let Some(open_layer) = loaded.layer(id) else { return Ok(None) };
    let (names, record): (Vec<String>, _) = if let Some(table) = open_layer.table() {
        let filter = open_layer.entry().style.filter.as_deref().unwrap_or_default();
        let rows = table.rows(filter, row as usize..row as usize + 1)?;
        (table.fields.iter().map(|field| field.name.clone()).collect(), rows.into_iter().next())
    } else if let Some(model) = open_layer.model() {
        (Model::FIELDS.map(String::from).into(), model.linework.get(row as usize).cloned())
    } else {
        return Ok(None);
    };
    progress.check()?;
    let path = site.vector_layer(id).zip(point).map(|(layer, point)| layer.vectors.path_near(row, point.truncate()));
    let path = path.transpose()?.flatten().filter(|path| Tool::Profile.point_count_range().contains(&path.len()));
    let Some(record) = record else { return Ok(None) };
    let values = names.into_iter().zip(record.values).filter(|(_, value)| !value.is_empty()).collect();
    Ok(Some(IdentifiedFeature { feature: (id, row), title: open_layer.entry().name.clone(), values, path }))
}
