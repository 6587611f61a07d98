//! The content of a scene that is shared between peers, as one machine sees it.
//!
//! The owner of each layer describes it in a [`LayerOffer`]. A [`PeerScene`] gives all the layers of others one client,
//! which fetches through a [`PeerNetwork`]. The pieces that have arrived are in a [`PieceStore`], from which they are
//! also passed on.

mod offer;
mod scene;
mod store;

pub(crate) use offer::{GuessedStyle, LayerOffer, MAX_DESCRIPTION_BYTES, MAX_RASTERS, OfferSummary};
pub use offer::{ListedSet, listed_sets};
pub use scene::{Connector, PeerNetwork, PeerScene, set_connector};
pub use store::{PieceDownload, PieceStore, SignedRange};
