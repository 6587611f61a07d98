//! Exports that run in the background, each as its own task. The status bar shows the progress of the oldest, and each
//! ends with a notice.

use std::path::Path;

use escarp_core::{Progress, Task, Wake};
use escarp_engine::export::{ExportError, ExportInput, Exporter};

use super::actions::{Action, Actions};
use crate::renderer::create_exporter;

/// On success, holds the message to show to the user.
type ExportResult = Result<String, ExportError>;
type ExportWork = Box<dyn FnOnce(ExportInput, &Progress) -> ExportResult + Send>;

/// An export that has not started. Its work is given a snapshot of the scene.
pub struct ExportJob {
    /// The text that the status bar shows while the job runs.
    description: String,
    work: ExportWork,
}

impl ExportJob {
    pub fn new(
        description: String,
        work: impl FnOnce(ExportInput, &Progress) -> ExportResult + Send + 'static,
    ) -> Self {
        Self { description, work: Box::new(work) }
    }

    /// A job that renders, and so needs an exporter.
    pub fn with_exporter(
        description: String,
        work: impl FnOnce(&mut Exporter, &Progress) -> ExportResult + Send + 'static,
    ) -> Self {
        Self::new(description, |input, progress| {
            let mut exporter = create_exporter(input)?;
            let message = work(&mut exporter, progress)?;
            Ok(exporter.warning().map(|warning| format!("{message}, but {warning}")).unwrap_or(message))
        })
    }

    /// The description of a job that writes this file.
    pub fn description_for(path: &Path) -> String {
        format!("Exporting {}", path.file_name().unwrap_or_default().display())
    }
}

/// The running exports, oldest first, each with its description.
#[derive(Default)]
pub struct ExportQueue(Vec<(String, Task<String, ExportError>)>);

impl ExportQueue {
    pub fn start(&mut self, ExportJob { description, work }: ExportJob, input: ExportInput, wake: &Wake) {
        self.0.push((description, Task::spawn("exporting", wake.clone(), |progress| work(input, progress))));
    }

    /// The description of the oldest export, and the fraction of it that is done.
    pub fn running(&self) -> Option<(&str, f32)> {
        self.0.first().map(|(description, task)| (description.as_str(), task.progress().fraction_done()))
    }

    pub fn cancel_oldest(&mut self) {
        if let Some((description, task)) = self.0.first_mut() {
            *description = "Cancelling the export…".into();
            task.cancel();
        }
    }

    /// Removes the finished exports, and pushes a notice for each.
    pub fn report_finished(&mut self, actions: &mut Actions) {
        self.0.retain_mut(|(_, task)| {
            match task.poll() {
                None => return true,
                Some(Ok(message)) => actions.push(Action::Inform(message)),
                Some(Err(_)) if task.progress().check().is_err() => {
                    actions.push(Action::Inform("The export was cancelled".into()))
                }
                Some(Err(error)) => actions.report(error),
            }
            false
        });
    }
}

impl Drop for ExportQueue {
    /// Cancels all the exports before waiting for any, so that they stop at the same time.
    fn drop(&mut self) {
        self.0.iter().for_each(|(_, task)| task.cancel());
    }
}
