//! The scene as listeners last heard of it, and its differences from an earlier one.

use std::sync::Arc;

use escarp_data::kinds::kind_fields;
use escarp_engine::Session;
use escarp_peer::Peer;
use escarp_scene::{CameraPose, Change, Document, FieldOverride, FieldSpec, Lens, Target, Transaction};
use serde_json::{Value, json};
use toml::Table;

use crate::coordinates::Coordinates;
use crate::keys::{EntryList, KeyOwner, field_to_json, record_to_json, view_table};
use crate::methods::people_to_json;

pub struct SeenScene {
    pub number: u64,
    committed: Arc<Document>,
    overrides: Vec<FieldOverride>,
    /// The committed document with the overrides.
    pub document: Arc<Document>,
    view_fields: Table,
    pub camera: (Option<CameraPose>, Lens),
    pub people: Value,
}

impl SeenScene {
    pub fn new(session: &Session, peer: Option<&Peer>, before: Option<&Self>) -> Self {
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

    /// A change of the frame is left out, since it moves nothing on Earth. Another scene has no edits.
    pub fn edits_since(&self, before: &Self) -> Vec<Change> {
        if self.number != before.number || Arc::ptr_eq(&before.document, &self.document) {
            return Vec::new();
        }
        let mut edits = Transaction::between(&before.document, &self.document).unwrap_or_default().changes;
        edits.retain(|edit| edit.target() != Target::Document);
        edits
    }

    pub fn view_changes_since(&self, before: &Self) -> Vec<Value> {
        let has_changed = |spec: &&FieldSpec| {
            self.number == before.number && self.view_fields.get(spec.key) != before.view_fields.get(spec.key)
        };
        let describe = |spec: &FieldSpec| {
            let value = field_to_json(spec, self.view_fields.get(spec.key), &self.document, &Coordinates::default());
            json!({ "change": "set", "key": KeyOwner::View.field_key(&self.document, spec.key), "value": value })
        };
        KeyOwner::View.field_specs(&self.document).into_iter().filter(has_changed).map(describe).collect()
    }

    /// `None` for a field that a script cannot name.
    pub fn change_to_json(&self, change: &Change, before: &Self, coordinates: &Coordinates) -> Option<Value> {
        let now = &*self.document;
        let target = change.target();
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
            _ => json!({ "change": "remove", "key": owner.key(&before.document) }),
        };
        target.id().into_iter().for_each(|id| json["id"] = id.into());
        Some(json)
    }
}
