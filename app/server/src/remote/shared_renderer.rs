//! The one renderer that all visitors share, and the short operations that their steps are made of.

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_core::{Error, ScenePos, no_wake};
use escarp_data::source::RETRY_COOLDOWN;
use escarp_engine::navigation::{clearance_m, unit_grid};
use escarp_plan::{
    FrameRenderer, FrameRequest, FrameStep, LabelLayout, PixelRegion, Quality, RenderError, TargetId, TargetKind,
    Viewpoint,
};
use escarp_scene::MachineSettings;
use glam::{DVec2, IVec2, UVec2};

use super::picture::{DrawnPixels, GroundGrid, PageLabel};
use super::queries::{PickedPlace, round_to_cm};
use super::visible_scene::VisibleScene;
use crate::state::ServerState;

/// The pool of tiles serves several views, so it gets this many times the memory of one.
const MEMORY_FACTOR: u32 = 3;
/// One step waits this long for tiles, and then lets other visitors have their turns.
const MAX_TILE_WAIT: Duration = Duration::from_millis(50);
const GROUND_COLUMNS: u32 = 9;
const MIN_GROUND_STEP_M: f64 = 2.0;

/// One image to draw.
#[derive(Clone, Copy)]
pub struct PictureSpec<'a> {
    pub scene: &'a VisibleScene,
    pub viewpoint: Viewpoint,
    /// The number of pixels in one CSS pixel.
    pub scale: f64,
    pub quality: Quality,
}

impl<'a> PictureSpec<'a> {
    /// What `screen` shows, in CSS pixels, and `widening` times as much across, drawn at about `scale`.
    pub fn new(scene: &'a VisibleScene, screen: Viewpoint, widening: f64, scale: f64, quality: Quality) -> Self {
        let mut viewpoint = screen;
        viewpoint.size = (screen.size.as_dvec2() * widening * scale).round().as_uvec2().max(UVec2::ONE);
        viewpoint.piece = PixelRegion { corner: IVec2::ZERO, size: viewpoint.size };
        let scale = f64::from(viewpoint.size.y) / f64::from(screen.size.y) / widening;
        viewpoint.focal_px *= scale;
        Self { scene, viewpoint, scale, quality }
    }

    /// Calls `work` with the frame request for `spec`. It has no velocity, so the planner prefetches nothing and draws
    /// no labels.
    pub fn with_request<T>(&self, work: impl FnOnce(&FrameRequest) -> T) -> T {
        let mut content = self.scene.content.clone();
        content.pixel_scale = self.scale * f64::from(self.quality.pixel_size);
        work(&FrameRequest::new(&content, &self.scene.document, &self.scene.view, self.viewpoint, self.quality))
    }
}

pub struct SharedRenderer {
    pub renderer: Box<FrameRenderer>,
    pub tiles: TileArrivals,
}

/// Selects, and takes in the tiles that have loaded.
pub struct TileArrivals {
    server: Arc<ServerState>,
    /// The scene's number, the viewpoint and the quality of the last selection, if it had all of its tiles.
    complete_selection: Option<(u32, Viewpoint, Quality)>,
    /// The number of tiles that have ever arrived.
    pub count: usize,
    failed_at: Option<Instant>,
}

impl TileArrivals {
    /// Selects what to draw, and requests the tiles that are missing. Returns true if none is.
    pub fn select(&mut self, renderer: &mut FrameRenderer, spec: &PictureSpec) -> bool {
        let selection = Some((spec.scene.number, spec.viewpoint, spec.quality));
        if self.complete_selection != selection {
            if self.failed_at.take_if(|failed_at| failed_at.elapsed() > RETRY_COOLDOWN).is_some() {
                renderer.planner.retry_failed_tiles();
            }
            self.receive(renderer, Duration::ZERO);
            spec.with_request(|request| renderer.select(request));
            self.complete_selection = selection.filter(|_| renderer.stats().missing_tiles == 0);
        }
        self.complete_selection.is_some()
    }

    /// Waits a short time for the missing tiles of the last selection. Returns false if none came.
    pub fn wait(&mut self, renderer: &mut FrameRenderer) -> bool {
        let deadline = Instant::now() + MAX_TILE_WAIT;
        let count_before = self.count;
        while self.count < count_before + renderer.stats().missing_tiles && Instant::now() < deadline {
            self.receive(renderer, deadline - Instant::now());
        }
        self.count > count_before
    }

