//! Serves a scene over HTTP. This is the only crate with asynchronous code.
//!
//! A [`Server`] has one base URL, `http://HOST:PORT/TOKEN/`. Every route is relative to it, so that it also works under
//! a proxy's prefix.
//!
//! ```text
//! connections ─► guard ─┬─► content    scene.json and v1/content/, for other Escarps
//!                       ├─► web_tiles  v1/tiles/, for web maps and QGIS
//!                       └─► remote     the browser page, and the pictures that it shows
//! ```
//!
//! Handlers run on a tokio runtime that the server owns. Whatever reads a file runs on its blocking threads.

#![warn(missing_docs)]

mod addresses;
mod byte_range;
mod connections;
mod content;
mod formats;
mod guard;
mod limited_stream;
mod options;
mod rate_limit;
mod refusal;
mod remote;
mod scene;
mod server;
mod state;
#[cfg(test)]
mod tests;
mod tile_json;
mod token;
mod visitors;
mod web_tiles;
mod workers;

pub use options::{AllowedOrigin, ListenAddress, PublicUrl, ServerLimits, ServerOptions};
pub use scene::ServedScene;
pub use server::{RendererFactory, Server, ServerError};
pub use tile_json::TileUrl;
pub use token::AccessToken;
pub use visitors::{Visitor, VisitorKind};
