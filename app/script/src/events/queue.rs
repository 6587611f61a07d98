//! The events that wait to be written to one listener.

use std::collections::VecDeque;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::rpc::notification_line;

/// Once this much is waiting, further events are dropped.
pub const MAX_QUEUED_BYTES: usize = 1 << 20;

/// Adding an event never waits. A listener that falls behind gets what was queued, then one `overflow` event, and then
/// new events again. So it knows exactly where the gap is.
#[derive(Default)]
pub struct EventQueue {
    state: Mutex<QueuedEvents>,
    has_event: Notify,
}

#[derive(Default)]
struct QueuedEvents {
    lines: VecDeque<Vec<u8>>,
    byte_count: usize,
    dropped_count: u64,
}

impl EventQueue {
    /// `params` is not called if the event is dropped.
    pub fn push(&self, event: &str, params: impl FnOnce() -> Value) {
        let mut state = self.state.lock();
        if state.dropped_count > 0 || state.byte_count >= MAX_QUEUED_BYTES {
            state.dropped_count += 1;
            return;
        }
        let line = notification_line(event, params());
        state.byte_count += line.len();
        state.lines.push_back(line);
        self.has_event.notify_one();
    }

    /// The next line to write. Nothing is lost if the future is dropped.
    pub async fn next(&self) -> Vec<u8> {
        loop {
            if let Some(line) = self.pop() {
                return line;
            }
            self.has_event.notified().await;
        }
    }

    fn pop(&self) -> Option<Vec<u8>> {
        let mut state = self.state.lock();
        if let Some(line) = state.lines.pop_front() {
            state.byte_count -= line.len();
            return Some(line);
        }
        let dropped = std::mem::take(&mut state.dropped_count);
        (dropped > 0).then(|| notification_line("overflow", json!({ "dropped": dropped })))
    }
}
