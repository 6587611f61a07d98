//! A view that follows a changing scene: a quick draft while anything moves or loads, the full
//! picture sample by sample once it rests, and then no drawing at all.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use escarp_data::Error;
use escarp_data::paging::Wake;
use escarp_data::pyramid::TileSource;
use escarp_data::scene::{Preset, Scene, View};
use escarp_data::site::Site;
use escarp_data::source::RESPITE;
use escarp_render::{Canvas, Gpu, Piece, Quality, Renderer, Shot, Viewpoint};
use glam::{DVec3, IVec2, UVec2};

use crate::export::Layout;
use crate::navigation::{above_ground, clearance_m};

/// A software rasteriser pays dearly for each pixel and each small triangle.
const SOFTWARE_DRAFT: Quality =
    Quality { error_px: 3.0, samples: 1, pixel_size: 2, taps: 1, light_stride: 2, rays_per_tile: 1 };
/// With one sample a picture, taps alone filter a photo seen at a low angle.
const HARDWARE_DRAFT_TAPS: u32 = 8;
/// A pause shorter than this is part of a movement.
const REST: Duration = Duration::from_millis(300);
/// The last picture stays this long while the tiles of a changed item load, so that its map does not blink.
const HOLD: Duration = Duration::from_millis(700);

pub struct LiveView {
    pub renderer: Renderer,
    pub shows_overlay: bool,
    /// Flat, or one of the two that are stereo.
    pub layout: Layout,
    /// The one eye's, or the left's and the right's.
    draft: Vec<Eye>,
    full: Vec<Eye>,
    /// Whether the full ones were drawn last.
    has_full: bool,
    shown: Option<Shown>,
    stage: Stage,
    changed_at: Instant,
    /// Since when the last picture has been held.
    held_at: Option<Instant>,
    /// When a server last failed, until all of its tiles have come.
    offline_at: Option<Instant>,
    frame_nanos: Arc<AtomicU64>,
}

/// A canvas, and the part of it that is shown.
pub type Eye = (Canvas, Piece);

/// What the view is a picture of.
struct Shown {
    site: Arc<Site>,
    scene: Scene,
    viewpoint: Viewpoint,
    shows_overlay: bool,
    layout: Layout,
    is_prepared: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Draft,
    /// One full sample is shown while the surfels settle, and they have had this many frames.
    Settling(u32),
    /// With this many samples drawn.
    Full(u32),
}

impl LiveView {
    pub fn new(gpu: Gpu, view: &View, wake: Wake) -> Self {
        let [draft, full] =
            [(); 2].map(|()| vec![(Canvas::new(&gpu, UVec2::ONE), Piece { corner: IVec2::ZERO, size: UVec2::ONE })]);
        let renderer = Renderer::new(gpu, view, wake);
        Self {
            renderer,
            shows_overlay: false,
            layout: Layout::Flat,
            draft,
            full,
            has_full: false,
            shown: None,
            stage: Stage::Draft,
            changed_at: Instant::now(),
            held_at: None,
            offline_at: None,
            frame_nanos: Arc::default(),
        }
    }

    pub fn eyes(&self) -> &[Eye] {
        if self.has_full { &self.full } else { &self.draft }
    }

    pub fn canvas(&self) -> &Canvas {
        &self.eyes()[0].0
    }

    pub fn drawn_viewpoint(&self) -> Option<Viewpoint> {
        self.shown.as_ref().map(|shown| shown.viewpoint)
    }

    /// Whether the last frame was of this scene, or it has no camera to draw with.
    pub fn is_of(&self, scene: &Scene) -> bool {
        scene.camera.is_none() || self.shown.as_ref().is_some_and(|shown| shown.scene == *scene)
    }

    /// How long the last picture took, from the start of its frame until the device had drawn it.
    pub fn frame_time(&self) -> Duration {
        Duration::from_nanos(self.frame_nanos.load(Ordering::Relaxed))
    }

    pub fn draft_quality(&self, view: &View) -> Quality {
        let least = if self.renderer.gpu.is_software() {
            SOFTWARE_DRAFT
        } else {
            Quality { taps: HARDWARE_DRAFT_TAPS, ..Quality::full(view) }
        };
        Quality { error_px: least.error_px.max(view.error_px / f64::from(least.pixel_size)), samples: 1, ..least }
    }

