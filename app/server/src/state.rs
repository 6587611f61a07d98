//! What all of a server's routes share.

use std::mem::replace;
use std::sync::Arc;

use escarp_core::{Diagnostic, DiagnosticCode, Progress};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::formats::SceneFormats;
use crate::visitors::VisitorList;
use crate::{RendererFactory, ServedScene, ServerLimits};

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
    problems: Mutex<Vec<(Diagnostic, bool)>>,
}

impl ServerState {
    pub fn new(scene: ServedScene, limits: ServerLimits, create_renderer: RendererFactory) -> Self {
        Self {
            formats: Mutex::new(SceneFormats::new(scene.clone()).into()),
            scene: watch::Sender::new(scene.into()),
            visitors: VisitorList::new(limits),
            create_renderer,
            running: Progress::default(),
            problems: Mutex::default(),
        }
    }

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

    /// The problems that have been reported since the last call.
    pub fn take_problems(&self) -> Vec<Diagnostic> {
        let take = |(problem, is_taken): &mut (Diagnostic, bool)| (!replace(is_taken, true)).then(|| problem.clone());
        self.problems.lock().iter_mut().filter_map(take).collect()
    }
}
