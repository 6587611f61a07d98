//! Opens the main [`Window`], and saves its scene if it fails.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use escarp_engine::session::Session;
use escarp_scene::RendererChoice;
use glam::UVec2;

use super::native::{self, DEFAULT_SIZE};
use super::{Scripting, SharingStart, Window, crash_recovery};
use crate::user_data::UserData;

/// In points.
const MIN_SIZE: [f32; 2] = [640.0, 400.0];

/// Opens the window, and returns when it has closed. The session may still be reading its files.
pub fn run(
    session: Session,
    user_data: UserData,
    size: Option<UVec2>,
    renderer: RendererChoice,
    sharing: SharingStart,
    scripting: Scripting,
) -> anyhow::Result<()> {
    let may_restart = !scripting.is_subprocess();
    let start = Instant::now();
    let size = size.unwrap_or(DEFAULT_SIZE);
    let mut unused_session = Some(session);
    let mut window = None;
    let create = |parts| {
        let mut session = unused_session.take().expect("the window is created once");
        // If the project has been read by now, its layers load while the renderer is created.
        session.poll(size);
        let mut window = Window::new(session, parts, user_data.clone(), sharing);
        window.panels.scripting = scripting;
        window
    };
    let viewport = native::viewport("Escarp", size).with_min_inner_size(MIN_SIZE);
    let outcome = catch_unwind(AssertUnwindSafe(|| native::run(renderer, viewport, &mut window, create)));

    let was_shared = window.as_ref().is_some_and(|window| window.peer.is_some());
    window.iter_mut().for_each(Window::leave_shared_scene);
    // A bad file or setting on the command line matters more to the user than a missing display.
    if let Some(mut session) = unused_session {
        session.wait_for_startup()?;
    }
    if let Some(error) = window.as_ref().and_then(|window| window.session.startup_error()) {
        return Err(error.clone().into());
    }
    let cause = match (window.as_ref().and_then(|window| window.device.error()), outcome) {
        (Some(device_error), _) => device_error.to_string(),
        (None, Ok(Err(error))) if window.is_some() => error.to_string(),
        (None, Ok(result)) => return result,
        (None, Err(_)) => "the window failed".into(),
    };
    if was_shared {
        drop(window);
        return crash_recovery::recover_shared(&cause, start.elapsed());
    }
    let project = window.map(|mut window| {
        window.session.commit_preview();
        window.session.project()
    });
    crash_recovery::recover(&cause, project, &user_data, if may_restart { start.elapsed() } else { Default::default() })
}
