//! Tests of what the command line cannot set or cause: short time-outs, and work that does not end.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use axum::http::StatusCode;
use escarp_core::Error;
use escarp_data::pyramid::Cache;
use escarp_engine::export::ExportInput;
use escarp_plan::RenderError;
use escarp_scene::Document;

use crate::state::ServerState;
use crate::workers::WorkerPool;
use crate::{ListenAddress, RendererFactory, ServedScene, Server, ServerLimits, ServerOptions};

const SHORT: Duration = Duration::from_millis(50);

fn empty_scene() -> ServedScene {
    let cache = Cache::at("unused");
    ServedScene::new(
        "Empty",
        ExportInput::new(Document::default(), Default::default(), Default::default(), Arc::default(), cache),
    )
}

fn no_renderer() -> RendererFactory {
    Arc::new(|_, _| Err(RenderError::NoAdapter("the test has none".into())))
}

#[test]
fn a_connection_that_is_silent_or_idle_or_reads_nothing_is_closed() {
    let limits = ServerLimits { timeout: SHORT, ..ServerLimits::default() };
    let options = ServerOptions { listen: ListenAddress::loopback(0), limits, ..ServerOptions::default() };
    let server = Server::start(empty_scene(), options, no_renderer()).unwrap();
    let request = b"GET / HTTP/1.1\r\nHost: localhost\r\nAccept: text/html\r\n\r\n";
    for sent in [&request[..0], &request[..20], request] {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(sent).unwrap();
        let end = stream.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(end, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{end:?}");
    }
    // The replies fill the system's buffers, and then the server cannot write.
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_write_timeout(Some(Duration::from_secs(60))).unwrap();
    let requests = request.repeat(1000);
    let error = std::iter::repeat_with(|| stream.write_all(&requests)).find_map(Result::err).unwrap();
    assert!(!matches!(error.kind(), std::io::ErrorKind::WouldBlock | std::io::ErrorKind::TimedOut), "{error}");
}

#[tokio::test]
async fn a_slow_job_outlives_its_request_and_a_queued_one_is_dropped() {
    let state = Arc::new(ServerState::new(empty_scene(), ServerLimits::default(), no_renderer()));
    let pool = WorkerPool::new(state.clone(), 1, SHORT);
    let (release, gate) = mpsc::channel::<()>();
    let (log, events) = mpsc::channel();
    let slow_log = log.clone();
    let slow = pool.run(move |_| Ok((gate.recv().ok(), slow_log.send("slow").ok()))).await;
    let queued = pool.run(move |_| Ok(log.send("queued").ok())).await;
    assert_eq!([slow.unwrap_err().status, queued.unwrap_err().status], [StatusCode::SERVICE_UNAVAILABLE; 2]);
    drop(release);
    assert_eq!(events.iter().collect::<Vec<_>>(), ["slow"]);
}

#[tokio::test]
async fn the_cause_of_a_failure_goes_to_the_owner_once_and_not_to_the_visitor() {
    let state = Arc::new(ServerState::new(empty_scene(), ServerLimits::default(), no_renderer()));
    let pool = WorkerPool::new(state.clone(), 1, Duration::from_secs(600));
    for expected_count in [1, 0] {
        let refusal = pool.run::<()>(|_| Err(Error::file("/private/dem.tif".as_ref(), "damaged"))).await.unwrap_err();
        assert!(refusal.status == StatusCode::INTERNAL_SERVER_ERROR && !refusal.message.contains("dem"));
        let problems = state.take_problems();
        assert_eq!(problems.iter().filter(|problem| problem.to_string().contains("dem.tif")).count(), expected_count);
    }
}
