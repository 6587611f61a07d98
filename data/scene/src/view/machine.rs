//! Settings that depend on a machine's memory and speed.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// How much memory Escarp uses on this machine, and how it trades quality for speed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MachineSettings {
    /// The greatest screen error of the terrain mesh, in pixels. Half of it costs up to four times the triangles.
    pub error_px: f64,
    /// The memory for tiles and GDAL's block cache together.
    pub memory_mib: u32,
    /// The target time for a frame while the camera moves. With 0, quality is never lowered.
    pub frame_ms: f64,
    pub renderer: RendererChoice,
}

/// What draws the pictures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RendererChoice {
    /// The GPU if the machine has one, and otherwise the CPU renderer.
    #[default]
    Auto,
    /// The CPU renderer, which needs no graphics driver.
    Cpu,
    /// The best graphics adapter, even if that is a software driver.
    Gpu,
}

impl MachineSettings {
    pub const ERROR_PX: RangeInclusive<f64> = 0.25..=64.0;
    pub const MEMORY_MIB: RangeInclusive<f64> = 96.0..=4096.0;
    pub const FRAME_MS: RangeInclusive<f64> = 0.0..=1000.0;
}

impl Default for MachineSettings {
    fn default() -> Self {
        Self { error_px: 1.0, memory_mib: 208, frame_ms: 33.0, renderer: RendererChoice::Auto }
    }
}

/// The [`MachineSettings`] that a project file or `--set` gives. They apply while that project is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MachineOverrides {
    pub error_px: Option<f64>,
    pub memory_mib: Option<u32>,
    pub frame_ms: Option<f64>,
    /// Not saved in a project, which must also open on a machine that lacks that renderer.
    pub renderer: Option<RendererChoice>,
}

impl MachineOverrides {
    pub fn apply_to(self, settings: MachineSettings) -> MachineSettings {
        MachineSettings {
            error_px: self.error_px.unwrap_or(settings.error_px),
            memory_mib: self.memory_mib.unwrap_or(settings.memory_mib),
            frame_ms: self.frame_ms.unwrap_or(settings.frame_ms),
            renderer: self.renderer.unwrap_or(settings.renderer),
        }
    }
}

impl From<MachineSettings> for MachineOverrides {
    fn from(MachineSettings { error_px, memory_mib, frame_ms, renderer }: MachineSettings) -> Self {
        Self {
            error_px: Some(error_px),
            memory_mib: Some(memory_mib),
            frame_ms: Some(frame_ms),
            renderer: Some(renderer),
        }
    }
}
