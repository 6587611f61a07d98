//! Tests of the protocol, through a real socket. The Python package's tests cover the methods on real data.

mod events;
mod messages;
mod reference;
mod socket;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use escarp_core::{Error, Task, no_wake};
use escarp_data::pyramid::Cache;
use escarp_engine::{OpenedProject, Session};
use glam::UVec2;
use serde_json::{Value, json};

use crate::{ScriptOptions, ScriptServer};

/// This only keeps a broken test from hanging.
const TIMEOUT: Duration = Duration::from_secs(120);

type UserAction = Box<dyn FnOnce(&mut Session) + Send>;

/// A session with a server, which a task polls as a window would.
struct TestOwner {
    address: String,
    user_actions: mpsc::Sender<UserAction>,
    _task: Task<()>,
    _folder: tempfile::TempDir,
}

struct TestScript(BufReader<UnixStream>);

fn options(folder: &Path) -> ScriptOptions {
    let mut options = ScriptOptions::new(|_| Err(Error::Bug("testing").into()), |_, _| "Test".into());
    options.folder = folder.join("scripts");
    options.has_window = true;
    options
}

fn empty_session(folder: &Path) -> Session {
    Session::new(OpenedProject::default(), Cache::at(folder.join("cache")))
}

impl TestOwner {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut session = empty_session(folder.path());
        let mut server = ScriptServer::start(options(folder.path()), &session).unwrap();
        let address = server.address().to_owned();
        let (user_actions, received) = mpsc::channel::<UserAction>();
        let waker = user_actions.clone();
        session.set_wake(Arc::new(move || _ = waker.send(Box::new(|_| {}))));
        let task = Task::spawn("polling", no_wake(), move |progress| {
            loop {
                progress.check()?;
                session.poll(UVec2::splat(100));
                server.poll(&mut session, &mut None, UVec2::splat(100));
                received.recv_timeout(Duration::from_millis(5)).into_iter().for_each(|action| action(&mut session));
            }
        });
        Self { address, user_actions, _task: task, _folder: folder }
    }

    fn connect(&self) -> TestScript {
        TestScript::connect(&self.address)
    }

    fn as_user<T: Send + 'static>(&self, action: impl FnOnce(&mut Session) -> T + Send + 'static) -> T {
        let (sender, outcome) = mpsc::channel();
        self.user_actions.send(Box::new(move |session| sender.send(action(session)).unwrap())).unwrap();
        outcome.recv_timeout(TIMEOUT).unwrap()
    }
}

impl TestScript {
    fn connect(address: &str) -> Self {
        let stream = UnixStream::connect(address).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        Self(BufReader::new(stream))
    }

    fn send(&mut self, line: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Null at the end of the stream.
    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        if line.is_empty() { Value::Null } else { serde_json::from_str(&line).unwrap() }
    }

    fn exchange(&mut self, line: impl AsRef<[u8]>) -> Value {
        self.send(line);
        self.receive()
    }

    fn response_to(&mut self, method: &str, params: Value) -> Value {
        self.exchange(request(method, params).to_string())
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        let response = self.response_to(method, params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    fn get(&mut self, key: &str) -> Value {
        self.call("get", json!({ "key": key }))
    }

    #[track_caller]
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.call("set", json!({ "values": { key: value.into() } }));
    }
}

fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}
