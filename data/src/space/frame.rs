//! The scene's planar coordinate frame, in metres.

use escarp_core::{EARTH_RADIUS_M, GridAlignment};
use escarp_scene::FrameDefinition;
use glam::{DMat2, DVec2};
use serde::{Deserialize, Serialize};

use super::Crs;

/// The greatest width at which a planar frame on the Earth can be true to scale within about 1%.
pub const MAX_TRUE_SCALE_WIDTH_M: f64 = 2_000_000.0;

/// The projection and the sample grid that all of a scene's layers are placed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocalFrame {
    /// The projected or local CRS of the scene. Scene coordinates are its coordinates, converted to metres.
    pub crs: Crs,
    /// The base DEM's own CRS, in which the user sees and enters coordinates.
    pub map_crs: Crs,
    /// The position of one of the base DEM's samples, in scene coordinates. The grid is aligned with this point.
    pub sample: [f64; 2],
    /// The distance between the grid's samples.
    pub cell_m: f64,
    /// The direction of true north at the base DEM's centre, in degrees clockwise from the y axis.
    pub true_north: f64,
    /// The longitude and latitude of the base DEM's centre, in degrees. `None` for a local CRS.
    pub place: Option<[f64; 2]>,
    /// False if the DEM is wider than [`MAX_TRUE_SCALE_WIDTH_M`], or the same angle on another body. Such a DEM is
    /// shown as a flat map.
    pub is_true_to_scale: bool,
}

impl LocalFrame {
    /// The mean radius of the planet or moon that the frame is on, from its CRS. This parses the CRS.
    pub fn body_radius_m(&self) -> f64 {
        self.crs.body_radius_m()
    }

    /// The greatest width at which the frame can be true to scale within about 1%.
    pub(crate) fn max_true_scale_width_m(&self) -> f64 {
        MAX_TRUE_SCALE_WIDTH_M * (self.body_radius_m() / EARTH_RADIUS_M)
    }
}

impl GridAlignment for LocalFrame {
    fn sample_position(&self) -> DVec2 {
        self.sample.into()
    }

    fn cell_size_m(&self) -> f64 {
        self.cell_m
    }
}

impl From<&FrameDefinition> for LocalFrame {
    fn from(definition: &FrameDefinition) -> Self {
        Self {
            crs: Crs::from_stored_wkt(&definition.crs),
            map_crs: Crs::from_stored_wkt(&definition.map_crs),
            sample: definition.sample,
            cell_m: definition.cell_m,
            true_north: definition.true_north,
            place: definition.place,
            is_true_to_scale: definition.is_true_to_scale,
        }
    }
}

impl From<&LocalFrame> for FrameDefinition {
    fn from(frame: &LocalFrame) -> Self {
        let mut definition = Self::default();
        definition.crs = frame.crs.wkt().into();
        definition.map_crs = frame.map_crs.wkt().into();
        definition.sample = frame.sample;
        definition.cell_m = frame.cell_m;
        definition.true_north = frame.true_north;
        definition.place = frame.place;
        definition.is_true_to_scale = frame.is_true_to_scale;
        definition
    }
}

/// The cell size that preserves a raster's detail: the shorter side of its pixel, whose sides are the columns of
/// `pixel_axes`. Geographic pixels become narrow near the poles without holding more detail, so for those the result is
/// at least a third of the pixel's height.
pub(crate) fn cell_size_for_pixel(pixel_axes: DMat2, is_geographic: bool) -> f64 {
    let sides = DVec2::new(pixel_axes.x_axis.length(), pixel_axes.y_axis.length());
    sides.min_element().max(if is_geographic { sides.y / 3.0 } else { 0.0 })
}

/// The Jacobian of `transform` at `point`, from central differences with a step of one unit.
pub(crate) fn jacobian(transform: impl Fn(DVec2) -> DVec2, point: DVec2) -> DMat2 {
    let step = |axis: DVec2| transform(point + axis / 2.0) - transform(point - axis / 2.0);
    DMat2::from_cols(step(DVec2::X), step(DVec2::Y))
}
