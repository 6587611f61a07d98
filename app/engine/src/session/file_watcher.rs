//! Detects when a scene's files are changed, created or deleted, by polling them on a background thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use escarp_data::paging::WakeCallback;
use escarp_data::site::{LoadedLayers, OpenLayer};

/// The files are polled because the system's change notifications do not work on network drives.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

pub struct FileWatcher {
    watched: Sender<Weak<LoadedLayers>>,
    has_changes: Arc<AtomicBool>,
}

impl FileWatcher {
    pub fn new(wake: WakeCallback) -> Self {
        let (sender, receiver) = mpsc::channel::<Weak<LoadedLayers>>();
        let has_changes = Arc::<AtomicBool>::default();
        let thread_has_changes = has_changes.clone();
        std::thread::spawn(move || {
            let mut watched = Weak::new();
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(newer) => watched = newer,
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        if watched.upgrade().is_some_and(|loaded| loaded.layers.iter().any(OpenLayer::is_outdated)) {
                            thread_has_changes.store(true, Ordering::Relaxed);
                            wake();
                        }
                    }
                }
            }
        });
        Self { watched: sender, has_changes }
    }

    /// Watches the files of these layers, in place of any that were watched before.
    pub fn watch(&self, loaded: &Arc<LoadedLayers>) {
        self.watched.send(Arc::downgrade(loaded)).ok();
    }

    /// Whether a change was detected since the last call.
    pub fn take_changed(&self) -> bool {
        self.has_changes.swap(false, Ordering::Relaxed)
    }
}
