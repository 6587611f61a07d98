//! Tells listeners what has changed.
//!
//! The scene is compared with what it was at the last poll, and again after each script's job. So no code that edits it
//! has to announce anything, and a drag is reported once, when it ends.

pub mod queue;

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use escarp_data::kinds::kind_fields;
use escarp_engine::Session;
use escarp_peer::Peer;
use escarp_scene::{CameraPose, Change, Document, FieldOverride, Lens, Target, Transaction};
pub use queue::EventQueue;
use serde::Deserialize;
use serde_json::{Value, json};
use toml::Table;

use crate::coordinates::{CoordinateCache, Coordinates};
use crate::keys::{EntryList, KeyOwner, field_to_json, record_to_json, view_table};
use crate::methods::{camera_to_json, people_to_json};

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

struct SeenScene {
    number: u64,
    committed: Arc<Document>,
    overrides: Vec<FieldOverride>,
    /// The committed document with the overrides.
    document: Arc<Document>,
    view_fields: Table,
    camera: (Option<CameraPose>, Lens),
    people: Value,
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
        let is_same_scene = now.number == before.number;
        let merged: HashSet<_> = merged.iter().map(subject_of).collect();
        let has_edits = is_same_scene && !Arc::ptr_eq(&before.document, &now.document);
        let edits = has_edits.then(|| Transaction::between(&before.document, &now.document).ok()).flatten();
        let edits = edits.unwrap_or_default().changes;
        let (of_peers, own): (Vec<_>, Vec<_>) = edits.iter().partition(|change| merged.contains(&subject_of(change)));
        let view_specs = KeyOwner::View.field_specs(&now.document).into_iter();
        let view_specs: Vec<_> = view_specs
            .filter(|spec| is_same_scene && before.view_fields.get(spec.key) != now.view_fields.get(spec.key))
            .collect();

        for listener in &self.listeners {
            let Some(queue) = listener.queue.upgrade() else { continue };
            let mut send =
                |kind: EventKind, name: &str, origin: ChangeOrigin, params: &dyn Fn(&Coordinates) -> Value| {
                    if listener.kinds.contains(&kind) {
                        let coordinates =
                            self.coordinates.get(&now.document, session.loaded(), listener.crs.as_deref());
                        queue.push(name, || origin.add_to(params(&coordinates.unwrap_or_default())));
                    }
                };
            if !is_same_scene {
                send(EventKind::Opened, "opened", origin, &|_| json!({}));
            }
            for (origin, edits, view_specs) in [(ChangeOrigin::Peer, &of_peers, &[][..]), (origin, &own, &view_specs)] {
                if edits.iter().any(|change| change.target() != Target::Document) || !view_specs.is_empty() {
                    send(EventKind::Changed, "changed", origin, &|coordinates| {
                        let edits = edits
                            .iter()
                            .filter_map(|change| change_to_json(change, &before.document, &now.document, coordinates));
                        let view_changes = view_specs.iter().map(|spec| {
                            let value = field_to_json(spec, now.view_fields.get(spec.key), &now.document, coordinates);
                            json!({ "change": "set", "key": KeyOwner::View.field_key(&now.document, spec.key), "value": value })
                        });
                        json!({ "changes": edits.chain(view_changes).collect::<Value>() })
                    });
                }
            }
            if let ((Some(pose), lens), true) = (now.camera, now.camera != before.camera) {
                send(
                    EventKind::Camera,
                    "camera",
                    origin,
                    &|coordinates| json!({ "camera": camera_to_json(pose, &lens, coordinates) }),
                );
            }
            if now.people != before.people && listener.kinds.contains(&EventKind::People) {
                queue.push("people", || json!({ "people": now.people }));
            }
        }
        self.seen = Some(now);
    }
}

impl SeenScene {
    fn new(session: &Session, peer: Option<&Peer>, before: Option<&Self>) -> Self {
        let view = session.view();
        let is_unchanged =
            |before: &&Self| *before.committed == *session.committed_document() && before.overrides == view.overrides;
        let (committed, document) = match before.filter(is_unchanged) {
            Some(before) => (before.committed.clone(), before.document.clone()),
            None => {
                let mut document = session.committed_document().clone();
                document.apply_overrides(&view.overrides, kind_fields);
                (Arc::new(session.committed_document().clone()), Arc::new(document))
            }
        };
        let mut view_fields = view_table(view, session.machine());
        // Zooming a top-down view changes this, so it belongs to the camera.
        view_fields.remove("orthographic_height_m");
        Self {
            number: session.scene_number(),
            overrides: view.overrides.clone(),
            view_fields,
            camera: (view.pose, view.lens),
            people: people_to_json(peer, &document),
            committed,
            document,
        }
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

/// `None` for a change of the frame, which moves nothing on Earth.
fn change_to_json(change: &Change, before: &Document, now: &Document, coordinates: &Coordinates) -> Option<Value> {
    let target = Some(change.target()).filter(|target| *target != Target::Document)?;
    let owner = KeyOwner::Document(target);
    let mut json = match change {
        Change::Set { field, value, .. } => {
            let value = field_to_json(owner.field(now, field).ok()?, value.as_ref(), now, coordinates);
            json!({ "change": "set", "key": owner.field_key(now, field), "value": value })
        }
        Change::Insert { .. } => {
            let value = record_to_json(owner, &now.fields_of(target)?, now, coordinates);
            json!({ "change": "add", "key": owner.key(now), "value": value })
        }
        Change::Move { .. } => {
            let index = EntryList::of(target)?.entries(now).iter().position(|(other, _)| *other == target);
            json!({ "change": "move", "key": owner.key(now), "value": index })
        }
        _ => json!({ "change": "remove", "key": owner.key(before) }),
    };
    target.id().into_iter().for_each(|id| json["id"] = id.into());
    Some(json)
}
