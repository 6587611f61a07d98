//! [`ServingProcess`]: a running `escarp serve`, and a plain HTTP client that can send it anything.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::test_dir::TestDir;

/// The process is killed on drop.
pub struct ServingProcess {
    pub child: Child,
    /// The line that `--json` printed.
    pub report: Value,
    /// The base URL, which ends in a slash.
    pub url: String,
    /// The loopback port that it listens at.
    pub port: u16,
    pub token: String,
}

impl ServingProcess {
    /// Serves at a free port, and waits until the server is ready.
    pub fn start(dir: &TestDir, args: &str) -> Self {
        Self::spawn(&mut dir.escarp_command(&format!("serve {args} --listen 127.0.0.1:0 --json")))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().expect("the server did not start");
        let report: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let local_url = report["urls"].as_array().unwrap().last().unwrap().as_str().unwrap();
        let (port, token) = local_url.strip_prefix("http://127.0.0.1:").unwrap().split_once('/').unwrap();
        let url = report["url"].as_str().unwrap().into();
        Self { child, url, port: port.parse().unwrap(), token: token.replace('/', ""), report }
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(("127.0.0.1", self.port)).unwrap()
    }

    /// Gets a path that is relative to the base URL.
    pub fn get(&self, path: &str) -> HttpReply {
        self.get_with(path, &[])
    }

    pub fn get_with(&self, path: &str, headers: &[&str]) -> HttpReply {
        self.request(&format!("GET /{}/{path}", self.token), headers)
    }

    /// Sends a method and a whole path on a new connection. A `Host` header is added unless there is one.
    pub fn request(&self, method_and_path: &str, headers: &[&str]) -> HttpReply {
        self.request_on(&mut self.connect(), method_and_path, headers)
    }

    pub fn request_on(&self, stream: &mut TcpStream, method_and_path: &str, headers: &[&str]) -> HttpReply {
        let own_host = format!("Host: 127.0.0.1:{}", self.port);
        let host = headers.iter().all(|header| !header.starts_with("Host")).then_some(own_host.as_str());
        let lines: String = headers.iter().copied().chain(host).map(|header| format!("{header}\r\n")).collect();
        stream.write_all(format!("{method_and_path} HTTP/1.1\r\n{lines}\r\n").as_bytes()).unwrap();
        HttpReply::read(stream)
    }

    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

impl Drop for ServingProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct HttpReply {
    pub status: u16,
    header_lines: Vec<String>,
    pub body: Vec<u8>,
}

impl HttpReply {
    /// Reads one reply. Its body must have a `Content-Length`, or be empty.
    pub fn read(stream: impl Read) -> Self {
        let mut reader = BufReader::new(stream);
        let lines: Vec<_> = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let status = lines.first().expect("there was no reply").split(' ').nth(1).unwrap().parse().unwrap();
        let mut reply = Self { status, header_lines: lines, body: Vec::new() };
        reply.body = vec![0; reply.header("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut reply.body).unwrap();
        reply
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.header_lines.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }
}
