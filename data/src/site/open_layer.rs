//! One layer of a load: its opened data or its failure, and its notes and warnings.

use std::sync::Arc;

use escarp_core::location::is_peer_location;
use escarp_core::{Diagnostic, Error, LayerId, Rect, Result};
use escarp_scene::{Document, FieldSpec, Layer, LayerEntry, Role};

use crate::kinds::{self, LayerData, LayerDetails, LayerInfo, LayerKind, OpenedData};
use crate::source::{FileVersions, Model, Mosaic, NodataHint, OpenReport, Source, Table};

/// One layer of the document, with the result of opening its files.
pub struct OpenLayer {
    /// The layer's settings at the time it was opened. [`Self::entry`] also has those of its kind.
    pub layer: Layer,
    /// The layer's data or its error. This is also an error for a layer that opened as a kind that [`Source`] cannot
    /// hold, so use [`Self::failure`] to find out whether a layer failed.
    pub source: Result<Source>,
    /// The text of the notes and warnings, both from the file itself and from placing it in the site.
    pub findings: OpenReport,
    /// Why the layer is not drawn although it is visible.
    pub aside: Option<SkipReason>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// The bounds of the layer's heights and imagery in the site, in scene coordinates.
    pub(super) raster_footprint: Rect,
    /// The versions of the files that were read to place the layer, such as the model of its symbol.
    pub(super) placing_versions: FileVersions,
    entry: LayerEntry,
    /// `None` if the layer names a kind that this version does not have.
    kind: Option<&'static dyn LayerKind>,
    data: Result<Arc<dyn LayerData>, Box<Diagnostic>>,
    /// The version of the file at the layer's path, which shows when a file that failed to open has changed.
    path_version: FileVersions,
    /// The versions of the files that a failed layer had read, or that it lists as its tiles.
    failed_versions: FileVersions,
}

/// Why a visible layer is not drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum SkipReason {
    /// The raster has no georeferencing, and other layers do.
    Unplaced,
    /// The DEM duplicates the DEM of this other layer, which is shown instead.
    Behind(LayerId),
}

/// Whether a layer's data is available on this machine. A status is never saved, and never changes the document.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LayerStatus {
    /// The layer has not been opened with its current settings yet.
    Loading,
    Ready,
    Failed(Diagnostic),
}

impl OpenLayer {
    /// `open` is called after the version of the file is recorded, so that no change to the file can be missed.
    pub(super) fn new(entry: &LayerEntry, open: impl FnOnce() -> Result<OpenedData, Box<Diagnostic>>) -> Self {
        let mut layer = Self {
            layer: entry.layer.clone(),
            source: Err(Error::Cancelled),
            findings: OpenReport::default(),
            aside: None,
            diagnostics: Vec::new(),
            raster_footprint: Rect::EMPTY,
            placing_versions: FileVersions::default(),
            entry: entry.clone(),
            kind: kinds::kinds_for(entry).next(),
            data: Err(Box::new(Error::Cancelled.into())),
            path_version: FileVersions::record([&entry.path]),
            failed_versions: FileVersions::default(),
        };
        layer.set_data(open());
        layer
    }

    /// Replaces the layer's data, and with it all of the layer's notes and warnings.
    pub(super) fn set_data(&mut self, opened: Result<OpenedData, Box<Diagnostic>>) {
        match opened {
            Ok(OpenedData { kind, data }) => {
                let no_source = || Error::file(&self.entry.path, format!("a {} layer has no `Source`", kind.name()));
                self.source = data.source().ok_or_else(no_source);
                self.diagnostics = data.info().diagnostics.clone();
                self.kind = Some(kind);
                self.data = Ok(data);
            }
            Err(failure) => {
                self.diagnostics.clear();
                self.fail(*failure);
            }
        }
    }

    /// Watches the files that an earlier load read for this layer, which has now failed without reading any.
    pub(super) fn watch_files_of(&mut self, earlier: &Self) {
        self.failed_versions = earlier.info().map_or(&earlier.failed_versions, |info| &info.file_versions).clone();
    }

    pub(super) fn fail(&mut self, failure: Diagnostic) {
        let tiles = self.entry.parts.iter().map(|part| self.entry.path.join(part));
        self.failed_versions =
            self.info().map_or_else(|| FileVersions::record(tiles), |info| info.file_versions.clone());
        self.source = Err(failure.clone().into());
        let failure = if is_peer_location(&self.entry.path) { failure.with_path(&self.entry.name) } else { failure };
        self.data = Err(Box::new(failure.with_layer(self.entry.id)));
    }

