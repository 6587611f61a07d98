//! How the scene is projected, lit and finished.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct View {
    /// The greatest screen error of the mesh, in pixels. Half of it costs up to four times the triangles.
    pub error_px: f64,
    /// Whether the ground drops away with the Earth's curvature.
    pub curvature: bool,
    /// The factor by which heights are drawn.
    pub exaggeration: f64,
    /// The vertical field of view, in degrees.
    pub fov: f64,
    /// The memory for tiles and GDAL's block cache together.
    pub memory_mib: u32,
}

impl View {
    pub const ERROR_PX: RangeInclusive<f64> = 0.25..=64.0;
    pub const EXAGGERATION: RangeInclusive<f64> = 0.01..=100.0;
    pub const FOV: RangeInclusive<f64> = 0.1..=150.0;
    pub const MEMORY_MIB: RangeInclusive<f64> = 96.0..=4096.0;
}

impl Default for View {
    fn default() -> Self {
        Self { error_px: 1.0, curvature: true, exaggeration: 1.0, fov: 45.0, memory_mib: 176 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Look {
    pub preset: Preset,
    /// The strength of the haze; 0 is off.
    pub fog: f64,
}

impl Look {
    pub const FOG: RangeInclusive<f64> = 0.0..=100.0;
}

impl Default for Look {
    fn default() -> Self {
        Self { preset: Preset::Natural, fog: 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// Sun, sky and haze.
    Natural,
    /// Colours shaded by slope alone.
    Hillshade,
    /// The sources' own colours.
    Unlit,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sun {
    /// Degrees clockwise from true north.
    pub azimuth: f64,
    /// Degrees above the horizon.
    pub elevation: f64,
}

impl Sun {
    pub const AZIMUTH: RangeInclusive<f64> = -360.0..=360.0;
    pub const ELEVATION: RangeInclusive<f64> = -90.0..=90.0;
}

impl Default for Sun {
    /// Low and from the side of the opening view, which is what shows relief.
    fn default() -> Self {
        Self { azimuth: 250.0, elevation: 32.0 }
    }
}
