//! Background tasks of the window. Work that reads files runs on another thread, so that the window stays responsive.

use std::thread::JoinHandle;

use eframe::egui;

/// At most one background thread, whose result is taken once.
pub struct WindowTask<T>(Option<JoinHandle<T>>);

impl<T> Default for WindowTask<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> WindowTask<T> {
    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Starts `work`, unless an earlier result has yet to be taken, in which case `work` is dropped.
    pub fn start(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        self.0.get_or_insert_with(|| std::thread::spawn(work));
    }

    /// Takes the result if it is ready, and schedules a repaint to poll again. A panic in the task is resumed here.
    pub fn poll(&mut self, ui: &egui::Ui) -> Option<T> {
        if self.is_running() {
            ui.request_repaint_after(super::POLL_INTERVAL);
        }
        let thread = self.0.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl<T> Drop for WindowTask<T> {
    /// Waits for the thread, because GDAL must not be in use on another thread when the process exits.
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

/// Computes a result `T` for the most recently requested key `K`, one task at a time, and caches the last result.
pub struct LatestTask<K, T> {
    task: WindowTask<T>,
    /// The key of the running task.
    running_key: Option<K>,
    cached: Option<(K, T)>,
}

impl<K, T> Default for LatestTask<K, T> {
    fn default() -> Self {
        Self { task: WindowTask::default(), running_key: None, cached: None }
    }
}

impl<K: PartialEq, T: Send + 'static> LatestTask<K, T> {
    pub fn is_running(&self) -> bool {
        self.task.is_running()
    }

    /// Starts `work`, unless the result for `key` is cached or a task is running. Returns the last result with its key,
    /// which may differ from `key`. Call this on every frame.
    pub fn request(&mut self, ui: &egui::Ui, key: K, work: impl FnOnce() -> T + Send + 'static) -> Option<&(K, T)> {
        if let Some(result) = self.task.poll(ui) {
            self.cached = self.running_key.take().map(|finished_key| (finished_key, result));
        }
        if self.cached.as_ref().is_none_or(|(cached_key, _)| *cached_key != key) {
            self.running_key.get_or_insert(key);
            self.task.start(work);
            ui.request_repaint_after(super::POLL_INTERVAL);
        }
        self.cached.as_ref()
    }
}
