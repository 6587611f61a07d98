//! Finding and opening the tables of a vector file, as users really save one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gdal::vector::{LayerAccess, OwnedLayer};
use gdal::{Dataset, DatasetOptions, GdalOpenFlags};
use tempfile::TempDir;

use super::attributes::{Shortfall, code_page};
use super::header;
use super::index::copy_with_index;
use super::spreadsheet::{self, Converted};
use crate::scene::Layer;
use crate::source::archive;
use crate::source::remote::Link;
use crate::source::{Findings, driver, has_extension};
use crate::{Error, Result};

/// Where GDAL finds one table.
#[derive(Clone, Default)]
pub struct Address {
    pub name: String,
    /// Whether its columns are named as longitude and latitude.
    pub is_in_degrees: bool,
    pub has_only_points: bool,
    pub findings: Findings,
    file: PathBuf,
    options: Vec<String>,
    index: usize,
    /// Holds a mended copy, if the user's file cannot be read as it is.
    copy: Option<Arc<TempDir>>,
}

impl Address {
    /// The tables that have shapes. Of several, those that are empty are left out.
    pub fn all_in(layer: &Layer) -> Result<Vec<Self>> {
        let path = &layer.path;
        let mut whole = Self { file: archive::address(path), ..Self::default() };
        if spreadsheet::is_one(path) {
            let folder = whole.folder_for_copy(path)?;
            let Converted { file, is_in_degrees, has_only_points, findings } = spreadsheet::convert(layer, &folder)?;
            let options = spreadsheet::OPTIONS.map(String::from).into();
            whole = Self {
                file: format!("CSV:{}", file.display()).into(),
                options,
                is_in_degrees,
                has_only_points,
                findings,
                ..whole
            };
        } else if has_extension(path, &["shp"]) {
            let set = layer.encoding.as_ref().map(|_| header::encoding(layer)).transpose()?;
            let encoding = set.map(|it| it.name().into()).or_else(|| code_page(path));
            whole.options.extend(encoding.map(|name| format!("ENCODING={name}")));
            let shortfall = Shortfall::of(path);
            if shortfall.is_some() || whole.dataset(path).is_err() {
                let folder = whole.folder_for_copy(path)?;
                let copy = copy_with_index(path, &folder);
                let copy = copy.and_then(|copy| shortfall.iter().try_for_each(|it| it.pad(&copy)).map(|()| copy));
                // If this fails too, the first fault shows again below.
                whole.file = copy.unwrap_or(whole.file);
                whole.findings.warnings.extend(shortfall.map(|it| it.warning()));
            }
        }
        let dataset = whole.dataset(path)?;
        let is_wanted = |(_, layer): &(usize, gdal::vector::Layer)| {
            let repeats_a_line = has_extension(path, &["gpx"]) && layer.name().ends_with("_points");
            layer.defn().geom_fields().next().is_some() && !repeats_a_line
        };
        let mut layers: Vec<_> = dataset.layers().enumerate().filter(is_wanted).collect();
        if layers.len() > 1 {
            layers.retain_mut(|(_, layer)| {
                layer.features().any(|it| it.geometry().is_some_and(|it| it.has_gdal_ptr() && !it.is_empty()))
            });
        }
        let mut found: Vec<Self> = Vec::new();
        for (index, layer) in layers {
            let mut names =
                (1..).map(|count| if count == 1 { layer.name() } else { format!("{} {count}", layer.name()) });
            let name = names.find(|name| found.iter().all(|other| other.name != *name)).unwrap_or_default();
            found.push(Self { name, index, ..whole.clone() });
        }
        Ok(found)
    }

    /// `path` is the file as the user knows it.
    pub fn open(&self, path: &Path) -> Result<OwnedLayer> {
        self.dataset(path)?.into_layer(self.index).map_err(|error| Error::file(path, driver::explain(&error)))
    }

    fn folder_for_copy(&mut self, path: &Path) -> Result<PathBuf> {
        let folder =
            tempfile::tempdir().map_err(|it| Error::file(path, format!("a working copy cannot be made: {it}")))?;
        Ok(self.copy.insert(Arc::new(folder)).path().to_owned())
    }

    fn dataset(&self, path: &Path) -> Result<Dataset> {
        driver::initialise();
        let options: Vec<_> = self.options.iter().map(String::as_str).collect();
        let open = || {
            let open_flags = GdalOpenFlags::GDAL_OF_VECTOR | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR;
            let options = DatasetOptions { open_flags, open_options: Some(&options), ..Default::default() };
            Dataset::open_ex(&self.file, options).map_err(|error| driver::explain(&error))
        };
        let unreadable =
            |it| Error::file(path, format!("it is not a whole vector file; fetch or export it again ({it})"));
        Link::to(path).map_or_else(|| open().map_err(unreadable), |link| link.with_retries(open))
    }
}
