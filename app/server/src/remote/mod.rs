//! The browser page, and the pictures that the server draws for it. docs/protocol.md describes the messages.
//!
//! ```text
//! page ◄─► connection ─► render_thread ─► turns: whose step is next
//!          │ link          └─► visitor_view: the stages of one view ─► shared_renderer: the one device
//!          │ picture, depth
//!          └ visible_scene, queries
//! ```
//!
//! Each connection runs on the runtime, and does its reading and encoding on blocking threads. One thread draws for
//! all visitors, with one device and one pool of tiles. A visitor's state is all in its last `view` message.

mod camera;
mod connection;
mod depth;
mod link;
mod messages;
mod page;
mod picture;
mod queries;
mod render_thread;
mod scene_summary;
mod shared_renderer;
mod still;
#[cfg(test)]
mod tests;
mod turns;
mod visible_scene;
mod visitor_view;

use std::sync::Arc;

use axum::extract::{Query, State, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};
use messages::{MAX_MESSAGE_BYTES, ViewRequest};
use parking_lot::Mutex;
use render_thread::RenderThread;
use serde::Deserialize;
use tokio::runtime::Handle;
use visible_scene::SceneVariants;

use crate::guard::Caller;
use crate::refusal::Refusal;
use crate::state::ServerState;

/// What all browsers share.
struct RemoteState {
    server: Arc<ServerState>,
    render_thread: RenderThread,
    /// Those of the last scene that a browser asked for.
    variants: Mutex<Option<Arc<SceneVariants>>>,
}

impl RemoteState {
    fn current_variants(&self) -> Arc<SceneVariants> {
        let served = self.server.current_scene();
        let mut variants = self.variants.lock();
        variants.take_if(|variants| !Arc::ptr_eq(&variants.served, &served));
        variants.get_or_insert_with(|| SceneVariants::new(served).into()).clone()
    }
}

#[derive(Deserialize)]
struct SocketQuery {
    /// The first message.
    first: Option<String>,
}

/// The routes of the page. Their paths are relative to the token, so the page itself is `/`.
///
/// With `expects_browsers`, the device is opened at once, so that the first visitor need not wait for it.
pub(crate) fn routes(server: Arc<ServerState>, runtime: &Handle, expects_browsers: bool) -> Router {
    let render_thread = RenderThread::start(server.clone());
    let remote = Arc::new(RemoteState { server, render_thread, variants: Mutex::default() });
    if expects_browsers {
        warm_up(remote.clone(), runtime);
    }
    Router::new().route("/", get(serve_page)).route("/v1/view", get(open_socket)).with_state(remote)
}

async fn serve_page(State(remote): State<Arc<RemoteState>>, headers: HeaderMap) -> Result<Response, Refusal> {
    let response = page::respond(&remote.server.current_scene().name, &headers)?;
    if page::is_opened_by_browser(&headers) {
        warm_up(remote, &Handle::current());
    }
    Ok(response)
}

/// If the device is closed, opens it in the background, and draws the opening view once.
fn warm_up(remote: Arc<RemoteState>, runtime: &Handle) {
    if remote.render_thread.should_warm_up() {
        runtime.spawn_blocking(move || {
            if let Ok(scene) = remote.current_variants().showing(&[], &remote.server.running) {
                remote.render_thread.warm_up(scene, ViewRequest::default());
            }
        });
    }
}

async fn open_socket(
    State(remote): State<Arc<RemoteState>>,
    Extension(caller): Extension<Caller>,
    Query(query): Query<SocketQuery>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    upgrade.on_upgrade(move |socket| connection::serve(socket, remote, caller.address, query.first))
}
