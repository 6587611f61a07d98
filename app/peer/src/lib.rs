//! Shares a scene between peers, with no server and no account. `docs/peer-protocol.md` has the messages.
//!
//! ```text
//! Session ◄─► Peer ◄─► Replica ◄─► links to other peers
//!                         └─► store on disk
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `peer` | [`Peer`] joins a [`Session`](escarp_engine::Session) to the rest. Its owner polls it on every frame |
//! | `replica` | The scene's signed edits, and the document that they merge into |
//! | `network` | Encrypted connections, and who is in the scene. Edits pass over every link, so cycles are harmless |
//! | `transients` | Poses, cursors, drags and moving objects, which are never saved |
//! | `content` | The data of layers, which moves as progressive pieces from whichever peers hold it |
//! | `wall` | [`WallDisplay`] is one screen of a display wall |
//! | `store` | What a peer keeps on disk, so that it can go on after a restart |
//!
//! No peer is special. Whoever holds the scene's keys, which an [`Invitation`] carries, can invite others.

#![warn(missing_docs)]

mod content;
mod error;
mod invitation;
mod keys;
mod network;
mod options;
mod peer;
mod relay;
mod replica;
mod store;
mod transients;
mod wall;

pub use content::{CopyState, CopyStatus};
pub use error::PeerError;
pub use invitation::{Invitation, InvitationError};
pub use keys::Access;
pub use options::{PeerOptions, RelayAddress};
pub use peer::{Peer, PeerTraffic, Person, PersonId};
pub use relay::RelayServer;
pub use store::{StoredScene, stored_scenes};
pub use transients::{DrawnFrame, PersonView, Presence, PresenceSmoother};
pub use wall::{WallDisplay, WallNotice, WallOptions};
