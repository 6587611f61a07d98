//! The job that saves the project with its data.

use std::path::PathBuf;

use escarp_engine::export::write_package;
use escarp_scene::Project;
use indicatif::HumanBytes;

use crate::window::export_queue::ExportJob;

/// The window's own project keeps its file, and its layers keep their paths.
pub fn package_job(project: Project, path: PathBuf) -> ExportJob {
    let description = format!("Saving {}", path.file_name().unwrap_or_default().display());
    ExportJob::new(description, move |input, progress| {
        let report = write_package(&project, &input.loaded, &input.cache, &path, progress)?;
        let summary = format!("Saved {} with its data, {}", path.display(), HumanBytes(report.bytes));
        Ok(report.warnings.iter().fold(summary, |message, warning| format!("{message}\n{warning}")))
    })
}
