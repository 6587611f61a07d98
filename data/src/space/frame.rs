//! The scene's planar coordinate frame, in metres, and how that frame is chosen from the base DEM.

use escarp_core::GridAlignment;
use escarp_scene::FrameDefinition;
use glam::{DMat2, DVec2};
use serde::{Deserialize, Serialize};

use super::{Crs, MapTransform, Rect, Transform};
use crate::source::Raster;
use crate::{Error, Result};

/// The greatest width at which a planar frame can be true to scale within about 1%.
pub const MAX_TRUE_SCALE_WIDTH_M: f64 = 2_000_000.0;
/// A DEM's own projection is used only if its scale factor is within this distance of 1.
const SCALE_TOLERANCE: f64 = 0.01;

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
    /// False if the DEM is wider than [`MAX_TRUE_SCALE_WIDTH_M`]. Such a DEM is shown as a flat map.
    pub is_true_to_scale: bool,
}

impl LocalFrame {
    /// Chooses the frame for a base DEM. Uses the DEM's own CRS if that is projected and true to scale, and otherwise
    /// a projection centred on the DEM.
    pub fn for_dem(dem: &Raster) -> Result<Self> {
        Self::choose(dem).map_err(|error| Error::file(&dem.path, error))
    }

    fn choose(dem: &Raster) -> Result<Self> {
        let center = dem.map_from_pixel.transform_point2(dem.sample_rect().center());
        let boundary_in_map =
            |steps| dem.sample_rect().ring(steps).into_iter().map(|pixel| dem.map_from_pixel.transform_point2(pixel));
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
            let lon_lat = Transform::new(&dem.crs, &geographic)?.point(center);
            if !lon_lat.is_finite() || lon_lat.y.abs() > 100.0 {
                let label = dem.crs.label();
                return Err(Error::Crs(format!("its coordinates lie outside {label}; set the layer's crs")));
            }
            frame.place = Some(geographic.degrees_from_greenwich(lon_lat)?.into());
            let local = geographic.transverse_mercator_at(lon_lat)?;
            let local_from_map = Transform::new(&dem.crs, &local)?;
            let boundary: Vec<_> = boundary_in_map(8).map(|point| local_from_map.point(point)).collect();
            frame.is_true_to_scale = boundary.iter().all(|point| point.is_finite())
                && Rect::bounding(boundary).size().max_element() <= MAX_TRUE_SCALE_WIDTH_M;
            let jacobian_at = |in_map| jacobian(|point| local_from_map.point(point), in_map);
            let is_dem_crs_true =
                |unit_m: f64| boundary_in_map(2).all(|point| is_true_to_scale(jacobian_at(point) / unit_m));
            match dem.crs.metres_per_unit() {
                // Keep the DEM's projection if it is true to scale, or if no projection could be.
                Some(unit_m) if !frame.is_true_to_scale || is_dem_crs_true(unit_m) => {
                    let north = jacobian_at(center).inverse() * DVec2::Y;
                    frame.true_north = north.x.atan2(north.y).to_degrees();
                }
                None if !frame.is_true_to_scale => frame.crs = geographic.equirectangular_at(lon_lat)?,
                _ => frame.crs = local,
            }
        }

        let transform = MapTransform::new(&frame, &dem.crs)?;
        let to_scene = |pixel| transform.to_scene(dem.map_from_pixel.transform_point2(pixel));
        // Use the geotransform where possible, because finite differences of large coordinates have rounding errors.
        let pixel_axes = match frame.crs == dem.crs {
            true => dem.map_from_pixel.matrix2 * transform.unit_m,
            false => jacobian(to_scene, dem.sample_rect().center()),
        };
        frame.cell_m = cell_size_for_pixel(pixel_axes, transform.is_geographic) / dem.cells_per_pixel();
        frame.sample = to_scene(dem.sample_rect().min).into();
        Ok(frame)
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

/// Whether a Jacobian preserves length along both axes. Mirrored axes, as in a south-and-west CRS, do not count.
fn is_true_to_scale(matrix: DMat2) -> bool {
    let is_unit = |axis: DVec2| (axis.length() - 1.0).abs() <= SCALE_TOLERANCE;
    is_unit(matrix.x_axis) && is_unit(matrix.y_axis) && matrix.determinant() > 0.0
}
