//! Tells listeners what has changed.
//!
//! The scene is compared with what it was at the last poll, and again after each script's job. So no code that edits it
//! has to announce anything, and a drag is reported once, when it ends.

pub mod queue;
mod seen_scene;

use std::collections::HashSet;
use std::sync::Weak;

use escarp_engine::Session;
use escarp_peer::Peer;
use escarp_scene::{Change, Target};
pub use queue::EventQueue;
use seen_scene::SeenScene;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::coordinates::CoordinateCache;
use crate::methods::camera_to_json;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Changed,
    Opened,
    Camera,
    People,
}

#[derive(Clone, Copy)]
pub enum ChangeOrigin<'a> {
    /// The user of the window, or Escarp itself as it loads layers.
    User,
    Peer,
    /// With the name that it gave itself.
    Script(&'a str),
}

pub struct EventListener {
    /// This is gone once the connection has closed.
    pub queue: Weak<EventQueue>,
    pub kinds: Vec<EventKind>,
    pub crs: Option<String>,
}

#[derive(Default)]
pub struct ChangeWatcher {
    listeners: Vec<EventListener>,
    coordinates: CoordinateCache,
    /// `None` while nobody listens.
    seen: Option<SeenScene>,
}

impl ChangeWatcher {
    /// Replaces the listener that has the same queue, if there is one.
    pub fn listen(&mut self, listener: EventListener) {
        self.listeners.retain(|old| !old.queue.ptr_eq(&listener.queue));
        self.listeners.push(listener);
    }

    /// Reports what has changed since the last call. What peers did not change is put down to `origin`.
    pub fn report(&mut self, session: &mut Session, peer: Option<&Peer>, origin: ChangeOrigin) {
        self.listeners.retain(|listener| listener.queue.strong_count() > 0 && !listener.kinds.is_empty());
        let merged = session.take_merged_changes(!self.listeners.is_empty());
        let Some(before) = self.seen.take().filter(|_| !self.listeners.is_empty()) else {
            self.seen = (!self.listeners.is_empty()).then(|| SeenScene::new(session, peer, None));
            return;
        };
        let now = SeenScene::new(session, peer, Some(&before));
        let merged: HashSet<_> = merged.iter().map(subject_of).collect();
        let is_merged = |change: &Change| merged.contains(&subject_of(change));
        let (edits_of_peers, other_edits): (Vec<_>, Vec<_>) = now.edits_since(&before).into_iter().partition(is_merged);
        let view_changes = now.view_changes_since(&before);
        let groups = [(ChangeOrigin::Peer, edits_of_peers, Vec::new()), (origin, other_edits, view_changes)];

        for EventListener { queue, kinds, crs } in &self.listeners {
            let Some(queue) = queue.upgrade() else { continue };
            let coordinates = self.coordinates.get(&now.document, session.loaded(), crs.as_deref()).unwrap_or_default();
            if kinds.contains(&EventKind::Opened) && now.number != before.number {
                queue.push("opened", || origin.add_to(json!({})));
            }
            for (origin, edits, view_changes) in &groups {
                if kinds.contains(&EventKind::Changed) && edits.len() + view_changes.len() > 0 {
                    let edits = edits.iter().filter_map(|edit| now.change_to_json(edit, &before, &coordinates));
                    let changes = edits.chain(view_changes.iter().cloned());
                    queue.push("changed", || origin.add_to(json!({ "changes": Value::from_iter(changes) })));
                }
            }
            let (pose, lens) = now.camera;
            if let Some(pose) = pose.filter(|_| kinds.contains(&EventKind::Camera) && now.camera != before.camera) {
                queue.push("camera", || origin.add_to(json!({ "camera": camera_to_json(pose, &lens, &coordinates) })));
            }
            if kinds.contains(&EventKind::People) && now.people != before.people {
                queue.push("people", || json!({ "people": now.people }));
            }
        }
        self.seen = Some(now);
    }
}

impl ChangeOrigin<'_> {
    fn add_to(self, mut params: Value) -> Value {
        params["by"] = match self {
            Self::User => "user".into(),
            Self::Peer => "peer".into(),
            Self::Script(client) => {
                params["client"] = client.into();
                "script".into()
            }
        };
        params
    }
}

/// The field that a change sets, or else its entry.
fn subject_of(change: &Change) -> (Target, Option<&str>) {
    (change.target(), if let Change::Set { field, .. } = change { Some(field) } else { None })
}
