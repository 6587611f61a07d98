//! The scene's one flat frame in metres, and how it is chosen from the base DEM.

use glam::{DMat2, DVec2};
use serde::{Deserialize, Serialize};

use super::{Crs, MapCoords, Rect, Transform};
use crate::source::Raster;
use crate::{Error, Result};

/// Beyond this width no flat frame is true to scale within about 1%.
pub const WIDEST_SCENE_M: f64 = 2_000_000.0;
const SCALE_TOLERANCE: f64 = 0.01;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// Scene coordinates are this CRS's, converted to metres.
    pub crs: Crs,
    /// The base DEM's own CRS, in which coordinates are shown and typed.
    pub map_crs: Crs,
    /// One sample of the lattice, in scene coordinates.
    pub sample: [f64; 2],
    pub cell_m: f64,
    /// Where true north lies at the base DEM's centre, in degrees clockwise from the y axis.
    pub true_north: f64,
    /// The longitude and latitude of that centre in degrees, if the CRS is tied to the Earth.
    pub place: Option<[f64; 2]>,
    /// False for a DEM that is wider than [`WIDEST_SCENE_M`], which is shown as a flat map.
    pub is_true_to_scale: bool,
}

impl Frame {
    /// The DEM's own CRS if that is projected and true to scale, or else a projection centred on it.
    pub fn of(dem: &Raster) -> Result<Self> {
        Self::choose(dem).map_err(|error| Error::file(&dem.path, error))
    }

    fn choose(dem: &Raster) -> Result<Self> {
        let center = dem.map_from_pixel.transform_point2(dem.sample_rect().center());
        let in_map =
            |steps| dem.sample_rect().ring(steps).into_iter().map(|at| dem.map_from_pixel.transform_point2(at));
        let mut frame = Self {
            crs: dem.crs.clone(),
            map_crs: dem.crs.clone(),
            sample: [0.0; 2],
            cell_m: 1.0,
            true_north: 0.0,
            place: None,
            is_true_to_scale: true,
        };
        if let Some(geographic) = dem.crs.geographic() {
            let place = Transform::new(&dem.crs, &geographic)?.point(center);
            if !place.is_finite() || place.y.abs() > 100.0 {
                let label = dem.crs.label();
                return Err(Error::Crs(format!("its coordinates lie outside {label}; set the layer's crs")));
            }
            frame.place = Some(geographic.degrees_from_greenwich(place)?.into());
            let local = geographic.local_projection(place)?;
            let local_from_map = Transform::new(&dem.crs, &local)?;
            let ring: Vec<_> = in_map(8).map(|at| local_from_map.point(at)).collect();
            frame.is_true_to_scale =
                ring.iter().all(|point| point.is_finite()) && Rect::around(ring).size().max_element() <= WIDEST_SCENE_M;
            let slope = |at| slope_of(|point| local_from_map.point(point), at);
            let is_true = |unit_m: f64| in_map(2).all(|at| is_true_to_scale(slope(at) / unit_m));
            match dem.crs.metres_per_unit() {
                Some(unit_m) if !frame.is_true_to_scale || is_true(unit_m) => {
                    let north = slope(center).inverse() * DVec2::Y;
                    frame.true_north = north.x.atan2(north.y).to_degrees();
                }
                None if !frame.is_true_to_scale => frame.crs = geographic.world_projection(place)?,
                _ => frame.crs = local,
            }
        }

        let coords = MapCoords::new(&frame, &dem.crs)?;
        let to_scene = |pixel| coords.to_scene(dem.map_from_pixel.transform_point2(pixel));
        // Differences of large coordinates round; the geotransform does not.
        let cell = match frame.crs == dem.crs {
            true => dem.map_from_pixel.matrix2 * coords.unit_m,
            false => slope_of(to_scene, dem.sample_rect().center()),
        };
        frame.cell_m = cell_for(cell, coords.is_geographic) / dem.subdivision();
        frame.sample = to_scene(dem.sample_rect().min).into();
        Ok(frame)
    }
}

/// The shorter side of a pixel. Towards a pole, one in degrees is narrower than any detail that it holds.
pub(crate) fn cell_for(pixel: DMat2, is_geographic: bool) -> f64 {
    let sides = DVec2::new(pixel.x_axis.length(), pixel.y_axis.length());
    sides.min_element().max(if is_geographic { sides.y / 3.0 } else { 0.0 })
}

/// What a step of one unit along each axis becomes under `map`.
pub(crate) fn slope_of(map: impl Fn(DVec2) -> DVec2, at: DVec2) -> DMat2 {
    let step = |axis: DVec2| map(at + axis / 2.0) - map(at - axis / 2.0);
    DMat2::from_cols(step(DVec2::X), step(DVec2::Y))
}

/// Mirrored axes, as in a south-and-west CRS, do not count as true.
fn is_true_to_scale(slope: DMat2) -> bool {
    let is_unit = |axis: DVec2| (axis.length() - 1.0).abs() <= SCALE_TOLERANCE;
    is_unit(slope.x_axis) && is_unit(slope.y_axis) && slope.determinant() > 0.0
}
