//! Converting between a `Scene` and a `Project`.

use escarp_scene::compat::camera_from_pose;
use escarp_scene::{
    CameraPath, DebugView, Document, Item, KeyframeId, Layer, LayerEntry, LayerId, Look, MachineSettings, PathKeyframe,
    Project, SavedView, SavedViewId, Tool, no_layer_kinds,
};

use super::item::ReleasedItem;
use super::{Bookmark, Film, Keyframe, Scene, View};
use crate::space::LocalFrame;

/// What a reference becomes if no layer has its name, or its id.
const NO_SUCH_ID: LayerId = LayerId(u32::MAX);
const NO_SUCH_NAME: &str = "a removed layer";

impl Scene {
    /// The same scene as a project, which the current interfaces take.
    pub fn to_project(&self) -> Project {
        let mut view = self.view.to_state(self.camera);
        view.debug_view = self.look.debug;
        Project::new(self.to_document(), view, self.view.machine_settings().into())
    }

    /// The shared part of the scene.
    pub fn to_document(&self) -> Document {
        let saved_view = |(id, bookmark): (u32, &Bookmark)| bookmark.to_saved_view(SavedViewId(id), self);
        let mut document = Document::default();
        document.frame = self.frame.as_ref().map(Into::into);
        document.layers = self.layers.iter().map(|layer| self.layer_entry(layer)).collect();
        document.look = Look { debug: DebugView::Off, ..self.look.clone() };
        document.sun = self.sun.clone();
        document.items = self.items.iter().map(|item| self.current_item(item)).collect();
        document.saved_views = (0..).zip(&self.bookmarks).map(saved_view).collect();
        document.camera_path = self.film.to_camera_path();
        document
    }

    /// Drops what a `Scene` cannot hold: roll, off-axis frusta, and the layers, tools and settings that release 0.1
    /// did not have.
    pub fn from_project(project: &Project) -> Self {
        let view = &project.view;
        let mut document = project.document.clone();
        document.apply_overrides(&view.overrides, no_layer_kinds);
        let is_released_kind = |entry: &&LayerEntry| {
            entry.kind.as_deref().is_none_or(|kind| ["raster", "vector", "model"].contains(&kind))
        };
        let layer = |entry: &LayerEntry| Layer {
            fill_from: entry.fill_from.map(|id| name_of(id, &document)),
            ..entry.layer.clone()
        };
        Self {
            frame: document.frame.as_ref().map(LocalFrame::from),
            layers: document.layers.iter().filter(is_released_kind).map(layer).collect(),
            camera: view.pose.map(|pose| camera_from_pose(pose, view.lens, view.exaggeration)),
            view: View::from_state(view, project.machine.apply_to(MachineSettings::default())),
            look: Look { debug: view.debug_view, ..document.look.clone() },
            sun: document.sun.clone(),
            items: document
                .items
                .iter()
                .filter_map(|item| ReleasedItem::from_current(item, |id| name_of(id, &document)))
                .collect(),
            bookmarks: document.saved_views.iter().map(|saved| Bookmark::from_saved_view(saved, &document)).collect(),
            film: Film::from_camera_path(&document.camera_path),
        }
    }

    pub(crate) fn layer_entry(&self, layer: &Layer) -> LayerEntry {
        let mut entry = LayerEntry::from(layer.clone());
        entry.fill_from = entry.layer.fill_from.take().map(|name| self.id_of(&name).unwrap_or(NO_SUCH_ID));
        entry
    }

    pub(crate) fn current_item(&self, released: &ReleasedItem) -> Item {
        let mut item = released.to_current();
        if let Tool::CutFill { against, .. } = &mut item.tool {
            *against = released.tool.design_dem_name().map(|name| self.id_of(name).unwrap_or(NO_SUCH_ID));
        }
        item
    }

    fn id_of(&self, name: &str) -> Option<LayerId> {
        self.layers.iter().find(|layer| layer.name == name).map(|layer| layer.id)
    }
}

fn name_of(id: LayerId, document: &Document) -> String {
    document.layer(id).map_or(NO_SUCH_NAME, |entry| &entry.name).to_owned()
}

impl Bookmark {
    pub(crate) fn to_saved_view(&self, id: SavedViewId, scene: &Scene) -> SavedView {
        let visibility = |layer: &Layer| Some((layer.id, *self.layers.get(&layer.name)?));
        let mut saved = SavedView::default();
        saved.id = id;
        saved.name = self.name.clone();
        saved.lens = self.view(View::default()).to_state(None).lens;
        saved.exaggeration = self.exaggeration;
        saved.pose = self.camera.into();
        saved.layers = scene.layers.iter().filter_map(visibility).collect();
        saved.items = self.items.clone();
        saved
    }

    pub(crate) fn from_saved_view(saved: &SavedView, document: &Document) -> Self {
        let visibility = |&(id, visible): &(LayerId, bool)| Some((document.layer(id)?.name.clone(), visible));
        Self {
            name: saved.name.clone(),
            fov: saved.lens.fov,
            exaggeration: saved.exaggeration,
            orthographic: saved.lens.orthographic,
            camera: camera_from_pose(saved.pose, saved.lens, saved.exaggeration),
            layers: saved.layers.iter().filter_map(visibility).collect(),
            items: saved.items.clone(),
        }
    }
}

impl Film {
    pub(crate) fn to_camera_path(&self) -> CameraPath {
        let convert = |(id, keyframe): (u32, &Keyframe)| {
            let mut converted = PathKeyframe::new(keyframe.secs, keyframe.fov, keyframe.camera.into());
            converted.id = KeyframeId(id);
            converted.sun = keyframe.sun.clone();
            converted
        };
        let mut path = CameraPath::default();
        path.clearance_m = self.clearance_m;
        path.eases = self.eases;
        path.moves_sun = self.moves_sun;
        path.keyframes = (0..).zip(&self.keyframes).map(convert).collect();
        path
    }

    pub(crate) fn from_camera_path(path: &CameraPath) -> Self {
        let convert = |keyframe: &PathKeyframe| Keyframe {
            secs: keyframe.secs,
            fov: keyframe.fov,
            camera: keyframe.pose.without_roll(),
            sun: keyframe.sun.clone(),
        };
        let keyframes = path.keyframes_by_time().into_iter().map(convert).collect();
        Self { clearance_m: path.clearance_m, eases: path.eases, moves_sun: path.moves_sun, keyframes }
    }
}
