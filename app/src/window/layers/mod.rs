//! The layer list, topmost first. Click a name for its settings, drag it to reorder, and hover over it
//! for what the file is.

mod fields;
mod model;
mod style;

use eframe::egui::{self, Align, Layout, RichText, Sense};
use escarp_data::scene::{Edit, Layer, LayerId, Role};
use escarp_data::site::{OpenLayer, Site};
use escarp_data::source::Source;

use super::files::Purpose;
use super::{Window, theme};

/// What a layer's settings ask of the rest of the window.
enum Request {
    Attributes,
    Model,
    Place,
}

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let Window { session, unfolded, attributes, placing, files, .. } = window;
    theme::heading(ui, "Layers");
    let opened = session.opened.clone();
    let mut rows: Vec<_> = session.scene.layers.iter().map(|layer| (layer.clone(), opened.layer(layer.id))).collect();
    // Vectors always lie on imagery, and imagery on the ground.
    rows.sort_by_key(|(_, open)| open.and_then(OpenLayer::role));
    for (layer, open) in rows.into_iter().rev() {
        let (mut changed, site) = (layer.clone(), opened.site.as_deref());
        ui.push_id(layer.id, |ui| {
            let edit = title(ui, &mut changed, open, unfolded);
            match open.and_then(|open| settings(ui, &mut changed, open, site, *unfolded == Some(layer.id))) {
                Some(Request::Attributes) => attributes.open(&layer),
                Some(Request::Model) => files.ask(frame, Purpose::Symbol(layer.id)),
                Some(Request::Place) => placing.awaited = Some(layer.id),
                None => {}
            }
            edit.or((changed != layer).then_some(Edit::SetLayer(changed)))
                .into_iter()
                .for_each(|edit| session.apply(edit));
        });
    }
    if session.scene.layers.is_empty() {
        ui.weak("None yet");
    }
    if session.is_demo {
        ui.label(RichText::new(escarp_data::demo::CREDIT).small().weak());
    }
    ui.separator();
}

fn title(
    ui: &mut egui::Ui,
    layer: &mut Layer,
    open: Option<&OpenLayer>,
    unfolded: &mut Option<LayerId>,
) -> Option<Edit> {
    let (role, id, mut edit) = (open.and_then(OpenLayer::role), layer.id, None);
    let line = ui.horizontal(|ui| {
        ui.checkbox(&mut layer.visible, "").on_hover_text("Show this layer");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let remove = ui.add(egui::Button::new(RichText::new("×").size(16.0)).frame(false));
            edit = remove.on_hover_text("Remove from the scene").clicked().then_some(Edit::RemoveLayer(id));
            let mut toggles = false;
            if matches!(role, Some(Role::Vector | Role::Model)) {
                let arrow = egui::Button::new(if *unfolded == Some(id) { "▾" } else { "▸" }).frame(false);
                toggles = ui.add_enabled(layer.visible, arrow).on_hover_text("Settings").clicked();
            }
            ui.label(RichText::new(role.map_or("opening".into(), |role| role.to_string())).small().weak());
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let name = egui::Label::new(&layer.name)
                    .truncate()
                    .show_tooltip_when_elided(false)
                    .sense(Sense::click_and_drag());
                let name = ui.add(name).on_hover_ui(|ui| describe(ui, layer, open));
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
    site: Option<&Site>,
    is_unfolded: bool,
) -> Option<Request> {
    let (vectors, model) =
        (site.and_then(|site| site.vector_layer(layer.id)), site.and_then(|site| site.model(layer.id)));
    let inset = egui::Frame::new().inner_margin(egui::Margin { left: 8, ..Default::default() });
    let request = match (&open.source, vectors, model) {
        (Ok(Source::Table(table)), Some(vectors), _) if is_unfolded => {
            inset.show(ui, |ui| style::show(ui, &mut layer.style, table, vectors)).inner
        }
        (_, _, Some(model)) if is_unfolded => inset.show(ui, |ui| model::show(ui, layer, model)).inner,
        (Ok(Source::Raster(raster)), ..) if raster.is_bare && raster.role() == Role::Elevation => {
            inset.show(ui, |ui| ui.horizontal(|ui| heightmap_scale(ui, layer)));
            None
        }
        _ => None,
    };
    let late = vectors.and_then(|it| it.vectors.catalog_if_read()).map(|catalog| catalog.warnings.clone());
    for warning in open.findings.warnings.iter().chain(late.iter().flatten()) {
        ui.label(RichText::new(format!("⚠ {warning}")).small().color(ui.visuals().warn_fg_color));
    }
    request
}

fn heightmap_scale(ui: &mut egui::Ui, layer: &mut Layer) {
    fields::number(ui, &mut layer.cell_size_m, 1.0, Layer::CELL_SIZE_M, " m cells")
        .on_hover_text("The width of one pixel on the ground");
    fields::number(ui, &mut layer.height_scale, 1.0, Layer::HEIGHT_SCALE, " m a unit")
        .on_hover_text("The height of one step of the pixels' values");
}

fn describe(ui: &mut egui::Ui, layer: &Layer, open: Option<&OpenLayer>) {
    ui.label(layer.path.display().to_string());
    if let Some(OpenLayer { source: Ok(source), findings, .. }) = open {
        for fact in source.crs().map(|crs| crs.label()).iter().chain(&findings.notes) {
            ui.weak(fact);
        }
    }
}
