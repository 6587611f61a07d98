//! `Scene` and the types that edit it. `Document`, `ViewState` and `Transaction` replace them.

mod bookmark;
mod convert;
mod edit;
mod film;
mod history;
mod item;
mod limits;
pub mod project;
mod settings;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use bookmark::Bookmark;
pub use edit::Edit;
use escarp_core::location::is_url;
pub use escarp_scene::compat::View;
use escarp_scene::{Camera, ItemId, Layer, LayerId, Look, Placement, SightOptions, Style, Sun};
pub use escarp_scene::{SightOptions as Sighting, TerrainAttribute as Measure};
pub use film::{Film, Keyframe};
pub use history::History;
pub use item::{ReleasedItem as Item, ReleasedTool as Tool};
pub use limits::within_limits;
use serde::{Deserialize, Serialize};
pub use settings::Setting;

use crate::space::LocalFrame;

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Project`")]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    /// The frame is kept for as long as the DEM that it was chosen for is in the scene.
    pub frame: Option<LocalFrame>,
    /// Later layers are drawn on top of earlier ones.
    pub layers: Vec<Layer>,
    /// If `None`, the view is framed on the data.
    pub camera: Option<Camera>,
    pub view: View,
    pub look: Look,
    pub sun: Sun,
    /// Later items are drawn on top of earlier ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bookmarks: Vec<Bookmark>,
    #[serde(skip_serializing_if = "Film::is_default")]
    pub film: Film,
}

impl Scene {
    pub fn layer(&self, id: LayerId) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.id == id)
    }

    pub fn item(&self, id: ItemId) -> Option<&Item> {
        self.items.iter().find(|item| item.id == id)
    }

    /// The path of every file and folder that the scene refers to. URLs are left out.
    pub fn local_paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let of_layers =
            self.layers.iter_mut().flat_map(|Layer { path, style, .. }| [path].into_iter().chain(&mut style.model));
        of_layers.chain(&mut self.look.materials).filter(|path| !is_url(path))
    }

    /// Whether the two scenes differ in nothing but the camera.
    pub fn is_same_work(&self, other: &Self) -> bool {
        let Self { frame, layers, camera: _, view, look, sun, items, bookmarks, film } = other;
        (&self.frame, &self.layers, &self.view, &self.look, &self.sun, &self.items, &self.bookmarks, &self.film)
            == (frame, layers, view, look, sun, items, bookmarks, film)
    }
}
