//! A document that is being changed by one author, who gives new entries their ids and names.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use crate::{
    Author, CameraPath, Comment, CommentId, Document, Item, ItemId, KeyframeId, Layer, LayerEntry, LayerId,
    PathKeyframe, SavedView, SavedViewId,
};

/// Keyframes that are closer in time than this are at the same time.
const SAME_TIME_SECS: f64 = 1e-3;
/// Room in an item's name for the number that makes it unique.
const NAME_NUMBER_CHARS: usize = 6;

/// Mutable access to a document. Change or remove what exists through the document's own fields, and add entries with
/// the methods here, which allocate their ids.
pub struct Draft<'a> {
    pub(super) document: &'a mut Document,
    pub(super) author: Author,
}

impl Document {
    /// Changes this document directly, with no validation and no undo. While a user works on a document, use
    /// [`Editor::transaction`](crate::Editor::transaction).
    pub fn draft(&mut self, author: Author) -> Draft<'_> {
        Draft { document: self, author }
    }
}

impl Draft<'_> {
    /// Adds layers on top, each with an unused name, and returns their ids. A layer whose data the document already
    /// has is skipped.
    pub fn add_layers(&mut self, layers: impl IntoIterator<Item = impl Into<LayerEntry>>) -> Vec<LayerId> {
        let is_same_data = |a: &Layer, b: &Layer| {
            a.path == b.path && a.table == b.table && a.variable == b.variable && a.parts == b.parts
        };
        let mut entries: Vec<LayerEntry> = layers.into_iter().map(Into::into).collect();
        entries.retain(|new| !self.layers.iter().any(|old| is_same_data(old, new)));
        // If two new layers could take the same name, neither gets it. Names then do not depend on the files' order.
        let mut candidate_counts: HashMap<String, usize> = HashMap::new();
        for name in entries.iter().flat_map(|entry| candidate_names(entry)) {
            *candidate_counts.entry(name).or_default() += 1;
        }
        let mut ids = Vec::new();
        for mut entry in entries {
            let unshared = candidate_names(&entry).into_iter().filter(|name| candidate_counts[name] == 1);
            let numbered = (1..).map(|number| format!("{} {number}", entry.name));
            let is_unused = |name: &String| self.layers.iter().all(|old| old.name != *name);
            entry.name = unshared.chain(numbered).find(is_unused).unwrap_or_default();
            entry.id = LayerId(self.document.ids.layers.allocate(self.author));
            ids.push(entry.id);
            self.layers.push(entry);
        }
        ids
    }

    /// Removes a layer, and its visibility from every saved view.
    pub fn remove_layer(&mut self, id: LayerId) {
        self.layers.retain(|entry| entry.id != id);
        self.saved_views.iter_mut().for_each(|view| view.layers.retain(|&(layer, _)| layer != id));
    }

    /// Moves a layer to the position of the layer `onto`, which moves aside.
    pub fn move_layer(&mut self, id: LayerId, onto: LayerId) {
        let index_of = |id: LayerId| self.layers.iter().position(|entry| entry.id == id);
        if let Some((from, to)) = index_of(id).zip(index_of(onto)) {
            let entry = self.layers.remove(from);
            self.layers.insert(to, entry);
        }
    }

    /// Adds an item on top. If its name is in use, a number is added to it.
    pub fn add_item(&mut self, mut item: Item) -> ItemId {
        let stem: String = item.name.chars().take(Item::MAX_NAME_CHARS - NAME_NUMBER_CHARS).collect();
        let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem} {number}")));
        let id = ItemId(self.document.ids.items.allocate(self.author));
        item.name = names.find(|name| self.items.iter().all(|old| old.name != *name)).unwrap_or_default();
        item.id = id;
        self.items.push(item);
        id
    }

    /// Removes an item, and its visibility from every saved view.
    pub fn remove_item(&mut self, id: ItemId) {
        self.items.retain(|item| item.id != id);
        self.saved_views.iter_mut().for_each(|view| view.items.retain(|&(item, _)| item != id));
    }

    pub fn add_saved_view(&mut self, view: SavedView) -> SavedViewId {
        let id = SavedViewId(self.document.ids.saved_views.allocate(self.author));
        self.saved_views.push(SavedView { id, ..view });
        id
    }

    pub fn add_comment(&mut self, comment: Comment) -> CommentId {
        let id = CommentId(self.document.ids.comments.allocate(self.author));
        self.comments.push(Comment { id, ..comment });
        id
    }

    /// Removes a comment and its replies.
    pub fn remove_comment(&mut self, id: CommentId) {
        self.comments.retain(|comment| comment.id != id && comment.reply_to != Some(id));
    }

    /// Adds a keyframe, which replaces any other at the same time.
    pub fn add_keyframe(&mut self, keyframe: PathKeyframe) -> KeyframeId {
        let id = KeyframeId(self.document.ids.keyframes.allocate(self.author));
        let keyframes = &mut self.camera_path.keyframes;
        keyframes.retain(|other| (other.secs - keyframe.secs).abs() > SAME_TIME_SECS);
        let index = keyframes.partition_point(|other| other.secs < keyframe.secs);
        keyframes.insert(index, PathKeyframe { id, ..keyframe });
        id
    }

    /// Replaces the camera path. Each of the new keyframes gets a new id.
    pub fn replace_camera_path(&mut self, mut path: CameraPath) {
        for keyframe in &mut path.keyframes {
            keyframe.id = KeyframeId(self.document.ids.keyframes.allocate(self.author));
        }
        self.camera_path = path;
    }
}