    /// Returns the value of `result`, or marks the layer as failed with its error.
    pub(super) fn ok_or_fail<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(error.into())).ok()
    }

    /// Fills in the public fields that are derived from the private ones, once the site is assembled.
    pub(super) fn finish(&mut self, document: &Document) {
        self.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.layer = Some(self.entry.id));
        self.findings = OpenReport::from_diagnostics(&self.diagnostics);
        self.layer.fill_from = self.entry.fill_from.and_then(|id| document.layer(id)).map(|dem| dem.name.clone());
    }

    /// The layer's settings at the time it was opened.
    pub fn entry(&self) -> &LayerEntry {
        &self.entry
    }

    /// Why the layer could not be opened or placed. `None` if it is ready.
    pub fn failure(&self) -> Option<&Diagnostic> {
        self.data.as_ref().err().map(|failure| &**failure)
    }

    /// The name of the layer's kind, such as "raster". `None` if it names a kind that this version does not have.
    pub fn kind_name(&self) -> Option<&'static str> {
        self.kind.map(|kind| kind.name())
    }

    /// The settings of the layer's kind, from which a default panel is built.
    pub fn kind_fields(&self) -> &'static [FieldSpec] {
        self.kind.map_or(&[], |kind| kind.fields())
    }

    pub(super) fn data(&self) -> Option<&Arc<dyn LayerData>> {
        self.data.as_ref().ok()
    }

    /// `None` if the layer failed.
    pub fn info(&self) -> Option<&LayerInfo> {
        self.data().map(|data| data.info())
    }

    /// The facts that `escarp info` prints, or the layer's failure. This may read the files.
    pub fn details(&self) -> Result<LayerDetails> {
        self.data.as_ref().map_err(|failure| Error::from(Diagnostic::clone(failure)))?.details()
    }

    /// `None` if the layer failed, or if its kind has no roles.
    pub fn role(&self) -> Option<Role> {
        self.source.as_ref().ok().map(Source::role)
    }

    /// The layer's rasters, if it is a DEM or imagery.
    pub fn mosaic(&self) -> Option<&Arc<Mosaic>> {
        self.data()?.mosaic()
    }

    /// The layer's rasters, if it is a DEM of any kind.
    pub fn dem(&self) -> Option<&Arc<Mosaic>> {
        self.mosaic().filter(|mosaic| mosaic.is_dem())
    }

    /// The layer's features and attributes, if it is a vector layer.
    pub fn table(&self) -> Option<&Arc<Table>> {
        if let Ok(Source::Table(table)) = &self.source { Some(table) } else { None }
    }

    /// The layer's meshes and linework, if it is a CAD drawing or a 3D model.
    pub fn model(&self) -> Option<&Arc<Model>> {
        if let Ok(Source::Model(model)) = &self.source { Some(model) } else { None }
    }

    /// Whether any of the layer's files has changed, appeared or disappeared since it was opened.
    pub fn is_outdated(&self) -> bool {
        self.placing_versions.first_changed().is_some() || self.has_changed_source()
    }

    fn has_changed_source(&self) -> bool {
        match self.info() {
            Some(info) => info.file_versions.first_changed().is_some(),
            None => {
                self.path_version != FileVersions::record([&self.entry.path])
                    || self.failed_versions.first_changed().is_some()
            }
        }
    }

    /// A value in the raster that looks like an undeclared nodata value.
    pub fn void_hint(&self) -> Option<NodataHint> {
        self.mosaic()?.nodata_hint()
    }

    /// The attribution set on the layer, or else the one that its file states.
    pub fn attribution(&self) -> Option<&str> {
        let stated = || self.info()?.attribution.as_deref();
        self.entry.attribution.as_deref().or_else(stated).filter(|text| !text.is_empty())
    }

    /// Whether the layer is part of the site: it is visible, it has not failed, and it is not skipped.
    pub fn is_shown(&self) -> bool {
        self.entry.visible && self.aside.is_none() && self.data.is_ok()
    }

    /// The layer's rasters, if the layer is shown and they have this role.
    pub(crate) fn shown_mosaic(&self, role: Role) -> Option<Arc<Mosaic>> {
        self.mosaic().filter(|mosaic| self.is_shown() && mosaic.main().role() == role).cloned()
    }
}
