//! Renders a site. This crate has no window code and reads no files itself.
//!
//! In each frame, on the CPU, `terrain` selects and meshes blocks for a [`Viewpoint`] from the resident tiles, and
//! `vectors` selects the lines, labels and objects. The GPU passes then fill a G-buffer and light it.

mod device;
mod frame_request;
mod gpu_resources;
mod light;
mod materials;
mod passes;
mod picking;
mod rendered_image;
mod renderer;
mod residency;
mod terrain;
mod tiled_render;
mod vectors;
mod viewpoint;

pub use device::{Gpu, RenderTarget};
pub use frame_request::{FrameRequest, Quality, QualityCuts};
pub use gpu_resources::FrameStep;
pub use passes::{PassTimes, SubmitMode};
pub use rendered_image::RenderedImage;
pub use renderer::{Renderer, Stats};
pub use tiled_render::{ImageBand, TiledOptions, TiledRender};
pub use vectors::{LabelLayout, PickTarget};
pub use viewpoint::{PixelRegion, ViewRay, Viewpoint};

/// A failure to create the graphics device or to render an image.
#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error(transparent)]
    Data(#[from] escarp_data::Error),
    #[error("no graphics adapter works ({0}); install a Vulkan driver, such as Mesa's lavapipe")]
    NoAdapter(String),
    #[error("the graphics device failed: {0}")]
    Device(String),
    #[error("the view needs more tiles than fit in memory; raise view.memory_mib")]
    OverBudget,
    #[error("the objects in view are more than the graphics device can hold; hide some")]
    TooManyObjects,
}
