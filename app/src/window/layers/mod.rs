//! The layer list, topmost layer first. Click a name to expand its settings, and drag a name to reorder the layers.

mod model;
mod raster;
mod source;
mod style;

use eframe::egui::{self, Align, Layout, RichText, Sense};
use escarp_data::Error;
use escarp_data::scene::{Edit, Layer, LayerId};
use escarp_data::site::{LoadedLayers, OpenLayer, SkipReason};
use escarp_data::source::Source;

use super::file_dialogs::FileDialogPurpose;
use super::project::PathPurpose;
use super::{Window, fields, theme};

/// An action that a layer's settings request from the rest of the window.
enum LayerAction {
    OpenAttributes,
    /// Choose the model file to use as the layer's point symbol.
    ChooseModel,
    /// Place a copy of the model at the next click.
    PlaceCopy,
    Reopen,
    Relink,
    Zoom,
    /// Show this DEM in place of the given DEM, which hides it.
    ReplaceDem(LayerId),
}

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let Window {
        session,
        expanded_layer: expanded,
        attribute_table: attributes,
        model_placer: placing,
        file_dialogs: files,
        project,
        ..
    } = window;
    let mut zoom_area = None;
    theme::heading(ui, "Layers");
    let opened = session.loaded.clone();
    let mut rows: Vec<_> = session.scene.layers.iter().map(|layer| (layer.clone(), opened.layer(layer.id))).collect();
    // Sort into drawing order: vectors are always above imagery, and imagery is always above elevation.
    rows.sort_by_key(|(_, open)| open.and_then(OpenLayer::role));
    for (layer, open) in rows.into_iter().rev() {
        let mut changed = layer.clone();
        ui.push_id(layer.id, |ui| {
            let edit = header_row(ui, &mut changed, open, expanded);
            match open.and_then(|open| show_settings(ui, &mut changed, open, &opened, *expanded == Some(layer.id))) {
                Some(LayerAction::OpenAttributes) => attributes.open(&layer),
                Some(LayerAction::ChooseModel) => files.open(frame, FileDialogPurpose::Symbol(layer.id)),
                Some(LayerAction::PlaceCopy) => placing.pending_layer = Some(layer.id),
                Some(LayerAction::Reopen) => session.reload(),
                Some(LayerAction::Relink) => project.open_path_dialog(PathPurpose::Relink(layer.id), session),
                Some(LayerAction::Zoom) => zoom_area = opened.extent_of(&layer),
                Some(LayerAction::ReplaceDem(shown)) => session.apply(Edit::MoveLayer { layer: layer.id, onto: shown }),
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
    if let Some(area) = zoom_area {
        window.camera_mover().frame_area(area);
    }
}

/// The layer's row in the list. Returns an edit if the user removed the layer or dropped another layer on it.
fn header_row(
    ui: &mut egui::Ui,
    layer: &mut Layer,
    open: Option<&OpenLayer>,
    expanded: &mut Option<LayerId>,
) -> Option<Edit> {
    let role = open.and_then(OpenLayer::role);
    let id = layer.id;
    let mut edit = None;
    let line = ui.horizontal(|ui| {
        fields::visibility_checkbox(ui, &mut layer.visible, &layer.name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            edit = fields::remove_button(ui, "Remove from the scene").then_some(Edit::RemoveLayer(id));
            let arrow = egui::Button::new(if *expanded == Some(id) { "▾" } else { "▸" }).frame(false);
            let arrow_clicked = ui.add(arrow).on_hover_text("Settings").clicked();
            let state = match (open, role) {
                (Some(open), _) if open.aside == Some(SkipReason::Unplaced) => "skipped".into(),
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
                if arrow_clicked || name.clicked() {
                    *expanded = Some(id).filter(|_| *expanded != Some(id));
                }
            });
        });
    });
    if line.response.dnd_hover_payload::<LayerId>().is_some() {
        ui.painter().rect_stroke(line.response.rect, 3.0, ui.visuals().selection.stroke, egui::StrokeKind::Inside);
    }
    edit.or(line.response.dnd_release_payload::<LayerId>().map(|moved| Edit::MoveLayer { layer: *moved, onto: id }))
}

/// The layer's warnings and settings. They are chosen by how the layer was last opened, so they stay visible while
/// a changed setting makes the layer reopen.
fn show_settings(
    ui: &mut egui::Ui,
    layer: &mut Layer,
    open: &OpenLayer,
    opened: &LoadedLayers,
    is_expanded: bool,
) -> Option<LayerAction> {
    let site = opened.site.as_deref();
    let vectors = site.and_then(|site| site.vector_layer(layer.id));
    let model = site.and_then(|site| site.model(layer.id));
    let indent = egui::Frame::new().inner_margin(egui::Margin { left: 8, ..Default::default() });
    let contents = |ui: &mut egui::Ui| {
        let can_zoom = is_expanded && layer.visible && open.source.is_ok() && open.aside.is_none();
        let zoom = (can_zoom && ui.button("Zoom to layer").clicked()).then_some(LayerAction::Zoom);
        let general_action = show_problems(ui, layer, open, opened).or(zoom);
        let settings_action = match (&open.source, vectors, model) {
            (Ok(Source::Table(table)), Some(vectors), _) if is_expanded => {
                style::show(ui, &mut layer.style, table, vectors)
            }
            (_, _, Some(model)) if is_expanded => model::show(ui, layer, model),
            (Ok(Source::Raster(mosaic)), ..) if open.aside != Some(SkipReason::Unplaced) => {
                raster::show(ui, layer, mosaic, opened, is_expanded);
                None
            }
            _ => None,
        };
        if is_expanded || matches!(open.source, Err(Error::Unsettled { .. })) {
            source::show(ui, layer, open);
        }
        general_action.or(settings_action)
    };
    indent.show(ui, contents).inner
}

/// The layer's warnings and errors, with buttons that resolve them.
fn show_problems(ui: &mut egui::Ui, layer: &mut Layer, open: &OpenLayer, opened: &LoadedLayers) -> Option<LayerAction> {
    for warning in opened.warnings(open) {
        // Remove the layer's prefix from setting keys, because the panel has a control for each setting.
        let warning = theme::capitalize(warning.replace(&format!("{}.", layer.key()), ""));
        ui.label(RichText::new(format!("⚠ {warning}")).small().color(ui.visuals().warn_fg_color));
    }
    if let Some(hint) = open.void_hint().filter(|hint| ui.button(format!("Treat {} as no data", hint.value)).clicked())
    {
        layer.nodata = Some(hint.value);
    }
    match (&open.source, open.aside) {
        (Err(error), _) => {
            let cause = error.to_string().replacen(&format!("{}: ", layer.path.display()), "", 1);
            let cause = theme::capitalize(cause.replace(&format!("{}.", layer.key()), ""));
            ui.label(RichText::new(cause).small().color(ui.visuals().error_fg_color));
            let buttons = [("Try again", LayerAction::Reopen), ("Relink…", LayerAction::Relink)];
            let clicked =
                ui.horizontal(|ui| buttons.map(|(label, request)| ui.button(label).clicked().then_some(request)));
            clicked.inner.into_iter().flatten().next()
        }
        (_, Some(SkipReason::Behind(shown))) => {
            let name = &opened.layer(shown)?.layer.name;
            ui.button(format!("Show in place of {name}")).clicked().then_some(LayerAction::ReplaceDem(shown))
        }
        _ => None,
    }
}
