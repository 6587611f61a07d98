//! Computes a film's fingerprint as release 0.1 does, so that an export that was started with 0.1 can be resumed.
//!
//! That fingerprint is the xxh3 hash of the JSON of the scene and the film's options. The structs here give the same
//! JSON, so their fields must keep their names and their order.

use std::path::{Path, PathBuf};

use escarp_core::LayerId;
use escarp_core::location::is_url;
use escarp_scene::{
    Camera, Color, Document, Item, ItemId, Layer, LayerEntry, Look, MachineSettings, PathKeyframe, Sun, Tool, Units,
    ViewState,
};
use glam::DVec2;
use serde::Serialize;
use twox_hash::XxHash3_64;

use super::VideoOptions;

#[derive(Serialize)]
struct SceneJson<'a> {
    frame: (),
    layers: Vec<Layer>,
    camera: (),
    view: ViewJson,
    look: Look,
    sun: &'a Sun,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<ItemJson<'a>>,
    film: FilmJson<'a>,
}

#[derive(Serialize)]
struct ViewJson {
    error_px: f64,
    curvature: bool,
    exaggeration: f64,
    fov: f64,
    memory_mib: u32,
    orthographic: bool,
    units: Units,
    frame_ms: f64,
}

#[derive(Serialize)]
struct ItemJson<'a> {
    id: ItemId,
    name: &'a str,
    #[serde(flatten)]
    tool: ToolJson<'a>,
    visible: bool,
    color: Color,
    opacity: f64,
    points: &'a [DVec2],
}

#[derive(Serialize)]
#[serde(untagged)]
enum ToolJson<'a> {
    /// `against` is the layer's name.
    CutFill {
        tool: &'static str,
        level_m: f64,
        against: Option<String>,
    },
    Unchanged(&'a Tool),
}

#[derive(Serialize)]
struct FilmJson<'a> {
    clearance_m: f64,
    eases: bool,
    moves_sun: bool,
    keyframes: Vec<KeyframeJson<'a>>,
}

#[derive(Serialize)]
struct KeyframeJson<'a> {
    secs: f64,
    fov: f64,
    camera: Camera,
    #[serde(skip_serializing_if = "Option::is_none")]
    sun: Option<&'a Sun>,
}

/// `None` if release 0.1 could not have rendered the film: it has roll, a focal length, an off-axis frustum, a newer
/// kind of layer, or heights that are measured from the ground under buildings.
pub fn fingerprint(
    document: &Document,
    view: &ViewState,
    machine: MachineSettings,
    video: &VideoOptions,
) -> Option<String> {
    if view.lens.off_axis.is_some() || document.items.iter().any(Item::measures_under_buildings) {
        return None;
    }
    let path = &document.camera_path;
    let scene = SceneJson {
        frame: (),
        layers: document.layers.iter().map(|entry| layer_json(entry, document)).collect::<Option<_>>()?,
        camera: (),
        view: ViewJson {
            error_px: machine.error_px,
            curvature: view.curvature,
            exaggeration: view.exaggeration,
            fov: view.lens.fov,
            memory_mib: 0,
            orthographic: view.lens.orthographic,
            units: view.units,
            frame_ms: machine.frame_ms,
        },
        look: Look {
            materials: document.look.materials.as_deref().map(name_and_length),
            debug: view.debug_view,
            ..document.look.clone()
        },
        sun: &document.sun,
        items: document.items.iter().map(|item| item_json(item, document)).collect(),
        film: FilmJson {
            clearance_m: path.clearance_m,
            eases: path.eases,
            moves_sun: path.moves_sun,
            keyframes: path.keyframes_by_time().into_iter().map(keyframe_json).collect::<Option<_>>()?,
        },
    };
    Some(format!("{:016x}", XxHash3_64::oneshot(&serde_json::to_vec(&(scene, video)).ok()?)))
}

fn layer_json(entry: &LayerEntry, document: &Document) -> Option<Layer> {
    let mut layer = entry.layer.clone();
    layer.path = name_and_length(&layer.path);
    layer.style.model = layer.style.model.as_deref().map(name_and_length);
    layer.fill_from = layer_name(entry.fill_from, document);
    let is_known_kind = matches!(entry.kind.as_deref(), None | Some("raster" | "vector" | "model"));
    (is_known_kind && entry.options.is_empty()).then_some(layer)
}

fn item_json<'a>(item: &'a Item, document: &Document) -> ItemJson<'a> {
    let Item { id, ref name, visible, color, opacity, ref points, .. } = *item;
    let tool = match item.tool {
        Tool::CutFill { level_m, against } => {
            ToolJson::CutFill { tool: "cut_fill", level_m, against: layer_name(against, document) }
        }
        ref tool => ToolJson::Unchanged(tool),
    };
    ItemJson { id, name, tool, visible, color, opacity, points }
}

fn keyframe_json(keyframe: &PathKeyframe) -> Option<KeyframeJson<'_>> {
    let PathKeyframe { secs, fov, pose, ref sun, .. } = *keyframe;
    (pose.roll == 0.0 && keyframe.focal_length_mm.is_none()).then(|| KeyframeJson {
        secs,
        fov,
        camera: pose.without_roll(),
        sun: sun.as_ref(),
    })
}

fn layer_name(id: Option<LayerId>, document: &Document) -> Option<String> {
    Some(document.layer(id?)?.name.clone())
}

fn name_and_length(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().display();
    match path.metadata() {
        _ if is_url(path) => path.to_owned(),
        Ok(metadata) if metadata.is_file() => format!("{name} Some({})", metadata.len()).into(),
        _ => format!("{name} None").into(),
    }
}
