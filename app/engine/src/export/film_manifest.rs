//! The manifest of a folder of frames, which identifies the film and its settings.
//!
//! The same film has the same manifest on every machine, however its document was edited. So files are identified by
//! name and length, not by path, and entries by their position in their list, not by id.

use std::path::{Path, PathBuf};

use escarp_core::location::is_url;
use escarp_core::{CacheKey, LayerId};
use escarp_scene::{
    CameraPath, DebugView, Document, FrustumTangents, HeightsFrom, Item, ItemId, KeyframeId, LayerEntry, Look,
    MachineSettings, PathKeyframe, Sun, Tool, Units, ViewState,
};
use glam::UVec2;
use serde::Serialize;

use super::{VideoOptions, film_manifest_0_1};

/// The contents of `film.json`. The fingerprint covers the other fields, which are there for people and scripts.
#[derive(Serialize)]
pub struct FilmManifest {
    fingerprint: String,
    fps: u32,
    frames: u32,
    size: UVec2,
    /// The fingerprints that release 0.1 may have written for the same film. They depend on `frame_ms`, although no
    /// frame does, so there is one for the current value and one for the default.
    #[serde(skip)]
    fingerprints_0_1: Vec<String>,
}

/// Everything that a film's frames depend on.
#[derive(Serialize)]
struct FilmKey<'a> {
    /// A [`PortableDocument`]. postcard cannot serialise its flattened fields, so it is JSON.
    document_json: String,
    video: &'a VideoOptions,
    off_axis: Option<FrustumTangents>,
    exaggeration: f64,
    curvature: bool,
    units: Units,
    debug_view: DebugView,
    error_px: f64,
}

impl CacheKey for FilmKey<'_> {
    const KIND: &'static str = "film frames";
    const VERSION: u32 = 1;
}

/// The parts of a document that a film shows, with no ids and no folder names.
#[derive(Serialize)]
struct PortableDocument<'a> {
    layers: Vec<LayerEntry>,
    items: Vec<Item>,
    look: Look,
    sun: &'a Sun,
    camera_path: CameraPath,
}

impl FilmManifest {
    pub fn new(document: &Document, view: &ViewState, machine: MachineSettings, video: &VideoOptions) -> Self {
        let key = FilmKey {
            document_json: serde_json::to_string(&PortableDocument::new(document)).expect("every key and path is text"),
            video,
            off_axis: view.lens.off_axis,
            exaggeration: view.exaggeration,
            curvature: view.curvature,
            units: view.units,
            debug_view: view.debug_view,
            error_px: machine.error_px,
        };
        let mut with_default_frame_ms = machine;
        with_default_frame_ms.frame_ms = MachineSettings::default().frame_ms;
        let fingerprint_0_1 = |machine| film_manifest_0_1::fingerprint(document, view, machine, video);
        Self {
            fingerprint: format!("{:016x}", key.cache_id().0),
            fps: video.fps,
            frames: video.frame_count(&document.camera_path),
            size: video.image.size,
            fingerprints_0_1: [machine, with_default_frame_ms].into_iter().filter_map(fingerprint_0_1).collect(),
        }
    }

    /// Whether the text of a stored manifest is for the same film.
    pub fn matches(&self, stored_json: &[u8]) -> bool {
        let stored: serde_json::Value = serde_json::from_slice(stored_json).unwrap_or_default();
        let fingerprint = stored["fingerprint"].as_str();
        fingerprint.is_some_and(|text| text == self.fingerprint || self.fingerprints_0_1.iter().any(|old| old == text))
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a manifest holds plain values")
    }
}

impl<'a> PortableDocument<'a> {
    fn new(document: &'a Document) -> Self {
        // A reference to a removed layer becomes the position after the last layer.
        let position_of = |id| LayerId(document.layers.iter().take_while(|entry| entry.id != id).count() as u32);
        let mut layers = document.layers.clone();
        for entry in &mut layers {
            entry.id = position_of(entry.id);
            entry.fill_from = entry.fill_from.map(position_of);
            entry.path = portable_path(&entry.path);
            entry.style.model = entry.style.model.as_deref().map(portable_path);
        }
        let mut items = document.items.clone();
        for item in &mut items {
            item.id = ItemId::default();
            item.mast = None;
            if !item.tool.includes_buildings() {
                item.heights_from = HeightsFrom::default();
            }
            if let Tool::CutFill { against, .. } = &mut item.tool {
                *against = against.map(position_of);
            }
        }
        let look = Look { materials: document.look.materials.as_deref().map(portable_path), ..document.look.clone() };
        let without_id = |keyframe: &PathKeyframe| {
            let mut keyframe = keyframe.clone();
            keyframe.id = KeyframeId::default();
            keyframe
        };
        let mut camera_path = document.camera_path.clone();
        camera_path.keyframes = document.camera_path.keyframes_by_time().into_iter().map(without_id).collect();
        Self { layers, items, look, sun: &document.sun, camera_path }
    }
}

/// A file's name and length, or a folder's name. A URL is kept.
fn portable_path(path: &Path) -> PathBuf {
    if is_url(path) {
        return path.to_owned();
    }
    let name = path.file_name().unwrap_or_default().display();
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => format!("{name} {}", metadata.len()).into(),
        _ => name.to_string().into(),
    }
}

#[cfg(test)]
mod tests {
    use escarp_data::film::fixed_camera;
    use escarp_scene::{Author, CameraPose, Item, Layer, Tool};
    use glam::DVec2;

    use super::*;

    /// A document with two DEMs in `folder`, one of which fills the other, a point and a film.
    fn document(author: Author, folder: &str) -> Document {
        let layer = |name: &str| Layer { name: name.into(), path: Path::new(folder).join(name), ..Layer::default() };
        let mut document = Document::default();
        let mut draft = document.draft(author);
        let ids = draft.add_layers([layer("coarse"), layer("fine")]);
        draft.layers[1].fill_from = Some(ids[0]);
        draft.add_item(Item::new(Tool::Point, vec![DVec2::ONE]));
        draft.replace_camera_path(fixed_camera(CameraPose::default(), 2.0, 45.0));
        document
    }

    fn fingerprint(document: &Document) -> String {
        FilmManifest::new(document, &ViewState::default(), MachineSettings::default(), &VideoOptions::default())
            .fingerprint
    }

    #[test]
    fn the_fingerprint_is_a_known_hash_that_ignores_ids_folders_and_keyframe_order() {
        let mut reordered = document(Author(7), "missing/there");
        reordered.camera_path.keyframes.reverse();
        assert_eq!(fingerprint(&reordered), fingerprint(&document(Author::LOCAL, "missing/here")));
        assert_eq!(fingerprint(&reordered), "e04be96e524ee67a");
    }

    #[test]
    fn the_fingerprint_changes_with_any_edit_that_affects_a_frame() {
        let edits: [fn(&mut Document); 4] = [
            |document| document.camera_path.keyframes[1].pose.roll = 5.0,
            |document| document.layers[1].fill_from = None,
            |document| document.items[0].visible = false,
            |document| document.sun.azimuth = 10.0,
        ];
        for edit in edits {
            let mut edited = document(Author::LOCAL, "missing");
            edit(&mut edited);
            assert_ne!(fingerprint(&edited), fingerprint(&document(Author::LOCAL, "missing")));
        }
    }
}
