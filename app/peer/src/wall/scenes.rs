//! The last few states of a screen's scene, so that an edit which reaches the screens at different moments still shows
//! on all of them in the same frame.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use escarp_engine::wall::WallScene;

/// A screen waits this long for edits that the coordinator has, and holds back those that it lacks for as long.
const MAX_EDIT_DELAY: Duration = Duration::from_millis(200);
const MAX_STATES: usize = 16;

struct SceneState {
    edit_count: u64,
    scene: WallScene,
    since: Instant,
}

#[derive(Default)]
pub(super) struct SceneHistory {
    /// The oldest first.
    states: VecDeque<SceneState>,
    /// Since when frames have asked for edits that this screen lacks.
    behind_since: Option<Instant>,
}

impl SceneHistory {
    /// Records the scene as it is now, with this many edits.
    pub fn record(&mut self, edit_count: u64, scene: WallScene, now: Instant) {
        match self.states.back_mut().filter(|last| last.edit_count == edit_count) {
            Some(last) => last.scene = scene,
            None => self.states.push_back(SceneState { edit_count, scene, since: now }),
        }
        while self.states.len() > MAX_STATES || self.states.get(1).is_some_and(|next| now - next.since > MAX_EDIT_DELAY)
        {
            self.states.pop_front();
        }
    }

    /// The scene as it is now, and its number of edits.
    pub fn newest(&self) -> Option<(u64, &WallScene)> {
        self.states.back().map(|state| (state.edit_count, &state.scene))
    }

    /// Whether a frame could still be drawn without the newest edits.
    pub fn holds_back_edits(&self) -> bool {
        self.states.len() > 1
    }

    /// The scene for a frame that shows this many edits. `None` while the screen should wait for them.
    pub fn for_frame(&mut self, edit_count: u64, now: Instant) -> Option<&WallScene> {
        if self.states.back()?.edit_count >= edit_count {
            self.behind_since = None;
        } else if now - *self.behind_since.get_or_insert(now) < MAX_EDIT_DELAY {
            return None;
        }
        let latest = self.states.iter().rfind(|state| state.edit_count <= edit_count);
        latest.or(self.states.front()).map(|state| &state.scene)
    }
}
