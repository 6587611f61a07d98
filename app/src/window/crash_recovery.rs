//! Crash recovery. If the graphics device is lost or the window panics, the scene is saved and opened in a new process.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use escarp_engine::export::write_project;
use escarp_scene::Project;

use crate::user_data::UserData;

/// A window that fails sooner than this is not restarted, because it would probably fail again.
const MIN_UPTIME_FOR_RESTART: Duration = Duration::from_secs(15);

/// Saves the project of a window that has failed, and opens it again. egui shares the graphics device, so a new device
/// requires a new process. Returns `cause` as an error unless the project is opened again.
pub fn recover(cause: &str, project: Option<Project>, user_data: &UserData, uptime: Duration) -> Result<()> {
    let Some(project) = project.filter(|project| *project != Project::default()) else { bail!("{cause}") };
    let path = user_data.0.join("rescued.escarp");
    std::fs::create_dir_all(&user_data.0).context(cause.to_owned())?;
    write_project(&project, &path).context(cause.to_owned())?;
    restart(format!("{cause}; the scene is saved as {}", path.display()), Some(path), uptime)
}

/// Like [`recover`], for a shared scene. Its peer has stored it, and the next window offers to rejoin it.
pub fn recover_shared(cause: &str, uptime: Duration) -> Result<()> {
    restart(format!("{cause}; your edits are kept in the shared scene"), None, uptime)
}

fn restart(message: String, project_path: Option<PathBuf>, uptime: Duration) -> Result<()> {
    if uptime < MIN_UPTIME_FOR_RESTART {
        bail!(message);
    }
    eprintln!("warning: {message}, which opens again now");
    Ok(std::process::Command::new(std::env::current_exe()?).args(project_path).spawn().map(drop)?)
}
