//! Accepts connections, limits their number, and runs HTTP/1.1 on each.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

use crate::guard::{Guard, PeerConnection};
use crate::limited_stream::LimitedStream;

/// The limit on a request's line and headers. It leaves room for cookies that other programs have set for the host.
const MAX_HEAD_BYTES: usize = 32 << 10;
/// This many connections past a limit are told why they are refused. Any more are closed at once.
pub(crate) const MAX_REFUSED_CONNECTIONS: usize = 64;
/// How long a connection past a limit may take to send the request that is refused.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(2);
/// The pause after the system has failed to accept a connection, as it does when it has no files left.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// Counts the open connections, in all and for each address. Each connection holds a reference to two counters.
#[derive(Default)]
struct ConnectionCounts {
    total: Arc<()>,
    by_address: HashMap<IpAddr, Arc<()>>,
}

impl ConnectionCounts {
    fn add(&mut self, address: IpAddr) -> [Arc<()>; 2] {
        if self.by_address.len() == self.by_address.capacity() {
            self.by_address.retain(|_, counter| Arc::strong_count(counter) > 1);
        }
        [self.total.clone(), self.by_address.entry(address).or_default().clone()]
    }
}

/// Serves connections until the runtime stops.
pub(crate) async fn accept_connections(listener: TcpListener, guard: Arc<Guard>) {
    let limits = guard.options().limits;
    let mut counts = ConnectionCounts::default();
    loop {
        let Ok((stream, peer)) = listener.accept().await.inspect_err(|error| tracing::warn!("cannot accept: {error}"))
        else {
            tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };
        let address = peer.ip().to_canonical();
        // One computer cannot take every connection. A proxy or a tunnel stands for many, so it can.
        let stands_for_many = address.is_loopback() || guard.options().public_url.is_some();
        let address_limit = if stands_for_many { limits.connections } else { limits.connections.div_ceil(2) };
        let counters = counts.add(address);
        let [total, from_address] = counters.each_ref().map(|counter| Arc::strong_count(counter) - 1);
        let excess = total.saturating_sub(limits.connections).max(from_address.saturating_sub(address_limit));
        if excess <= MAX_REFUSED_CONNECTIONS {
            stream.set_nodelay(true).ok();
            let stream = LimitedStream::new(stream, limits.timeout, counters);
            tokio::spawn(serve_connection(
                stream,
                PeerConnection { address, is_over_limit: excess > 0 },
                guard.clone(),
            ));
        }
    }
}

async fn serve_connection(stream: LimitedStream, peer: PeerConnection, guard: Arc<Guard>) {
    let guard = &guard;
    let service = service_fn(|request| async move { Ok::<_, Infallible>(guard.answer(request, peer).await) });
    let mut http = http1::Builder::new();
    // The timer starts as soon as the connection waits for a request, so it also closes an idle connection.
    let timeout = if peer.is_over_limit { REFUSAL_TIMEOUT } else { guard.options().limits.timeout };
    http.timer(TokioTimer::new()).header_read_timeout(timeout);
    http.max_header_size(MAX_HEAD_BYTES).keep_alive(!peer.is_over_limit);
    if let Err(error) = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await {
        tracing::debug!("a connection from {} ended: {error}", peer.address);
    }
}
