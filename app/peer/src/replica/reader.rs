//! Reads the document out of loro. Only the maps that have changed are read and validated again.
//!
//! A field that peers do not share is never read, so no path and no SQL can arrive this way.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use escarp_scene::{Document, MergedRecord, Target, no_layer_kinds};
use loro::{ContainerID, LoroDoc, Subscription};
use parking_lot::Mutex;

use super::layout::{LISTS, entry_named, fields_of, ids_of, map_name};
use super::values::from_loro;
use crate::options::without_control_characters;

/// The later entries of a longer list are left out.
const MAX_LIST_LENGTH: usize = 20_000;
/// Each layer costs every peer a load.
const MAX_LAYERS: usize = 1000;

const MAX_SETTING_CHARS: usize = 2000;

pub(super) struct DocumentReader {
    /// By the names of their maps. An invalid record is `None`.
    records: Arc<Mutex<HashMap<String, Option<MergedRecord>>>>,
    /// The entries that have ever had a field.
    known_entries: Arc<Mutex<HashSet<Target>>>,
    _subscription: Subscription,
}

impl DocumentReader {
    pub fn new(doc: &LoroDoc) -> Self {
        let records = Arc::<Mutex<HashMap<String, _>>>::default();
        let known_entries = Arc::<Mutex<HashSet<_>>>::default();
        let (watched, noted) = (records.clone(), known_entries.clone());
        let subscription = doc.subscribe_root(Arc::new(move |event| {
            for change in &event.events {
                if let ContainerID::Root { name, .. } = change.target {
                    watched.lock().remove(name.as_str());
                    noted.lock().extend(entry_named(name));
                }
            }
        }));
        Self { records, known_entries, _subscription: subscription }
    }

    /// The entries that are in no list any more, each with its name or its text.
    pub fn removed_entries(&self, doc: &LoroDoc) -> HashMap<Target, String> {
        let listed = LISTS.iter().flat_map(|&(name, target_of)| ids_of(doc, name).into_iter().flatten().map(target_of));
        let removed = &*self.known_entries.lock() - &listed.collect();
        let label =
            |target| ["name", "text"].into_iter().find_map(|key| super::text_field(&fields_of(doc, target), key));
        removed.into_iter().map(|target| (target, label(target).unwrap_or_default())).collect()
    }

    pub fn read(&self, doc: &LoroDoc) -> Document {
        let entries = LISTS.iter().flat_map(|&(name, target_of)| {
            let mut seen = HashSet::new();
            let ids = ids_of(doc, name).into_iter().flatten().filter(move |&id| seen.insert(id));
            ids.map(target_of).take(max_entry_count(target_of(0)))
        });
        let mut records = self.records.lock();
        let read = |target| records.entry(map_name(target)).or_insert_with(|| read_record(doc, target)).clone();
        Target::SECTIONS.into_iter().chain(entries).filter_map(read).collect()
    }
}

/// How many entries the list of this target may have.
pub(super) fn max_entry_count(target: Target) -> usize {
    if matches!(target, Target::Layer(_)) { MAX_LAYERS } else { MAX_LIST_LENGTH }
}

fn read_record(doc: &LoroDoc, target: Target) -> Option<MergedRecord> {
    // Only the fields of a section that differ from its defaults are written.
    let mut fields = Document::default().fields_of(target).unwrap_or_default();
    let written = fields_of(doc, target).get_value().into_map().ok()?;
    for (key, value) in written.iter().filter(|(key, _)| target.shares_field(key)) {
        match from_loro(value) {
            Some(toml::Value::String(name)) if matches!(key.as_str(), "name" | "author") => {
                fields.insert(key.clone(), without_control_characters(&name).into())
            }
            // These are shown in messages, and drawn in the credits.
            Some(toml::Value::String(text)) if matches!(target, Target::Layer(_)) => {
                let text: String = text.chars().take(MAX_SETTING_CHARS).collect();
                fields.insert(key.clone(), without_control_characters(&text).into())
            }
            Some(value) => fields.insert(key.clone(), value),
            None => fields.remove(key),
        };
    }
    if matches!(target, Target::Layer(_)) {
        fields.insert("path".into(), "".into());
    }
    MergedRecord::read(target, fields, no_layer_kinds)
}
