//! Finding the smallest transaction that turns one document into another.

use std::collections::{BTreeSet, HashMap, HashSet};

use escarp_core::Result;
use toml::{Table, Value};

use super::transaction::ListEntry;
use super::{Change, Target, Transaction};
use crate::Document;
use crate::fields::{CameraPathFields, DocumentFields, Record, is_same_value};

impl Transaction {
    /// The changes that turn `before` into `after`. Each field is set at most once, and only if it differs.
    pub fn between(before: &Document, after: &Document) -> Result<Self> {
        let mut transaction = Self::default();
        let [old_fields, new_fields] = [before, after].map(|document| DocumentFields { frame: document.frame.clone() });
        let [old_path, new_path] = [before, after].map(|document| CameraPathFields::read(&document.camera_path));
        transaction.push_fields(Target::Document, &old_fields, &new_fields)?;
        transaction.push_list(&before.layers, &after.layers)?;
        transaction.push_fields(Target::Look, &before.look, &after.look)?;
        transaction.push_fields(Target::Sun, &before.sun, &after.sun)?;
        transaction.push_list(&before.items, &after.items)?;
        transaction.push_list(&before.saved_views, &after.saved_views)?;
        transaction.push_fields(Target::CameraPath, &old_path, &new_path)?;
        transaction.push_list(&before.camera_path.keyframes, &after.camera_path.keyframes)?;
        transaction.push_list(&before.comments, &after.comments)?;
        Ok(transaction)
    }

    fn push_fields<R: Record>(&mut self, target: Target, before: &R, after: &R) -> Result<()> {
        if before == after {
            return Ok(());
        }
        let old_fields = table_of(before)?;
        let new_fields = table_of(after)?;
        let keys: BTreeSet<_> = old_fields.keys().chain(new_fields.keys()).collect();
        for key in keys {
            if !is_same_value(old_fields.get(key), new_fields.get(key)) {
                self.changes.push(Change::Set { target, field: key.clone(), value: new_fields.get(key).cloned() });
            }
        }
        Ok(())
    }

    fn push_list<E: ListEntry>(&mut self, before: &[E], after: &[E]) -> Result<()> {
        let new_ids: HashSet<_> = after.iter().map(E::id).collect();
        let removed = before.iter().filter(|entry| !new_ids.contains(&entry.id()));
        self.changes.extend(removed.map(|entry| Change::Remove { target: entry.target() }));

        let old_index_of: HashMap<_, _> = before.iter().enumerate().map(|(index, entry)| (entry.id(), index)).collect();
        let old_indices: Vec<_> = after.iter().filter_map(|entry| old_index_of.get(&entry.id()).copied()).collect();
        let unmoved = longest_increasing_subsequence(&old_indices);
        let mut previous = None;
        for entry in after {
            let target = entry.target();
            if let Some(&old_index) = old_index_of.get(&entry.id()) {
                if !unmoved.contains(&old_index) {
                    self.changes.push(Change::Move { target, after: previous });
                }
                self.push_fields(target, &before[old_index], entry)?;
            } else {
                let mut fields = table_of(entry)?;
                fields.remove("id");
                self.changes.push(Change::Insert { target, after: previous, value: Value::Table(fields) });
            }
            previous = Some(entry.id());
        }
        Ok(())
    }
}

fn table_of(record: &impl Record) -> Result<Table> {
    record.to_table().map_err(|error| error.into_setting_error(&record.key_prefix()))
}

/// Uses patience sorting. The entries in this subsequence can stay in place while the others move around them.
fn longest_increasing_subsequence(values: &[usize]) -> HashSet<usize> {
    // `ends[n]` is the least value that ends an increasing subsequence of length n + 1.
    let mut ends: Vec<usize> = Vec::new();
    let mut predecessors = HashMap::new();
    for &value in values {
        let length = ends.partition_point(|&end| end < value);
        if length > 0 {
            predecessors.insert(value, ends[length - 1]);
        }
        match ends.get_mut(length) {
            Some(end) => *end = value,
            None => ends.push(value),
        }
    }
    std::iter::successors(ends.last(), |value| predecessors.get(*value)).copied().collect()
}
