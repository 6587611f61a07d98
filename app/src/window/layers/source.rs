//! The "How it is read" section of a layer: what Escarp assumed about the file and why, and controls to override that.

use eframe::egui::{self, RichText};
use escarp_data::scene::{Layer, Role};
use escarp_data::site::OpenLayer;
use escarp_data::source::{MODEL_EXTENSIONS, Source, VECTOR_EXTENSIONS, has_extension, is_url, is_web_map};
use escarp_data::space::Crs;

use crate::window::fields::{combo_box_value, parsed_field, row, text_field, unit_combo_box};
use crate::window::theme::capitalize;

pub fn show(ui: &mut egui::Ui, layer: &mut Layer, open: &OpenLayer) {
    let header = egui::CollapsingHeader::new("How it is read").open(open.source.is_err().then_some(true));
    header.default_open(open.mosaic().is_some()).show_unindented(ui, |ui| {
        for note in &open.findings.notes {
            ui.label(RichText::new(capitalize(note.clone())).small().weak());
        }
        egui::Grid::new("source").num_columns(2).min_col_width(62.0).show(ui, |ui| override_rows(ui, layer, open));
    });
}

fn override_rows(ui: &mut egui::Ui, layer: &mut Layer, open: &OpenLayer) {
    let is_table = has_extension(&layer.path, &VECTOR_EXTENSIONS);
    let is_model = has_extension(&layer.path, &MODEL_EXTENSIONS);
    // Whether the file holds geometry and no raster bands. Such a file can be elevation, but not imagery.
    let is_geometry = (is_table || is_model) && open.mosaic().is_none_or(|mosaic| mosaic.traits.band_count == 0);
    let roles = [(None, "Automatic"), (Some(Role::Elevation), "Elevation"), (Some(Role::Imagery), "Imagery")];
    row(ui, "Role", |ui| combo_box_value(ui, &mut layer.role, &roles[..if is_geometry { 2 } else { 3 }]));
    // The label is cached, because making it parses the CRS, which is too slow to do on every frame.
    let cached_label =
        |crs: &Crs| ui.data_mut(|data| data.get_temp_mut_or_insert_with(egui::Id::unique(crs), || crs.label()).clone());
    let crs = open.source.as_ref().ok().and_then(Source::crs).map(cached_label);
    row(ui, "CRS", |ui| text_field(ui, &mut layer.crs, crs.as_deref().unwrap_or("EPSG:…")));
    let number = |ui: &mut egui::Ui, setting: &mut Option<f64>, is_allowed: &dyn Fn(&f64) -> bool| {
        let current_text = setting.map(|value| value.to_string());
        parsed_field(ui, setting, current_text, "Automatic", |text| text.parse().ok().filter(is_allowed));
    };
    let is_dem = open.role().or(layer.role) == Some(Role::Elevation);
    if is_model && is_dem {
        row(ui, "Unit", |ui| unit_combo_box(ui, &mut layer.unit));
    } else if is_dem || is_table {
        row(ui, "Height unit", |ui| unit_combo_box(ui, &mut layer.height_unit));
    }
    if is_geometry && is_dem {
        row(ui, "Cell size, m", |ui| number(ui, &mut layer.cell_size_m, &|size| Layer::CELL_SIZE_M.contains(size)));
        if is_table {
            row(ui, "Height field", |ui| text_field(ui, &mut layer.style.height_field, "Automatic"));
        }
    }
    if is_dem {
        row(ui, "Scale", |ui| number(ui, &mut layer.height_scale, &|scale| Layer::HEIGHT_SCALE.contains(scale)));
        row(ui, "Offset", |ui| number(ui, &mut layer.height_offset, &|offset| Layer::HEIGHT_OFFSET.contains(offset)));
        if open.mosaic().is_some_and(|mosaic| mosaic.traits.band_count > 1) {
            let current_text = layer.bands.as_ref().and_then(|bands| bands.first()).map(usize::to_string);
            row(ui, "Band", |ui| {
                parsed_field(ui, &mut layer.bands, current_text, "1", |text| Some(vec![text.parse().ok()?]));
            });
        }
    }
    if is_web_map(&layer.path) {
        let current_text = layer.max_zoom.map(|zoom| zoom.to_string());
        let is_valid_zoom = |zoom: &u8| Layer::ZOOM.contains(&f64::from(*zoom));
        row(ui, "Finest zoom", |ui| {
            parsed_field(ui, &mut layer.max_zoom, current_text, "19", |text| text.parse().ok().filter(is_valid_zoom));
        });
    } else if is_dem || !is_geometry {
        row(ui, "No data", |ui| number(ui, &mut layer.nodata, &|_| true));
    }
    if has_extension(&layer.path, &["shp", "csv", "tsv", "txt"]) {
        row(ui, "Encoding", |ui| text_field(ui, &mut layer.encoding, "Automatic"));
    }
    if has_extension(&layer.path, &["csv", "tsv", "txt"]) {
        row(ui, "X column", |ui| text_field(ui, &mut layer.x_field, "Automatic"));
        row(ui, "Y column", |ui| text_field(ui, &mut layer.y_field, "Automatic"));
    }
    if has_extension(&layer.path, &["nc", "nc4", "h5", "hdf", "he5"]) || (open.source.is_err() && !is_geometry) {
        row(ui, "Variable", |ui| text_field(ui, &mut layer.variable, "Automatic"));
    }
    if is_url(&layer.path) || open.attribution().is_some() {
        row(ui, "Credit", |ui| text_field(ui, &mut layer.attribution, open.attribution().unwrap_or_default()));
    }
}
