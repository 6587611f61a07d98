//! Reads a scene that an Escarp serves, or that was published as static files. `docs/protocol.md` has the formats.
//!
//! A [`Manifest`] describes the scene. Everything else is a [`Piece`] of content, such as a tile, which is a series of
//! quality layers. The pieces of one pyramid, vector layer or model are a [`ContentSet`]. One client fetches the pieces
//! of all the sets of a scene, from all of its servers, in the order that removes the most error for each byte.
//!
//! The layers of a scene that is shared between [`peers`] are the same pieces, and the same client fetches them.

mod budget;
mod client;
mod content_id;
mod fetching;
mod index;
mod link;
mod location;
mod manifest;
mod mirrors;
mod parts;
pub(crate) mod peers;
mod piece;
mod recent;
mod scene;
mod server;
mod set;
mod tiles;

pub(crate) use client::ContentClient;
pub(crate) use content_id::Hash;
pub use content_id::{ContentId, SetId};
pub(crate) use index::{IndexEntry, IndexKey, PackIndex, index_name, pack_name};
pub(crate) use location::{MANIFEST_NAME, SceneLocation, is_manifest};
pub(crate) use manifest::{
    LayerDescription, Manifest, ModelDescription, MosaicDescription, RasterDescription, SetDescription,
    SymbolDescription, TerrainDescription, TilesDescription, VectorDescription, sample_coverage,
};
pub(crate) use parts::{OBJECT_ROOT, PartsOrigin, ROOT_AREA_PX, part_index, part_key};
pub(crate) use piece::Piece;
pub(crate) use recent::RecentPieces;
pub(crate) use scene::SceneConnection;
pub use server::FetchError;
pub(crate) use set::ContentSet;
pub(crate) use tiles::ServedTiles;
