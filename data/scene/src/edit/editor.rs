//! One user's editing state: the document, their view of it, an edit in progress, and their undo steps.

use std::sync::Arc;

use escarp_core::Result;
use toml::Value;

use super::undo::{OverrideChange, UndoStack, UndoTarget};
use super::{Change, Draft, EditRights, FieldOverride, Target, Transaction};
use crate::{Author, CameraPose, Document, KindFields, MachineOverrides, Project, ViewState};

/// Holds a document while a user works on it. The document changes only through validated [`Transaction`]s.
///
/// The user sees the [effective document](Self::effective): the document with any [previewed](Self::preview) edit and
/// their private overrides applied.
#[derive(Clone)]
pub struct Editor {
    pub(super) document: Document,
    pub(super) view: ViewState,
    machine: MachineOverrides,
    /// The changes of a drag that has not ended. They are not in `document` yet.
    pub(super) previewed: Transaction,
    /// In a shared scene, the overrides from before the step that is being made.
    pub(super) overrides_before_step: Option<Vec<FieldOverride>>,
    /// The changes of peers' drags.
    pub(super) peer_previews: Vec<Change>,
    pub(super) effective: Arc<Document>,
    pub(super) undo_stack: UndoStack,
    pub(super) author: Author,
    pub(super) rights: Option<EditRights>,
    pub(super) kinds: KindFields,
}

impl Editor {
    pub fn new(project: Project, kinds: KindFields) -> Self {
        let Project { mut document, view, machine } = project;
        document.reserve_ids();
        let mut editor = Self {
            document,
            view,
            machine,
            previewed: Transaction::default(),
            peer_previews: Vec::new(),
            overrides_before_step: None,
            rights: None,
            effective: Arc::default(),
            undo_stack: UndoStack::default(),
            author: Author::LOCAL,
            kinds,
        };
        editor.update_effective();
        editor
    }

    /// Sets the author whose number is part of each new id.
    pub fn with_author(self, author: Author) -> Self {
        Self { author, ..self }
    }

    /// The document as it is shared and saved.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The document as this user sees it. Drawing and analysis read this. The `Arc` is replaced only on a change.
    pub fn effective(&self) -> &Arc<Document> {
        &self.effective
    }

    pub fn view(&self) -> &ViewState {
        &self.view
    }

    pub fn machine_overrides(&self) -> MachineOverrides {
        self.machine
    }

    /// Everything that saving writes. A previewed edit is not part of it.
    pub fn project(&self) -> Project {
        Project { document: self.document.clone(), view: self.view.clone(), machine: self.machine }
    }

    /// Runs `edit` on a copy of the effective document, and returns the differences as a transaction. The editor is not
    /// changed. The transaction is empty if `edit` changes no value.
    pub fn transaction(&self, edit: impl FnOnce(&mut Draft)) -> Result<Transaction> {
        let mut changed = Document::clone(&self.effective);
        edit(&mut changed.draft(self.author));
        Transaction::between(&self.effective, &changed)
    }

    /// Applies a transaction as one undo step, and returns its inverse. If any change is invalid, nothing changes.
    /// This user's overrides of the fields that the transaction sets are removed. In a shared scene they are changed
    /// instead, and the user's [rights](EditRights) apply.
    pub fn commit(&mut self, transaction: &Transaction) -> Result<Transaction> {
        self.commit_preview()?;
        self.apply_within_rights(transaction, Self::commit_admitted)
    }

    pub(super) fn commit_admitted(&mut self, transaction: &Transaction) -> Result<Transaction> {
        let changed = self.document.with_changes(&transaction.changes, self.kinds)?;
        self.clear_overrides_set_by(transaction);
        let inverse = self.record_step(&changed)?;
        self.replace_document(changed, transaction);
        Ok(inverse)
    }

    fn record_step(&mut self, changed: &Document) -> Result<Transaction> {
        let overrides =
            self.overrides_before_step.take().map(|before| OverrideChange::between(&before, &self.view.overrides));
        self.undo_stack.record(&self.document, changed, overrides.unwrap_or_default())
    }

    /// Applies a transaction as part of the last undo step. This is for a change that follows from that step but is
    /// known only later, such as the frame of a DEM that the step added.
    pub fn amend(&mut self, transaction: &Transaction) -> Result<()> {
        self.commit_preview()?;
        let changed = self.document.with_changes(&transaction.changes, self.kinds)?;
        self.undo_stack.amend(&self.document, &changed, self.kinds)?;
        self.replace_document(changed, transaction);
        Ok(())
    }

    /// Applies another user's transaction. This user cannot undo it, and keeps their overrides.
    pub fn commit_from_peer(&mut self, transaction: &Transaction) -> Result<()> {
        self.document = self.document.with_changes(&transaction.changes, self.kinds)?;
        self.update_effective();
        Ok(())
    }

