//! [`AnyBackend`]: either backend as one type, so that a window can still tell which it has to display.

use std::time::Duration;

use escarp_cpu::CpuRenderer;
use escarp_plan::{
    Backend, BackendLimits, BeginOutcome, FrameOptions, FramePlan, PassTimes, PendingPixels, RenderError, TargetId,
    TargetKind, TileUpdates,
};
use escarp_render::GpuRenderer;
use escarp_scene::RendererChoice;
use glam::UVec2;

pub enum AnyBackend {
    Cpu(Box<CpuRenderer>),
    Gpu(Box<GpuRenderer>),
}

impl AnyBackend {
    /// The value of `view.renderer` that gives this backend.
    pub fn choice(&self) -> RendererChoice {
        match self {
            Self::Cpu(_) => RendererChoice::Cpu,
            Self::Gpu(_) => RendererChoice::Gpu,
        }
    }

    fn inner(&self) -> &dyn Backend {
        match self {
            Self::Cpu(backend) => &**backend,
            Self::Gpu(backend) => &**backend,
        }
    }

    fn inner_mut(&mut self) -> &mut dyn Backend {
        match self {
            Self::Cpu(backend) => &mut **backend,
            Self::Gpu(backend) => &mut **backend,
        }
    }
}

// A method that is left out would run the trait's default, and not the backend's own.
#[deny(clippy::missing_trait_methods)]
impl Backend for AnyBackend {
    fn name(&self) -> &str {
        self.inner().name()
    }

    fn is_software(&self) -> bool {
        self.inner().is_software()
    }

    fn limits(&self) -> BackendLimits {
        self.inner().limits()
    }

    fn update_tiles(&mut self, updates: TileUpdates) {
        self.inner_mut().update_tiles(updates);
    }

    fn create_target(&mut self, size: UVec2, kind: TargetKind) -> TargetId {
        self.inner_mut().create_target(size, kind)
    }

    fn destroy_target(&mut self, target: TargetId) {
        self.inner_mut().destroy_target(target);
    }

    fn begin(&mut self, plan: &FramePlan, target: TargetId, options: FrameOptions) -> BeginOutcome {
        self.inner_mut().begin(plan, target, options)
    }

    fn proceed(&mut self, budget: Option<Duration>, times: Option<&mut PassTimes>) -> bool {
        self.inner_mut().proceed(budget, times)
    }

    fn finish(&mut self) -> Result<(), RenderError> {
        self.inner_mut().finish()
    }

    fn is_compiling(&self) -> bool {
        self.inner().is_compiling()
    }

    fn wait_until_compiled(&mut self) {
        self.inner_mut().wait_until_compiled();
    }

    fn discard_surfels(&mut self) {
        self.inner_mut().discard_surfels();
    }

    fn read_pixels(&self, target: TargetId) -> PendingPixels {
        self.inner().read_pixels(target)
    }

    fn read_depths(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        self.inner().read_depths(target)
    }

    fn read_depth_buffer(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        self.inner().read_depth_buffer(target)
    }
}
