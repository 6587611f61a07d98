//! Finds and opens the tables of a vector file. CSV files and damaged shapefiles are read through a temporary copy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use escarp_core::location::has_extension;
use escarp_core::{Diagnostic, Error, Progress, Result};
use escarp_scene::Layer;
use gdal::vector::{LayerAccess, OwnedLayer};
use gdal::{Dataset, DatasetOptions, GdalOpenFlags};
use tempfile::TempDir;

use super::dbf::{TruncatedDbf, code_page};
use super::header;
use super::shx::copy_with_index;
use super::spreadsheet::{self, ConvertedCsv};
use crate::driver::{self, DriverError};
use crate::source::archive;
use crate::source::remote::RemoteEndpoint;

/// What is needed to open one table with OGR.
#[derive(Clone, Default)]
pub struct TableLocator {
    /// The table's name, made unique within its file.
    pub name: String,
    /// Whether the table is a CSV file whose coordinate columns are named as longitude and latitude.
    pub is_in_degrees: bool,
    /// Whether the table is a CSV file with X and Y columns.
    pub has_only_points: bool,
    pub diagnostics: Vec<Diagnostic>,
    gdal_path: PathBuf,
    open_options: Vec<String>,
    /// The index of the OGR layer in the dataset.
    layer_index: usize,
    /// The temporary folder of the converted or repaired copy, if the user's file cannot be read directly.
    temp_folder: Option<Arc<TempDir>>,
}

impl TableLocator {
    /// Finds the tables that have a geometry field. If there are several, those with no geometries are left out.
    pub fn find_all(layer: &Layer, progress: &Progress) -> Result<Vec<Self>> {
        let path = &layer.path;
        let mut template = Self { gdal_path: archive::to_gdal_path(path), ..Self::default() };
        if spreadsheet::is_csv(path) {
            let folder = template.create_temp_folder(path)?;
            let ConvertedCsv { file, is_in_degrees, has_only_points, diagnostics } =
                spreadsheet::convert(layer, &folder, progress)?;
            template = Self {
                gdal_path: format!("CSV:{}", file.display()).into(),
                open_options: spreadsheet::OPEN_OPTIONS.map(String::from).into(),
                is_in_degrees,
                has_only_points,
                diagnostics,
                ..template
            };
        } else if has_extension(path, &["shp"]) {
            let layer_encoding = layer.encoding.as_ref().map(|_| header::encoding(layer)).transpose()?;
            let encoding = layer_encoding.map(|encoding| encoding.name().into()).or_else(|| code_page(path));
            template.open_options.extend(encoding.map(|name| format!("ENCODING={name}")));
            let truncated_dbf = TruncatedDbf::detect(path);
            if truncated_dbf.is_some() || template.open_dataset(path).is_err() {
                let folder = template.create_temp_folder(path)?;
                let copy = copy_with_index(path, &folder);
                let copy = copy.and_then(|copy| truncated_dbf.iter().try_for_each(|dbf| dbf.pad(&copy)).map(|()| copy));
                // If the repair fails, the original file is opened again below, which reports its error.
                template.gdal_path = copy.unwrap_or(template.gdal_path);
                template.diagnostics.extend(truncated_dbf.map(|dbf| dbf.warning()));
            }
        }
        let dataset = template.open_dataset(path)?;
        let is_wanted = |(_, ogr_layer): &(usize, gdal::vector::Layer)| {
            // In a GPX file, `track_points` and `route_points` repeat the vertices of the tracks and routes.
            let repeats_a_line = has_extension(path, &["gpx"]) && ogr_layer.name().ends_with("_points");
            ogr_layer.defn().geom_fields().next().is_some() && !repeats_a_line
        };
        let mut ogr_layers: Vec<_> = dataset.layers().enumerate().filter(is_wanted).collect();
        if ogr_layers.len() > 1 {
            let has_geometry = |feature: gdal::vector::Feature| {
                feature.geometry().is_some_and(|geometry| geometry.has_gdal_ptr() && !geometry.is_empty())
            };
            ogr_layers.retain_mut(|(_, ogr_layer)| ogr_layer.features().any(has_geometry));
        }
        let mut tables: Vec<Self> = Vec::new();
        for (layer_index, ogr_layer) in ogr_layers {
            let base_name = ogr_layer.name();
            let mut names =
                (1..).map(|number| if number == 1 { base_name.clone() } else { format!("{base_name} {number}") });
            let name = names.find(|name| tables.iter().all(|other| other.name != *name)).unwrap_or_default();
            tables.push(Self { name, layer_index, ..template.clone() });
        }
        Ok(tables)
    }

    /// Opens the table. `path` is the user's original file, to which errors refer.
    pub fn open(&self, path: &Path) -> Result<OwnedLayer> {
        self.open_dataset(path)?
            .into_layer(self.layer_index)
            .map_err(|error| Error::file(path, DriverError::from(error)))
    }

    fn create_temp_folder(&mut self, path: &Path) -> Result<PathBuf> {
        let folder = tempfile::tempdir()
            .map_err(|error| Error::file(path, format!("a working copy cannot be made: {error}")))?;
        Ok(self.temp_folder.insert(Arc::new(folder)).path().to_owned())
    }

    fn open_dataset(&self, path: &Path) -> Result<Dataset> {
        driver::initialise();
        let options: Vec<_> = self.open_options.iter().map(String::as_str).collect();
        let open = || {
            let open_flags = GdalOpenFlags::GDAL_OF_VECTOR | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR;
            let options = DatasetOptions { open_flags, open_options: Some(&options), ..Default::default() };
            driver::open_dataset(&self.gdal_path, options).map_err(DriverError::from)
        };
        let unreadable =
            |cause| Error::file(path, format!("it is not a whole vector file; fetch or export it again ({cause})"));
        RemoteEndpoint::for_url(path).map_or_else(|| open().map_err(unreadable), |endpoint| endpoint.with_retries(open))
    }
}
