//! What the light maps depend on, and which of them a change makes wrong.

use std::sync::Arc;

use escarp_core::{Grid, PyramidId};
use escarp_plan::FramePlan;
use escarp_plan::light::Daylight;
use escarp_plan::materials::MaterialColors;
use glam::{DVec3, Vec2};

/// The kinds of change. Each affects the maps that the later ones do, and more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum InputChange {
    Heights,
    Shadows,
    Colors,
    Nothing,
}

/// Everything that the maps depend on, apart from the tiles' contents and the objects.
pub struct MapInputs {
    terrain: HeightInputs,
    /// The direction of the sun, and the curvature of the body.
    shadows: (DVec3, f64),
    colors: ColorInputs,
    daylight: Arc<Daylight>,
}

#[derive(PartialEq)]
struct HeightInputs {
    grid: Grid,
    pyramid: PyramidId,
    exaggeration: f64,
}

#[derive(PartialEq)]
struct ColorInputs {
    imagery: Option<PyramidId>,
    materials: MaterialColors,
    has_materials: bool,
    has_color_bleeding: bool,
    snow_line: (f32, Vec2),
}

impl MapInputs {
    /// `None` if the frame is not lit.
    pub fn new(plan: &FramePlan) -> Option<Self> {
        let FramePlan { terrain, light, viewpoint, .. } = plan;
        Some(Self {
            terrain: HeightInputs {
                grid: terrain.grid,
                pyramid: terrain.pyramid,
                exaggeration: viewpoint.exaggeration,
            },
            shadows: (light.toward_sun, viewpoint.bend),
            colors: ColorInputs {
                imagery: light.imagery,
                materials: light.materials,
                has_materials: light.has_materials,
                has_color_bleeding: light.has_color_bleeding,
                snow_line: (light.snow_line_m, light.poleward),
            },
            daylight: light.daylight.clone()?,
        })
    }

    pub fn change_from(&self, previous: &Self) -> InputChange {
        if self.terrain != previous.terrain {
            InputChange::Heights
        } else if self.shadows != previous.shadows {
            InputChange::Shadows
        } else if self.colors != previous.colors || !Arc::ptr_eq(&self.daylight, &previous.daylight) {
            InputChange::Colors
        } else {
            InputChange::Nothing
        }
    }
}
