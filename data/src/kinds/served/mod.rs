//! The served kind: one layer of a scene that an Escarp serves, or that was published as files.
//!
//! The layer's path is the scene's URL or folder. Its `served_layer` and `served_name` are its id and its name in that
//! scene, and its `mirrors` are other servers of the same scene.

mod objects;
mod project;
mod rasters;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use escarp_core::{Error, Progress, Result};
use escarp_scene::fields::FieldType;
use escarp_scene::{FieldSpec, Layer, LayerEntry, Value};
use objects::ObjectOpener;
pub(crate) use project::shared_settings;
pub(super) use project::take_served_project;

use super::{FlatTerrainRequest, LayerContent, LayerData, LayerDetails, LayerInfo, LayerKind, PlaceContext};
use crate::cache::Cache;
use crate::source::served::{LayerDescription, MANIFEST_NAME, SceneConnection, SceneLocation};
use crate::source::{FileVersions, Mosaic, Source};

pub(crate) const SERVED_KIND: &str = "served";
const LAYER_KEY: &str = "served_layer";
const NAME_KEY: &str = "served_name";
const MIRRORS_KEY: &str = "mirrors";
const SIZE_KEY: &str = "size_hint";

const FIELDS: &[FieldSpec] = &[
    FieldSpec::hidden(LAYER_KEY, FieldType::Integer(0.0..=u32::MAX as f64)),
    FieldSpec::hidden(NAME_KEY, FieldType::Text),
    FieldSpec::hidden(MIRRORS_KEY, FieldType::Parsed),
    FieldSpec::hidden(SIZE_KEY, FieldType::Integer(0.0..=u32::MAX as f64)),
];

pub struct ServedKind;

impl LayerKind for ServedKind {
    fn name(&self) -> &'static str {
        SERVED_KIND
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn fields(&self) -> &'static [FieldSpec] {
        FIELDS
    }

    fn open(&self, entry: &LayerEntry, cache: &Cache, progress: &Progress) -> Result<Arc<dyn LayerData>> {
        let scene = SceneConnection::connect(&locations(entry), cache, progress)?;
        let served = project::served_entry(&scene, entry)?;
        let versions = FileVersions::record([manifest_file(&entry.path)]);
        let data = match scene.manifest.layers.get(&served.id.0.to_string()).ok_or_else(|| invalid(&scene))? {
            LayerDescription::Elevation(mosaic) => rasters::open_elevation(&scene, mosaic, versions)?,
            LayerDescription::Imagery { mosaic, tiles } => {
                rasters::open_imagery(&scene, mosaic, tiles.as_ref(), versions)?
            }
            LayerDescription::Vector(vectors) => {
                ObjectOpener { scene: &scene, versions, cache, progress }.open_vectors(vectors)?
            }
            LayerDescription::Model(model) => {
                ObjectOpener { scene: &scene, versions, cache, progress }.open_model(model)?
            }
        };
        Ok(Arc::new(ServedData { scene, data }))
    }
}

/// Whether a layer is a served vector layer or model. Opening one downloads it, which a job that reads only heights can avoid.
pub fn is_served_vector_or_model(entry: &LayerEntry) -> bool {
    served_size_hint(entry).is_some()
}

/// For a served vector layer or model, about how many bytes opening it downloads.
pub(crate) fn served_size_hint(entry: &LayerEntry) -> Option<u64> {
    let is_served = entry.kind.as_deref() == Some(SERVED_KIND);
    entry.options.get(SIZE_KEY).filter(|_| is_served)?.as_integer()?.try_into().ok()
}

/// The servers of a layer's scene.
fn locations(entry: &LayerEntry) -> Vec<SceneLocation> {
    let mirrors = entry.options.get(MIRRORS_KEY).and_then(Value::as_array).into_iter().flatten();
    let paths = [&*entry.path].into_iter().chain(mirrors.filter_map(Value::as_str).map(Path::new));
    paths.map(SceneLocation::of_layer).collect()
}

/// The file that is watched for changes, if the scene is in a local folder.
fn manifest_file(folder: &Path) -> PathBuf {
    folder.join(MANIFEST_NAME)
}

/// The error for a manifest whose values make no sense.
fn invalid(scene: &SceneConnection) -> Error {
    Error::file(&scene.path(), "its manifest describes a layer that is not valid")
}

struct ServedData {
    scene: SceneConnection,
    data: Arc<dyn LayerData>,
}

impl LayerData for ServedData {
    fn info(&self) -> &LayerInfo {
        self.data.info()
    }

    fn details(&self) -> Result<LayerDetails> {
        self.data.details()
    }

    fn is_replaced(&self) -> bool {
        self.scene.is_replaced()
    }

    fn mosaic(&self) -> Option<&Arc<Mosaic>> {
        self.data.mosaic()
    }

    fn flat_terrain(&self, layer: &Layer) -> Result<FlatTerrainRequest> {
        self.data.flat_terrain(layer)
    }

    fn place(&self, entry: &LayerEntry, context: &mut PlaceContext) -> Result<Vec<LayerContent>> {
        self.data.place(entry, context)
    }

    fn applies_placements_per_frame(&self) -> bool {
        self.data.applies_placements_per_frame()
    }

    fn source(&self) -> Option<Source> {
        self.data.source()
    }
}
