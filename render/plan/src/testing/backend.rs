//! A fake backend that checks its inputs, and gives each pixel a colour that encodes the pixel's position.

use std::time::Duration;

use escarp_core::no_wake;
use escarp_tiles::TileId;
use glam::{IVec2, UVec2};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Backend, BackendLimits, BeginOutcome, FrameOptions, FramePlan, FrameRenderer, FrameStep, PassTimes, PendingPixels,
    PixelRegion, RenderError, TargetId, TargetKind, TileUpdates,
};

/// The colour that [`FakeBackend`] gives to a pixel of the whole image.
pub fn pixel_color(pixel: IVec2, alpha: u8) -> [u8; 4] {
    [pixel.x as u8, pixel.y as u8, (pixel.x >> 8 | pixel.y >> 8 << 4) as u8, alpha]
}

pub struct FakeTarget {
    size: UVec2,
    kind: TargetKind,
    /// The region of the image that was last drawn into the target.
    region: Option<PixelRegion>,
}

pub struct FakeBackend {
    limits: BackendLimits,
    pub tiles: FxHashSet<TileId>,
    /// Every tile that has been added, in order.
    pub added: Vec<TileId>,
    pub evicted_count: usize,
    pub material_layer_count: usize,
    pub targets: FxHashMap<TargetId, FakeTarget>,
    target_count: u64,
    /// The step and the region of every frame that has begun.
    pub frames: Vec<(FrameStep, PixelRegion)>,
    pub discard_count: usize,
    /// What `begin` returns. Waiting for a pipeline changes `Compiling` to `Begun`.
    pub outcome: BeginOutcome,
}

impl FakeBackend {
    pub fn renderer(limits: BackendLimits) -> FrameRenderer<Self> {
        let backend = Self {
            limits,
            tiles: FxHashSet::default(),
            added: Vec::new(),
            evicted_count: 0,
            material_layer_count: 0,
            targets: FxHashMap::default(),
            target_count: 0,
            frames: Vec::new(),
            discard_count: 0,
            outcome: BeginOutcome::Begun,
        };
        FrameRenderer::new(backend, no_wake())
    }

    /// A renderer with room for every tile of a fake site.
    pub fn large_budget_renderer() -> FrameRenderer<Self> {
        Self::renderer(BackendLimits::new(1 << 30))
    }

    /// The position in the whole image of each pixel of a target.
    fn pixels(&self, target: TargetId) -> impl Iterator<Item = IVec2> + use<> {
        let PixelRegion { corner, size } = self.targets[&target].region.expect("the target has been drawn");
        (0..size.y).flat_map(move |y| (0..size.x).map(move |x| corner + UVec2::new(x, y).as_ivec2()))
    }
}

impl Backend for FakeBackend {
    fn name(&self) -> &str {
        "fake"
    }

    fn is_software(&self) -> bool {
        true
    }

    fn limits(&self) -> BackendLimits {
        self.limits
    }

    fn update_tiles(&mut self, updates: TileUpdates) {
        self.evicted_count += updates.evicted.len();
        assert!(updates.evicted.iter().all(|id| self.tiles.remove(id)), "only a tile that was added is evicted");
        self.tiles.extend(updates.added.iter().map(|tile| tile.id));
        self.added.extend(updates.added.iter().map(|tile| tile.id));
        assert!(self.tiles.len() * escarp_tiles::Texels::MIPPED_BYTES <= self.limits.tile_bytes);
        self.material_layer_count += updates.material_textures.map_or(0, |layers| layers.len());
    }

    fn create_target(&mut self, size: UVec2, kind: TargetKind) -> TargetId {
        assert!(size.min_element() > 0);
        self.target_count += 1;
        self.targets.insert(TargetId(self.target_count), FakeTarget { size, kind, region: None });
        TargetId(self.target_count)
    }

    fn destroy_target(&mut self, target: TargetId) {
        assert!(self.targets.remove(&target).is_some());
    }

    fn begin(&mut self, plan: &FramePlan, target: TargetId, options: FrameOptions) -> BeginOutcome {
        let mut named_tiles =
            plan.terrain.blocks.iter().flat_map(|block| block.imagery.into_iter().chain([block.slope_map]));
        assert!(named_tiles.all(|id| self.tiles.contains(&id)), "a block names only tiles that the backend holds");
        let target = self.targets.get_mut(&target).expect("the target exists");
        assert_eq!(target.size, plan.viewpoint.piece.size);
        if self.outcome != BeginOutcome::Compiling {
            target.region = Some(plan.viewpoint.piece);
            self.frames.push((options.step, plan.viewpoint.piece));
        }
        self.outcome
    }

    fn proceed(&mut self, _: Option<Duration>, times: Option<&mut PassTimes>) -> bool {
        if let Some(times) = times {
            times.entry("fake").or_default().push(Duration::ZERO);
        }
        true
    }

    fn finish(&mut self) -> Result<(), RenderError> {
        Ok(())
    }

    fn is_compiling(&self) -> bool {
        self.outcome == BeginOutcome::Compiling
    }

    fn wait_until_compiled(&mut self) {
        self.outcome = BeginOutcome::Begun;
    }

    fn discard_surfels(&mut self) {
        self.discard_count += 1;
    }

    fn read_pixels(&self, target: TargetId) -> PendingPixels {
        let alpha = if self.targets[&target].kind == TargetKind::TransparentSky { 0 } else { 255 };
        let pixels = self.pixels(target);
        Box::new(move || Ok(pixels.map(|pixel| pixel_color(pixel, alpha)).collect()))
    }

    /// A pixel's depth is its x plus a thousand times its y.
    fn read_depths(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        Ok(self.pixels(target).map(|pixel| (pixel.x + 1000 * pixel.y) as f32).collect())
    }
}
