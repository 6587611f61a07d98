//! Exports that run in the background, each on its own thread. The status bar shows the progress of the oldest, and
//! each ends with a notice.

use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::Result;
use escarp_data::Error;
use escarp_data::pyramid::Progress;

use super::notices::Notices;

#[derive(Default)]
pub struct ExportQueue(Vec<ExportTask>);

struct ExportTask {
    description: String,
    progress: Arc<Progress>,
    thread: JoinHandle<Result<String>>,
}

impl ExportQueue {
    /// `description` is for the status bar. `work` returns the message to show on success.
    pub fn start(&mut self, description: String, work: impl FnOnce(&Progress) -> Result<String> + Send + 'static) {
        let progress = Arc::<Progress>::default();
        let thread_progress = progress.clone();
        let thread = std::thread::spawn(move || work(&thread_progress));
        self.0.push(ExportTask { description, progress, thread });
    }

    /// The description and progress of the oldest export.
    pub fn running(&self) -> Option<(&str, &Progress)> {
        self.0.first().map(|task| (task.description.as_str(), &*task.progress))
    }

    /// Removes the finished exports, and adds a notice for each.
    pub fn report_finished(&mut self, notices: &mut Notices) {
        for task in self.0.extract_if(.., |task| task.thread.is_finished()) {
            match task.thread.join().unwrap_or(Err(Error::Bug("exporting").into())) {
                Ok(message) => notices.info(message),
                Err(_) if task.progress.check().is_err() => notices.info("The export was cancelled".into()),
                Err(error) => notices.error(error),
            }
        }
    }
}

impl Drop for ExportQueue {
    fn drop(&mut self) {
        self.0.iter().for_each(|task| task.progress.cancel());
        self.0.drain(..).for_each(|task| drop(task.thread.join()));
    }
}
