//! The labels of a wall. One screen places them on a small picture of the whole wall, and the others draw its text.
//!
//! Screens that placed their own would disagree whenever one of them had a tile sooner than another.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use escarp_core::{Rect, ScenePos, Wake};
use escarp_plan::{BackendLimits, FrameRequest, LabelLayout, MemoryBudget, Planner, Quality, Viewpoint};
use escarp_scene::{MachineSettings, Style};
use escarp_tiles::{SiteContent, Sprite};
use glam::{DVec2, DVec3, UVec2};

use super::{WallCamera, WallScene};

/// No part of a label is farther from its anchor than this many times its font size, and the gap under a raised one.
const LABEL_REACH_EM: f64 = 12.0;

/// A label that has been placed.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct WallLabel {
    /// In scene coordinates.
    pub anchor: DVec3,
    /// The text, as it is drawn.
    pub text: String,
    /// The font size, in screen pixels.
    pub size_px: f32,
    /// Whether the label is drawn above its anchor, and not centred on it.
    pub is_raised: bool,
}

/// Places the labels of a whole wall. It loads coarse terrain, objects and labels for that, and draws nothing.
pub struct WallLabelPlacer {
    planner: Planner,
    layout: LabelLayout,
    /// Which of [`FrameRequest::previews`] fits the memory.
    preview_index: usize,
}

impl WallLabelPlacer {
    /// `wake` is called from another thread when a tile has loaded.
    pub fn new(machine: &MachineSettings, wake: Wake) -> Self {
        let limits = BackendLimits::new(MemoryBudget::new(machine.memory_mib).tile_bytes);
        Self { planner: Planner::new(limits, wake), layout: LabelLayout::default(), preview_index: 0 }
    }

    /// Takes the tiles that have loaded. Returns true if the labels should be placed again.
    pub fn receive(&mut self) -> bool {
        // The view that draws the same tiles reports their failures.
        self.planner.receive(usize::MAX, Duration::ZERO).0.total() > 0
    }

    /// Lets the tiles that failed to load be requested again. Returns false if none had failed.
    pub fn retry_failed_tiles(&mut self) -> bool {
        self.planner.retry_failed_tiles()
    }

    /// Places the labels, and also returns whether every tile for that was loaded.
    ///
    /// While `is_moving`, labels that are shown keep their places, so that they do not flicker. At rest they are those
    /// that an export has, whichever way the camera came.
    pub fn place(
        &mut self,
        scene: &WallScene,
        camera: &WallCamera,
        wall_size: UVec2,
        is_moving: bool,
    ) -> (Arc<[WallLabel]>, bool) {
        let content = &scene.content;
        if content.overlay.labels.is_empty() && content.vectors.iter().all(|layer| layer.labels.is_none()) {
            return (Arc::default(), true);
        }
        let mut content = SiteContent::clone(content);
        (content.imagery, content.paint, content.water) = (None, None, None);
        let viewpoint = camera.viewpoint(&scene.view, wall_size);
        let quality = Quality::highest(scene.machine.error_px);
        let mut request = FrameRequest::new(&content, &scene.document, &scene.view, viewpoint, quality);
        request.is_for_labels = true;
        let previews = request.previews();
        if is_moving {
            self.preview_index = 0;
        }
        let preview = &previews[self.preview_index];
        self.planner.select(preview);
        let stats = self.planner.stats();
        let tries_coarser = stats.refused_tiles > 0 && self.preview_index + 1 < previews.len();
        if tries_coarser && !is_moving {
            self.preview_index += 1;
            return self.place(scene, camera, wall_size, is_moving);
        }
        let is_complete = stats.missing_tiles == 0;
        let previous =
            if is_moving || !is_complete { std::mem::take(&mut self.layout) } else { LabelLayout::default() };
        self.layout = self.planner.place_labels_after(preview, previous);
        let to_label = |(ScenePos(anchor), sprite, is_raised): (ScenePos, &Sprite, bool)| WallLabel {
            anchor,
            text: sprite.text().into(),
            size_px: sprite.size_px(),
            is_raised,
        };
        (self.layout.labels().map(to_label).collect(), is_complete)
    }
}

/// The rasterised text of the labels that one screen last showed.
#[derive(Default)]
pub(super) struct LabelSprites(HashMap<(String, u32), Arc<Sprite>>);

impl LabelSprites {
    /// The labels that may reach into the viewpoint's region. The labels may come from another machine, so the work is
    /// limited to what a true layout needs: its labels do not overlap.
    pub fn layout(&mut self, labels: &[WallLabel], viewpoint: &Viewpoint, pixel_scale: f64) -> LabelLayout {
        let previous = std::mem::take(&mut self.0);
        let region = viewpoint.piece.rect();
        let surroundings =
            |label: &WallLabel| region.grown(LABEL_REACH_EM * f64::from(label.size_px) + 8.0 * pixel_scale);
        let mut covered_px = 0.0;
        let mut placed = Vec::new();
        for label in
            labels.iter().filter(|label| f64::from(label.size_px) <= (Style::LABEL_PX.end() * pixel_scale).ceil())
        {
            let is_near = |pixel: DVec2| surroundings(label).overlaps(Rect { min: pixel, max: pixel + 1.0 });
            let has_room = covered_px < surroundings(label).size().element_product();
            if !has_room || !viewpoint.pixel_of(ScenePos(label.anchor)).is_some_and(is_near) {
                continue;
            }
            let key = (label.text.clone(), label.size_px.to_bits());
            let sprite = self.0.entry(key).or_insert_with_key(|key| {
                previous.get(key).cloned().unwrap_or_else(|| Sprite::new(&label.text, label.size_px).into())
            });
            covered_px += sprite.size.as_dvec2().element_product();
            placed.push((ScenePos(label.anchor), sprite.clone(), label.is_raised));
        }
        LabelLayout::from_labels(placed)
    }
}
