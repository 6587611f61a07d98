//! Work that reads files, done on another thread while the window goes on.

use std::thread::JoinHandle;

use eframe::egui;

/// The answer `T` to the latest question `Q`.
pub struct Job<Q, T> {
    running: Option<(Q, JoinHandle<T>)>,
    done: Option<(Q, T)>,
}

impl<Q, T> Default for Job<Q, T> {
    fn default() -> Self {
        Self { running: None, done: None }
    }
}

impl<Q: PartialEq, T: Send + 'static> Job<Q, T> {
    /// Starts `work` unless its question has been answered. Meanwhile it gives the last answer, with its own question.
    pub fn ask(&mut self, ui: &egui::Ui, question: Q, work: impl FnOnce() -> T + Send + 'static) -> Option<&(Q, T)> {
        if let Some((asked, thread)) = self.running.take_if(|(_, thread)| thread.is_finished()) {
            self.done = Some((asked, thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
        }
        if self.done.as_ref().is_none_or(|(answered, _)| *answered != question) {
            self.running.get_or_insert_with(|| (question, std::thread::spawn(work)));
            ui.request_repaint_after(super::CHECK_EVERY);
        }
        self.done.as_ref()
    }
}

impl<Q, T> Drop for Job<Q, T> {
    /// GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.running.take().map(|(_, thread)| thread.join());
    }
}
