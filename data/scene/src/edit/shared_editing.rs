//! The part of an [`Editor`] that matters only while its scene is shared: rights, and what arrives from peers.

use escarp_core::Result;

use super::{Change, EditRights, Editor, FieldOverride, Transaction};
use crate::fields::is_same_value;
use crate::{Author, Document};

impl Editor {
    /// `None` unless the scene is shared.
    pub fn rights(&self) -> Option<&EditRights> {
        self.rights.as_ref()
    }

    pub fn set_rights(&mut self, rights: Option<EditRights>) {
        self.rights = rights;
    }

    /// The author whose number is part of each new id.
    pub fn author(&self) -> Author {
        self.author
    }

    pub fn set_author(&mut self, author: Author) {
        self.author = author;
    }

    /// Replaces the document with one into which peers' edits have been merged. Undo steps and overrides are kept.
    pub fn replace_with_merged(&mut self, mut merged: Document) {
        merged.ids = std::mem::take(&mut self.document.ids);
        merged.reserve_ids();
        // The peer that moves a mast moves the viewsheds that it knows of.
        if merged.items.iter().any(|item| item.is_private && item.mast.is_some()) {
            let mut followed = merged.clone();
            followed.follow_masts(&self.document.mast_positions(), &[]);
            let pairs = merged.items.iter_mut().zip(followed.items);
            pairs.filter(|(item, _)| item.is_private).for_each(|(item, moved)| *item = moved);
        }
        self.document = merged;
        self.update_effective();
    }

    /// The changes of this user's drag that has not ended.
    pub fn previewed(&self) -> &Transaction {
        &self.previewed
    }

    /// Shows the drags of peers in the effective document alone. Only what [`Document::shares_preview`] is taken.
    pub fn set_peer_previews(&mut self, mut changes: Vec<Change>) {
        changes.retain(|change| self.document.shares_preview(change));
        if changes != self.peer_previews {
            self.peer_previews = changes;
            self.update_effective();
        }
    }

    /// Makes this user's overrides of the fields that `is_chosen` picks the document's values, as one undo step.
    pub fn share_overrides(&mut self, is_chosen: impl Fn(&FieldOverride) -> bool) -> Result<()> {
        self.commit_preview()?;
        let exists = |field: &&FieldOverride| self.document.fields_of(field.target).is_some();
        let chosen = self.view.overrides.iter().filter(|field| is_chosen(field)).filter(exists);
        let transaction: Transaction = chosen.cloned().map(Change::from).collect();
        self.check_rights(&transaction)?;
        self.overrides_before_step = Some(self.view.overrides.clone());
        self.commit_admitted(&transaction).map(drop).inspect_err(|_| self.overrides_before_step = None)
    }

    /// Fails if the next undo would change something that someone else has locked.
    pub fn check_undo(&self) -> Result<()> {
        let step = self.has_preview().then_some(&self.previewed).or(self.undo_stack.next_undo());
        step.map_or(Ok(()), |step| self.check_rights(step))
    }

    /// Like [`Self::check_undo`], for the next redo.
    pub fn check_redo(&self) -> Result<()> {
        self.undo_stack.next_redo().map_or(Ok(()), |step| self.check_rights(step))
    }

    pub(super) fn check_rights(&self, transaction: &Transaction) -> Result<()> {
        let Some(rights) = &self.rights else { return Ok(()) };
        transaction.changes.iter().try_for_each(|change| rights.check(change, &self.document))
    }

    /// Calls `apply` with the changes that go to the document, and turns the others into overrides. If anything fails,
    /// nothing changes.
    pub(super) fn apply_within_rights<T>(
        &mut self,
        transaction: &Transaction,
        apply: impl FnOnce(&mut Self, &Transaction) -> Result<T>,
    ) -> Result<T> {
        let Some(rights) = &self.rights else { return apply(self, transaction) };
        let document = self.document_with_preview();
        let admitted = rights.admit(transaction, &document, &self.view.overrides)?;
        if admitted.overrides.is_empty() {
            return apply(self, &admitted.transaction);
        }
        self.effective.with_changes(&transaction.changes, self.kinds)?;
        let old = (self.view.overrides.clone(), self.overrides_before_step.clone());
        self.overrides_before_step.get_or_insert_with(|| old.0.clone());
        for new in admitted.overrides {
            self.view.overrides.retain(|old| old.target != new.target || old.field != new.field);
            let shared_fields = self.document.fields_of(new.target).unwrap_or_default();
            if !is_same_value(shared_fields.get(&new.field), new.value.as_ref()) {
                self.view.overrides.push(new);
            }
        }
        apply(self, &admitted.transaction).inspect_err(|_| (self.view.overrides, self.overrides_before_step) = old)
    }
}
