//! Draws [`escarp_plan::FramePlan`]s on the CPU, with no graphics driver.
//!
//! [`CpuRenderer`] is an [`escarp_plan::Backend`]. It cuts a frame into bands of rows, which the cores share. In each
//! band, `raster` fills a small G-buffer and `shading` lights it, 16 pixels at a time. `annotations` then adds the lines
//! and labels. Shadows and bounced light are not computed for pixels: they come from `light_maps`, which last from frame
//! to frame. `shaders` has the formulas, which are translated from the GPU's. `docs/cpu-renderer.md` gives the reasons.

mod annotations;
mod cpu_renderer;
mod frame;
mod light_maps;
mod passes;
mod raster;
mod shaders;
mod shading;
mod simd;
mod target;
mod textures;

pub use cpu_renderer::CpuRenderer;
pub use target::ScreenImage;