/// In order of preference: the layer's own name, that name after its folder's, and that name with its extension.
fn candidate_names(layer: &Layer) -> Vec<String> {
    let absolute = std::path::absolute(&layer.path).unwrap_or_else(|_| layer.path.clone());
    let folder = absolute.parent().and_then(Path::file_name).unwrap_or_default();
    let with_folder = format!("{}/{}", folder.display(), layer.name);
    let with_extension = absolute.extension().map(|extension| format!("{}.{}", layer.name, extension.display()));
    [layer.name.clone(), with_folder].into_iter().chain(with_extension).collect()
}

impl Deref for Draft<'_> {
    type Target = Document;

    fn deref(&self) -> &Document {
        self.document
    }
}

impl DerefMut for Draft<'_> {
    fn deref_mut(&mut self) -> &mut Document {
        self.document
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layer_names(paths: &[&str]) -> Vec<String> {
        let mut document = Document::default();
        document.draft(Author::LOCAL).add_layers(paths.iter().map(|path| Layer::from_path(path.as_ref())));
        document.layers.iter().map(|entry| entry.name.clone()).collect()
    }

    #[test]
    fn a_removed_raster_of_a_geopackage_can_be_added_again_beside_the_others() {
        let raster = |name: &str| Layer { variable: Some(name.into()), ..Layer::from_path("site.gpkg".as_ref()) };
        let mut document = Document::default();
        let mut draft = document.draft(Author::LOCAL);
        let ids = draft.add_layers(["dem", "photo"].map(raster));
        draft.remove_layer(ids[0]);
        draft.add_layers(["dem", "photo"].map(raster));
        let variables: Vec<_> = document.layers.iter().map(|entry| entry.variable.as_deref()).collect();
        assert_eq!(variables, [Some("photo"), Some("dem")]);
    }

    #[test]
    fn layers_with_the_same_stem_take_their_folders_name_in_any_order() {
        assert_eq!(layer_names(&["b/dem.tif", "a/dem.tif", "a/photo.tif"]), ["b/dem", "a/dem", "photo"]);
        assert_eq!(layer_names(&["a/photo.tif", "a/dem.tif", "b/dem.tif"]), ["photo", "a/dem", "b/dem"]);
        assert_eq!(layer_names(&["a/site.tif", "a/site.shp"]), ["site.tif", "site.shp"]);
    }
}
