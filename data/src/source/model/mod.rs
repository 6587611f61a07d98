//! Drawings and 3D models, read whole into shared meshes and their instances.

mod cad;
mod gltf;
mod obj;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use super::{Feature, Findings, Stamps, has_extension};
use crate::objects::{Bounds3, Mesh};
use crate::scene::Layer;
use crate::space::Crs;
use crate::{Error, Result};

/// Of one file, before instancing. Their hierarchy must fit one buffer on any adapter.
const MOST_TRIANGLES: usize = 800_000;
const MOST_PIECES: usize = 200_000;

const Z_UP_FROM_Y_UP: DAffine3 =
    DAffine3 { matrix3: DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y), translation: DVec3::ZERO };

/// All is in the file's own units, with z up.
#[derive(Default)]
pub struct Model {
    pub path: PathBuf,
    pub pieces: Vec<Piece>,
    /// A drawing's lines, hatches and text. Each has the values of [`Self::FIELDS`].
    pub linework: Vec<Feature>,
    /// The layers of a drawing that have anything on them.
    pub layers: Vec<CadLayer>,
    /// The length of the unit that the file states.
    pub unit_m: Option<f64>,
    pub crs: Option<Crs>,
    /// From GEODATA: to the CRS's coordinates, with heights in metres.
    pub map_from_model: Option<DAffine3>,
    pub findings: Findings,
    pub stamps: Stamps,
    /// Text that changes whenever the model would.
    pub(crate) fingerprint: String,
    /// How many things of each type were left out.
    skipped: BTreeMap<String, usize>,
}

pub struct Piece {
    pub mesh: Arc<Mesh>,
    pub model_from_mesh: DAffine3,
    pub tint: [u8; 3],
    /// The drawing's layer; empty in other models.
    pub layer: Arc<str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CadLayer {
    pub name: String,
    /// As the drawing was saved.
    pub is_on: bool,
}

/// Why a file cannot be read.
type Cause = String;

impl Model {
    pub const FIELDS: [&str; 3] = ["Layer", "Entity", "Text"];
    /// Places among those.
    pub(crate) const LAYER_FIELD: usize = 0;
    pub(crate) const TEXT_FIELD: usize = 2;

    pub fn open(layer: &Layer) -> Result<Self> {
        let path = &layer.path;
        let stamps = Stamps::of([path]);
        let fingerprint = format!("{stamps:?} {:?}", layer.z_up);
        let mut model = Self { path: path.clone(), fingerprint, stamps, ..Self::default() };
        let read = || match path {
            _ if has_extension(path, &["dxf", "dwg"]) => cad::read(&mut model),
            _ if has_extension(path, &["obj"]) => obj::read(&mut model, layer.z_up),
            _ => gltf::read(&mut model),
        };
        // The readers index into whatever the file gives them.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
            .unwrap_or_else(|_| Err("it is damaged; export it again".into()))
            .map_err(|cause| Error::file(path, cause))?;
        if let Some(definition) = &layer.crs {
            model.crs = Some(Crs::parse(definition).map_err(|error| Error::file(path, error))?);
        }
        model.report();
        Ok(model)
    }

    fn report(&mut self) {
        let triangles: usize = self.pieces.iter().map(|piece| piece.mesh.triangles.len()).sum();
        let counts = format!("{triangles} triangles, and {} lines, hatches and texts", self.linework.len());
        self.findings.notes.insert(0, format!("model, because it holds {counts}"));
        if !self.skipped.is_empty() {
            let kinds: Vec<_> = self.skipped.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            self.findings.warnings.push(format!("these cannot be drawn, and were skipped: {}", kinds.join(", ")));
        }
        if self.is_empty() {
            self.findings
                .warnings
                .push("there is nothing to show: it holds no face, line or text that can be drawn".into());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.linework.is_empty()
    }

    /// The drawing's layers that are switched off: those that were set, or else those that it was saved with.
    pub(crate) fn hidden_layers(&self, layer: &Layer) -> Vec<String> {
        let saved_off = || self.layers.iter().filter(|it| !it.is_on).map(|it| it.name.clone()).collect();
        layer.hidden_layers.clone().unwrap_or_else(saved_off)
    }

    pub(crate) fn shown_pieces(&self, hidden_layers: &[String]) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(move |piece| hidden_layers.iter().all(|name| *name != *piece.layer))
    }

    /// Each with its row.
    pub(crate) fn shown_linework(&self, hidden_layers: &[String]) -> impl Iterator<Item = (u32, &Feature)> {
        (0..).zip(&self.linework).filter(move |(_, it)| !hidden_layers.contains(&it.values[Self::LAYER_FIELD]))
    }

    fn skip(&mut self, kind: &str) {
        *self.skipped.entry(kind.to_owned()).or_default() += 1;
    }

    fn add(&mut self, piece: Piece) -> Result<(), Cause> {
        self.pieces.push(piece);
        within(self.pieces.len(), MOST_PIECES, "instances")
    }

    /// Every vertex of the faces, or an even sample if they are very many.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        const MOST: usize = 20_000_000;
        let count: usize = self.pieces.iter().map(|piece| piece.mesh.vertices.len()).sum();
        self.pieces.iter().flat_map(move |piece| {
            let vertices = piece.mesh.vertices.iter().step_by(count.div_ceil(MOST));
            vertices.map(|vertex| piece.model_from_mesh.transform_point3(vertex.position.as_dvec3()))
        })
    }

    pub fn face_bounds(&self) -> Bounds3 {
        Bounds3::around(self.corners())
    }

    pub fn bounds(&self) -> Bounds3 {
        Bounds3::around(self.corners().chain(self.linework.iter().flat_map(Feature::points)))
    }
}

fn within(count: usize, limit: usize, things: &str) -> Result<(), Cause> {
    if count > limit {
        Err(format!("it comes to more than {limit} {things}, which is the limit; split or simplify it"))
    } else {
        Ok(())
    }
}
