//! The values that the shaders read from a frame's plan. Every backend runs the same shader functions on them.

mod globals;
mod light;

pub use globals::Globals;
pub use light::{LightUniforms, MaterialUniforms};
