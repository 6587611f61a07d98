//! The "How it is read" section of a layer: what Escarp assumed about the file and why, and controls to override that.

use eframe::egui::{self, RichText};
use escarp_core::Severity;
use escarp_core::location::{has_format, is_url, is_web_map};
use escarp_data::site::OpenLayer;
use escarp_data::source::{MODEL_EXTENSIONS, VECTOR_EXTENSIONS};
use escarp_data::space::Crs;
use escarp_scene::{Layer, Role};

use super::problems::diagnostic_text;
use crate::window::context::PanelContext;
use crate::window::fields::{self, combo_box_value, parsed_field, text_field, unit_combo_box};

/// Shows the layer's notes, and below them `settings`. The section of a layer that has failed cannot be closed.
pub fn show(ui: &mut egui::Ui, open_layer: &OpenLayer, context: &PanelContext, settings: impl FnOnce(&mut egui::Ui)) {
    let header = egui::CollapsingHeader::new("How it is read").open(open_layer.failure().map(|_| true));
    header.default_open(open_layer.mosaic().is_some()).show_unindented(ui, |ui| {
        let diagnostics = context.session.loaded().diagnostics(open_layer);
        for note in diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Note) {
            ui.label(RichText::new(diagnostic_text(note, open_layer.entry())).small().weak());
        }
        settings(ui);
    });
}

/// A grid that records the key of each setting for which it shows a row.
struct SettingRows<'a> {
    ui: &'a mut egui::Ui,
    keys: Vec<&'static str>,
}

impl SettingRows<'_> {
    fn add(&mut self, key: &'static str, label: &str, contents: impl FnOnce(&mut egui::Ui)) {
        self.keys.push(key);
        fields::row(self.ui, label, contents);
    }
}

/// The settings that override how a raster, vector or model file is read. Returns the keys of those that it shows.
pub fn show_overrides(ui: &mut egui::Ui, layer: &mut Layer, open_layer: &OpenLayer) -> Vec<&'static str> {
    egui::Grid::new("source")
        .num_columns(2)
        .min_col_width(62.0)
        .show(ui, |ui| override_rows(ui, layer, open_layer))
        .inner
}

fn override_rows(ui: &mut egui::Ui, layer: &mut Layer, open_layer: &OpenLayer) -> Vec<&'static str> {
    // The label is cached, because making it parses the CRS, which is too slow to do on every frame.
    let cached_label =
        |crs: &Crs| ui.data_mut(|data| data.get_temp_mut_or_insert_with(egui::Id::unique(crs), || crs.label()).clone());
    let crs = open_layer.info().and_then(|info| info.crs.as_ref()).map(cached_label);
    let mut rows = SettingRows { ui, keys: Vec::new() };
    let has_columns = has_format(&layer.path, &["csv", "tsv", "psv", "txt", "xyz", "xlsx", "xlsm", "xls", "ods"])
        || (open_layer.kind_name() == Some("vector") && (layer.x_field.is_some() || open_layer.failure().is_some()));
    let is_table = open_layer.kind_name() == Some("vector") || has_format(&layer.path, &VECTOR_EXTENSIONS);
    let is_model = has_format(&layer.path, &MODEL_EXTENSIONS);
    // Whether the file holds geometry and no raster bands. Such a file can be elevation, but not imagery.
    let is_geometry = (is_table || is_model) && open_layer.mosaic().is_none_or(|mosaic| mosaic.traits.band_count == 0);
    let roles = [(None, "Automatic"), (Some(Role::Elevation), "Elevation"), (Some(Role::Imagery), "Imagery")];
    rows.add("role", "Role", |ui| combo_box_value(ui, &mut layer.role, &roles[..if is_geometry { 2 } else { 3 }]));
    rows.add("crs", "CRS", |ui| text_field(ui, &mut layer.crs, crs.as_deref().unwrap_or("EPSG:…")));
    let optional_number_field = |ui: &mut egui::Ui, setting: &mut Option<f64>, is_allowed: &dyn Fn(&f64) -> bool| {
        let current_text = setting.map(|value| value.to_string());
        parsed_field(ui, setting, current_text, "Automatic", |text| text.parse().ok().filter(is_allowed));
    };
    let is_dem = open_layer.role().or(layer.role) == Some(Role::Elevation);
    if is_model && is_dem {
        rows.add("unit", "Unit", |ui| unit_combo_box(ui, &mut layer.unit));
    } else if is_dem || is_table {
        rows.add("height_unit", "Height unit", |ui| unit_combo_box(ui, &mut layer.height_unit));
    }
    if is_geometry && is_dem {
        rows.add("cell_size_m", "Cell size, m", |ui| {
            optional_number_field(ui, &mut layer.cell_size_m, &|size| Layer::CELL_SIZE_M.contains(size))
        });
        if is_table {
            rows.add("height_field", "Height field", |ui| text_field(ui, &mut layer.style.height_field, "Automatic"));
        }
    }
    if is_dem {
        rows.add("height_scale", "Scale", |ui| {
            optional_number_field(ui, &mut layer.height_scale, &|scale| Layer::HEIGHT_SCALE.contains(scale))
        });
        rows.add("height_offset", "Offset", |ui| {
            optional_number_field(ui, &mut layer.height_offset, &|offset| Layer::HEIGHT_OFFSET.contains(offset))
        });
        if open_layer.mosaic().is_some_and(|mosaic| mosaic.traits.band_count > 1) {
            let current_text = layer.bands.as_ref().and_then(|bands| bands.first()).map(usize::to_string);
            rows.add("bands", "Band", |ui| {
                parsed_field(ui, &mut layer.bands, current_text, "1", |text| Some(vec![text.parse().ok()?]));
            });
        }
    }
    if is_web_map(&layer.path) {
        let current_text = layer.max_zoom.map(|zoom| zoom.to_string());
        let is_valid_zoom = |zoom: &u8| Layer::ZOOM.contains(&f64::from(*zoom));
        rows.add("max_zoom", "Finest zoom", |ui| {
            parsed_field(ui, &mut layer.max_zoom, current_text, "19", |text| text.parse().ok().filter(is_valid_zoom));
        });
    } else if is_dem || !is_geometry {
        rows.add("nodata", "No data", |ui| optional_number_field(ui, &mut layer.nodata, &|_| true));
    }
    if has_format(&layer.path, &["shp", "csv", "tsv", "txt"]) {
        rows.add("encoding", "Encoding", |ui| text_field(ui, &mut layer.encoding, "Automatic"));
    }
    if has_columns {
        rows.add("x_field", "X column", |ui| text_field(ui, &mut layer.x_field, "Automatic"));
        rows.add("y_field", "Y column", |ui| text_field(ui, &mut layer.y_field, "Automatic"));
    }
    if has_format(&layer.path, &["nc", "nc4", "h5", "hdf", "he5"]) || (open_layer.failure().is_some() && !is_geometry) {
        rows.add("variable", "Variable", |ui| text_field(ui, &mut layer.variable, "Automatic"));
    }
    if is_url(&layer.path) || open_layer.attribution().is_some() {
        rows.add("attribution", "Credit", |ui| {
            text_field(ui, &mut layer.attribution, open_layer.attribution().unwrap_or_default())
        });
    }
    rows.keys
}
