//! Tests of the live view, with a backend that only records what it is asked to do.

use std::sync::atomic::{AtomicUsize, Ordering};

use escarp_core::{Grid, PyramidId, ScenePos, TileKey};
use escarp_plan::{
    BackendLimits, BeginOutcome, FrameOptions, FramePlan, FrameStep, PassTimes, PendingPixels, RenderError, TargetId,
    TargetKind, TileUpdates,
};
use escarp_scene::{CameraPose, Preset};
use escarp_tiles::{Coverage, HeightTile, ImageTile, Texels, Tile, TileSet, TileSource};
use glam::DVec2;

use super::*;

const GRID: Grid = Grid { origin: DVec2::new(0.0, 1000.0), cell_m: 10.0, size: DVec2::splat(100.0) };
const GROUND_M: f32 = 50.0;
const SIZE: UVec2 = UVec2::new(120, 72);

struct FlatTerrain;

impl TileSource for FlatTerrain {
    fn id(&self) -> PyramidId {
        PyramidId(1)
    }

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    fn load(&self, key: TileKey) -> Result<Tile, Error> {
        Ok(Tile::Heights(HeightTile::from_fn(key, GRID.cell_m, |_| GROUND_M).finish_merge()))
    }
}

struct WhiteImagery(PyramidId);

impl TileSource for WhiteImagery {
    fn id(&self) -> PyramidId {
        self.0
    }

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    fn load(&self, _: TileKey) -> Result<Tile, Error> {
        Ok(Tile::Image { tile: ImageTile(Texels::filled([255; 4])), is_even: true })
    }
}

#[derive(Default)]
struct RecordingBackend {
    /// The size of each target, by its id. `None` once the target is destroyed.
    targets: Vec<Option<UVec2>>,
    /// The target and the step of each frame that was begun.
    frames: Vec<(TargetId, FrameStep)>,
}

impl Backend for RecordingBackend {
    fn name(&self) -> &str {
        "recording"
    }

    fn is_software(&self) -> bool {
        true
    }

    fn limits(&self) -> BackendLimits {
        BackendLimits::new(16 << 20)
    }

    fn update_tiles(&mut self, _: TileUpdates) {}

    fn create_target(&mut self, size: UVec2, _: TargetKind) -> TargetId {
        self.targets.push(Some(size));
        TargetId(self.targets.len() as u64 - 1)
    }

    fn destroy_target(&mut self, target: TargetId) {
        assert!(self.targets[target.0 as usize].take().is_some());
    }

    fn begin(&mut self, plan: &FramePlan, target: TargetId, options: FrameOptions) -> BeginOutcome {
        assert_eq!(self.targets[target.0 as usize], Some(plan.viewpoint.piece.size));
        self.frames.push((target, options.step));
        BeginOutcome::Begun
    }

    fn proceed(&mut self, _: Option<Duration>, _: Option<&mut PassTimes>) -> bool {
        true
    }

    fn finish(&mut self) -> Result<(), RenderError> {
        Ok(())
    }

    fn discard_surfels(&mut self) {}

    fn read_pixels(&self, _: TargetId) -> PendingPixels {
        Box::new(|| Ok(Vec::new()))
    }

    fn read_depths(&self, _: TargetId) -> Result<Vec<f32>, RenderError> {
        Ok(Vec::new())
    }
}

struct LiveFixture {
    live: LiveView<RecordingBackend>,
    content: Arc<SiteContent>,
    document: Arc<Document>,
    view: ViewState,
    size: UVec2,
}

impl LiveFixture {
    fn new(eye_height: f64, trim_memory: fn()) -> Self {
        let coverage = Coverage { root: GRID.root(), footprints: vec![(GRID.rect(), 0)] };
        let mut document = Document::default();
        document.look.preset = Preset::Hillshade;
        let mut view = ViewState::default();
        view.pose = Some(CameraPose { eye: DVec3::new(500.0, 500.0, eye_height), pitch: -60.0, ..Default::default() });
        Self {
            live: LiveView::new(RecordingBackend::default(), Arc::new(|| ())).with_memory_trim(trim_memory),
            content: Arc::new(SiteContent::new(GRID, TileSet::new(Arc::new(FlatTerrain), coverage))),
            document: Arc::new(document),
            view,
            size: SIZE,
        }
    }

