//! Writes the input files of a test: GeoTIFFs, shapefiles, PNG images and CSV files.

use escarp_data::source::Model;
use escarp_scene::Layer;
use gdal::DriverManager;
use gdal::raster::{Buffer, GdalType, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use glam::DVec2;
use shapefile::PolygonRing::{Inner, Outer};

use super::{CENTER, TestDir, UTM_EPSG};

/// The position, size and resolution of a square, north-up raster.
#[derive(Clone, Copy)]
pub struct SquareGrid {
    /// The raster's centre, as an offset in metres from [`CENTER`].
    pub center: DVec2,
    /// The number of cells along each side.
    pub cells_per_side: usize,
    /// The width of one cell, in metres.
    pub cell_m: f64,
}

impl SquareGrid {
    /// A grid of `size` by `size` cells, centred on [`CENTER`].
    pub const fn new(size: usize, cell_size_m: f64) -> Self {
        Self { center: DVec2::ZERO, cells_per_side: size, cell_m: cell_size_m }
    }

    /// The same grid, centred on an offset from [`CENTER`].
    pub const fn centered_at(self, x: f64, y: f64) -> Self {
        Self { center: DVec2::new(x, y), ..self }
    }
}

impl TestDir {
    /// Writes a tiled GeoTIFF. `values_at` maps a cell centre's offset from [`CENTER`] to its value in each band.
    pub fn write_raster<T: GdalType + Copy, const BANDS: usize>(
        &self,
        name: &str,
        grid: SquareGrid,
        values_at: impl Fn(DVec2) -> [T; BANDS],
    ) {
        let size = grid.cells_per_side;
        let cell_m = grid.cell_m;
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let top_left = grid.center + DVec2::new(-0.5, 0.5) * size as f64 * cell_m;
        let driver = DriverManager::get_driver_by_name("GTiff").unwrap();
        let options = RasterCreationOptions::from_iter(["TILED=YES"]);
        let mut dataset =
            driver.create_with_band_type_with_options::<T, _>(self.path(name), size, size, BANDS, &options).unwrap();
        dataset.set_geo_transform(&[CENTER.x + top_left.x, cell_m, 0.0, CENTER.y + top_left.y, 0.0, -cell_m]).unwrap();
        dataset.set_spatial_ref(&SpatialRef::from_epsg(UTM_EPSG).unwrap()).unwrap();
        let cell_center = |index: usize| {
            let column = (index % size) as f64;
            let row = (index / size) as f64;
            top_left + DVec2::new(column + 0.5, -row - 0.5) * cell_m
        };
        for band in 0..BANDS {
            let values = (0..size * size).map(|index| values_at(cell_center(index))[band]).collect();
            let mut buffer = Buffer::new((size, size), values);
            dataset.rasterband(band + 1).unwrap().write((0, 0), (size, size), &mut buffer).unwrap();
        }
    }

    /// Writes a single-band Float32 GeoTIFF. A height of NaN makes a void.
    pub fn write_dem(&self, name: &str, grid: SquareGrid, height_at: impl Fn(DVec2) -> f64) {
        self.write_raster(name, grid, |pos| [height_at(pos) as f32]);
    }

    /// Writes a polyline shapefile. Vertices are offsets from [`CENTER`].
    pub fn write_lines(&self, name: &str, lines: impl IntoIterator<Item = Vec<DVec2>>) {
        self.write_shapefile(name, lines.into_iter().map(|line| shapefile::Polyline::new(to_map_points(line))));
    }

    /// Writes a polygon shapefile. Each polygon's first ring is its exterior, and any further rings are holes.
    pub fn write_polygons(&self, name: &str, polygons: impl IntoIterator<Item = Vec<Vec<DVec2>>>) {
        let to_ring = |(index, ring)| if index == 0 { Outer(to_map_points(ring)) } else { Inner(to_map_points(ring)) };
        let to_polygon =
            |rings: Vec<_>| shapefile::Polygon::with_rings(rings.into_iter().enumerate().map(to_ring).collect());
        self.write_shapefile(name, polygons.into_iter().map(to_polygon));
    }

    /// Writes the .shp, .shx and .prj files, but no .dbf.
    fn write_shapefile(&self, name: &str, shapes: impl Iterator<Item = impl shapefile::record::EsriShape>) {
        shapefile::ShapeWriter::from_path(self.path(name)).unwrap().write_shapes(&shapes.collect::<Vec<_>>()).unwrap();
        let crs_wkt = SpatialRef::from_epsg(UTM_EPSG).unwrap().to_wkt().unwrap();
        std::fs::write(self.path(name).with_extension("prj"), crs_wkt).unwrap();
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a PNG image that is one row of RGBA pixels.
    pub fn write_png(&self, name: &str, row: &[[u8; 4]]) {
        let mut encoder = png::Encoder::new(std::fs::File::create(self.path(name)).unwrap(), row.len() as u32, 1);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(row.as_flattened()).unwrap();
    }

    /// Opens a drawing or a model with the library.
    pub fn open_model(&self, name: &str) -> Model {
        Model::open(&Layer::from_path(&self.path(name))).unwrap()
    }

    /// Writes a CSV file whose first column is WKT. `header` names the other columns.
    ///
    /// Each row is a geometry, given in offsets from [`CENTER`], and the comma-separated values of the other columns.
    pub fn write_wkt_csv(&self, name: &str, header: &str, rows: &[(&str, &str)]) {
        // The text between two commas of WKT is one vertex, perhaps with a keyword and brackets around it.
        let vertex_in_map_coords = |vertex: &str| {
            let start = vertex.rfind('(').map_or(0, |bracket| bracket + 1);
            let end = vertex.find(')').unwrap_or(vertex.len());
            let offsets = vertex[start..end].split_whitespace().zip(CENTER.extend(0.0).to_array());
            let coords: Vec<_> =
                offsets.map(|(offset, origin)| (offset.parse::<f64>().unwrap() + origin).to_string()).collect();
            format!("{}{}{}", &vertex[..start], coords.join(" "), &vertex[end..])
        };
        let format_row = |(wkt, values): &(&str, &str)| {
            format!("\"{}\",{values}\n", wkt.split(',').map(vertex_in_map_coords).collect::<Vec<_>>().join(","))
        };
        self.write(name, format!("wkt,{header}\n{}", rows.iter().map(format_row).collect::<String>()));
    }
}

fn to_map_points(offsets: Vec<DVec2>) -> Vec<shapefile::Point> {
    offsets.into_iter().map(|offset| shapefile::Point::new(CENTER.x + offset.x, CENTER.y + offset.y)).collect()
}
