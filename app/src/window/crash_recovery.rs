//! Crash recovery. If the graphics device is lost or the window panics, the scene is saved and opened in a new process.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use escarp_data::scene::Scene;
use escarp_render::Gpu;

use crate::export::write_project;
use crate::user_data::UserData;

/// A window that fails sooner than this is not restarted, because it would probably fail again.
const MIN_UPTIME_FOR_RESTART: Duration = Duration::from_secs(15);

/// A copy of the latest scene and its device, shared between the window and the code that outlives the window.
#[derive(Clone, Default)]
pub struct CrashRecovery(Rc<RefCell<Option<(Scene, Gpu)>>>);

impl CrashRecovery {
    /// Stores a copy of the scene if it has changed. Returns true if the device has failed.
    pub fn snapshot_and_check_device(&self, scene: &Scene, gpu: &Gpu) -> bool {
        let mut snapshot = self.0.borrow_mut();
        if snapshot.as_ref().is_none_or(|(stored, _)| stored != scene) {
            *snapshot = Some((scene.clone(), gpu.clone()));
        }
        gpu.error().is_some()
    }

    /// Runs the window, and recovers if it fails. egui shares the device, so a new device requires a new process.
    pub fn run_guarded(&self, home: &UserData, run_window: impl FnOnce() -> Result<()>) -> Result<()> {
        let start = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(run_window));
        let snapshot = self.0.take();
        let device_error = snapshot.as_ref().and_then(|(_, gpu)| gpu.error());
        let cause = match (device_error, outcome) {
            (Some(error), _) => error.to_string(),
            (None, Ok(result)) => return result,
            (None, Err(_)) => "the window failed".into(),
        };
        let Some((scene, _)) = snapshot else { bail!(cause) };
        let path = home.0.join("rescued.escarp");
        std::fs::create_dir_all(&home.0).context(cause.clone())?;
        write_project(&scene, &path).context(cause.clone())?;
        let message = format!("{cause}; the scene is saved as {}", path.display());
        if start.elapsed() < MIN_UPTIME_FOR_RESTART {
            bail!(message);
        }
        eprintln!("warning: {message}, which opens again now");
        Ok(std::process::Command::new(std::env::current_exe()?).arg(path).spawn().map(drop)?)
    }
}
