//! Items of release 0.1 that have since been renamed or replaced. Nothing in Escarp calls them.

#![allow(deprecated)]

use std::ops::RangeInclusive;
use std::path::Path;

use escarp_core::{Error, Result, renamed};
use serde::{Deserialize, Serialize};

use crate::{
    Camera, CameraPose, Document, Layer, Lens, MachineSettings, Palette, Quantity, Style, Symbol, Unit, Units,
    ViewState, Zone,
};

#[doc(hidden)]
impl Layer {
    renamed!(fn of(path: &Path) -> Self = from_path);
    renamed!(fn reads_like(self: &Self, other: &Self) -> bool = has_same_source);
}

#[doc(hidden)]
impl Palette {
    renamed!(fn at(self: Self, share: f64) -> [u8; 3] = color_at);
}

#[doc(hidden)]
impl Style {
    renamed!(const SHARE: RangeInclusive<f64> = OPACITY);
    renamed!(fn fill_share(self: &Self) -> f64 = fill_opacity_or_default);
}

#[doc(hidden)]
impl Symbol {
    renamed!(fn named(name: &str) -> Option<Self> = from_name);
}

#[doc(hidden)]
impl Unit {
    renamed!(fn named(name: &str) -> Option<Self> = from_name);
}

#[doc(hidden)]
impl Units {
    renamed!(fn height(self: Self) -> (f64, &'static str) = height_unit);
    renamed!(fn show(self: Self, quantity: Quantity, value: f64) -> String = format);
}

#[doc(hidden)]
impl Zone {
    renamed!(fn of_longitude(longitude: f64) -> Self = from_longitude);
}

/// Replaced by [`ViewState`] and [`MachineSettings`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct View {
    /// The greatest screen error of the mesh, in pixels. Half of it costs up to four times the triangles.
    pub error_px: f64,
    /// Whether the terrain drops away with the Earth's curvature.
    pub curvature: bool,
    /// The vertical exaggeration.
    pub exaggeration: f64,
    /// The vertical field of view, in degrees.
    pub fov: f64,
    /// The memory for tiles and GDAL's block cache together.
    pub memory_mib: u32,
    /// Whether the camera looks straight down with the narrowest field of view, on a flat Earth.
    pub orthographic: bool,
    pub units: Units,
    /// The target time for a frame while the camera moves. With 0, quality is never lowered.
    pub frame_ms: f64,
}

impl View {
    pub const ERROR_PX: RangeInclusive<f64> = 0.25..=64.0;
    pub const EXAGGERATION: RangeInclusive<f64> = 0.01..=100.0;
    pub const FOV: RangeInclusive<f64> = 0.1..=150.0;
    pub const FRAME_MS: RangeInclusive<f64> = 0.0..=1000.0;
    pub const MEMORY_MIB: RangeInclusive<f64> = 96.0..=4096.0;
}

impl Default for View {
    fn default() -> Self {
        Self {
            error_px: 1.0,
            curvature: true,
            exaggeration: 1.0,
            fov: 45.0,
            memory_mib: 208,
            orthographic: false,
            units: Units::Metric,
            frame_ms: 33.0,
        }
    }
}

impl View {
    /// Drops what a `View` cannot hold: an off-axis frustum, and the orthographic height.
    pub fn from_state(view: &ViewState, settings: MachineSettings) -> Self {
        let MachineSettings { error_px, memory_mib, frame_ms, .. } = settings;
        let ViewState { curvature, exaggeration, units, lens: Lens { fov, orthographic, .. }, .. } = *view;
        Self { error_px, curvature, exaggeration, fov, memory_mib, orthographic, units, frame_ms }
    }

    pub fn to_state(self, camera: Option<Camera>) -> ViewState {
        let Self { curvature, exaggeration, fov, orthographic, units, .. } = self;
        let lens = Lens { orthographic, ..Lens::perspective(fov) };
        ViewState { pose: camera.map(Into::into), lens, exaggeration, curvature, units, ..ViewState::default() }
    }

    pub fn machine_settings(self) -> MachineSettings {
        MachineSettings {
            error_px: self.error_px,
            memory_mib: self.memory_mib,
            frame_ms: self.frame_ms,
            ..Default::default()
        }
    }
}

/// The camera that shows about the same as a pose. Roll is dropped, and an orthographic height becomes the distance at
/// which the 0.1° lens covers that height.
pub fn camera_from_pose(mut pose: CameraPose, lens: Lens, exaggeration: f64) -> Camera {
    if let Some(height_m) = lens.orthographic_height_m.filter(|_| lens.orthographic) {
        pose.eye.z += height_m / Lens::near_orthographic_height_per_distance() / exaggeration;
    }
    pose.without_roll()
}

/// Makes a document's paths relative to a project file, as saving does.
pub fn make_paths_relative(document: &mut Document, project_path: &Path) -> Result<()> {
    crate::project::paths::make_relative(document, project_path)
}

/// The TOML in a project file, neither migrated nor validated.
pub fn read_toml(path: &Path) -> Result<toml::Table> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    crate::project::parse::parse_toml(&bytes).map_err(|cause| Error::file(path, cause))
}
