//! The style settings of a vector layer, and its legend.

use eframe::egui::{self, Sense};
use escarp_data::source::Table;
use escarp_data::vector::{Legend, ResolvedStyle, VectorLayer};
use escarp_scene::{Altitude, Palette, Style, Symbol};

use crate::window::actions::{Action, Actions};
use crate::window::fields::{
    PALETTES, attribute_combo_box, color_field, combo_box, combo_box_value, number_field, reset_button, row,
};
use crate::window::file_dialogs::FileDialogPurpose;
use crate::window::theme;

const MAX_LEGEND_ROWS: usize = 12;

/// Without `has_file`, the layer is another person's, and cannot be given a model from this computer.
pub fn show(
    ui: &mut egui::Ui,
    style: &mut Style,
    table: &Table,
    layer: &VectorLayer,
    has_file: bool,
    actions: &mut Actions,
) {
    let rules = &layer.vectors.rules;
    let is_flat = rules.symbol == Symbol::Flat && rules.symbol_field.is_none();
    egui::Grid::new("style").num_columns(2).min_col_width(62.0).show(ui, |ui| {
        if table.has_points() || table.has_polygons() {
            row(ui, "Draw as", |ui| symbol_combo_box(ui, style, table, layer, has_file, actions));
        }
        if !style.water {
            row(ui, "Colour", |ui| {
                color_field(ui, &mut style.color, layer.color);
                if is_flat {
                    number_field(ui, &mut style.opacity, 1.0, Style::OPACITY, "").on_hover_text("Opacity");
                }
            });
            let color_by_index = rules.color_by.map(|(index, _)| index);
            row(ui, "Colour by", |ui| attribute_combo_box(ui, &mut style.color_by, color_by_index, table));
            if let Some((_, current)) = rules.color_by {
                row(ui, "Palette", |ui| palette_combo_box(ui, style, current));
            }
            if is_flat {
                flat_symbol_rows(ui, style, table, layer)
            } else {
                object_rows(ui, style, rules, table)
            }
            altitude_rows(ui, style);
        }
        row(ui, "Label", |ui| attribute_combo_box(ui, &mut style.label, rules.label, table));
        if rules.label.is_some() {
            row(ui, "Label size", |ui| {
                _ = number_field(ui, &mut style.label_px, Style::DEFAULT_LABEL_PX, Style::LABEL_PX, " px")
            });
        }
    });
    if let Some(legend) = layer.vectors.primitive_index_if_built().and_then(|index| index.legend.as_ref()) {
        show_legend(ui, legend);
    }
}

/// The "Draw as" combo box. Each option is a pair: the symbol, and whether the layer is drawn as water.
fn symbol_combo_box(
    ui: &mut egui::Ui,
    style: &mut Style,
    table: &Table,
    layer: &VectorLayer,
    has_file: bool,
    actions: &mut Actions,
) {
    let rules = &layer.vectors.rules;
    let point_options = [
        (Symbol::Flat, "Dots"),
        (Symbol::Building, "Boxes"),
        (Symbol::Tree, "Trees"),
        (Symbol::Conifer, "Conifers"),
        (Symbol::Model, "A model…"),
    ];
    let polygon_options =
        [((Symbol::Flat, false), "Fills"), ((Symbol::Building, false), "Buildings"), ((Symbol::Flat, true), "Water")];
    let options = if table.has_points() {
        point_options.map(|(symbol, name)| ((symbol, false), name)).to_vec()
    } else {
        polygon_options.to_vec()
    };
    let options: Vec<_> = options
        .into_iter()
        .filter(|((symbol, _), _)| has_file || *symbol != Symbol::Model || rules.symbol == Symbol::Model)
        .map(|(option, name)| (Some(option), name))
        .chain(rules.symbol_field.map(|_| (None, "As a field says")))
        .collect();
    let current = rules.symbol_field.is_none().then_some((rules.symbol, style.water));
    match combo_box(ui, &current, &options).flatten() {
        Some((Symbol::Model, _)) if !has_file => {}
        Some((Symbol::Model, _)) => actions.push(Action::ChooseFile(FileDialogPurpose::Symbol(layer.id))),
        Some((symbol, water)) => {
            style.symbol = Some(symbol);
            style.water = water;
            style.model = None;
            style.symbol_field = None;
        }
        None => {}
    }
}

