//! A view to come back to, with what was shown in it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Camera, Edit, Item, ItemId, Layer, Scene, View};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    pub name: String,
    pub fov: f64,
    pub exaggeration: f64,
    pub orthographic: bool,
    pub camera: Camera,
    /// Whether each is visible, by its name. One that came later stays as it is.
    pub layers: BTreeMap<String, bool>,
    pub items: Vec<(ItemId, bool)>,
}

impl Bookmark {
    /// Of the scene as it is, if it has a camera.
    pub fn of(scene: &Scene, name: String) -> Option<Self> {
        let View { fov, exaggeration, orthographic, .. } = scene.view;
        let layers = scene.layers.iter().map(|layer| (layer.name.clone(), layer.visible)).collect();
        let items = scene.items.iter().map(|item| (item.id, item.visible)).collect();
        Some(Self { name, fov, exaggeration, orthographic, camera: scene.camera?, layers, items })
    }

    pub fn view(&self, other: View) -> View {
        View { fov: self.fov, exaggeration: self.exaggeration, orthographic: self.orthographic, ..other }
    }

    /// Brings back all of it.
    pub fn restore(&self, scene: &mut Scene) {
        self.edits(scene).into_iter().chain([Edit::SetCamera(Some(self.camera))]).for_each(|edit| scene.apply(edit));
    }

    /// What brings back all of it but the camera.
    pub fn edits(&self, scene: &Scene) -> Vec<Edit> {
        let layer = |it: &Layer| Some(Edit::SetLayer(Layer { visible: *self.layers.get(&it.name)?, ..it.clone() }));
        let item = |&(id, visible): &(ItemId, bool)| Some(Edit::SetItem(Item { visible, ..scene.item(id)?.clone() }));
        let shown = scene.layers.iter().filter_map(layer).chain(self.items.iter().filter_map(item));
        shown.chain([Edit::SetView(self.view(scene.view))]).collect()
    }
}
