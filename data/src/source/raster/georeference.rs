//! Where a raster lies, as its file or its layer says.

use gdal::Dataset;
use gdal::spatial_ref::SpatialRef;
use glam::{DAffine2, DVec2, UVec2};

use crate::scene::Layer;
use crate::source::driver;
use crate::space::{Crs, Rect, parse_definition};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Known,
    /// It has coordinates, but no system that they could be in.
    Unstated,
    /// It has no coordinates either.
    Bare,
}

pub struct Georeference {
    pub map_from_pixel: DAffine2,
    /// That of [`Crs::UNPLACED`], unless the position is known.
    pub reference: SpatialRef,
    pub position: Position,
}

impl Georeference {
    pub fn of(dataset: &Dataset, layer: &Layer) -> Result<Self, String> {
        let unplaced = || parse_definition(Crs::UNPLACED).map_err(|error| error.to_string());
        let Some(map_from_pixel) = geotransform(dataset) else {
            if layer.crs.is_some() {
                return Err("it has no coordinates for that system; give it a world file".into());
            }
            let (cell, rows) = (layer.cell_size_m.unwrap_or(1.0), dataset.raster_size().1 as f64);
            let map_from_pixel = affine([0.0, cell, 0.0, rows * cell, 0.0, -cell]);
            return Ok(Self { map_from_pixel, reference: unplaced()?, position: Position::Bare });
        };
        if layer.cell_size_m.is_some() {
            return Err(format!("it states its own cell size; leave {}.cell_size_m unset", layer.key()));
        }
        let (width, height) = dataset.raster_size();
        let middle = map_from_pixel.transform_point2(DVec2::new(width as f64, height as f64) / 2.0);
        let stated = dataset.spatial_ref().ok().or_else(|| dataset.gcp_spatial_ref());
        let stated = stated.filter(|it| !it.is_local() && (!it.is_geographic() || Crs::may_be_degrees(middle)));
        let set = layer.crs.as_deref().map(parse_definition).transpose().map_err(|error| error.to_string())?;
        Ok(match set.or(stated) {
            Some(reference) => Self { map_from_pixel, reference, position: Position::Known },
            None => Self { map_from_pixel, reference: unplaced()?, position: Position::Unstated },
        })
    }

    /// In map coordinates.
    pub fn extent(&self, size: UVec2) -> Rect {
        Rect { min: DVec2::ZERO, max: size.as_dvec2() }.mapped(self.map_from_pixel)
    }
}

/// The file's own, or one that fits its control points to a quarter of a pixel.
pub fn geotransform(dataset: &Dataset) -> Option<DAffine2> {
    let stated = dataset.geo_transform().ok().or_else(|| driver::fit_control_points(dataset)).map(affine);
    // Several drivers give the identity where they have nothing.
    stated.filter(|it| it.is_finite() && it.matrix2.determinant() != 0.0 && *it != DAffine2::IDENTITY)
}

fn affine([x, xx, xy, y, yx, yy]: [f64; 6]) -> DAffine2 {
    DAffine2::from_cols_array(&[xx, yx, xy, yy, x, y])
}
