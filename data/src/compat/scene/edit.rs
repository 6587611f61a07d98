//! Every change to a scene is an [`Edit`], and every edit is applied here.

use std::collections::HashMap;
use std::path::Path;

use super::{Bookmark, Camera, Film, Item, ItemId, Layer, LayerId, Look, Scene, Sun, View};
use crate::space::{LocalFrame, Reprojection};

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Transaction`")]
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "edits are few, and each is applied at once")]
pub enum Edit {
    /// Adds the layers whose data the scene does not have yet, with unused ids and names.
    AddLayers(Vec<Layer>),
    /// Replaces the layer that has the same id.
    SetLayer(Layer),
    RemoveLayer(LayerId),
    /// Moves a layer to the position of another, which moves aside.
    MoveLayer {
        layer: LayerId,
        onto: LayerId,
    },
    /// Adds an item on top, with an unused id and name.
    AddItem(Item),
    /// Replaces the item that has the same id.
    SetItem(Item),
    RemoveItem(ItemId),
    SetBookmarks(Vec<Bookmark>),
    SetFilm(Film),
    /// Items and cameras keep their places on Earth.
    SetFrame(Option<LocalFrame>),
    SetCamera(Option<Camera>),
    SetView(View),
    SetLook(Look),
    SetSun(Sun),
}

impl Scene {
    pub fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::AddLayers(layers) => self.add_layers(layers),
            Edit::SetLayer(layer) => {
                if let Some(index) = self.index_of(layer.id) {
                    self.layers[index] = layer;
                }
            }
            Edit::RemoveLayer(id) => self.layers.retain(|layer| layer.id != id),
            Edit::MoveLayer { layer, onto } => {
                if let (Some(from), Some(to)) = (self.index_of(layer), self.index_of(onto)) {
                    let layer = self.layers.remove(from);
                    self.layers.insert(to, layer);
                }
            }
            Edit::AddItem(item) => self.add_item(item),
            Edit::SetItem(item) => {
                if let Some(old) = self.items.iter_mut().find(|old| old.id == item.id) {
                    *old = item;
                }
            }
            Edit::RemoveItem(id) => {
                self.items.retain(|item| item.id != id);
                self.bookmarks.iter_mut().for_each(|bookmark| bookmark.items.retain(|(item, _)| *item != id));
            }
            Edit::SetBookmarks(bookmarks) => self.bookmarks = bookmarks,
            Edit::SetFilm(film) => self.film = film,
            Edit::SetFrame(frame) => {
                if let (Some(old), Some(new)) = (std::mem::replace(&mut self.frame, frame.clone()), frame) {
                    self.reproject(&old, &new);
                }
            }
            Edit::SetCamera(camera) => self.camera = camera,
            Edit::SetView(view) => self.view = view,
            Edit::SetLook(look) => self.look = look,
            Edit::SetSun(sun) => self.sun = sun,
        }
    }

    fn index_of(&self, id: LayerId) -> Option<usize> {
        self.layers.iter().position(|layer| layer.id == id)
    }

    fn add_item(&mut self, item: Item) {
        let stem: String = item.name.chars().take(Item::LONGEST_NAME - 6).collect();
        let mut names = [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem} {count}")));
        let name = names.find(|name| self.items.iter().all(|old| old.name != *name)).unwrap_or_default();
        let id = (0..).map(ItemId).find(|&id| self.item(id).is_none()).unwrap_or_default();
        self.items.push(Item { id, name, ..item });
    }

    fn reproject(&mut self, old: &LocalFrame, new: &LocalFrame) {
        crate::space::reproject_placements(self.layers.iter_mut(), old, new);
        let Some(reprojection) = Reprojection::between(old, new) else { return };
        self.items.iter_mut().flat_map(|item| &mut item.points).for_each(|point| *point = reprojection.point(*point));
        let of_bookmarks = self.bookmarks.iter_mut().map(|bookmark| &mut bookmark.camera);
        let of_film = self.film.keyframes.iter_mut().map(|keyframe| &mut keyframe.camera);
        for camera in of_bookmarks.chain(of_film).chain(&mut self.camera) {
            *camera = reprojection.pose((*camera).into()).without_roll();
        }
    }

    fn add_layers(&mut self, mut layers: Vec<Layer>) {
        let is_same = |a: &Layer, b: &Layer| (&a.path, &a.table, &a.parts) == (&b.path, &b.table, &b.parts);
        layers.retain(|new| !self.layers.iter().any(|old| is_same(old, new)));
        let mut candidate_counts: HashMap<String, usize> = HashMap::new();
        layers.iter().flat_map(names).for_each(|name| *candidate_counts.entry(name).or_default() += 1);
        for layer in layers {
            let is_unused = |name: &String| self.layers.iter().all(|old| old.name != *name);
            let unshared = names(&layer).into_iter().filter(|name| candidate_counts[name] == 1);
            let name = unshared
                .chain((1..).map(|count| format!("{} {count}", layer.name)))
                .find(is_unused)
                .unwrap_or_default();
            let id = LayerId(self.layers.iter().map(|layer| layer.id.0 + 1).max().unwrap_or(0));
            self.layers.push(Layer { id, name, ..layer });
        }
    }
}

/// In order of preference: the layer's own name, that name after its folder's, and that name with its extension.
fn names(layer: &Layer) -> Vec<String> {
    let absolute = std::path::absolute(&layer.path).unwrap_or_else(|_| layer.path.clone());
    let name = &layer.name;
    let folder = absolute.parent().and_then(Path::file_name).unwrap_or_default();
    let extended = absolute.extension().map(|extension| format!("{name}.{}", extension.display()));
    [name.clone(), format!("{}/{name}", folder.display())].into_iter().chain(extended).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(paths: &[&str]) -> Vec<String> {
        let mut scene = Scene::default();
        scene.apply(Edit::AddLayers(paths.iter().map(|path| Layer::from_path(path.as_ref())).collect()));
        scene.layers.into_iter().map(|layer| layer.name).collect()
    }

    #[test]
    fn clashing_stems_take_their_folders_name_in_any_order() {
        assert_eq!(names(&["b/dem.tif", "a/dem.tif", "a/photo.tif"]), ["b/dem", "a/dem", "photo"]);
        assert_eq!(names(&["a/photo.tif", "a/dem.tif", "b/dem.tif"]), ["photo", "a/dem", "b/dem"]);
        assert_eq!(names(&["a/site.tif", "a/site.shp"]), ["site.tif", "site.shp"]);
    }
}
