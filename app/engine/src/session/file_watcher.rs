//! Detects when a scene's files are changed, created or deleted, by polling them in a task.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use escarp_core::{Progress, Task, Wake, no_wake};
use escarp_data::site::LoadedLayers;

use super::tasks::lock;

/// The files are polled because the system's change notifications do not work on network drives.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct FileWatcher {
    state: Arc<WatchState>,
    _task: Task<()>,
}

#[derive(Default)]
struct WatchState {
    watched: Mutex<Weak<LoadedLayers>>,
    has_changes: AtomicBool,
}

impl FileWatcher {
    pub fn new(wake: Wake) -> Self {
        let state = Arc::<WatchState>::default();
        let task_state = state.clone();
        let task = Task::spawn("watching files", no_wake(), move |progress| {
            loop {
                progress.sleep(POLL_INTERVAL)?;
                if task_state.has_outdated_layer(progress) {
                    task_state.has_changes.store(true, Ordering::Relaxed);
                    wake();
                }
            }
        });
        Self { state, _task: task }
    }

    /// Watches the files of these layers, in place of any that were watched before.
    pub fn watch(&self, loaded: &Arc<LoadedLayers>) {
        *lock(&self.state.watched) = Arc::downgrade(loaded);
    }

    /// Whether a change was detected since the last call.
    pub fn take_changed(&self) -> bool {
        self.state.has_changes.swap(false, Ordering::Relaxed)
    }
}

impl WatchState {
    fn has_outdated_layer(&self, progress: &Progress) -> bool {
        let Some(loaded) = lock(&self.watched).upgrade() else { return false };
        loaded.layers.iter().take_while(|_| progress.check().is_ok()).any(|open_layer| open_layer.is_outdated())
    }
}