    /// Whether the pass has ended, and the view lacks no tile.
    pub fn is_loaded(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.is_prepared) && self.renderer.stats.missing_tiles == 0
    }

    /// If so, later frames try again.
    pub fn is_offline(&self) -> bool {
        self.offline_at.is_some()
    }

    /// Whether the picture is as good as it will get.
    pub fn is_finished(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| self.stage == Stage::Full(Quality::full(&shown.scene.view).samples))
    }

    /// Does one frame's work, and gives the faults of any tiles that failed to load.
    pub fn frame(&mut self, site: &Arc<Site>, scene: &Scene, size: UVec2) -> Vec<Error> {
        let Some(camera) = scene.camera else { return Vec::new() };
        let start = Instant::now();
        let received = self.renderer.receive(Duration::ZERO);
        // The ground as it is loaded may stand higher than the data that placed the camera.
        let viewpoint = above_ground(Viewpoint::new(camera, &scene.view, size), &|at| self.renderer.height(site, at));
        let camera = viewpoint.camera;
        let is_prepared = site.preparation().is_none();
        let is_same = self.shown.as_ref().is_some_and(|shown| {
            Arc::ptr_eq(&shown.site, site)
                && (&shown.scene, shown.viewpoint) == (scene, viewpoint)
                && (shown.shows_overlay, shown.layout, shown.is_prepared)
                    == (self.shows_overlay, self.layout, is_prepared)
        });
        let moved = self.drawn_viewpoint().map_or(DVec3::ZERO, |drawn| camera.eye - drawn.camera.eye);
        let velocity = moved / self.changed_at.elapsed().as_secs_f64().max(1e-3);

        let mut must_select = received.count > 0 || !received.failures.is_empty();
        if received.failures.iter().any(|fault| matches!(fault, Error::Offline { .. })) {
            self.offline_at = Some(start);
        }
        let is_new_site = self.shown.as_ref().is_none_or(|shown| !Arc::ptr_eq(&shown.site, site));
        if is_new_site || self.offline_at.is_some_and(|at| at.elapsed() > RESPITE) {
            must_select |= self.renderer.forgive_failures();
            let is_over = is_new_site || (!must_select && self.is_loaded());
            self.offline_at.take_if(|_| is_over);
        }
        if !is_same {
            let paint = |site: &Site| site.paint.as_ref().map(|paint| paint.id());
            let is_still = |it: &&Shown| it.viewpoint == viewpoint && Arc::ptr_eq(&it.site.heights, &site.heights);
            let still = self.shown.as_ref().filter(is_still);
            self.held_at = still.and_then(|it| self.held_at.or((paint(&it.site) != paint(site)).then_some(start)));
            let (site, scene) = (site.clone(), scene.clone());
            self.shown = Some(Shown {
                site,
                scene,
                viewpoint,
                shows_overlay: self.shows_overlay,
                layout: self.layout,
                is_prepared,
            });
            (self.stage, self.changed_at, must_select) = (Stage::Draft, Instant::now(), true);
        } else if (self.stage != Stage::Draft && received.count > 0)
            || (self.stage == Stage::Draft && self.is_at_rest())
        {
            let settles = scene.look.preset == Preset::Natural;
            (self.stage, must_select) = (if settles { Stage::Settling(0) } else { Stage::Full(0) }, true);
        }

        let quality =
            if self.stage == Stage::Draft { self.draft_quality(&scene.view) } else { Quality::full(&scene.view) };
        let viewpoint = Viewpoint::new(camera, &scene.view, (size / quality.pixel_size).max(UVec2::ONE));
        let pair = || viewpoint.eyes(clearance_m(&viewpoint, site.extent(), &|at| self.renderer.height(site, at)), 1.0);
        let is_stereo = self.layout.is_stereo() && !scene.view.orthographic;
        let viewpoints = if is_stereo { pair().into() } else { vec![viewpoint] };
        let (velocity, shows_overlay) = (Some(velocity), self.shows_overlay);
        let shot = |eye: &Viewpoint| Shot { site, scene, viewpoint: eye.whole(), quality, velocity, shows_overlay };
        let last = shot(&viewpoints[viewpoints.len() - 1]);
        if must_select {
            self.renderer.select(&last);
        }
        if self.held_at.is_some_and(|at| at.elapsed() < HOLD && self.renderer.stats.missing_tiles > 0) {
            return received.failures;
        }
        must_select |= self.held_at.take().is_some();
        let (eyes, sample) = match self.stage {
            Stage::Draft if must_select => (&mut self.draft, 0),
            Stage::Settling(frame) if self.is_loaded() => {
                self.stage = if frame < Quality::SETTLING_FRAMES { Stage::Settling(frame + 1) } else { Stage::Full(0) };
                if frame > 0 {
                    self.renderer.settle(&last, &self.full[self.full.len() - 1].0);
                    return received.failures;
                }
                (&mut self.full, 0)
            }
            Stage::Full(sample) if sample < quality.samples && self.is_loaded() => {
                self.stage = Stage::Full(sample + 1);
                (&mut self.full, sample)
            }
            _ => return received.failures,
        };
        if !eyes.iter().map(|(canvas, piece)| (canvas.size, *piece)).eq(viewpoints.iter().map(|it| (it.size, it.piece)))
        {
            *eyes = viewpoints.iter().map(|it| (Canvas::new(&self.renderer.gpu, it.size), it.piece)).collect();
        }
        for (viewpoint, (canvas, _)) in viewpoints.iter().zip(eyes) {
            if is_stereo {
                self.renderer.select(&shot(viewpoint));
            }
            self.renderer.draw(&shot(viewpoint), canvas, sample);
        }
        self.has_full = self.stage != Stage::Draft;
        let frame_nanos = self.frame_nanos.clone();
        let record = move || frame_nanos.store(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        self.renderer.gpu.queue.on_submitted_work_done(record);
        received.failures
    }

    fn is_at_rest(&self) -> bool {
        self.is_loaded() && self.changed_at.elapsed() >= REST
    }
}