fn palette_combo_box(ui: &mut egui::Ui, style: &mut Style, current: Palette) {
    style.palette = combo_box(ui, &current, &PALETTES).or(style.palette);
}

/// The rows for features that are drawn as dots, lines and fills.
fn flat_symbol_rows(ui: &mut egui::Ui, style: &mut Style, table: &Table, layer: &VectorLayer) {
    if table.has_points() {
        row(ui, "Dot size", |ui| {
            _ = number_field(ui, &mut style.point_px, Style::DEFAULT_POINT_PX, Style::WIDTH_PX, " px")
        });
    }
    if table.has_polygons() {
        let fill_opacity = style.fill_opacity_or_default();
        row(ui, "Fill", |ui| {
            color_field(ui, &mut style.fill_color, layer.color);
            number_field(ui, &mut style.fill_opacity, fill_opacity, Style::OPACITY, "")
                .on_hover_text("The fill's opacity");
        });
    }
    if table.has_lines() || table.has_polygons() {
        row(ui, "Width", |ui| {
            let is_metres = style.width_m.is_some();
            match is_metres {
                true => number_field(ui, &mut style.width_m, 5.0, Style::WIDTH_M, " m"),
                false => number_field(ui, &mut style.width_px, Style::DEFAULT_WIDTH_PX, Style::WIDTH_PX, " px"),
            };
            if ui.selectable_label(is_metres, "m").on_hover_text("A width on the ground, in metres").clicked() {
                style.width_m = (!is_metres).then_some(5.0);
            }
        });
        row(ui, "Dashes", |ui| _ = number_field(ui, &mut style.dash_px, 0.0, Style::DASH_PX, " px"));
    }
}

/// The rows for features that are drawn as 3D objects.
fn object_rows(ui: &mut egui::Ui, style: &mut Style, rules: &ResolvedStyle, table: &Table) {
    row(ui, "Height from", |ui| attribute_combo_box(ui, &mut style.height_field, rules.height_field, table));
    if rules.height_field.is_some() {
        row(ui, "Times", |ui| {
            _ = number_field(ui, &mut style.height_factor, 1.0, Style::HEIGHT_FACTOR, " m")
                .on_hover_text("Metres for each unit of the field")
        });
    }
    row(ui, if rules.height_field.is_some() { "If empty" } else { "Height" }, |ui| {
        if style.height_m.is_some() {
            number_field(ui, &mut style.height_m, 10.0, Style::HEIGHT_M, " m");
            reset_button(ui, &mut style.height_m);
        } else if ui.button("Nominal").on_hover_text("A usual height for the symbol. Click to set another").clicked() {
            style.height_m = Some(10.0);
        }
    });
    if table.has_points() {
        row(ui, "Heading from", |ui| attribute_combo_box(ui, &mut style.heading_field, rules.heading_field, table));
    }
}

pub fn altitude_rows(ui: &mut egui::Ui, style: &mut Style) {
    let altitudes = [
        (None, "Automatic"),
        (Some(Altitude::Draped), "Draped"),
        (Some(Altitude::AboveGround), "Above ground"),
        (Some(Altitude::Absolute), "Its own Z"),
    ];
    row(ui, "Altitude", |ui| combo_box_value(ui, &mut style.altitude, &altitudes));
    if style.altitude.is_some_and(|altitude| altitude != Altitude::Draped) {
        row(ui, "Offset", |ui| _ = number_field(ui, &mut style.offset_m, 0.0, Style::OFFSET_M, " m"));
    }
}

pub fn show_legend(ui: &mut egui::Ui, legend: &Legend) {
    let rows = legend.rows();
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().interact_size.y = 16.0;
        for &(rgb, ref value) in rows.iter().take(MAX_LEGEND_ROWS) {
            ui.horizontal(|ui| {
                let (swatch, _) = ui.allocate_exact_size(egui::vec2(22.0, 13.0), Sense::hover());
                ui.painter().rect_filled(swatch, 2.0, theme::color(rgb));
                ui.add(egui::Label::new(value).truncate());
            });
        }
        if rows.len() > MAX_LEGEND_ROWS {
            ui.weak("and more");
        }
    });
}
