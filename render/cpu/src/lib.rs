//! Draws [`escarp_plan::FramePlan`]s on the CPU, with no graphics driver.

mod cpu_renderer;

pub use cpu_renderer::{CpuRenderer, ScreenImage};
