//! The routes that other Escarps use: the manifest at `scene.json`, and ranges of each piece of content at
//! `v1/content/SET/LEVEL/X/Y`.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::header::{
    ACCEPT_ENCODING, ACCEPT_RANGES, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_RANGE, CONTENT_TYPE, RANGE, VARY,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use escarp_core::{Error, Progress, Result, core_count};
use escarp_data::share::{ContentId, ContentRange};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::VisitorKind;
use crate::byte_range::RequestedRange;
use crate::formats::SceneFormats;
use crate::guard::Caller;
use crate::refusal::Refusal;
use crate::state::ServerState;
use crate::workers::WorkerPool;

/// A client takes a server that is silent for much longer than this to be dead. It asks again after a refusal.
const PATIENCE: Duration = Duration::from_secs(4);
/// A read may wait for another server or for a build pass, so there are more workers than cores.
const WORKERS_PER_CORE: usize = 8;
/// A set is named after all that it is made from, so a piece never changes.
const CONTENT_CACHING: &str = "public, max-age=86400, immutable";

struct ContentRoutes {
    state: Arc<ServerState>,
    workers: WorkerPool,
}

pub(crate) fn routes(state: Arc<ServerState>) -> Router {
    let workers = WorkerPool::new(state.clone(), WORKERS_PER_CORE * core_count(), PATIENCE);
    let router = Router::new().route("/scene.json", get(manifest)).route("/v1/content/{*id}", get(piece));
    router.with_state(Arc::new(ContentRoutes { state, workers }))
}

async fn manifest(
    State(routes): State<Arc<ContentRoutes>>,
    Extension(caller): Extension<Caller>,
    request_headers: HeaderMap,
) -> Result<Response, Refusal> {
    let visit = routes.state.visitors.admit(caller.address, VisitorKind::Escarp)?;
    let formats = routes.state.current_formats();
    let manifest = formats.content.as_ref().map_err(Error::clone)?.manifest();
    let encodings = request_headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let compressed = encodings.split(',').any(|encoding| encoding.trim() == "gzip").then(|| gzip(manifest)).flatten();
    let encoding = compressed.as_ref().map(|_| [(CONTENT_ENCODING, "gzip")]);
    let body = compressed.unwrap_or_else(|| manifest.to_vec());
    visit.add_bytes_sent(body.len());
    let headers = [(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-cache"), (VARY, "accept-encoding")];
    Ok((headers, encoding, body).into_response())
}

fn gzip(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).ok()
}

async fn piece(
    State(routes): State<Arc<ContentRoutes>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    request_headers: HeaderMap,
) -> Result<Response, Refusal> {
    let id: ContentId = id.parse().map_err(|_| Refusal::not_found())?;
    let visit = routes.state.visitors.admit(caller.address, VisitorKind::Escarp)?;
    let range = request_headers.get(RANGE).and_then(|header| RequestedRange::parse(header.to_str().ok()?));
    let is_partial = range.is_some();
    let formats = routes.state.current_formats();
    let read = move |progress: &Progress| read_range(&formats, id, range, progress);
    let (start, ContentRange { bytes, total_length, .. }) =
        routes.workers.run(read).await?.ok_or_else(Refusal::not_found)?;
    visit.add_bytes_sent(bytes.len());
    let headers =
        [(CONTENT_TYPE, "application/octet-stream"), (ACCEPT_RANGES, "bytes"), (CACHE_CONTROL, CONTENT_CACHING)];
    Ok(if !is_partial {
        (headers, bytes).into_response()
    } else if bytes.is_empty() {
        (StatusCode::RANGE_NOT_SATISFIABLE, [(CONTENT_RANGE, format!("bytes */{total_length}"))]).into_response()
    } else {
        let content_range = format!("bytes {start}-{}/{total_length}", start + bytes.len() as u64 - 1);
        (StatusCode::PARTIAL_CONTENT, headers, [(CONTENT_RANGE, content_range)], bytes).into_response()
    })
}

/// Returns where the range starts, and its bytes. `None` if the scene has no such piece.
fn read_range(
    formats: &SceneFormats,
    id: ContentId,
    range: Option<RequestedRange>,
    progress: &Progress,
) -> Result<Option<(u64, ContentRange)>> {
    let range = match range {
        None => 0..u64::MAX,
        Some(RequestedRange::Bytes(range)) => range,
        Some(RequestedRange::Last(count)) => {
            let total_length = formats.read(id, 0..0, progress)?.map_or(0, |empty| empty.total_length);
            total_length.saturating_sub(count)..total_length
        }
    };
    Ok(formats.read(id, range.clone(), progress)?.map(|read| (range.start, read)))
}
