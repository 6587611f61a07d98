//! Runs `escarp share` or `escarp relay` for a test.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::test_dir::TestDir;

/// A running command that has printed its line of JSON. Dropping it kills the process, as a crash would.
pub struct PeerProcess {
    child: Child,
    pub report: serde_json::Value,
}

impl PeerProcess {
    /// Runs `escarp share` on the loopback. Each directory is a machine of its own.
    pub fn share(dir: &TestDir, args: &str) -> Self {
        Self::start(dir.escarp_command(&format!("share {args} --listen 127.0.0.1:0 --json")))
    }

    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let mut process = Self { child, report: serde_json::Value::Null };
        process.report = serde_json::from_str(&line).expect("the command ended before it was ready");
        process
    }

    pub fn invitation(&self) -> &str {
        self.report["invitation"].as_str().unwrap()
    }

    pub fn view_invitation(&self) -> &str {
        self.report["view_only_invitation"].as_str().unwrap()
    }
}

impl Drop for PeerProcess {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
