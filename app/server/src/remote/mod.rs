//! The browser page, and the pictures that the server draws for it.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::routing::get;

use crate::state::ServerState;

/// The routes of the page. Their paths are relative to the token, so the page itself is `/`.
pub(crate) fn routes(state: Arc<ServerState>) -> Router {
    let name = async |State(state): State<Arc<ServerState>>| state.current_scene().name.clone();
    Router::new().route("/", get(name)).with_state(state)
}
