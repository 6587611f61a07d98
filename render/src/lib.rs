//! Renders a site. This crate has no window code and reads no files itself.
//!
//! In each frame, on the CPU, `terrain` selects and meshes blocks for a [`Viewpoint`] from the resident tiles, and
//! `vectors` selects the lines, labels and objects. The GPU passes then fill a G-buffer and light it.

mod device;
mod light;
mod materials;
mod passes;
mod picking;
mod renderer;
mod residency;
mod shot;
mod sitting;
mod stage;
mod still;
mod terrain;
mod vectors;
mod viewpoint;

pub use device::{Canvas, Gpu};
pub use passes::{Pace, PassTimes};
pub use renderer::{Renderer, Stats};
pub use shot::{Quality, Shot, Spared};
pub use sitting::{Band, Finish, Sitting};
pub use stage::Task;
pub use still::Still;
pub use vectors::{Lettering, Thing};
pub use viewpoint::{Piece, Viewpoint};

/// A failure to create the graphics device or to render an image.
#[derive(Debug, thiserror::Error)]
pub enum Error {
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
