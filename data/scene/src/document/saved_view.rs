//! A saved view, which the window calls a bookmark: a camera, and which layers and items were visible.

use serde::{Deserialize, Serialize};

use crate::{CameraPose, Document, ItemId, LayerId, Lens, SavedViewId, ViewState};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedView {
    pub id: SavedViewId,
    pub name: String,
    #[serde(flatten)]
    pub lens: Lens,
    pub exaggeration: f64,
    #[serde(rename = "camera")]
    pub pose: CameraPose,
    /// Whether each layer was visible. Restoring the view does not change a layer that is not listed.
    pub layers: Vec<(LayerId, bool)>,
    /// Whether each item was visible.
    pub items: Vec<(ItemId, bool)>,
}

impl SavedView {
    /// Records the current view. It gets its id when it is added to a document. `None` if the view has no pose.
    pub fn capture(name: String, document: &Document, view: &ViewState) -> Option<Self> {
        Some(Self {
            id: SavedViewId::default(),
            name,
            lens: view.lens,
            exaggeration: view.exaggeration,
            pose: view.pose?,
            layers: document.layers.iter().map(|entry| (entry.id, entry.visible)).collect(),
            items: document.items.iter().map(|item| (item.id, item.visible)).collect(),
        })
    }

    /// Sets the pose, the lens and the exaggeration as they were saved.
    pub fn restore_view(&self, view: &mut ViewState) {
        view.pose = Some(self.pose);
        view.lens = self.lens;
        view.exaggeration = self.exaggeration;
    }

    /// Shows and hides layers and items as they were saved.
    pub fn restore_visibility(&self, document: &mut Document) {
        for &(id, visible) in &self.layers {
            if let Some(entry) = document.layer_mut(id) {
                entry.visible = visible;
            }
        }
        for &(id, visible) in &self.items {
            if let Some(item) = document.item_mut(id) {
                item.visible = visible;
            }
        }
    }
}
