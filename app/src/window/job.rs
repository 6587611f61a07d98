//! Work that reads files, done on another thread while the window goes on.

use std::thread::JoinHandle;

use eframe::egui;

/// Work whose result is taken once.
pub struct Errand<T>(Option<JoinHandle<T>>);

impl<T> Default for Errand<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> Errand<T> {
    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Starts `work`, unless other work is running.
    pub fn send(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        self.0.get_or_insert_with(|| std::thread::spawn(work));
    }

    pub fn receive(&mut self, ui: &egui::Ui) -> Option<T> {
        if self.is_running() {
            ui.request_repaint_after(super::CHECK_EVERY);
        }
        let thread = self.0.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl<T> Drop for Errand<T> {
    /// GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

/// The answer `T` to the latest question `Q`.
pub struct Job<Q, T> {
    errand: Errand<T>,
    asked: Option<Q>,
    done: Option<(Q, T)>,
}

impl<Q, T> Default for Job<Q, T> {
    fn default() -> Self {
        Self { errand: Errand::default(), asked: None, done: None }
    }
}

impl<Q: PartialEq, T: Send + 'static> Job<Q, T> {
    pub fn is_running(&self) -> bool {
        self.errand.is_running()
    }

    /// Starts `work` unless its question has been answered. Meanwhile it gives the last answer, with its own question.
    pub fn ask(&mut self, ui: &egui::Ui, question: Q, work: impl FnOnce() -> T + Send + 'static) -> Option<&(Q, T)> {
        if let Some(answer) = self.errand.receive(ui) {
            self.done = self.asked.take().map(|asked| (asked, answer));
        }
        if self.done.as_ref().is_none_or(|(answered, _)| *answered != question) {
            self.asked.get_or_insert(question);
            self.errand.send(work);
            ui.request_repaint_after(super::CHECK_EVERY);
        }
        self.done.as_ref()
    }
}
