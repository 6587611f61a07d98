//! Saving the scene when the graphics device is lost or the window fails, and opening it again.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use escarp_data::scene::Scene;
use escarp_render::Gpu;

use crate::export::write_project;
use crate::home::Home;

/// A window that fails sooner would only fail again.
const SHORTEST_LIFE: Duration = Duration::from_secs(15);

#[derive(Clone, Default)]
pub struct Rescue(Rc<RefCell<Option<(Scene, Gpu)>>>);

impl Rescue {
    /// Keeps the latest scene. True if the device has failed.
    pub fn follow(&self, scene: &Scene, gpu: &Gpu) -> bool {
        let mut kept = self.0.borrow_mut();
        if kept.as_ref().is_none_or(|(kept, _)| kept != scene) {
            *kept = Some((scene.clone(), gpu.clone()));
        }
        gpu.fault().is_some()
    }

    /// The window shares its device with egui, so a new device takes a new process.
    pub fn around(&self, home: &Home, window: impl FnOnce() -> Result<()>) -> Result<()> {
        let (start, outcome) = (Instant::now(), catch_unwind(AssertUnwindSafe(window)));
        let kept = self.0.take();
        let cause = match (kept.as_ref().and_then(|(_, gpu)| gpu.fault()), outcome) {
            (Some(fault), _) => fault.to_string(),
            (None, Ok(outcome)) => return outcome,
            (None, Err(_)) => "the window failed".into(),
        };
        let Some((scene, _)) = kept else { bail!(cause) };
        let path = home.0.join("rescued.escarp");
        std::fs::create_dir_all(&home.0).context(cause.clone())?;
        write_project(&scene, &path).context(cause.clone())?;
        let message = format!("{cause}; the scene is saved as {}", path.display());
        if start.elapsed() < SHORTEST_LIFE {
            bail!(message);
        }
        eprintln!("warning: {message}, which opens again now");
        Ok(std::process::Command::new(std::env::current_exe()?).arg(path).spawn().map(drop)?)
    }
}
