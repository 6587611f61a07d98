//! What all of a server's routes share.

use std::sync::Arc;

use escarp_core::{Diagnostic, DiagnosticCode, Progress};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::formats::SceneFormats;
use crate::visitors::VisitorList;
use crate::{RendererFactory, ServedScene};

/// Only this many different problems are reported, since a damaged file can fail for every tile.
const MAX_PROBLEMS: usize = 16;

pub(crate) struct ServerState {
    /// The current scene. `subscribe` gives a receiver that is told when it is replaced.
    pub scene: watch::Sender<Arc<ServedScene>>,
    /// Follows `scene` after a short delay.
    pub formats: Mutex<Arc<SceneFormats>>,
    pub visitors: VisitorList,
    pub create_renderer: RendererFactory,
    /// Is cancelled when the server stops. Stopping waits for all blocking work, so that work must check this.
    pub running: Progress,
    /// Every problem so far. Each has a flag that says whether the server's owner has taken it.
    pub problems: Mutex<Vec<(Diagnostic, bool)>>,
}

impl ServerState {
    pub fn current_scene(&self) -> Arc<ServedScene> {
        self.scene.borrow().clone()
    }

    pub fn current_formats(&self) -> Arc<SceneFormats> {
        self.formats.lock().clone()
    }

    /// Keeps a problem for the server's owner. A visitor is not told its text, which may hold a path.
    pub fn report(&self, problem: impl Into<Diagnostic>) {
        let problem = problem.into();
        let mut problems = self.problems.lock();
        let is_new = problems.iter().all(|(known, _)| *known != problem);
        if is_new && problem.code != DiagnosticCode::Cancelled && problems.len() < MAX_PROBLEMS {
            problems.push((problem, false));
        }
    }
}
