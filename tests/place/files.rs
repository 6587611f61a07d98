//! Making a place's rasters, shapefiles and tables.

use gdal::DriverManager;
use gdal::raster::{Buffer, GdalType, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use glam::DVec2;
use shapefile::PolygonRing::{Inner, Outer};

use super::{CENTER, Place, UTM};

/// A square raster, with its middle as an offset from [`CENTER`].
#[derive(Clone, Copy)]
pub struct Square {
    pub middle: DVec2,
    pub side: usize,
    pub cell: f64,
}

impl Square {
    pub const fn new(side: usize, cell: f64) -> Self {
        Self { middle: DVec2::ZERO, side, cell }
    }

    pub const fn at(self, x: f64, y: f64) -> Self {
        Self { middle: DVec2::new(x, y), ..self }
    }
}

impl Place {
    pub fn raster<T: GdalType + Copy, const BANDS: usize>(
        &self,
        name: &str,
        square: Square,
        value: impl Fn(DVec2) -> [T; BANDS],
    ) {
        let Square { middle, side, cell } = square;
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let corner = middle + DVec2::new(-0.5, 0.5) * side as f64 * cell;
        let (driver, options) =
            (DriverManager::get_driver_by_name("GTiff").unwrap(), RasterCreationOptions::from_iter(["TILED=YES"]));
        let mut dataset =
            driver.create_with_band_type_with_options::<T, _>(self.path(name), side, side, BANDS, &options).unwrap();
        dataset.set_geo_transform(&[CENTER.x + corner.x, cell, 0.0, CENTER.y + corner.y, 0.0, -cell]).unwrap();
        dataset.set_spatial_ref(&SpatialRef::from_epsg(UTM).unwrap()).unwrap();
        let place =
            |index: usize| corner + DVec2::new((index % side) as f64 + 0.5, -((index / side) as f64) - 0.5) * cell;
        for band in 0..BANDS {
            let values = (0..side * side).map(|index| value(place(index))[band]).collect();
            dataset
                .rasterband(band + 1)
                .unwrap()
                .write((0, 0), (side, side), &mut Buffer::new((side, side), values))
                .unwrap();
        }
    }

    pub fn dem(&self, name: &str, square: Square, height: impl Fn(DVec2) -> f64) {
        self.raster(name, square, |at| [height(at) as f32]);
    }

    pub fn lines(&self, name: &str, lines: impl IntoIterator<Item = Vec<DVec2>>) {
        self.shapes(name, lines.into_iter().map(|line| shapefile::Polyline::new(on_map(line))));
    }

    /// Each polygon's first ring is its outline, and the others are holes.
    pub fn polygons(&self, name: &str, polygons: impl IntoIterator<Item = Vec<Vec<DVec2>>>) {
        let ring = |(index, ring)| if index == 0 { Outer(on_map(ring)) } else { Inner(on_map(ring)) };
        let polygon = |rings: Vec<_>| shapefile::Polygon::with_rings(rings.into_iter().enumerate().map(ring).collect());
        self.shapes(name, polygons.into_iter().map(polygon));
    }

    fn shapes(&self, name: &str, shapes: impl Iterator<Item = impl shapefile::record::EsriShape>) {
        shapefile::ShapeWriter::from_path(self.path(name)).unwrap().write_shapes(&shapes.collect::<Vec<_>>()).unwrap();
        std::fs::write(self.path(name).with_extension("prj"), SpatialRef::from_epsg(UTM).unwrap().to_wkt().unwrap())
            .unwrap();
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// A CSV file, whose first column is WKT in offsets from [`CENTER`]. `header` names the others.
    pub fn table(&self, name: &str, header: &str, rows: &[(&str, &str)]) {
        let moved = |vertex: &str| {
            let (start, end) = (vertex.rfind('(').map_or(0, |at| at + 1), vertex.find(')').unwrap_or(vertex.len()));
            let numbers = vertex[start..end].split_whitespace().zip(CENTER.extend(0.0).to_array());
            let numbers: Vec<_> =
                numbers.map(|(it, origin)| (it.parse::<f64>().unwrap() + origin).to_string()).collect();
            format!("{}{}{}", &vertex[..start], numbers.join(" "), &vertex[end..])
        };
        let row = |(wkt, values): &(&str, &str)| {
            format!("\"{}\",{values}\n", wkt.split(',').map(moved).collect::<Vec<_>>().join(","))
        };
        self.write(name, format!("wkt,{header}\n{}", rows.iter().map(row).collect::<String>()));
    }
}

fn on_map(offsets: Vec<DVec2>) -> Vec<shapefile::Point> {
    offsets.into_iter().map(|at| shapefile::Point::new(CENTER.x + at.x, CENTER.y + at.y)).collect()
}
