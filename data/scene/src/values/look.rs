//! How the scene is lit, fogged and textured.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Lighting, fog and surface settings. Every field but `preset` applies only to [`Preset::Natural`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Look {
    pub preset: Preset,
    pub sky: Sky,
    /// How much the scene's light replaces the light that is already in the imagery, from 0 to 1.
    pub relight: f64,
    /// Whether light bounces from sunlit surfaces onto those that face them.
    pub color_bleeding: bool,
    /// The strength of the haze and of both fogs; 0 is off.
    pub fog: f64,
    /// The visibility in a uniform fog: the distance at which 2% of the contrast is left.
    pub visibility_km: Option<f64>,
    /// The height up to which fog fills the valleys, before exaggeration.
    pub valley_fog_top_m: Option<f64>,
    pub valley_fog_visibility_km: f64,
    /// The strength of the detail textures. At 0, terrain with no imagery is coloured by elevation.
    pub detail: f64,
    /// A folder of the user's own detail textures.
    #[serde(with = "escarp_core::path_text::optional")]
    pub materials: Option<PathBuf>,
    /// The height at which snow begins on terrain with no imagery. If unset, it is estimated from the latitude.
    pub snow_line_m: Option<f64>,
    /// The height of the water surface, before exaggeration.
    pub water_level_m: Option<f64>,
    /// Only project files use this. While a scene is open, the value is in [`ViewState`](crate::ViewState).
    pub debug: DebugView,
}

impl Look {
    pub const RELIGHT: RangeInclusive<f64> = 0.0..=1.0;
    pub const FOG: RangeInclusive<f64> = 0.0..=100.0;
    pub const VISIBILITY_KM: RangeInclusive<f64> = 0.01..=10_000.0;
    pub const DETAIL: RangeInclusive<f64> = 0.0..=2.0;
    pub const HEIGHT_M: RangeInclusive<f64> = -30_000.0..=30_000.0;
}

impl Default for Look {
    fn default() -> Self {
        Self {
            preset: Preset::Natural,
            sky: Sky::Clear,
            relight: 0.85,
            color_bleeding: true,
            fog: 1.0,
            visibility_km: None,
            valley_fog_top_m: None,
            valley_fog_visibility_km: 1.0,
            detail: 1.0,
            materials: None,
            snow_line_m: None,
            water_level_m: None,
            debug: DebugView::Off,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// Sun, shadows, sky, bounced light, materials and haze.
    Natural,
    /// Colours shaded by slope alone.
    Hillshade,
    /// The colours of the source data, with no shading.
    Unlit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sky {
    Clear,
    /// A uniformly bright sky with no sun.
    Overcast,
}

/// Views for checking the lighting. They show irradiance at half its value, in sRGB, with no fog or tone mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DebugView {
    Off,
    /// Each surfel (a small surface patch that caches light) as a disc of its own colour and light.
    Surfels,
    /// Only the light that has bounced off other surfaces.
    Bounce,
    /// All the light that the terrain receives.
    Irradiance,
}
