//! The scene's local frame as a document stores it. Using it needs PROJ, which `escarp-data` provides.

use serde::{Deserialize, Serialize};

use super::is_self_contained_wkt;

/// The flat frame, in metres, that a document's points and camera poses are in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrameDefinition {
    /// The scene's CRS, as WKT. Scene coordinates are this CRS's coordinates, converted to metres.
    pub crs: String,
    /// The base DEM's own CRS, as WKT. The user sees and enters coordinates in this CRS.
    pub map_crs: String,
    /// The position of one of the base DEM's samples, in scene coordinates. It aligns the grid.
    pub sample: [f64; 2],
    pub cell_m: f64,
    /// The direction of true north at the base DEM's centre, in degrees clockwise from the y axis.
    pub true_north: f64,
    /// The longitude and latitude of the base DEM's centre, in degrees. `None` for a local CRS.
    pub place: Option<[f64; 2]>,
    /// False for a DEM so wide that it is shown as a flat map.
    pub is_true_to_scale: bool,
}

impl FrameDefinition {
    /// Whether the frame names no file, so that it may be taken from another machine.
    pub fn is_self_contained(&self) -> bool {
        is_self_contained_wkt(&self.crs) && is_self_contained_wkt(&self.map_crs)
    }
}
