//! Undo and redo, as stacks of the inverses of one user's own transactions.
//!
//! Other users may change the document between a step and its undo. A field that someone else has changed since is
//! left alone, and so is an entry that they have removed. A step that would change a locked entry waits for the lock.

use std::collections::{HashMap, VecDeque};

use escarp_core::Result;

use super::{Change, EditRights, FieldOverride, Transaction};
use crate::fields::is_same_value;
use crate::{Document, KindFields};

const MAX_STEPS: usize = 1000;

#[derive(Clone, Default)]
pub(super) struct UndoStack {
    undo_steps: VecDeque<UndoStep>,
    redo_steps: VecDeque<UndoStep>,
}

#[derive(Clone)]
struct UndoStep {
    /// What the step changed. It shows whether a field still has the value that this user gave it.
    applied: Transaction,
    inverse: Transaction,
    overrides: OverrideChange,
}

/// What a step did to the user's overrides. In a shared scene, a change of a setting may become one.
#[derive(Clone, Default)]
pub(super) struct OverrideChange {
    removed: Vec<FieldOverride>,
    added: Vec<FieldOverride>,
}

/// What a step changes.
pub(super) struct UndoTarget<'a> {
    pub document: &'a mut Document,
    pub overrides: &'a mut Vec<FieldOverride>,
    pub rights: Option<&'a EditRights>,
    pub kinds: KindFields,
}

impl OverrideChange {
    pub fn between(before: &[FieldOverride], after: &[FieldOverride]) -> Self {
        let only_in =
            |a: &[FieldOverride], b: &[FieldOverride]| a.iter().filter(|field| !b.contains(field)).cloned().collect();
        Self { removed: only_in(before, after), added: only_in(after, before) }
    }

    fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// The overrides with this change undone, except for a field that has been given another override since.
    fn reverted(&self, current: &[FieldOverride]) -> Vec<FieldOverride> {
        let kept: Vec<_> = current.iter().filter(|field| !self.added.contains(field)).cloned().collect();
        let is_free = |old: &&FieldOverride| kept.iter().all(|new| new.target != old.target || new.field != old.field);
        kept.iter().chain(self.removed.iter().filter(is_free)).cloned().collect()
    }
}

impl UndoStack {
    pub fn can_undo(&self) -> bool {
        !self.undo_steps.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_steps.is_empty()
    }

    pub fn next_undo(&self) -> Option<&Transaction> {
        self.undo_steps.back().map(|step| &step.inverse)
    }

    pub fn next_redo(&self) -> Option<&Transaction> {
        self.redo_steps.back().map(|step| &step.inverse)
    }

    /// Records a change of the document as a new step, and returns its inverse. Equal documents add no step.
    pub fn record(&mut self, before: &Document, after: &Document, overrides: OverrideChange) -> Result<Transaction> {
        let Some(step) = UndoStep::between(before, after, overrides)? else { return Ok(Transaction::default()) };
        let inverse = step.inverse.clone();
        if self.undo_steps.len() == MAX_STEPS {
            self.undo_steps.pop_front();
        }
        self.undo_steps.push_back(step);
        self.redo_steps.clear();
        Ok(inverse)
    }

    /// Makes a change of the document part of the last step, if there is one.
    pub fn amend(&mut self, before: &Document, after: &Document, kinds: KindFields) -> Result<()> {
        // The steps to redo hold values from before this change, such as points in the previous frame.
        self.redo_steps.clear();
        let Some(last) = self.undo_steps.back() else { return Ok(()) };
        let amended = UndoStep::between(&last.reverted(before, kinds), after, last.overrides.clone())?;
        self.undo_steps.pop_back();
        self.undo_steps.extend(amended);
        Ok(())
    }

    pub fn undo(&mut self, target: UndoTarget) {
        revert_last_step(&mut self.undo_steps, &mut self.redo_steps, target);
    }

    pub fn redo(&mut self, target: UndoTarget) {
        revert_last_step(&mut self.redo_steps, &mut self.undo_steps, target);
    }
}

/// Reverts the last step in `from` that still has an effect, and records that in `to`.
fn revert_last_step(from: &mut VecDeque<UndoStep>, to: &mut VecDeque<UndoStep>, target: UndoTarget) {
    let UndoTarget { document, overrides, rights, kinds } = target;
    while let Some(step) = from.pop_back() {
        let (reverted, reverted_overrides) = (step.reverted(document, kinds), step.overrides.reverted(overrides));
        let override_change = OverrideChange::between(overrides, &reverted_overrides);
        if let Ok(Some(opposite)) = UndoStep::between(document, &reverted, override_change) {
            let is_refused = |change| rights.is_some_and(|rights| rights.check(change, document).is_err());
            if opposite.applied.changes.iter().any(is_refused) {
                return from.push_back(step);
            }
            to.push_back(opposite);
            (*document, *overrides) = (reverted, reverted_overrides);
            return;
        }
    }
}

impl UndoStep {
    /// `None` if nothing has changed.
    fn between(before: &Document, after: &Document, overrides: OverrideChange) -> Result<Option<Self>> {
        let applied = Transaction::between(before, after)?;
        let inverse = Transaction::between(after, before)?;
        Ok((!applied.is_empty() || !overrides.is_empty()).then_some(Self { applied, inverse, overrides }))
    }

    /// A copy of the document with this step undone, except where someone else has changed a field since.
    fn reverted(&self, document: &Document, kinds: KindFields) -> Document {
        let mut is_still_ours = HashMap::new();
        let mut current_fields = HashMap::new();
        for change in &self.applied.changes {
            if let Change::Set { target, field, value } = change {
                let fields = current_fields.entry(*target).or_insert_with(|| document.fields_of(*target));
                let current = fields.as_ref().and_then(|fields| fields.get(field));
                is_still_ours.insert((*target, field.as_str()), is_same_value(current, value.as_ref()));
            }
        }
        let may_revert = |change: &&Change| change.set_field().is_none_or(|field| is_still_ours[&field]);
        let changes: Vec<_> = self.inverse.changes.iter().filter(may_revert).cloned().collect();
        let mut reverted = document.clone();
        reverted.apply_valid_changes(&changes, kinds);
        reverted
    }
}
