//! The identify tool: a card with the attributes of the clicked feature, which are read on another thread.

use eframe::egui;
use escarp_data::Result;
use escarp_data::scene::{LayerId, Tool};
use escarp_data::site::{LoadedLayers, Site};
use escarp_data::source::{Model, Source};
use glam::{DVec2, DVec3};

use super::task::LatestTask;
use super::tools::Tools;
use super::viewport_context::ViewportContext;
use crate::session::Session;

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
    lookup: LatestTask<(IdentifyClick, usize), Result<Option<IdentifiedFeature>>>,
}

impl IdentifyTool {
    pub fn show(&mut self, ui: &egui::Ui, screen: &ViewportContext, session: &mut Session, tools: &mut Tools) {
        self.feature = None;
        let Some(click) = self.click else { return };
        let opened = session.loaded.clone();
        let site = screen.site.clone();
        let key = (click, std::sync::Arc::as_ptr(&site).addr());
        let latest = self.lookup.request(ui, key, move || find_feature(click, &opened, &site));
        match latest.filter(|(result_key, _)| *result_key == key) {
            Some((_, Ok(Some(found)))) => {
                self.feature = Some(found.feature);
                if let Some(pos) = click.0.and_then(|point| screen.project(point)) {
                    screen.draw_ring(ui, pos);
                }
                let is_open = screen.show_card(&found.title, |ui| {
                    show_attributes(ui, &found.values);
                    if let Some(path) = found.path.as_ref().filter(|_| ui.button("Profile along it").clicked()) {
                        tools.add(Tool::Profile, path.clone(), &[], session);
                    }
                });
                self.click.take_if(|_| !is_open || tools.selected.is_some());
            }
            Some((_, empty_or_error)) => {
                session.errors.extend(empty_or_error.as_ref().err().cloned());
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
    opened: &LoadedLayers,
    site: &Site,
) -> Result<Option<IdentifiedFeature>> {
    for layer in site.vectors.iter().rev() {
        if feature.is_none()
            && let Some(point) = point
        {
            feature = layer.vectors.primitive_index()?.polygon_row_at(point.truncate())?.map(|row| (layer.id, row));
        }
    }
    let Some((id, row)) = feature else { return Ok(None) };
    let Some(open) = opened.layer(id) else { return Ok(None) };
    let (names, record): (Vec<String>, _) = match &open.source {
        Ok(Source::Table(table)) => {
            let filter = open.layer.style.filter.as_deref().unwrap_or_default();
            let rows = table.rows(filter, row as usize..row as usize + 1)?;
            (table.fields.iter().map(|field| field.name.clone()).collect(), rows.into_iter().next())
        }
        Ok(Source::Model(model)) => (Model::FIELDS.map(String::from).into(), model.linework.get(row as usize).cloned()),
        _ => return Ok(None),
    };
    let path = site.vector_layer(id).zip(point).map(|(layer, point)| layer.vectors.path_near(row, point.truncate()));
    let path = path.transpose()?.flatten().filter(|path| Tool::Profile.point_count_range().contains(&path.len()));
    let Some(record) = record else { return Ok(None) };
    let values = names.into_iter().zip(record.values).filter(|(_, value)| !value.is_empty()).collect();
    Ok(Some(IdentifiedFeature { feature: (id, row), title: open.layer.name.clone(), values, path }))
}
