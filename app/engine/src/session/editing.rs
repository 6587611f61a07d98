//! Edits a session's document. An edit may reload the layers, or reproject the camera to a new coordinate frame.

use std::sync::Arc;

use escarp_core::Diagnostic;
use escarp_data::site::OpenLayer;
use escarp_data::space::{LocalFrame, Reprojection};
use escarp_scene::{Assignment, Document, Draft, Editor, Layer, Project, Target, Transaction, Value};

use super::{OpenedProject, Session};

impl Session {
    /// Runs `edit` on a copy of the document, and returns the differences as a transaction. The session is unchanged.
    pub fn transaction(&self, edit: impl FnOnce(&mut Draft)) -> Result<Transaction, Diagnostic> {
        Ok(self.scene.editor.transaction(edit)?)
    }

    /// Applies a transaction as one undo step, and returns its inverse. If any change is invalid, nothing changes.
    pub fn commit(&mut self, transaction: &Transaction) -> Result<Transaction, Diagnostic> {
        self.edit_and_refit_camera(|editor| editor.commit(transaction))
    }

    /// Commits the changes that `edit` makes to a copy of the document.
    pub fn edit(&mut self, edit: impl FnOnce(&mut Draft)) -> Result<(), Diagnostic> {
        self.commit(&self.transaction(edit)?).map(drop)
    }

    /// Sets keys, as `--set` does. Those of the document are one undo step. If any is invalid, nothing changes.
    pub fn assign(&mut self, assignments: &[Assignment]) -> Result<(), Diagnostic> {
        let mut assigned = OpenedProject::new(self.project());
        assigned.project.document = Document::clone(self.document());
        assigned.assign(assignments)?;
        let Project { document, mut view, machine, .. } = assigned.project;
        self.commit(&Transaction::between(self.document(), &document)?)?;
        view.overrides = self.view().overrides.clone();
        // Rescaling a DEM drops the pose, so that the camera is fitted again.
        view.pose = self.view().pose.and(view.pose);
        self.scene.editor.set_machine_overrides(machine)?;
        self.set_view(view)
    }

    /// Shows a transaction without committing it. Call this for each movement of a drag, and [`Self::commit_preview`]
    /// when the drag ends, so that the whole drag is one undo step.
    pub fn preview(&mut self, transaction: &Transaction) -> Result<(), Diagnostic> {
        self.edit_and_refit_camera(|editor| editor.preview(transaction))
    }

    /// Commits everything that has been previewed, as one undo step.
    pub fn commit_preview(&mut self) {
        if let Err(error) = self.scene.editor.commit_preview() {
            self.report(error);
        }
    }

    /// Whether an edit has been previewed and not yet committed.
    pub fn has_preview(&self) -> bool {
        self.scene.editor.has_preview()
    }

    /// Reverts the last undo step. If someone else has locked what it changed, that is reported instead.
    pub fn undo(&mut self) {
        self.scene.editor.check_undo().unwrap_or_else(|error| self.report(error));
        self.change_and_request_load(Editor::undo);
    }

    /// Reapplies the last step that was undone.
    pub fn redo(&mut self) {
        self.scene.editor.check_redo().unwrap_or_else(|error| self.report(error));
        self.change_and_request_load(Editor::redo);
    }

    /// Whether there is a step to undo.
    pub fn can_undo(&self) -> bool {
        self.scene.editor.can_undo()
    }

    /// Whether there is a step to redo.
    pub fn can_redo(&self) -> bool {
        self.scene.editor.can_redo()
    }

    /// Gives a field another value for this user alone, such as the path at which this machine has a layer's file.
    /// This is part of the view, so it is not an undo step.
    pub fn set_override(&mut self, target: Target, field: &str, value: Option<Value>) -> Result<(), Diagnostic> {
        self.edit_and_refit_camera(|editor| editor.set_override(target, field, value))
    }

    /// Removes an override, so that the field has the document's value again.
    pub fn clear_override(&mut self, target: Target, field: &str) {
        self.change_and_request_load(|editor| editor.clear_override(target, field));
    }

    /// Like [`Self::change_and_request_load`]. If the edit rescales a DEM, also drops the pose so that the camera is
    /// refitted.
    fn edit_and_refit_camera<T>(
        &mut self,
        edit: impl FnOnce(&mut Editor) -> escarp_core::Result<T>,
    ) -> Result<T, Diagnostic> {
        let before = self.document().clone();
        let result = self.change_and_request_load(edit)?;
        if self.loaded.layers.iter().any(|open_layer| is_rescaled_dem(open_layer, &before, self.document())) {
            self.scene.editor.set_pose(None);
        }
        Ok(result)
    }

    /// Runs a change that the user asked for. Only a load after such a change may choose another coordinate frame.
    pub(super) fn change_and_request_load<T>(&mut self, change: impl FnOnce(&mut Editor) -> T) -> T {
        let before = self.document().clone();
        let result = change(&mut self.scene.editor);
        let after = self.document().clone();
        self.edit_count += u64::from(!Arc::ptr_eq(&before, &after));
        if after.frame != before.frame {
            self.reproject_pose(&before);
            self.loader.request_for_user();
        } else if after.layers != before.layers && !self.loaded.is_current_for(&after) {
            self.loader.request_for_user();
        }
        result
    }

    /// Moves the view's pose and the user's moving objects from the frame of `before` to the document's frame, so that
    /// they keep their places on Earth.
    pub(super) fn reproject_pose(&mut self, before: &Document) {
        let Some((old, new)) = before.frame.as_ref().zip(self.document().frame.as_ref()) else { return };
        if let Some(reprojection) = Reprojection::between(&LocalFrame::from(old), &LocalFrame::from(new)) {
            self.scene.editor.set_pose(self.view().pose.map(|pose| reprojection.pose(pose)));
            self.scene.fleets.reproject(&reprojection);
        }
    }
}

/// Whether the layer is a DEM that gets a new cell size or height scale, or the nodata value that was suggested for it.
fn is_rescaled_dem(open_layer: &OpenLayer, before: &Document, after: &Document) -> bool {
    let id = open_layer.layer.id;
    let Some((old, new)) = before.layer(id).zip(after.layer(id)) else { return false };
    let scaling = |layer: &Layer| (layer.cell_size_m, layer.height_scale, layer.height_offset, layer.height_unit);
    let takes_nodata_hint =
        || new.nodata != old.nodata && open_layer.void_hint().is_some_and(|hint| new.nodata == Some(hint.value));
    open_layer.dem().is_some() && (scaling(old) != scaling(new) || takes_nodata_hint())
}
