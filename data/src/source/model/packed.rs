//! A model in the form in which it is served: a header, its linework in parts, and its faces as quality layers.
//!
//! The header says where the exact model stands, so the model does not move as its faces become finer.

use std::path::Path;

use escarp_core::{Error, Progress, PyramidId, Result};
use escarp_tiles::coding::CodingError;
use escarp_tiles::{Aabb, Need};
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::{
    CadLayer, LinePattern, LineworkStyle, MAX_LINEWORK_VERTICES, Model, ModelFooting, ModelPart, decode_model,
};
use crate::cache::Cache;
use crate::source::packing::{Decimals, FeaturePacker, PartFile, estimated_bytes, unpack_features};
use crate::source::served::{ContentSet, PartsOrigin, ROOT_AREA_PX};
use crate::space::Crs;

/// The tolerance that exact meshes meet. Their textures have their full size, but may be JPEG.
pub(crate) const EXACT_MESHES: CodingError = CodingError { max: 0.0, ..CodingError::ANY };
/// Linework is rounded to at most this length, and to at most this fraction of its size, since a placement can enlarge it.
const STEP_M: f64 = 0.001;
const STEP_PER_SIZE: f64 = 1e-6;
/// Linework is draped if it is within a millionth of a unit of one elevation, so its heights need this many decimals.
const Z_DECIMALS: u8 = 8;
/// No model is this far from its origin.
const MAX_COORDINATE: f64 = 1e15;

#[derive(Serialize, Deserialize)]
pub(crate) struct ModelHeader {
    unit_m: Option<f64>,
    crs_wkt: Option<String>,
    map_from_model: Option<DAffine3>,
    /// The names of the CAD layers that are shared.
    cad_layers: Vec<String>,
    bounds: [DVec3; 2],
    footing_bounds: [DVec3; 2],
    support_points: [DVec3; 8],
}

#[derive(Serialize, Deserialize)]
struct LineworkRecord {
    pattern: Option<(f64, Vec<[f64; 2]>)>,
    frozen_layers: Vec<String>,
}

/// What a served model knows of the exact one. Its own parts are only those of the first quality layer.
pub(crate) struct ServedModel {
    pub footing: ModelFooting,
    pub bounds: Aabb,
    /// `None` if the model has no faces.
    pub faces: Option<ContentSet>,
    pub origin: PartsOrigin,
}

impl Model {
    /// Packs all but the faces, and leaves out the CAD layers in `hidden_layers`.
    pub(crate) fn pack(
        &self,
        hidden_layers: &[String],
        unit_m: f64,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<(ModelHeader, PartFile)> {
        let bounds = self.bounds();
        let step = (STEP_M / unit_m).min((STEP_PER_SIZE * bounds.size().max_element()).max(1e-9));
        let decimals = Decimals { xy: Decimals::for_step(step), z: Z_DECIMALS };
        let mut packer = FeaturePacker::new(PartFile::new(cache)?, Self::FIELDS.len(), decimals);
        for (row, feature) in self.visible_linework(hidden_layers) {
            progress.check()?;
            let frozen_layers = self.linework_styles.get(row as usize).map_or(&[][..], |style| &style.frozen_layers);
            let record = LineworkRecord {
                pattern: self.line_pattern(row).map(LinePattern::to_fractions),
                frozen_layers: frozen_layers.iter().map(|name| name.to_string()).collect(),
            };
            packer.add(feature.clone(), record, |cause| Error::file(&self.path, cause))?;
        }
        let linework = packer.finish()?;
        let footing = self.footing();
        let cad_layers = self.layers.iter().map(|cad_layer| cad_layer.name.clone());
        let header = ModelHeader {
            unit_m: self.unit_m,
            crs_wkt: self.crs.as_ref().map(|crs| crs.wkt().into()),
            map_from_model: self.map_from_model,
            cad_layers: cad_layers.filter(|name| !hidden_layers.contains(name)).collect(),
            bounds: [bounds.min, bounds.max],
            footing_bounds: [footing.bounds.min, footing.bounds.max],
            support_points: footing.support_points,
        };
        Ok((header, linework))
    }

    /// About how many bytes the packed linework takes.
    pub(crate) fn size_hint(&self) -> u64 {
        estimated_bytes(&self.linework)
    }

    /// Fetches what [`Self::pack`] made. The caller adds the faces, and then calls [`Self::check_served`].
    pub(crate) fn fetch(set: ContentSet, path: &Path, cache: &Cache, progress: &Progress) -> Result<Self> {
        let (header, linework): (ModelHeader, _) = set.fetch_parts(cache, progress)?;
        let crs = header.crs_wkt.as_deref().map(Crs::from_served_wkt);
        let origin = PartsOrigin { set: set.clone(), part_count: linework.part_count() };
        let to_aabb = |[min, max]: [DVec3; 2]| Aabb { min, max };
        let footing = ModelFooting { bounds: to_aabb(header.footing_bounds), support_points: header.support_points };
        let mut model = Self {
            path: path.to_owned(),
            unit_m: header.unit_m,
            crs: crs.transpose().map_err(|error| Error::file(path, error))?,
            map_from_model: header.map_from_model,
            layers: header.cad_layers.iter().map(|name| CadLayer { name: name.clone(), is_on: true }).collect(),
            content_id: PyramidId(set.description.id.0),
            served: Some(ServedModel { footing, bounds: to_aabb(header.bounds), faces: None, origin }),
            ..Self::default()
        };
        let mut vertex_count = 0;
        for index in 0..linework.part_count() {
            let part = linework.read(index)?.and_then(|part| unpack_features(&part, Self::FIELDS.len()));
            for (feature, LineworkRecord { pattern, frozen_layers }) in part.ok_or_else(|| set.invalid())? {
                vertex_count += feature.points().count().max(1);
                model.linework.push(feature);
                model.linework_styles.push(LineworkStyle {
                    pattern: pattern.and_then(|(period, dashes)| LinePattern::from_fractions(period, dashes)),
                    frozen_layers: frozen_layers.into_iter().map(Into::into).collect(),
                });
            }
            if vertex_count > MAX_LINEWORK_VERTICES {
                return Err(set.invalid());
            }
        }
        Ok(model)
    }

    /// Fails if a server has sent a position or a size that no file could have.
    pub(crate) fn check_served(&self) -> Result<()> {
        let Some(ServedModel { footing, bounds, origin, .. }) = &self.served else { return Ok(()) };
        let mut points = bounds.corners().into_iter().chain(footing.bounds.corners()).chain(footing.support_points);
        let is_valid = points.all(|point| point.abs().cmplt(DVec3::splat(MAX_COORDINATE)).all())
            && self.unit_m.is_none_or(|unit_m| unit_m.is_normal() && unit_m > 0.0)
            && self.map_from_model.is_none_or(|transform| transform.is_finite());
        if is_valid || self.is_empty() { Ok(()) } else { Err(origin.set.invalid()) }
    }
}

/// The first version of a model's faces that is within `tolerance`, however many more layers have arrived.
pub(crate) fn fetch_faces(set: &ContentSet, tolerance: CodingError, progress: &Progress) -> Result<Vec<ModelPart>> {
    let piece = set.fetch_root(Need::new(tolerance, ROOT_AREA_PX), progress)?;
    let layer_count = piece.table().partition_point(|layer| Some(layer.end) <= piece.length_for(tolerance));
    decode_model(&piece.layers().take(layer_count).collect::<Vec<_>>()).ok_or_else(|| set.invalid())
}
