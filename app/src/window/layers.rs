//! The layer list, topmost first. Drag a name to reorder; hover over it for what the file is.

use eframe::egui::{self, Align, Layout, RichText, Sense};
use escarp_data::scene::{Color, Edit, Layer, LayerId, Role};
use escarp_data::site::OpenLayer;
use escarp_data::source::Source;

use super::theme;
use crate::session::Session;

pub fn show(ui: &mut egui::Ui, session: &mut Session) {
    theme::heading(ui, "Layers");
    let mut rows: Vec<_> = session.scene.layers.iter().map(|layer| (layer, session.opened.layer(layer.id))).collect();
    // Lines always lie on imagery, and imagery on the ground.
    rows.sort_by_key(|(_, open)| open.and_then(OpenLayer::role));
    let show_row = |(layer, open): (&Layer, _)| ui.push_id(layer.id, |ui| row(ui, layer, open)).inner;
    let edits: Vec<_> = rows.into_iter().rev().filter_map(show_row).collect();
    edits.into_iter().for_each(|edit| session.apply(edit));
    if session.scene.layers.is_empty() {
        ui.weak("None yet");
    }
    if session.is_demo {
        ui.label(RichText::new(escarp_data::demo::CREDIT).small().weak());
    }
    ui.separator();
}

fn row(ui: &mut egui::Ui, layer: &Layer, last_opened: Option<&OpenLayer>) -> Option<Edit> {
    let open = last_opened.filter(|open| open.layer.reads_like(layer));
    let role = open.and_then(OpenLayer::role);
    let (mut changed, mut edit) = (layer.clone(), None);
    let line = ui.horizontal(|ui| {
        ui.checkbox(&mut changed.visible, "").on_hover_text("Show this layer");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui
                .add(egui::Button::new(RichText::new("×").size(16.0)).frame(false))
                .on_hover_text("Remove from the scene")
                .clicked()
            {
                edit = Some(Edit::RemoveLayer(layer.id));
            }
            ui.label(RichText::new(role.map_or("opening".into(), |role| role.to_string())).small().weak());
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let name = ui
                    .add(egui::Label::new(&layer.name).truncate().show_tooltip_when_elided(false).sense(Sense::drag()));
                name.on_hover_ui(|ui| describe(ui, layer, open)).dnd_set_drag_payload(layer.id);
            });
        });
    });
    if line.response.dnd_hover_payload::<LayerId>().is_some() {
        ui.painter().rect_stroke(line.response.rect, 3.0, ui.visuals().selection.stroke, egui::StrokeKind::Inside);
    }
    let moved =
        line.response.dnd_release_payload::<LayerId>().map(|moved| Edit::MoveLayer { layer: *moved, onto: layer.id });
    // The controls stay while the layer opens again with what they set.
    match last_opened.map(|open| &open.source) {
        Some(Ok(Source::Shapes(shapes))) => indented(ui, |ui| vector_style(ui, &mut changed, shapes.has_polygons)),
        Some(Ok(Source::Raster(raster))) if raster.is_bare && raster.role() == Role::Elevation => {
            indented(ui, |ui| heightmap_scale(ui, &mut changed));
        }
        _ => {}
    }
    for warning in open.iter().flat_map(|open| &open.warnings) {
        ui.label(RichText::new(format!("⚠ {warning}")).small().color(ui.visuals().warn_fg_color));
    }
    edit.or(moved).or((changed != *layer).then_some(Edit::SetLayer(changed)))
}

fn indented(ui: &mut egui::Ui, contents: impl FnOnce(&mut egui::Ui)) {
    ui.horizontal(|ui| {
        ui.add_space(30.0);
        contents(ui);
    });
}

fn vector_style(ui: &mut egui::Ui, layer: &mut Layer, has_polygons: bool) {
    if !layer.water {
        let Color(mut color) = layer.line_color();
        if ui.color_edit_button_srgb(&mut color).on_hover_text("Line colour").changed() {
            layer.color = Some(Color(color));
        }
        let mut width_px = layer.width_px.unwrap_or(Layer::DEFAULT_WIDTH_PX);
        let width =
            egui::DragValue::new(&mut width_px).range(Layer::WIDTH_PX).speed(0.05).max_decimals(1).suffix(" px");
        if ui.add(width).on_hover_text("Line width").changed() {
            layer.width_px = Some(width_px);
        }
    }
    if has_polygons {
        ui.checkbox(&mut layer.water, "Water").on_hover_text("Draw the polygons as lakes and rivers");
    }
}

/// Each change reads the file afresh, so a value counts only once it has been typed in full.
fn heightmap_scale(ui: &mut egui::Ui, layer: &mut Layer) {
    let fields = [
        (&mut layer.cell_size_m, Layer::CELL_SIZE_M, " m cells", "The width of one pixel on the ground"),
        (&mut layer.height_scale, Layer::HEIGHT_SCALE, " m a unit", "The height of one step of the pixels' values"),
    ];
    for (setting, range, unit, help) in fields {
        let mut value = setting.unwrap_or(1.0);
        let field =
            egui::DragValue::new(&mut value).range(range).speed(0.0).max_decimals(6).update_while_editing(false);
        if ui.add(field.suffix(unit)).on_hover_text(help).changed() {
            *setting = Some(value);
        }
    }
}

fn describe(ui: &mut egui::Ui, layer: &Layer, open: Option<&OpenLayer>) {
    ui.label(layer.path.display().to_string());
    if let Some(Ok(source)) = open.map(|open| &open.source) {
        for fact in source.crs().map(|crs| crs.label()).iter().chain(&source.findings().notes) {
            ui.weak(fact);
        }
    }
}
