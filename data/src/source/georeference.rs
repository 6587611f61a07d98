//! Where a raster lies, as its file or its layer says.

use gdal::Dataset;
use gdal::spatial_ref::SpatialRef;
use glam::DAffine2;

use crate::scene::Layer;
use crate::space::parse_definition;
use crate::{Error, Result};

/// The system of a bare raster: metres from its south-west corner.
const UNPLACED: &str = r#"LOCAL_CS["Unplaced",UNIT["metre",1]]"#;

pub struct Georeference {
    pub map_from_pixel: DAffine2,
    pub reference: SpatialRef,
    pub is_bare: bool,
}

impl Georeference {
    pub fn of(dataset: &Dataset, layer: &Layer) -> Result<Self> {
        let (path, key) = (&layer.path, layer.key());
        let affine = |[x, xx, xy, y, yx, yy]: [f64; 6]| DAffine2::from_cols_array(&[xx, yx, xy, yy, x, y]);
        let stated =
            dataset.geo_transform().ok().map(affine).filter(|it| it.is_finite() && it.matrix2.determinant() != 0.0);
        let Some(map_from_pixel) = stated else {
            if layer.crs.is_some() || !dataset.gcps().is_empty() {
                return Err(Error::file(path, "it has no geotransform; give it a world file, or warp it to a grid"));
            }
            let cell = layer.cell_size_m.unwrap_or(1.0);
            let map_from_pixel = affine([0.0, cell, 0.0, dataset.raster_size().1 as f64 * cell, 0.0, -cell]);
            return Ok(Self { map_from_pixel, reference: parse_definition(UNPLACED)?, is_bare: true });
        };
        if layer.cell_size_m.is_some() {
            return Err(Error::file(path, format!("it states its own cell size; leave {key}.cell_size_m unset")));
        }
        let reference = match &layer.crs {
            Some(definition) => parse_definition(definition).map_err(|error| Error::file(path, error))?,
            None => dataset.spatial_ref().map_err(|_| {
                Error::file(path, format!("it states no coordinate system; name one with --set {key}.crs=EPSG:CODE"))
            })?,
        };
        Ok(Self { map_from_pixel, reference, is_bare: false })
    }
}
