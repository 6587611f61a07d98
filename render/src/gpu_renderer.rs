//! The wgpu [`Backend`]: it owns the targets, uploads each plan once, and records and submits its frames.

use std::time::Duration;

use escarp_core::{Wake, no_wake};
use escarp_plan::{
    Backend, BackendLimits, BeginOutcome, FrameOptions, FramePlan, FrameRenderer, MemoryBudget, PassTimes,
    PendingPixels, RenderError, TargetId, TargetKind, TileUpdates,
};
use escarp_scene::MachineSettings;
use glam::UVec2;
use rustc_hash::FxHashMap;

use crate::device::{Atlas, PAGE_TABLE_WIDTH};
use crate::gpu_resources::GpuResources;
use crate::{Gpu, RenderTarget};

/// Draws frame plans on a wgpu device.
pub struct GpuRenderer {
    gpu: Gpu,
    limits: BackendLimits,
    resources: GpuResources,
    targets: FxHashMap<TargetId, RenderTarget>,
    /// The number of targets that have ever been created.
    target_count: u64,
}

impl GpuRenderer {
    /// `wake` is called from another thread whenever a pipeline has been compiled.
    pub fn new(gpu: Gpu, machine: &MachineSettings, wake: Wake) -> Self {
        let budget = MemoryBudget::new(machine.memory_mib);
        let mut limits = BackendLimits::new(budget.tile_bytes.min(Atlas::max_budget_bytes(&gpu)));
        let resources = GpuResources::new(&gpu, limits.tile_bytes, budget.ray_tile_bytes, wake);
        limits.ray_tiles = resources.heightfield.capacity();
        limits.ray_page_table_width = PAGE_TABLE_WIDTH;
        Self { gpu, limits, resources, targets: FxHashMap::default(), target_count: 0 }
    }

    /// A renderer on a device of its own, with no window, so that a long export does not block a live view.
    pub fn headless(machine: &MachineSettings) -> Result<FrameRenderer<Self>, RenderError> {
        Ok(FrameRenderer::new(Self::new(Gpu::headless()?, machine, no_wake()), no_wake()))
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// A target's textures, which a window on the same device can show. `None` if the target has been destroyed.
    pub fn target(&self, target: TargetId) -> Option<&RenderTarget> {
        self.targets.get(&target)
    }

    /// Gives an id to a target that has been created on this renderer's device.
    pub(crate) fn add_target(&mut self, target: RenderTarget) -> TargetId {
        self.target_count += 1;
        let id = TargetId(self.target_count);
        self.targets.insert(id, target);
        id
    }
}

impl Backend for GpuRenderer {
    fn name(&self) -> &str {
        &self.gpu.adapter.name
    }

    fn is_software(&self) -> bool {
        self.gpu.is_software()
    }

    fn limits(&self) -> BackendLimits {
        self.limits
    }

    fn update_tiles(&mut self, updates: TileUpdates) {
        self.resources.update_tiles(&self.gpu, updates);
        // wgpu frees staging memory only after a submission, and the next frame may not come soon.
        self.gpu.queue.submit([]);
    }

    fn create_target(&mut self, size: UVec2, kind: TargetKind) -> TargetId {
        self.add_target(match kind {
            TargetKind::Opaque => RenderTarget::new(&self.gpu, size),
            TargetKind::TransparentSky => RenderTarget::with_transparent_sky(&self.gpu, size),
            TargetKind::Downscaled { pixel_size } => RenderTarget::reduced(&self.gpu, size, pixel_size),
        })
    }

    fn destroy_target(&mut self, target: TargetId) {
        self.targets.remove(&target);
    }

    fn begin(&mut self, plan: &FramePlan, target: TargetId, options: FrameOptions) -> BeginOutcome {
        self.resources.upload(&self.gpu, plan, options.submit_mode);
        if !self.resources.record(&self.gpu, plan, &self.targets[&target], options) {
            BeginOutcome::Compiling
        } else if self.resources.objects.lacks_objects || self.resources.lines.lacks_strokes {
            BeginOutcome::BegunWithoutObjects
        } else {
            BeginOutcome::Begun
        }
    }

    fn proceed(&mut self, budget: Option<Duration>, times: Option<&mut PassTimes>) -> bool {
        self.resources.submit(&self.gpu, budget, times)
    }

    fn finish(&mut self) -> Result<(), RenderError> {
        self.gpu.finish()
    }

    fn is_compiling(&self) -> bool {
        self.resources.pipelines.is_compiling()
    }

    fn wait_until_compiled(&mut self) {
        self.resources.pipelines.wait();
    }

    fn discard_surfels(&mut self) {
        self.resources.surfels.reset();
    }

    fn read_pixels(&self, target: TargetId) -> PendingPixels {
        self.targets[&target].read_rgba(&self.gpu)
    }

    fn read_depths(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        self.targets[&target].read_depths(&self.gpu)
    }

    fn read_depth_buffer(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        self.targets[&target].read_depth_buffer(&self.gpu)
    }
}