    fn receive(&mut self, renderer: &mut FrameRenderer, timeout: Duration) {
        let received = renderer.receive(timeout);
        self.count += received.total();
        for error in received.failures.iter().filter(|error| **error != Error::Cancelled) {
            self.server.report(error.clone());
            self.failed_at.get_or_insert_with(Instant::now);
        }
    }
}

impl SharedRenderer {
    pub fn open(server: Arc<ServerState>) -> Result<Self, RenderError> {
        let mut machine = server.current_scene().input.machine;
        machine.memory_mib = (machine.memory_mib * MEMORY_FACTOR).min(*MachineSettings::MEMORY_MIB.end() as u32);
        let renderer = (server.create_renderer)(&machine, no_wake())?;
        Ok(Self { renderer, tiles: TileArrivals { server, complete_selection: None, count: 0, failed_at: None } })
    }

    /// See [`TileArrivals::select`]. The operations below work on the last selection.
    pub fn select(&mut self, spec: &PictureSpec) -> bool {
        self.tiles.select(&mut self.renderer, spec)
    }

    /// Places labels on `screen`, and prefers those of `layout`, which is replaced.
    pub fn place_labels(&mut self, spec: &PictureSpec, screen: Viewpoint, layout: &mut LabelLayout) -> Vec<PageLabel> {
        let on_screen = PictureSpec { viewpoint: screen, scale: 1.0, ..*spec };
        *layout =
            on_screen.with_request(|request| self.renderer.planner.place_labels_after(request, std::mem::take(layout)));
        let look = &spec.scene.document.look;
        let visibility_m = look.visibility_km.map_or(f64::INFINITY, |visibility_km| 1000.0 * visibility_km / look.fog);
        let is_in_sight = |anchor| screen.is_orthographic() || screen.to_relative(anchor).length() < visibility_m;
        let labels =
            layout.labels().filter(|(anchor, ..)| is_in_sight(anchor.0)).map(|(anchor, sprite, is_raised)| PageLabel {
                text: sprite.text().into(),
                anchor: round_to_cm(anchor.0),
                size_px: sprite.size_px(),
                is_raised,
            });
        labels.collect()
    }

    /// The grid is finer when the eye is nearer the ground. Its points stay in place while the eye moves.
    pub fn ground_around(&self, spec: &PictureSpec) -> GroundGrid {
        let height_at = |position| self.renderer.planner.height(&spec.scene.content, position);
        let clearance_m = clearance_m(&spec.viewpoint, spec.scene.site.extent(), &height_at);
        let step_m = (clearance_m / 3.0).max(MIN_GROUND_STEP_M).log2().round().exp2();
        let width_m = step_m * f64::from(GROUND_COLUMNS - 1);
        let corner = (spec.viewpoint.camera.eye.truncate() / step_m).round() * step_m - width_m / 2.0;
        let heights = unit_grid(GROUND_COLUMNS).map(|fraction| height_at(ScenePos(corner + fraction * width_m)));
        let heights = heights.map(|height_m| Some((height_m? * 100.0).round() / 100.0)).collect();
        GroundGrid { corner, step_m, columns: GROUND_COLUMNS, heights }
    }

    /// What is at a pixel of `screen`.
    pub fn pick(&mut self, spec: &PictureSpec, screen: &Viewpoint, pixel: DVec2) -> PickedPlace {
        let planner = &mut self.renderer.planner;
        spec.with_request(|request| _ = planner.plan(request));
        let content = &spec.scene.content;
        let on_object = planner.pick_object(content, screen, pixel).map(|(point, _)| point);
        PickedPlace {
            point: on_object.or_else(|| planner.pick_terrain(content, screen, pixel)).map(|point| point.0),
            is_on_object: on_object.is_some(),
            target: planner.pick_target(content, screen, pixel),
        }
    }
}

/// Draws one sample of the last selection, in a target that lasts only for that.
pub fn draw_once(renderer: &mut FrameRenderer, spec: &PictureSpec) -> Result<DrawnPixels, RenderError> {
    let target = renderer.backend.create_target(spec.viewpoint.piece.size, TargetKind::Opaque);
    spec.with_request(|request| renderer.draw(request, target, FrameStep::Sample(0)));
    let pixels = read_back(renderer, spec, target);
    renderer.backend.destroy_target(target);
    pixels
}

pub fn read_back(renderer: &FrameRenderer, spec: &PictureSpec, target: TargetId) -> Result<DrawnPixels, RenderError> {
    let colors = renderer.backend.read_pixels(target);
    let depths = renderer.backend.read_depth_buffer(target)?;
    Ok(DrawnPixels { viewpoint: spec.viewpoint, scale: spec.scale, colors: colors()?, depths })
}