    /// Runs one frame, and returns the frames that it made the backend begin.
    fn frame(&mut self) -> Vec<(TargetId, FrameStep)> {
        let errors = self.live.frame(&self.content, &self.document, &self.view, MachineSettings::default(), self.size);
        assert!(errors.is_empty());
        std::mem::take(&mut self.live.renderer.backend.frames)
    }

    /// Runs frames until the image is finished, and returns the frames that the backend began.
    fn finish(&mut self) -> Vec<(TargetId, FrameStep)> {
        let mut frames = self.frame();
        while self.live.next_due().is_some() {
            std::thread::sleep(Duration::from_millis(5));
            frames.extend(self.frame());
        }
        frames
    }
}

#[test]
fn a_view_at_rest_accumulates_every_sample_at_full_resolution_and_then_stops_drawing() {
    static TRIMS: AtomicUsize = AtomicUsize::new(0);
    let mut fixture = LiveFixture::new(300.0, || _ = TRIMS.fetch_add(1, Ordering::Relaxed));
    let frames = fixture.finish();
    let [eye] = fixture.live.eye_targets() else { panic!("a flat view has one eye") };
    assert_eq!((eye.size, eye.pixel_size), (SIZE, 1));
    let samples: Vec<_> = (0..Quality::FULL_SAMPLES).map(|sample| (eye.target, FrameStep::Sample(sample))).collect();
    assert!(frames.ends_with(&samples) && TRIMS.load(Ordering::Relaxed) > 0);
    assert!(fixture.live.is_loaded() && fixture.live.stats().blocks > 0);
    assert_eq!(fixture.live.planner().height(&fixture.content, ScenePos(DVec2::splat(500.0))), Some(GROUND_M.into()));

    fixture.document = Arc::new(Document::clone(&fixture.document));
    assert!(fixture.live.shows(&fixture.document, &fixture.view) && fixture.frame().is_empty());
}

#[test]
fn a_change_to_the_camera_or_the_document_draws_a_downscaled_frame_at_once() {
    let mut fixture = LiveFixture::new(300.0, || ());
    let changes: [fn(&mut LiveFixture); 2] = [
        |fixture| fixture.view.pose.as_mut().unwrap().roll = 20.0,
        |fixture| Arc::make_mut(&mut fixture.document).look.fog = 2.0,
    ];
    for change in changes {
        fixture.finish();
        change(&mut fixture);
        assert!(!fixture.live.shows(&fixture.document, &fixture.view));
        let frames = fixture.frame();
        let eye = &fixture.live.eye_targets()[0];
        assert_eq!(frames, [(eye.target, FrameStep::Sample(0))]);
        assert!(eye.pixel_size > 1 && eye.size * eye.pixel_size == SIZE && !fixture.live.is_sharp());
    }
}

#[test]
fn new_imagery_is_not_drawn_before_its_tiles_have_loaded() {
    let mut fixture = LiveFixture::new(300.0, || ());
    fixture.finish();
    for id in [2, 3] {
        let content = Arc::make_mut(&mut fixture.content);
        content.imagery = Some(TileSet::new(Arc::new(WhiteImagery(PyramidId(id))), content.heights.coverage.clone()));
        assert!(fixture.frame().is_empty());
        assert!(!fixture.finish().is_empty());
    }
}

#[test]
fn a_new_size_or_layout_replaces_the_targets_and_destroys_the_old_ones() {
    let mut fixture = LiveFixture::new(300.0, || ());
    fixture.finish();
    fixture.size = 2 * SIZE;
    fixture.live.layout = ImageLayout::Anaglyph;
    fixture.finish();
    let shown: Vec<_> = fixture.live.eye_targets().iter().map(|eye| eye.region.size).collect();
    assert_eq!(shown, [2 * SIZE; 2]);
    // Each eye has a downscaled target and one at full resolution.
    assert_eq!(fixture.live.renderer.backend.targets.iter().flatten().count(), 4);
}

#[test]
fn an_eye_below_the_terrain_is_lifted_unless_the_view_is_orthographic() {
    let mut fixture = LiveFixture::new(0.0, || ());
    fixture.finish();
    assert!(fixture.live.drawn_viewpoint().unwrap().camera.eye.z > GROUND_M.into());
    fixture.view.lens.orthographic = true;
    fixture.view.lens.orthographic_height_m = Some(200.0);
    fixture.finish();
    assert!(fixture.live.drawn_viewpoint().unwrap().camera.eye.z == 0.0 && fixture.live.stats().blocks > 0);
}
