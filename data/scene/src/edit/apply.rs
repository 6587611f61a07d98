//! Validating a transaction and applying it to a document.

use escarp_core::{Error, Result};
use toml::{Table, Value};

use super::transaction::ListEntry;
use super::{Change, Target, Transaction};
use crate::fields::{CameraPathFields, DocumentFields, FieldError, Record, too_many_keyframes};
use crate::{CameraPath, Document, FieldSpec, KindFields};

impl Document {
    /// Applies a transaction, and returns the transaction that undoes it. If any change is invalid, nothing changes.
    pub fn apply(&mut self, transaction: &Transaction, kinds: KindFields) -> Result<Transaction> {
        let changed = self.with_changes(&transaction.changes, kinds)?;
        let inverse = Transaction::between(&changed, self)?;
        *self = changed;
        Ok(inverse)
    }

    /// A copy of the document with these changes made.
    pub(super) fn with_changes(&self, changes: &[Change], kinds: KindFields) -> Result<Self> {
        let mut document = self.clone();
        for group in groups(changes) {
            document.apply_group(group, kinds)?;
        }
        document.follow_masts(&self.mast_positions(), changes);
        if document.camera_path.keyframes.len() > self.camera_path.keyframes.len().max(CameraPath::MAX_KEYFRAMES) {
            return Err(too_many_keyframes());
        }
        Ok(document)
    }

    /// Applies the changes that are still valid, and skips the others. This is for changes that were made for an
    /// earlier state of the document, whose targets someone else may have removed since.
    pub(super) fn apply_valid_changes(&mut self, changes: &[Change], kinds: KindFields) {
        let mast_positions = self.mast_positions();
        for group in groups(changes) {
            self.apply_group(group, kinds).ok();
        }
        self.follow_masts(&mast_positions, changes);
    }

    /// The fields of a section or an entry that are set. `None` if there is no such entry.
    pub fn fields_of(&self, target: Target) -> Option<Table> {
        let table = match target {
            Target::Document => DocumentFields { frame: self.frame.clone() }.to_table(),
            Target::Look => self.look.to_table(),
            Target::Sun => self.sun.to_table(),
            Target::CameraPath => CameraPathFields::read(&self.camera_path).to_table(),
            Target::Layer(id) => self.layer(id)?.to_table(),
            Target::Item(id) => self.item(id)?.to_table(),
            Target::SavedView(id) => self.saved_view(id)?.to_table(),
            Target::Keyframe(id) => self.camera_path.keyframe(id)?.to_table(),
            Target::Comment(id) => self.comment(id)?.to_table(),
        };
        table.ok()
    }

    /// The fields that a section or an entry can have. `None` if there is no such entry.
    pub fn field_specs_of(&self, target: Target, kinds: KindFields) -> Option<Vec<&'static FieldSpec>> {
        Some(match target {
            Target::Document => DocumentFields { frame: None }.field_specs(kinds),
            Target::Look => self.look.field_specs(kinds),
            Target::Sun => self.sun.field_specs(kinds),
            Target::CameraPath => CameraPathFields::read(&self.camera_path).field_specs(kinds),
            Target::Layer(id) => self.layer(id)?.field_specs(kinds),
            Target::Item(id) => self.item(id)?.field_specs(kinds),
            Target::SavedView(id) => self.saved_view(id)?.field_specs(kinds),
            Target::Keyframe(id) => self.camera_path.keyframe(id)?.field_specs(kinds),
            Target::Comment(id) => self.comment(id)?.field_specs(kinds),
        })
    }

    /// Every entry of every list, each list in its order.
    pub fn entries(&self) -> impl Iterator<Item = Target> {
        let layers = self.layers.iter().map(ListEntry::target);
        layers
            .chain(self.items.iter().map(ListEntry::target))
            .chain(self.saved_views.iter().map(ListEntry::target))
            .chain(self.camera_path.keyframes.iter().map(ListEntry::target))
            .chain(self.comments.iter().map(ListEntry::target))
    }

    /// Applies one of the [`groups`]. If it is invalid, nothing changes.
    fn apply_group(&mut self, group: &[Change], kinds: KindFields) -> Result<()> {
        let Self { frame, layers, look, sun, items, saved_views, camera_path, comments, ids } = self;
        match group[0].target() {
            Target::Document => *frame = set_fields(&DocumentFields { frame: frame.clone() }, group, kinds)?.frame,
            Target::Look => *look = set_fields(look, group, kinds)?,
            Target::Sun => *sun = set_fields(sun, group, kinds)?,
            Target::CameraPath => set_fields(&CameraPathFields::read(camera_path), group, kinds)?.write(camera_path),
            Target::Layer(id) => {
                change_list(layers, id.0, group, "layers", kinds)?;
                ids.layers.reserve(id.0);
            }
            Target::Item(id) => {
                change_list(items, id.0, group, "items", kinds)?;
                ids.items.reserve(id.0);
            }
            Target::SavedView(id) => {
                change_list(saved_views, id.0, group, "bookmarks", kinds)?;
                ids.saved_views.reserve(id.0);
            }
            Target::Keyframe(id) => {
                change_list(&mut camera_path.keyframes, id.0, group, "film.keyframes", kinds)?;
                ids.keyframes.reserve(id.0);
            }
            Target::Comment(id) => {
                change_list(comments, id.0, group, "comments", kinds)?;
                ids.comments.reserve(id.0);
            }
        }
        Ok(())
    }
}

