//! How a document is laid out in loro, and how a transaction is written there.
//!
//! Each section and each entry is a root map of its fields, so edits merge field by field. Each list is a movable list
//! of ids. Removing an entry removes only its id, so an undo of that finds the edits that others made meanwhile.

use escarp_scene::{Change, CommentId, ItemId, KeyframeId, LayerId, SavedViewId, Target, Transaction, Value};
use loro::{LoroDoc, LoroMap, LoroResult, LoroValue};

use super::values::to_loro;

/// The field of a layer's map that describes its content. Only the layer's owner writes it.
pub(super) const CONTENT_KEY: &str = "content";
/// The map that holds the scene's title, and the view that a joiner starts with.
pub(super) const START_MAP: &str = "start";

/// A list's name, and the target that each of its ids stands for.
pub(super) type ListLayout = (&'static str, fn(u32) -> Target);

pub(super) const LISTS: [ListLayout; 5] = [
    ("layers", |id| Target::Layer(LayerId(id))),
    ("items", |id| Target::Item(ItemId(id))),
    ("bookmarks", |id| Target::SavedView(SavedViewId(id))),
    ("keyframes", |id| Target::Keyframe(KeyframeId(id))),
    ("comments", |id| Target::Comment(CommentId(id))),
];

const SECTION_NAMES: [&str; Target::SECTIONS.len()] = ["document", "look", "sun", "film"];

/// The name of an entry's list, and its id.
fn list_of(target: Target) -> Option<(&'static str, u32)> {
    let id = target.id()?;
    LISTS.iter().find(|(_, target_of)| target_of(id) == target).map(|&(name, _)| (name, id))
}

/// The name of a target's map, such as `look` or `layers.3`.
pub(super) fn map_name(target: Target) -> String {
    let section = Target::SECTIONS.iter().zip(SECTION_NAMES).find(|(section, _)| **section == target);
    list_of(target)
        .map(|(list, id)| format!("{list}.{id}"))
        .or(section.map(|(_, name)| name.into()))
        .unwrap_or_default()
}

/// The list entry whose map has this name.
pub(super) fn entry_named(name: &str) -> Option<Target> {
    let (list, id) = name.split_once('.')?;
    Some(LISTS.iter().find(|(name, _)| *name == list)?.1(id.parse().ok()?))
}

pub(super) fn fields_of(doc: &LoroDoc, target: Target) -> LoroMap {
    doc.get_map(map_name(target))
}

/// The elements of a list. One that is no id is `None`. An id is there twice if two peers restored it at once.
pub(super) fn ids_of(doc: &LoroDoc, list: &str) -> Vec<Option<u32>> {
    doc.get_movable_list(list).to_vec().iter().map(|value| u32::try_from(*value.as_i64()?).ok()).collect()
}

/// Writes the shared fields of a transaction. It may have been made before edits that `doc` already has.
pub(super) fn write_changes(doc: &LoroDoc, changes: &Transaction) -> LoroResult<()> {
    changes.changes.iter().try_for_each(|change| match change {
        Change::Set { target, field, value } if target.shares_field(field) => {
            fields_of(doc, *target).insert(field, to_loro(value.as_ref()))
        }
        Change::Insert { target, after, value } => {
            write_entry(doc, *target, value)?;
            place(doc, *target, *after, true)
        }
        Change::Move { target, after } => place(doc, *target, *after, false),
        Change::Remove { target } => remove(doc, *target),
        _ => Ok(()),
    })
}

fn write_entry(doc: &LoroDoc, target: Target, fields: &Value) -> LoroResult<()> {
    let map = fields_of(doc, target);
    let old_keys = map.keys().map(|key| key.to_string());
    let new_keys = fields.as_table().into_iter().flat_map(|table| table.keys().cloned());
    let keys: Vec<_> = old_keys.chain(new_keys).filter(|key| target.shares_field(key)).collect();
    // loro records nothing for a field that already has the value.
    keys.iter().try_for_each(|key| map.insert(key, to_loro(fields.get(key))))
}

/// Moves an entry to after another. One that is not in its list is added only if `may_add`.
fn place(doc: &LoroDoc, target: Target, after: Option<u32>, may_add: bool) -> LoroResult<()> {
    let Some((name, id)) = list_of(target) else { return Ok(()) };
    let (list, ids) = (doc.get_movable_list(name), ids_of(doc, name));
    let position = |id: u32| ids.iter().position(|&other| other == Some(id));
    let index = after.map_or(0, |after| position(after).map_or(ids.len(), |index| index + 1));
    match position(id) {
        Some(from) => list.mov(from, if from < index { index - 1 } else { index }),
        None if may_add => list.insert(index, LoroValue::I64(id.into())),
        None => Ok(()),
    }
}

fn remove(doc: &LoroDoc, target: Target) -> LoroResult<()> {
    let Some((name, id)) = list_of(target) else { return Ok(()) };
    let mut copies = ids_of(doc, name).into_iter().enumerate().rev().filter(|&(_, other)| other == Some(id));
    copies.try_for_each(|(index, _)| doc.get_movable_list(name).delete(index, 1))
}
