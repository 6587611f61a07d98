//! The document: the part of a scene that is shared, saved and undoable.

mod camera_path;
mod comment;
mod frame;
mod ids;
mod layer_entry;
mod saved_view;
mod wkt;

use std::path::{Path, PathBuf};

pub use camera_path::{CameraPath, PathKeyframe};
pub use comment::Comment;
use escarp_core::location::{is_peer_location, is_url};
pub use frame::FrameDefinition;
pub use ids::{Author, CommentId, KeyframeId, SavedViewId};
pub(crate) use ids::{IdCounter, IdCounters};
pub use layer_entry::LayerEntry;
pub use saved_view::SavedView;
use serde::{Deserialize, Serialize};
pub use wkt::is_self_contained_wkt;

use crate::{Item, ItemId, LayerId, Look, Sun};

/// Everything about a scene that is the same for every user who has it open.
///
/// Merged edits can break rules that span several entries. So readers tolerate duplicate names, keyframes that are out
/// of order, and ids that refer to nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Document {
    /// The frame that all points and camera poses are in. `None` until a layer has been opened.
    pub frame: Option<FrameDefinition>,
    /// Later layers are drawn on top of earlier ones.
    pub layers: Vec<LayerEntry>,
    pub look: Look,
    pub sun: Sun,
    /// Later items are drawn on top of earlier ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Item>,
    #[serde(rename = "bookmarks", skip_serializing_if = "Vec::is_empty")]
    pub saved_views: Vec<SavedView>,
    #[serde(rename = "film", skip_serializing_if = "CameraPath::is_default")]
    pub camera_path: CameraPath,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    #[serde(rename = "id_counters")]
    pub(crate) ids: IdCounters,
}

impl Document {
    pub fn layer(&self, id: LayerId) -> Option<&LayerEntry> {
        self.layers.iter().find(|entry| entry.id == id)
    }

    pub fn layer_mut(&mut self, id: LayerId) -> Option<&mut LayerEntry> {
        self.layers.iter_mut().find(|entry| entry.id == id)
    }

    pub fn item(&self, id: ItemId) -> Option<&Item> {
        self.items.iter().find(|item| item.id == id)
    }

    pub fn item_mut(&mut self, id: ItemId) -> Option<&mut Item> {
        self.items.iter_mut().find(|item| item.id == id)
    }

    pub fn saved_view(&self, id: SavedViewId) -> Option<&SavedView> {
        self.saved_views.iter().find(|view| view.id == id)
    }

    pub fn saved_view_mut(&mut self, id: SavedViewId) -> Option<&mut SavedView> {
        self.saved_views.iter_mut().find(|view| view.id == id)
    }

    /// Whether the two documents are equal, apart from their id counters.
    pub fn has_same_content(&self, other: &Self) -> bool {
        let Self { frame, layers, look, sun, items, saved_views, camera_path, comments, ids: _ } = self;
        *frame == other.frame
            && *layers == other.layers
            && *look == other.look
            && *sun == other.sun
            && *items == other.items
            && *saved_views == other.saved_views
            && *camera_path == other.camera_path
            && *comments == other.comments
    }

    /// The path of every file and folder that the document refers to. URLs and peers' layers are left out.
    pub fn local_paths(&self) -> impl Iterator<Item = &PathBuf> {
        let layer_paths = self.layers.iter().flat_map(|entry| [&entry.path].into_iter().chain(&entry.style.model));
        layer_paths.chain(&self.look.materials).filter(|path| is_local(path))
    }

    pub(crate) fn local_paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let layers = self.layers.iter_mut().map(|entry| &mut entry.layer);
        let layer_paths = layers.flat_map(|layer| [&mut layer.path].into_iter().chain(&mut layer.style.model));
        layer_paths.chain(&mut self.look.materials).filter(|path| is_local(path))
    }

    /// Marks the id of every entry as used, so that no later entry is given it.
    pub(crate) fn reserve_ids(&mut self) {
        self.layers.iter().for_each(|entry| self.ids.layers.reserve(entry.id.0));
        self.items.iter().for_each(|item| self.ids.items.reserve(item.id.0));
        self.saved_views.iter().for_each(|view| self.ids.saved_views.reserve(view.id.0));
        self.camera_path.keyframes.iter().for_each(|keyframe| self.ids.keyframes.reserve(keyframe.id.0));
        self.comments.iter().for_each(|comment| self.ids.comments.reserve(comment.id.0));
    }
}

fn is_local(path: &Path) -> bool {
    !is_url(path) && !is_peer_location(path)
}
