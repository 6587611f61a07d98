//! Draws [`escarp_plan::FramePlan`]s with wgpu. This crate has no window code and reads no files.
//!
//! [`GpuRenderer`] is an [`escarp_plan::Backend`]. `device` holds the buffers and textures that it keeps on a [`Gpu`].
//! For each frame, `passes` fill a G-buffer and light it, in the order that `gpu_resources` sets.

#[cfg(all(feature = "compat", not(without_compat)))]
mod compat;
mod device;
mod gpu_renderer;
mod gpu_resources;
mod passes;

#[cfg(all(feature = "compat", not(without_compat)))]
#[doc(hidden)]
pub use compat::*;
pub use device::{Gpu, RenderTarget};
pub use gpu_renderer::GpuRenderer;
