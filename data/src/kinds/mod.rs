//! Layer kinds: the types of data that a layer can hold, and how each is found, opened and placed in a site.
//!
//! A new kind can be added freely, but must provide a type of content that a site can draw. It implements two traits:
//!
//! 1. `LayerKind` says which files it reads and which settings it has, and opens a layer.
//! 2. `LayerData` is the opened layer. It describes itself, and gives the site its `LayerContent`.
//!
//! To add a kind, write one folder here and add one line to `registry.rs`. Discovery, file dialogs, file watching,
//! `escarp info`, validation, `--set` and the default panel then work through those traits.

mod content;
mod discovery;
mod extent_warning;
mod info;
mod landxml;
mod model;
mod opening;
mod placed_model;
mod raster;
mod registry;
mod served;
mod served_meshes;
#[cfg(test)]
mod test_kind;
#[cfg(test)]
mod tests;
mod vector;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use content::{FlatTerrainRequest, LayerContent, PlaceContext, PlacedFeatures, TerrainArea};
pub(crate) use discovery::PACKAGE_COMMENT;
pub use discovery::{Discovery, discover, discover_layers, is_package};
use escarp_core::location::has_format;
use escarp_core::{Progress, Result};
use escarp_scene::{FieldSpec, Layer, LayerEntry};
pub(crate) use extent_warning::outside_terrain_warning;
pub use info::{LayerDetails, LayerInfo};
pub(crate) use opening::{OpenedData, open};
pub use placed_model::PlacedModel;
pub use registry::{file_extensions, kind_fields};
pub(crate) use registry::{kinds_for, may_be_dem};
pub use served::is_served_vector_or_model;
pub use served::{PEER_KIND, peer_layer};
pub(crate) use served::{is_from_web_map, served_size_hint, shared_settings};

use crate::cache::Cache;
use crate::source::{Mosaic, Source};

/// One type of data that a layer can hold.
pub(crate) trait LayerKind: Sync {
    /// The value of a layer's `kind` field. Projects store it, so it must never change.
    fn name(&self) -> &'static str;

    /// The file name extensions that file dialogs offer, in lower case.
    fn extensions(&self) -> &'static [&'static str];

    /// Whether to try this kind for a layer that names no kind. Discovery asks this of every file, so it must be quick.
    fn accepts(&self, layer: &Layer) -> bool {
        has_format(&layer.path, self.extensions())
    }

    /// Whether the file's contents show that it is of this kind, where its name does not. Such a kind is tried first.
    /// This may read the start of the file, which has been unpacked.
    fn recognises(&self, _layer: &Layer) -> bool {
        false
    }

    /// The kind's settings. The values of those that [`Layer`] does not have are in [`LayerEntry::options`].
    fn fields(&self) -> &'static [FieldSpec];

    /// Creates the layers for the files that discovery gave to this kind. By default, each file is one layer.
    ///
    /// An unreadable file still gets a layer, which reports the error when it is opened. So the only error is
    /// cancellation.
    fn layers_in(&self, found: FoundFiles, _progress: &Progress) -> Result<Vec<LayerEntry>> {
        Ok(found.paths.iter().map(|path| Layer::from_path(path).into()).collect())
    }

    /// Opens a layer's files. The result is reused until a file changes, or a setting that
    /// [`LayerEntry::has_same_source`] compares.
    fn open(&self, entry: &LayerEntry, cache: &Cache, progress: &Progress) -> Result<Arc<dyn LayerData>>;
}

/// The files of one kind that discovery found in one place.
#[derive(Clone, Copy)]
pub(crate) struct FoundFiles<'a> {
    /// The folder or archive that the user opened. `None` if the user named each file.
    pub container: Option<&'a Path>,
    /// In sorted order.
    pub paths: &'a [PathBuf],
    pub cache: &'a Cache,
}

/// A layer whose files are open. It does not depend on the site's frame, or on any other layer.
pub(crate) trait LayerData: Send + Sync {
    fn info(&self) -> &LayerInfo;

    /// The facts that `escarp info` prints. This may read the files.
    fn details(&self) -> Result<LayerDetails> {
        Ok(LayerDetails::default())
    }

    /// Whether the layer must be opened again although none of its files has changed, as when a server's scene has.
    fn is_replaced(&self) -> bool {
        false
    }

    /// The layer's rasters, if they are its main data. The site compares them with those of other layers, to guess a
    /// missing CRS or role.
    ///
    /// A layer that gives [`LayerContent::Elevation`] must return its DEM here. The site needs it before any layer is
    /// placed, and even while the layer is hidden: to choose its frame, and to fill the voids of other DEMs.
    fn mosaic(&self) -> Option<&Arc<Mosaic>> {
        None
    }

    /// The flat terrain that the layer needs under it, in a site with no DEM. By default, that is the layer's extent.
    fn flat_terrain(&self, _layer: &Layer) -> Result<FlatTerrainRequest> {
        FlatTerrainRequest::covering(self.info())
    }

    /// What the layer adds to a site. This is called on every load, for each layer that is shown.
    fn place(&self, entry: &LayerEntry, context: &mut PlaceContext) -> Result<Vec<LayerContent>>;

    /// Whether the layer's `placements` are applied as each frame is drawn, so that changing them needs no new site.
    fn applies_placements_per_frame(&self) -> bool {
        false
    }

    /// The data as a [`Source`], which can hold only the raster, vector and model kinds.
    fn source(&self) -> Option<Source> {
        None
    }
}