/// Splits changes into runs that set fields of one target, and single other changes. A run is validated as a whole,
/// since one field can decide which others are valid, as an item's tool does.
fn groups(changes: &[Change]) -> impl Iterator<Item = &[Change]> {
    changes.chunk_by(|a, b| a.set_field().is_some() && b.set_field().is_some() && a.target() == b.target())
}

fn set_fields<R: Record>(record: &R, group: &[Change], kinds: KindFields) -> Result<R> {
    let fields = group.iter().map(|change| match change {
        Change::Set { field, .. } if field == "id" => Err(FieldError::new(field, "an id cannot be changed")),
        Change::Set { field, value, .. } => Ok((field.as_str(), value.as_ref())),
        _ => Err(FieldError::without_key("a section cannot be added, moved or removed")),
    });
    let changed = fields.collect::<Result<Vec<_>, _>>().and_then(|fields| record.with_fields(&fields, kinds));
    changed.map_err(|error| error.into_setting_error(&record.key_prefix()))
}

/// Applies a group of changes to the entry that has this id. `list_key` names the list in errors.
fn change_list<E: ListEntry>(
    list: &mut Vec<E>,
    id: u32,
    group: &[Change],
    list_key: &str,
    kinds: KindFields,
) -> Result<()> {
    let list_error = |cause: String| Error::Setting { key: list_key.into(), cause };
    match (&group[0], position(list, id)) {
        (Change::Insert { .. }, Some(_)) => return Err(list_error(format!("an entry already has the id {id}"))),
        (Change::Insert { after, value, .. }, None) => {
            let mut table =
                value.as_table().cloned().ok_or_else(|| list_error("a new entry must be a table".into()))?;
            table.insert("id".into(), Value::from(id));
            insert_after(
                list,
                *after,
                E::from_table(table, kinds).map_err(|error| error.into_setting_error(list_key))?,
            );
        }
        (_, None) => return Err(list_error(format!("no entry has the id {id}"))),
        (Change::Set { .. }, Some(index)) => list[index] = set_fields(&list[index], group, kinds)?,
        (Change::Move { after, .. }, Some(index)) => {
            let entry = list.remove(index);
            insert_after(list, *after, entry);
        }
        (Change::Remove { .. }, Some(index)) => drop(list.remove(index)),
    }
    Ok(())
}

fn position<E: ListEntry>(list: &[E], id: u32) -> Option<usize> {
    list.iter().position(|entry| entry.id() == id)
}

fn insert_after<E: ListEntry>(list: &mut Vec<E>, after: Option<u32>, entry: E) {
    let index = after.map_or(0, |id| position(list, id).map_or(list.len(), |index| index + 1));
    list.insert(index, entry);
}
