//! Chooses what draws the pictures: a GPU through wgpu, or the CPU renderer. Every backend is created here.
//!
//! The key `view.renderer` decides. If that is `auto`, the variable `ESCARP_RENDERER` does. If both are, a hardware
//! adapter is used where there is one. A software driver is not, because the CPU renderer is much faster.

mod any_backend;
mod choice;

pub use any_backend::AnyBackend;
pub use choice::{RENDERER_VARIABLE, choice_from_environment, key_for_window, may_have_gpu, resolve_choice};
use escarp_core::{Wake, no_wake};
use escarp_cpu::CpuRenderer;
use escarp_engine::export::{ExportError, ExportInput, Exporter};
use escarp_plan::{FrameRenderer, RenderError};
use escarp_render::{Gpu, GpuRenderer};
use escarp_scene::{MachineSettings, RendererChoice};

/// What backends are created on.
#[derive(Clone)]
pub enum RenderDevice {
    Cpu,
    Gpu(Box<Gpu>),
}

impl RenderDevice {
    /// Opens the device that `view.renderer` asks for, without a window.
    pub fn headless(key: RendererChoice) -> Result<Self, RenderError> {
        let gpu = match resolve_choice(key)? {
            RendererChoice::Cpu => None,
            RendererChoice::Gpu => Some(Gpu::headless()?),
            _ => Gpu::headless().ok().filter(|gpu| !gpu.is_software()),
        };
        Ok(gpu.map_or(Self::Cpu, |gpu| Self::Gpu(Box::new(gpu))))
    }

    pub fn create_backend(&self, machine: &MachineSettings, wake: Wake) -> AnyBackend {
        match self {
            Self::Cpu => AnyBackend::Cpu(Box::new(CpuRenderer::new(machine))),
            Self::Gpu(gpu) => AnyBackend::Gpu(Box::new(GpuRenderer::new(Gpu::clone(gpu), machine, wake))),
        }
    }

    /// Whether the CPU draws, by itself or through a software driver.
    pub fn is_software(&self) -> bool {
        match self {
            Self::Cpu => true,
            Self::Gpu(gpu) => gpu.is_software(),
        }
    }

    /// The graphics device's first error, if it has had one.
    pub fn error(&self) -> Option<RenderError> {
        match self {
            Self::Cpu => None,
            Self::Gpu(gpu) => gpu.error(),
        }
    }
}

/// A renderer on a device of its own, so that it does not delay the window's frames.
pub fn create_renderer(machine: &MachineSettings, wake: Wake) -> Result<FrameRenderer<AnyBackend>, RenderError> {
    let backend = RenderDevice::headless(machine.renderer)?.create_backend(machine, wake.clone());
    Ok(FrameRenderer::new(backend, wake))
}

/// An exporter with a renderer of its own.
pub fn create_exporter(input: ExportInput) -> Result<Exporter, ExportError> {
    let renderer = create_renderer(&input.machine, no_wake())?;
    Ok(Exporter::new(input, renderer))
}