    /// Shows a transaction in the effective document alone. Call this for each movement of a drag, and
    /// [`Self::commit_preview`] when it ends, so that the whole drag is one transaction and one undo step.
    pub fn preview(&mut self, transaction: &Transaction) -> Result<()> {
        self.apply_within_rights(transaction, Self::preview_admitted)
    }

    fn preview_admitted(&mut self, transaction: &Transaction) -> Result<()> {
        let changed = self.document_with_preview().with_changes(&transaction.changes, self.kinds)?;
        self.previewed = Transaction::between(&self.document, &changed)?;
        self.document.ids = changed.ids;
        self.clear_overrides_set_by(transaction);
        self.update_effective();
        Ok(())
    }

    pub fn has_preview(&self) -> bool {
        !self.previewed.is_empty() || self.overrides_before_step.is_some()
    }

    /// Commits everything that has been previewed, as one undo step.
    pub fn commit_preview(&mut self) -> Result<()> {
        if self.has_preview() {
            let changed = self.document_with_preview();
            // Someone may have locked an entry since the drag began.
            let previewed = std::mem::take(&mut self.previewed);
            if let Err(error) = self.check_rights(&previewed).and_then(|()| self.record_step(&changed)) {
                self.overrides_before_step = None;
                self.update_effective();
                return Err(error);
            }
            self.document = changed;
        }
        Ok(())
    }

    pub fn can_undo(&self) -> bool {
        self.has_preview() || self.undo_stack.can_undo()
    }

    pub fn can_redo(&self) -> bool {
        !self.has_preview() && self.undo_stack.can_redo()
    }

    /// Undoes this user's last step, except for the fields that someone else has changed since.
    pub fn undo(&mut self) {
        self.commit_preview().ok();
        self.revert_step(UndoStack::undo);
    }

    pub fn redo(&mut self) {
        self.commit_preview().ok();
        self.revert_step(UndoStack::redo);
    }

    fn revert_step(&mut self, revert: fn(&mut UndoStack, UndoTarget)) {
        let Self { document, view, rights, kinds, undo_stack, .. } = self;
        revert(
            undo_stack,
            UndoTarget { document, overrides: &mut view.overrides, rights: rights.as_ref(), kinds: *kinds },
        );
        self.update_effective();
    }

    /// Forgets the steps that could be undone or redone.
    pub fn clear_undo_steps(&mut self) {
        self.undo_stack = UndoStack::default();
    }

    /// Replaces the view, unless one of its values is out of range.
    pub fn set_view(&mut self, view: ViewState) -> Result<()> {
        view.check()?;
        let overrides_differ = view.overrides != self.view.overrides;
        self.view = view;
        if overrides_differ {
            self.update_effective();
        }
        Ok(())
    }

    /// Moves the camera. With `None`, the camera is placed again so that it shows all the data.
    pub fn set_pose(&mut self, pose: Option<CameraPose>) {
        self.view.pose = pose;
    }

    pub fn set_machine_overrides(&mut self, machine: MachineOverrides) -> Result<()> {
        machine.check()?;
        self.machine = machine;
        Ok(())
    }

    /// Gives a field another value for this user alone, such as the path at which this machine has a layer's file.
    pub fn set_override(&mut self, target: Target, field: &str, value: Option<Value>) -> Result<()> {
        let field_override = FieldOverride { target, field: field.into(), value };
        self.document.with_changes(&[field_override.clone().into()], self.kinds)?;
        self.view.overrides.retain(|old| old.target != target || old.field != field);
        self.view.overrides.push(field_override);
        self.update_effective();
        Ok(())
    }

    /// Removes this user's override of a field, so that the document's own value applies.
    pub fn clear_override(&mut self, target: Target, field: &str) {
        self.view.overrides.retain(|old| old.target != target || old.field != field);
        self.update_effective();
    }

    fn replace_document(&mut self, document: Document, transaction: &Transaction) {
        self.document = document;
        self.clear_overrides_set_by(transaction);
        self.update_effective();
    }

    fn clear_overrides_set_by(&mut self, transaction: &Transaction) {
        self.view.overrides.retain(|old| !transaction.sets(old.target, &old.field));
    }

    pub(super) fn document_with_preview(&self) -> Document {
        let mut document = self.document.clone();
        document.apply_valid_changes(&self.previewed.changes, self.kinds);
        document
    }

    pub(super) fn update_effective(&mut self) {
        let mut effective = self.document.clone();
        effective.apply_valid_changes(&self.peer_previews, self.kinds);
        effective.apply_valid_changes(&self.previewed.changes, self.kinds);
        effective.apply_overrides(&self.view.overrides, self.kinds);
        if effective != *self.effective {
            self.effective = Arc::new(effective);
        }
    }
}

impl Document {
    /// Applies one user's overrides to the document. An override whose entry has been removed is skipped.
    pub fn apply_overrides(&mut self, overrides: &[FieldOverride], kinds: KindFields) {
        let changes: Vec<Change> = overrides.iter().cloned().map(Into::into).collect();
        self.apply_valid_changes(&changes, kinds);
    }
}
