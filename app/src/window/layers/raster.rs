//! The settings of a raster layer: a DEM or imagery.

use eframe::egui::{self, DragValue};
use escarp_data::source::{GeorefStatus, Mosaic};
use escarp_data::vector::Legend;
use escarp_scene::{Layer, LayerEntry, LayerId, Palette, Role, Style};

use super::dem_names;
use super::style::show_legend;
use crate::window::context::PanelContext;
use crate::window::fields::{
    PALETTES, combo_box, combo_box_value, drag_value, number_field, number_field_on_release, parsed_field,
    reset_button, row,
};

pub fn show(ui: &mut egui::Ui, entry: &mut LayerEntry, mosaic: &Mosaic, is_expanded: bool, context: &PanelContext) {
    let is_dem = mosaic.main().role() == Role::Elevation;
    if is_dem && mosaic.position == GeorefStatus::Bare {
        ui.horizontal(|ui| {
            number_field_on_release(ui, &mut entry.cell_size_m, 1.0, Layer::CELL_SIZE_M, " m cells")
                .on_hover_text("The width of one pixel on the ground");
            number_field_on_release(ui, &mut entry.height_scale, 1.0, Layer::HEIGHT_SCALE, " m a unit")
                .on_hover_text("The height of one step of the pixels' values");
        });
    }
    if is_expanded {
        let grid = egui::Grid::new("raster").num_columns(2).min_col_width(62.0);
        grid.show(ui, |ui| if is_dem { void_rows(ui, entry, context) } else { imagery_rows(ui, entry, mosaic) });
    }
    show_ramp(ui, entry, mosaic);
}

/// Like [`show`], for a layer whose pixels are made by its server.
pub fn show_served(
    ui: &mut egui::Ui,
    entry: &mut LayerEntry,
    mosaic: &Mosaic,
    is_expanded: bool,
    context: &PanelContext,
) {
    if is_expanded {
        let is_dem = mosaic.main().role() == Role::Elevation;
        let grid = egui::Grid::new("raster").num_columns(2).min_col_width(62.0);
        grid.show(ui, |ui| if is_dem { void_rows(ui, entry, context) } else { opacity_row(ui, entry) });
    }
    show_ramp(ui, entry, mosaic);
}

fn show_ramp(ui: &mut egui::Ui, layer: &Layer, mosaic: &Mosaic) {
    let ramp = layer.ramp.filter(|palette| *palette != Palette::Categories);
    if let Some((palette, [low, high])) = ramp.zip(mosaic.traits.stretch) {
        show_legend(ui, &Legend::Ramp { palette, low: low.into(), high: high.into() });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum VoidFill {
    None,
    Interpolated,
    FromDem(LayerId),
}

/// The rows that choose how a DEM's voids are filled.
fn void_rows(ui: &mut egui::Ui, entry: &mut LayerEntry, context: &PanelContext) {
    let other_dems = dem_names(entry.fill_from, context).into_iter().filter(|&(id, _)| id != entry.id);
    let dem_options: Vec<_> = other_dems.map(|(id, name)| (VoidFill::FromDem(id), format!("From {name}"))).collect();
    let mut options = vec![(VoidFill::None, "Left as holes"), (VoidFill::Interpolated, "Interpolated")];
    options.extend(dem_options.iter().map(|(option, label)| (*option, label.as_str())));
    let current = match entry.fill_from {
        Some(id) => VoidFill::FromDem(id),
        None if entry.fill_voids == Some(true) => VoidFill::Interpolated,
        None => VoidFill::None,
    };
    row(ui, "Voids", |ui| {
        if let Some(chosen) = combo_box(ui, &current, &options).filter(|&chosen| chosen != current) {
            entry.fill_voids = (chosen == VoidFill::Interpolated).then_some(true);
            entry.fill_from = if let VoidFill::FromDem(id) = chosen { Some(id) } else { None };
        }
    });
    if current != VoidFill::None {
        let mut is_marked = entry.mark_fill != Some(false);
        row(ui, "", |ui| {
            if ui.checkbox(&mut is_marked, "Tint what is filled").changed() {
                entry.mark_fill = (!is_marked).then_some(false);
            }
        });
    }
}

fn opacity_row(ui: &mut egui::Ui, layer: &mut Layer) {
    row(ui, "Opacity", |ui| _ = number_field(ui, &mut layer.style.opacity, 1.0, Style::OPACITY, ""));
}

fn imagery_rows(ui: &mut egui::Ui, layer: &mut Layer, mosaic: &Mosaic) {
    let traits = &mosaic.traits;
    opacity_row(ui, layer);
    let ramps: Vec<_> =
        [(None, "None")].into_iter().chain(PALETTES.map(|(palette, name)| (Some(palette), name))).collect();
    row(ui, "Ramp", |ui| combo_box_value(ui, &mut layer.ramp, &ramps));
    if traits.band_count > 1 {
        row(ui, if layer.ramp.is_some() { "Band" } else { "Bands" }, |ui| {
            let mut bands = layer.bands.clone().unwrap_or(traits.bands.clone());
            bands.resize(if layer.ramp.is_some() { 1 } else { 3 }, bands.first().copied().unwrap_or(1));
            let mut has_changed = false;
            for band in &mut bands {
                has_changed |= drag_value(ui, DragValue::new(band).range(1..=traits.band_count).speed(0.02)).changed();
            }
            if has_changed {
                layer.bands = Some(bands);
            }
            reset_button(ui, &mut layer.bands);
        });
        let alpha_options = [(None, "Automatic"), (Some(true), "Is opacity"), (Some(false), "Is not opacity")];
        row(ui, "Last band", |ui| combo_box_value(ui, &mut layer.alpha, &alpha_options));
    }
    row(ui, "Stretch", |ui| {
        let [low, high] = traits.stretch.unwrap_or([0.0, 255.0]);
        let current_text = layer.stretch.map(|[low, high]| format!("{low} to {high}"));
        parsed_field(ui, &mut layer.stretch, current_text, &format!("{low} to {high}"), |text| {
            let (low, high) = text.split_once("to")?;
            Some([low.trim().parse().ok()?, high.trim().parse().ok()?])
        });
    });
}
