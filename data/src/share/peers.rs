//! What `escarp-peer` needs to move layers between the peers of a shared scene. It provides the network and the keys.

pub use super::offers::{OfferRequest, Offers};
pub use crate::kinds::{PEER_KIND, peer_layer};
pub use crate::source::served::peers::{
    Connector, ListedSet, PeerNetwork, PeerScene, PieceDownload, PieceStore, SignedRange, listed_sets, set_connector,
};
pub use crate::source::served::{FetchError, SetId};
