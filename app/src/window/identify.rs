//! The card that says what a clicked feature is.

use eframe::egui;
use escarp_data::Result;
use escarp_data::scene::{LayerId, Tool};
use escarp_data::site::{Opened, Site};
use escarp_data::source::{Model, Source};
use glam::{DVec2, DVec3};

use super::job::Job;
use super::screen::Screen;
use super::tools::Tools;
use crate::session::Session;

/// A click: the point of the scene, and the line, dot or object there. With none, a fill may be.
type Click = (Option<DVec3>, Option<(LayerId, u32)>);

struct Found {
    feature: (LayerId, u32),
    title: String,
    values: Vec<(String, String)>,
    /// The line or ring that was clicked.
    path: Option<Vec<DVec2>>,
}

#[derive(Default)]
pub struct Identify {
    pub click: Option<Click>,
    /// The layer and the row of the feature on the card.
    pub feature: Option<(LayerId, u32)>,
    job: Job<(Click, usize), Result<Option<Found>>>,
}

impl Identify {
    pub fn show(&mut self, ui: &egui::Ui, screen: &Screen, session: &mut Session, tools: &mut Tools) {
        self.feature = None;
        let Some(click) = self.click else { return };
        let (opened, site) = (session.opened.clone(), screen.site.clone());
        let question = (click, std::sync::Arc::as_ptr(&site).addr());
        match self.job.ask(ui, question, move || look_up(click, &opened, &site)).filter(|(asked, _)| *asked == question)
        {
            Some((_, Ok(Some(found)))) => {
                self.feature = Some(found.feature);
                if let Some(at) = click.0.and_then(|at| screen.point(at)) {
                    screen.ring(ui, at);
                }
                let stays = screen.card(&found.title, |ui| {
                    list(ui, &found.values);
                    if let Some(path) = found.path.as_ref().filter(|_| ui.button("Profile along it").clicked()) {
                        tools.add(Tool::Profile, path.clone(), &[], session);
                    }
                });
                self.click.take_if(|_| !stays || tools.selected.is_some());
            }
            Some((_, nothing)) => {
                session.faults.extend(nothing.as_ref().err().cloned());
                self.click = None;
            }
            None => {}
        }
    }
}

fn list(ui: &mut egui::Ui, values: &[(String, String)]) {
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

fn look_up((at, mut feature): Click, opened: &Opened, site: &Site) -> Result<Option<Found>> {
    for layer in site.vectors.iter().rev() {
        if let (None, Some(at)) = (feature, at) {
            feature = layer.vectors.catalog()?.area_at(at.truncate())?.map(|row| (layer.id, row));
        }
    }
    let Some(((id, row), open)) = feature.and_then(|feature| Some((feature, opened.layer(feature.0)?))) else {
        return Ok(None);
    };
    let (names, found): (Vec<String>, _) = match &open.source {
        Ok(Source::Table(table)) => {
            let rows =
                table.rows(open.layer.style.filter.as_deref().unwrap_or_default(), row as usize..row as usize + 1)?;
            (table.fields.iter().map(|field| field.name.clone()).collect(), rows.into_iter().next())
        }
        Ok(Source::Model(model)) => (Model::FIELDS.map(String::from).into(), model.linework.get(row as usize).cloned()),
        _ => return Ok(None),
    };
    let values = |values: Vec<String>| names.into_iter().zip(values).filter(|(_, value)| !value.is_empty()).collect();
    let path = site.vector_layer(id).zip(at).map(|(layer, at)| layer.vectors.path_near(row, at.truncate()));
    let path = path.transpose()?.flatten().filter(|path| Tool::Profile.points().contains(&path.len()));
    Ok(found.map(|it| Found { feature: (id, row), title: open.layer.name.clone(), values: values(it.values), path }))
}
