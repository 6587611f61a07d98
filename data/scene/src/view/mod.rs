//! The state that belongs to one user or to one machine, and is never shared.

mod lens;
mod machine;
mod pose;

use std::ops::RangeInclusive;

use escarp_core::EARTH_RADIUS_M;
pub use lens::{FrustumTangents, Lens, Projection};
pub use machine::{MachineOverrides, MachineSettings, RendererChoice};
pub use pose::CameraPose;
use serde::{Deserialize, Serialize};

use crate::{DebugView, FieldOverride, Units};

/// How one user sees the document. It is saved with the project as the opening view. Changing it is not an undo step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ViewState {
    /// If `None`, the camera is placed to show all the data once the layers have opened.
    #[serde(rename = "camera")]
    pub pose: Option<CameraPose>,
    #[serde(flatten)]
    pub lens: Lens,
    /// The vertical exaggeration.
    pub exaggeration: f64,
    /// Whether the terrain drops away with the curvature of the Earth, or of another body. An orthographic view ignores this.
    pub curvature: bool,
    /// The mean radius of that body. It is not a setting, and is not saved: loading the layers sets it from their CRS.
    #[serde(skip)]
    pub body_radius_m: f64,
    /// The units in which measurements are shown.
    pub units: Units,
    #[serde(rename = "debug")]
    pub debug_view: DebugView,
    /// Field values that replace the document's for this user alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<FieldOverride>,
}

impl Default for ViewState {
    fn default() -> Self {
        Self {
            pose: None,
            lens: Lens::default(),
            exaggeration: 1.0,
            curvature: true,
            body_radius_m: EARTH_RADIUS_M,
            units: Units::Metric,
            debug_view: DebugView::Off,
            overrides: Vec::new(),
        }
    }
}

impl ViewState {
    pub const EXAGGERATION: RangeInclusive<f64> = 0.01..=100.0;

    /// Whether the two views have the same saved values, apart from those that navigation changes: the pose and the
    /// orthographic zoom.
    pub fn has_same_settings(&self, other: &Self) -> bool {
        let lens = Lens { orthographic_height_m: other.lens.orthographic_height_m, ..self.lens };
        Self { pose: other.pose, lens, body_radius_m: other.body_radius_m, ..self.clone() } == *other
    }

    /// Gives an orthographic view its height, if it has none. `ground_m` is the terrain's height below the eye.
    /// See [`Lens::needs_orthographic_height`].
    pub fn resolve_orthographic_height(&mut self, ground_m: f64) {
        if let Some(pose) = &mut self.pose {
            self.lens.resolve_orthographic_height(pose, self.exaggeration, ground_m);
        }
    }
}
