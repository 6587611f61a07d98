//! The JSON-RPC interface through which scripts control Escarp. `docs/json-rpc.md` has the methods.
//!
//! ```text
//! socket ─► connection ─► one thread for each script ─► methods ─┬─ read ─► SceneSnapshot
//!               ▲                                                └─ change ─► ScriptServer::poll ─► Session, Peer
//!               └──────────────── events ◄───────────────────────────────────────────┘
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `server` | [`ScriptServer`]. The session's owner polls it on every frame, which runs the scripts' changes |
//! | `socket` | A Unix socket or a named pipe that only the user's own account can open |
//! | `connection`, `rpc` | Lines of JSON, and JSON-RPC 2.0 |
//! | `methods` | Each is a plain function that runs on its script's thread, and may block |
//! | `keys`, `coordinates`, `arrays` | How a script names fields, and writes positions and many numbers |
//! | `events` | Finds what has changed, and queues that for each listener |
//!
//! Everything slow happens on the script's thread, from a snapshot. The owner's thread only commits the outcome.
//! A peer cannot reach this interface: `escarp-peer` does not know of it, and it opens no network port.

#![warn(missing_docs)]

mod arrays;
mod connection;
mod coordinates;
mod error;
mod events;
mod keys;
mod methods;
mod options;
mod rpc;
mod script;
mod server;
mod snapshot;
mod socket;
#[cfg(test)]
#[cfg(unix)]
mod tests;

pub use options::ScriptOptions;
pub use server::ScriptServer;
