//! An HTTP server on the loopback interface, whose answers a test computes.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};

use crate::server::silent_listener;

pub struct Answer {
    pub status: u16,
    /// Whole header lines, each ending in CRLF.
    pub headers: &'static str,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: "", body: Vec::new() }
    }

    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(200) }
    }
}

/// The server runs until the tests end.
pub struct MockServer {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockServer {
    /// `answer` gets the path and the query of each request.
    pub fn start(answer: impl Fn(&str) -> Answer + Send + 'static) -> Self {
        let listener = silent_listener();
        let server = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = read_request(&stream);
                let Answer { status, headers, body } = answer(request.split(' ').nth(1).unwrap_or_default());
                requests.lock().unwrap().push(request);
                let head = format!(
                    "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n{headers}\r\n",
                    body.len()
                );
                stream.write_all(&[head.as_bytes(), &body].concat()).ok();
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    /// The first line and the headers of each request since the last call. A connection that is not HTTP counts too.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let is_http = reader.fill_buf().is_ok_and(|start| start.first().is_some_and(u8::is_ascii_uppercase));
    let lines = is_http.then(|| reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
