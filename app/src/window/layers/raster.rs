//! The settings of a raster layer: a DEM or imagery.

use eframe::egui::{self, DragValue};
use escarp_data::scene::{Layer, Palette, Role, Style};
use escarp_data::site::LoadedLayers;
use escarp_data::source::{GeorefStatus, Mosaic};
use escarp_data::vector::Legend;

use super::style::show_legend;
use crate::window::fields::{
    PALETTES, combo_box, combo_box_value, number_field_on_release, parsed_field, reset_button, row,
};

pub fn show(ui: &mut egui::Ui, layer: &mut Layer, mosaic: &Mosaic, opened: &LoadedLayers, is_expanded: bool) {
    let is_dem = mosaic.main().role() == Role::Elevation;
    if is_dem && mosaic.position == GeorefStatus::Bare {
        ui.horizontal(|ui| {
            number_field_on_release(ui, &mut layer.cell_size_m, 1.0, Layer::CELL_SIZE_M, " m cells")
                .on_hover_text("The width of one pixel on the ground");
            number_field_on_release(ui, &mut layer.height_scale, 1.0, Layer::HEIGHT_SCALE, " m a unit")
                .on_hover_text("The height of one step of the pixels' values");
        });
    }
    if is_expanded {
        let grid = egui::Grid::new("raster").num_columns(2).min_col_width(62.0);
        grid.show(ui, |ui| if is_dem { void_rows(ui, layer, opened) } else { imagery_rows(ui, layer, mosaic) });
    }
    let ramp = layer.ramp.filter(|palette| *palette != Palette::Categories);
    if let Some((palette, [low, high])) = ramp.zip(mosaic.traits.stretch) {
        show_legend(ui, &Legend::Ramp { palette, low: low.into(), high: high.into() });
    }
}

/// The rows that choose how a DEM's voids are filled. Each option is a pair: whether to interpolate, and the name of
/// the DEM to fill from.
fn void_rows(ui: &mut egui::Ui, layer: &mut Layer, opened: &LoadedLayers) {
    let other_dems =
        opened.layers.iter().filter(|open| open.layer.id != layer.id && open.role() == Some(Role::Elevation));
    let dem_options: Vec<_> =
        other_dems.map(|dem| ((false, Some(dem.layer.name.clone())), format!("From {}", dem.layer.name))).collect();
    let mut options = vec![((false, None), "Left as holes"), ((true, None), "Interpolated")];
    options.extend(dem_options.iter().map(|(option, label)| (option.clone(), label.as_str())));
    let current = (layer.fill_voids == Some(true) && layer.fill_from.is_none(), layer.fill_from.clone());
    row(ui, "Voids", |ui| {
        if let Some((interpolate, fill_from)) = combo_box(ui, &current, &options) {
            layer.fill_voids = interpolate.then_some(true);
            layer.fill_from = fill_from;
        }
    });
    if current != (false, None) {
        let mut is_marked = layer.mark_fill != Some(false);
        row(ui, "", |ui| _ = ui.checkbox(&mut is_marked, "Tint what is filled"));
        layer.mark_fill = (!is_marked).then_some(false);
    }
}

fn imagery_rows(ui: &mut egui::Ui, layer: &mut Layer, mosaic: &Mosaic) {
    let traits = &mosaic.traits;
    row(ui, "Opacity", |ui| _ = number_field_on_release(ui, &mut layer.style.opacity, 1.0, Style::OPACITY, ""));
    let ramps: Vec<_> =
        [(None, "None")].into_iter().chain(PALETTES.map(|(palette, name)| (Some(palette), name))).collect();
    row(ui, "Ramp", |ui| combo_box_value(ui, &mut layer.ramp, &ramps));
    if traits.band_count > 1 {
        row(ui, if layer.ramp.is_some() { "Band" } else { "Bands" }, |ui| {
            let mut bands = layer.bands.clone().unwrap_or(traits.bands.clone());
            bands.resize(if layer.ramp.is_some() { 1 } else { 3 }, bands.first().copied().unwrap_or(1));
            let mut has_changed = false;
            for band in &mut bands {
                has_changed |= ui.add(DragValue::new(band).range(1..=traits.band_count).speed(0.02)).changed();
            }
            if has_changed {
                layer.bands = Some(bands);
            }
            reset_button(ui, &mut layer.bands);
        });
        let alphas = [(None, "Automatic"), (Some(true), "Is opacity"), (Some(false), "Is not opacity")];
        row(ui, "Last band", |ui| combo_box_value(ui, &mut layer.alpha, &alphas));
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
