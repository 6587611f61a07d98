//! The layer list, topmost first. Click a name for its settings, and drag it to reorder.

mod model;
mod raster;
mod source;
mod style;

use eframe::egui::{self, Align, Layout, RichText, Sense};
use escarp_data::Error;
use escarp_data::scene::{Edit, Layer, LayerId};
use escarp_data::site::{Aside, OpenLayer, Opened};
use escarp_data::source::Source;

use super::files::Purpose;
use super::project::Asked;
use super::{Window, fields, theme};

/// What a layer's settings ask of the rest of the window.
enum Request {
    Attributes,
    Model,
    Place,
    Reopen,
    Relink,
    Zoom,
    /// To be shown in place of this other DEM.
    Replace(LayerId),
}

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let Window { session, unfolded, attributes, placing, files, project, .. } = window;
    let mut zoomed = None;
    theme::heading(ui, "Layers");
    let opened = session.opened.clone();
    let mut rows: Vec<_> = session.scene.layers.iter().map(|layer| (layer.clone(), opened.layer(layer.id))).collect();
    // Vectors always lie on imagery, and imagery on the ground.
    rows.sort_by_key(|(_, open)| open.and_then(OpenLayer::role));
    for (layer, open) in rows.into_iter().rev() {
        let mut changed = layer.clone();
        ui.push_id(layer.id, |ui| {
            let edit = title(ui, &mut changed, open, unfolded);
            match open.and_then(|open| settings(ui, &mut changed, open, &opened, *unfolded == Some(layer.id))) {
                Some(Request::Attributes) => attributes.open(&layer),
                Some(Request::Model) => files.ask(frame, Purpose::Symbol(layer.id)),
                Some(Request::Place) => placing.awaited = Some(layer.id),
                Some(Request::Reopen) => session.reopen(),
                Some(Request::Relink) => project.ask_for(Asked::Source(layer.id), session),
                Some(Request::Zoom) => zoomed = opened.extent_of(&layer),
                Some(Request::Replace(shown)) => session.apply(Edit::MoveLayer { layer: layer.id, onto: shown }),
                None => {}
            }
            if let Some(edit) = edit.or((changed != layer).then_some(Edit::SetLayer(changed))) {
                session.apply(edit);
            }
        });
    }
    if session.scene.layers.is_empty() {
        ui.weak("None yet");
    }
    if let Some(area) = zoomed {
        window.pilot().frame(area);
    }
}

fn title(
    ui: &mut egui::Ui,
    layer: &mut Layer,
    open: Option<&OpenLayer>,
    unfolded: &mut Option<LayerId>,
) -> Option<Edit> {
    let (role, id, mut edit) = (open.and_then(OpenLayer::role), layer.id, None);
    let line = ui.horizontal(|ui| {
        fields::eye(ui, &mut layer.visible, &layer.name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            edit = fields::remover(ui, "Remove from the scene").then_some(Edit::RemoveLayer(id));
            let arrow = egui::Button::new(if *unfolded == Some(id) { "▾" } else { "▸" }).frame(false);
            let toggles = ui.add(arrow).on_hover_text("Settings").clicked();
            let state = match (open, role) {
                (Some(open), _) if open.aside == Some(Aside::Unplaced) => "skipped".into(),
                (_, Some(role)) => role.to_string(),
                (Some(_), None) => "not open".into(),
                (None, _) => "opening".into(),
            };
            ui.label(RichText::new(state).small().weak());
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let name = egui::Label::new(&layer.name)
                    .truncate()
                    .show_tooltip_when_elided(false)
                    .sense(Sense::click_and_drag());
                let name = ui.add(name).on_hover_text(layer.path.display().to_string());
                name.dnd_set_drag_payload(id);
                if toggles || name.clicked() {
                    *unfolded = Some(id).filter(|_| *unfolded != Some(id));
                }
            });
        });
    });
    if line.response.dnd_hover_payload::<LayerId>().is_some() {
        ui.painter().rect_stroke(line.response.rect, 3.0, ui.visuals().selection.stroke, egui::StrokeKind::Inside);
    }
    edit.or(line.response.dnd_release_payload::<LayerId>().map(|moved| Edit::MoveLayer { layer: *moved, onto: id }))
}

/// These follow the layer as it was last opened, so they stay while it opens again with what they set.
fn settings(
    ui: &mut egui::Ui,
    layer: &mut Layer,
    open: &OpenLayer,
    opened: &Opened,
    is_unfolded: bool,
) -> Option<Request> {
    let site = opened.site.as_deref();
    let (vectors, model) = (site.and_then(|it| it.vector_layer(layer.id)), site.and_then(|it| it.model(layer.id)));
    let inset = egui::Frame::new().inner_margin(egui::Margin { left: 8, ..Default::default() });
    let contents = |ui: &mut egui::Ui| {
        let can_zoom = is_unfolded && layer.visible && open.source.is_ok() && open.aside.is_none();
        let zoom = (can_zoom && ui.button("Zoom to layer").clicked()).then_some(Request::Zoom);
        let asked = remarks(ui, layer, open, opened).or(zoom);
        let request = match (&open.source, vectors, model) {
            (Ok(Source::Table(table)), Some(vectors), _) if is_unfolded => {
                style::show(ui, &mut layer.style, table, vectors)
            }
            (_, _, Some(model)) if is_unfolded => model::show(ui, layer, model),
            (Ok(Source::Raster(mosaic)), ..) if open.aside != Some(Aside::Unplaced) => {
                raster::show(ui, layer, mosaic, opened, is_unfolded);
                None
            }
            _ => None,
        };
        if is_unfolded || matches!(open.source, Err(Error::Unsettled { .. })) {
            source::show(ui, layer, open);
        }
        asked.or(request)
    };
    inset.show(ui, contents).inner
}

/// What is wrong or in doubt, each with the button that settles it.
fn remarks(ui: &mut egui::Ui, layer: &mut Layer, open: &OpenLayer, opened: &Opened) -> Option<Request> {
    for warning in opened.warnings(open) {
        // The panel has a control for each key.
        let warning = theme::sentence(warning.replace(&format!("{}.", layer.key()), ""));
        ui.label(RichText::new(format!("⚠ {warning}")).small().color(ui.visuals().warn_fg_color));
    }
    if let Some(hint) = open.void_hint().filter(|hint| ui.button(format!("Treat {} as no data", hint.value)).clicked())
    {
        layer.nodata = Some(hint.value);
    }
    match (&open.source, open.aside) {
        (Err(fault), _) => {
            let cause = fault.to_string().replacen(&format!("{}: ", layer.path.display()), "", 1);
            let cause = theme::sentence(cause.replace(&format!("{}.", layer.key()), ""));
            ui.label(RichText::new(cause).small().color(ui.visuals().error_fg_color));
            let buttons = [("Try again", Request::Reopen), ("Relink…", Request::Relink)];
            let clicked =
                ui.horizontal(|ui| buttons.map(|(label, request)| ui.button(label).clicked().then_some(request)));
            clicked.inner.into_iter().flatten().next()
        }
        (_, Some(Aside::Behind(shown))) => {
            let name = &opened.layer(shown)?.layer.name;
            ui.button(format!("Show in place of {name}")).clicked().then_some(Request::Replace(shown))
        }
        _ => None,
    }
}
