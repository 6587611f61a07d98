//! The meshes of a served model, which become finer as its quality layers arrive.
//!
//! To the pager they are a pyramid of one tile, so they share the budget of the terrain's tiles.

use std::sync::Arc;

use escarp_core::{CacheKey, Progress, PyramidId, Result, TileKey};
use escarp_tiles::coding::CodingError;
use escarp_tiles::{
    Arrival, CullMargin, InstanceGroup, Need, ProgressiveSource, Requester, Solids, Tile, TileSource, VectorPayload,
    VectorTile,
};
use glam::{DVec2, DVec3};
use parking_lot::Mutex;
use serde::Serialize;

use super::placed_model::group_of;
use crate::source::decode_model;
use crate::source::served::{ContentSet, ROOT_AREA_PX, SetId};

pub(crate) struct ServedMeshes {
    id: PyramidId,
    faces: ContentSet,
    /// The origin of the group, in the model's coordinates.
    base: DVec3,
    hidden_layers: Vec<String>,
    /// The finest group that has been decoded, with the number of its layers. Views and analyses share it.
    finest: Mutex<Option<(usize, Arc<InstanceGroup>)>>,
}

#[derive(Serialize)]
struct ServedMeshesKey<'a> {
    faces: SetId,
    base: DVec3,
    hidden_layers: &'a [String],
}

impl CacheKey for ServedMeshesKey<'_> {
    const KIND: &'static str = "served meshes";
    const VERSION: u32 = 1;
}

impl ServedMeshes {
    pub fn new(faces: ContentSet, base: DVec3, hidden_layers: Vec<String>) -> Self {
        let id = ServedMeshesKey { faces: faces.description.id, base, hidden_layers: &hidden_layers }.cache_id();
        Self { id, faces, base, hidden_layers, finest: Mutex::new(None) }
    }

    /// Waits until the meshes are within `tolerance`, and returns the finest that have arrived.
    pub fn fetch(&self, tolerance: CodingError, progress: &Progress) -> Result<Arc<InstanceGroup>> {
        let piece = self.faces.fetch_root(Need::new(tolerance, ROOT_AREA_PX), progress)?;
        let mut finest = self.finest.lock();
        if let Some((_, group)) = finest.as_ref().filter(|(layer_count, _)| *layer_count >= piece.layer_count()) {
            return Ok(group.clone());
        }
        let parts = decode_model(&piece.layers().collect::<Vec<_>>()).ok_or_else(|| self.faces.invalid())?;
        let group = group_of(parts.iter().filter(|part| part.is_visible(&self.hidden_layers)), self.base);
        *finest = Some((piece.layer_count(), group.clone()));
        Ok(group)
    }

    fn fetch_tile(&self, tolerance: CodingError, progress: &Progress) -> Result<Tile> {
        let content = VectorPayload::Solids(Solids { origin: DVec2::ZERO, group: self.fetch(tolerance, progress)? });
        let fringe = CullMargin { heights: [f32::INFINITY, f32::NEG_INFINITY], lift_m: 0.0, overhang_m: 0.0 };
        Ok(Tile::Vector(VectorTile { content, children: [false; 4], fringe }))
    }
}

impl TileSource for ServedMeshes {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    fn load(&self, _: TileKey) -> Result<Tile> {
        self.fetch_tile(CodingError::EXACT, &Progress::default())
    }

    fn progressive(&self) -> Option<&dyn ProgressiveSource> {
        Some(self)
    }
}

impl ProgressiveSource for ServedMeshes {
    fn request(&self, requester: &Arc<Requester>, needs: &[(TileKey, Need)]) {
        let root = self.faces.description.root;
        self.faces.request(requester, &needs.iter().map(|&(_, need)| (root, need)).collect::<Vec<_>>());
    }

    fn arrival(&self, _: TileKey, need: Need) -> Arrival {
        self.faces.arrival(self.faces.description.root, need)
    }

    fn load_arrived(&self, _: TileKey) -> Result<Tile> {
        self.fetch_tile(CodingError::ANY, &Progress::default())
    }
}
