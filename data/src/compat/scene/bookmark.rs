//! A saved camera, and which layers and items were visible.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Camera, Edit, Item, ItemId, Layer, Scene, View};

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::SavedView`")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    pub name: String,
    pub fov: f64,
    pub exaggeration: f64,
    pub orthographic: bool,
    pub camera: Camera,
    /// Whether each layer was visible, by its name. Restoring does not change a layer that is not listed.
    pub layers: BTreeMap<String, bool>,
    pub items: Vec<(ItemId, bool)>,
}

impl Bookmark {
    /// Records the scene's current view. `None` if it has no camera.
    pub fn of(scene: &Scene, name: String) -> Option<Self> {
        let View { fov, exaggeration, orthographic, .. } = scene.view;
        let layers = scene.layers.iter().map(|layer| (layer.name.clone(), layer.visible)).collect();
        let items = scene.items.iter().map(|item| (item.id, item.visible)).collect();
        Some(Self { name, fov, exaggeration, orthographic, camera: scene.camera?, layers, items })
    }

    pub fn view(&self, other: View) -> View {
        View { fov: self.fov, exaggeration: self.exaggeration, orthographic: self.orthographic, ..other }
    }

    /// Restores the camera, the view and the visibilities.
    pub fn restore(&self, scene: &mut Scene) {
        self.edits(scene).into_iter().chain([Edit::SetCamera(Some(self.camera))]).for_each(|edit| scene.apply(edit));
    }

    /// The edits that restore everything but the camera.
    pub fn edits(&self, scene: &Scene) -> Vec<Edit> {
        let layer =
            |entry: &Layer| Some(Edit::SetLayer(Layer { visible: *self.layers.get(&entry.name)?, ..entry.clone() }));
        let item = |&(id, visible): &(ItemId, bool)| Some(Edit::SetItem(Item { visible, ..scene.item(id)?.clone() }));
        let shown = scene.layers.iter().filter_map(layer).chain(self.items.iter().filter_map(item));
        shown.chain([Edit::SetView(self.view(scene.view))]).collect()
    }
}
