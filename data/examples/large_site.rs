//! Writes a synthetic site for the benchmark: `large_site FOLDER [SAMPLES_ACROSS]`.
//!
//! The DEM and the imagery are typical of downloaded data: tiled GeoTIFFs with 10 m cells and no overviews. For every
//! 16,385² samples, there are 10,000 roads and 100,000 trees and buildings.

use std::error::Error;
use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use gdal::raster::{Buffer, GdalType, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use gdal::vector::{Feature, Geometry, LayerAccess, LayerOptions, OGRFieldType, OGRwkbGeometryType};
use gdal::{Dataset, DriverManager};
use glam::{DVec2, IVec2, Vec2, Vec3};

type ExampleResult<T> = std::result::Result<T, Box<dyn Error>>;

const DEFAULT_SIDE: usize = 16_385;
const CELL_M: f64 = 10.0;
const NORTH_WEST: DVec2 = DVec2::new(480_000.0, 5_330_000.0);
/// The number of raster rows that are generated and written at a time.
const STRIP_ROWS: usize = 256;
/// The mountain function is evaluated only at every nth sample, and interpolated bilinearly in between.
const COARSE_STEP: usize = 4;

fn main() -> ExampleResult<()> {
    let mut args = std::env::args().skip(1);
    let folder = PathBuf::from(args.next().ok_or("usage: large_site FOLDER [SAMPLES_ACROSS]")?);
    let side = args.next().map_or(Ok(DEFAULT_SIDE), |text| text.parse())?;
    let crs = SpatialRef::from_epsg(32610)?;
    std::fs::create_dir_all(&folder)?;
    write_rasters(&folder, side, &crs)?;
    write_vectors(&folder, side, &crs)
}

/// A pseudo-random value from -1 to 1 for each integer point.
fn hash_noise(point: IVec2) -> f32 {
    let mixed = (point.x as u32).wrapping_mul(0x9e37_79b9) ^ (point.y as u32).wrapping_mul(0x85eb_ca6b);
    ((mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 8) as f32 / 8_388_608.0 - 1.0
}

/// Smooth value noise, from -1 to 1.
fn noise(point: Vec2) -> f32 {
    let cell = point.floor().as_ivec2();
    let fraction = point - point.floor();
    let eased = fraction * fraction * (3.0 - 2.0 * fraction);
    let row = |y| hash_noise(cell + IVec2::new(0, y)) * (1.0 - eased.x) + hash_noise(cell + IVec2::new(1, y)) * eased.x;
    row(0) * (1.0 - eased.y) + row(1) * eased.y
}

/// The height of mountain ranges separated by lowlands, from ridged noise. Each octave is rotated, which hides the
/// noise's grid.
fn mountains_m(sample: Vec2) -> f32 {
    let octaves = std::iter::successors(Some((sample / 900.0, 1.0)), |&(point, weight)| {
        Some((Vec2::from_angle(0.9).rotate(point) * 2.1, weight * 0.44))
    });
    let ridges: f32 = octaves.take(7).map(|(point, weight)| weight * (1.0 - noise(point).abs()).powi(2)).sum();
    (0.55 + 0.45 * noise(sample / 3500.0)) * (300.0 + 2100.0 * ridges)
}

/// The imagery's colour at a height. `grain`, from -1 to 1, varies the brightness.
fn color(height_m: f32, grain: f32) -> [u8; 3] {
    let ramp = [[98., 124., 72.], [56., 88., 48.], [70., 90., 54.], [128., 116., 96.], [156., 152., 148.], [238.; 3]];
    let ramp_position = (height_m / 600.0).clamp(0.0, 4.999);
    let [below, above] = [0, 1].map(|step| Vec3::from(ramp[ramp_position as usize + step]));
    (below.lerp(above, ramp_position.fract()) + 9.0 * grain).to_array().map(|channel| channel as u8)
}

fn create_raster<T: GdalType>(path: &Path, side: usize, bands: usize, crs: &SpatialRef) -> ExampleResult<Dataset> {
    let options = RasterCreationOptions::from_iter(["TILED=YES", "BIGTIFF=IF_SAFER"]);
    let tiff = DriverManager::get_driver_by_name("GTiff")?;
    let mut file = tiff.create_with_band_type_with_options::<T, _>(path, side, side, bands, &options)?;
    file.set_geo_transform(&[NORTH_WEST.x, CELL_M, 0.0, NORTH_WEST.y, 0.0, -CELL_M])?;
    file.set_spatial_ref(crs)?;
    Ok(file)
}

fn write_rasters(folder: &Path, side: usize, crs: &SpatialRef) -> ExampleResult<()> {
    let mut dem = create_raster::<f32>(&folder.join("dem.tif"), side, 1, crs)?;
    let mut image = create_raster::<u8>(&folder.join("image.tif"), side, 3, crs)?;
    for top in (0..side).step_by(STRIP_ROWS) {
        let size = (side, STRIP_ROWS.min(side - top));
        let coarse_width = side / COARSE_STEP + 2;
        let coarse_height_m = |index: usize| {
            let x = index % coarse_width * COARSE_STEP;
            let y = top + index / coarse_width * COARSE_STEP;
            mountains_m(Vec2::new(x as f32, y as f32))
        };
        let coarse: Vec<_> = (0..coarse_width * (STRIP_ROWS / COARSE_STEP + 1)).map(coarse_height_m).collect();
        let height_and_color = |(x, y): (usize, usize)| {
            let [u, v] = [x, y].map(|coordinate| (coordinate % COARSE_STEP) as f32 / COARSE_STEP as f32);
            let lerp_row = |row: usize| {
                let left = row * coarse_width + x / COARSE_STEP;
                coarse[left] * (1.0 - u) + coarse[left + 1] * u
            };
            let smooth_m = lerp_row(y / COARSE_STEP) * (1.0 - v) + lerp_row(y / COARSE_STEP + 1) * v;
            let pixel = IVec2::new(x as i32, (top + y) as i32);
            let detail = noise(pixel.as_vec2() / 2.7);
            (smooth_m + detail * (0.7 + smooth_m / 700.0), color(smooth_m + 80.0 * detail, hash_noise(pixel)))
        };
        let pixels = (0..size.1).flat_map(|y| (0..side).map(move |x| (x, y)));
        let (heights, colors): (Vec<_>, Vec<_>) = pixels.map(height_and_color).unzip();
        dem.rasterband(1)?.write((0, top as isize), size, &mut Buffer::new(size, heights))?;
        for band in 0..3 {
            let values = colors.iter().map(|color| color[band]).collect();
            image.rasterband(band + 1)?.write((0, top as isize), size, &mut Buffer::new(size, values))?;
        }
        dem.flush_cache().and(image.flush_cache())?;
    }
    Ok(())
}

fn write_vectors(folder: &Path, side: usize, crs: &SpatialRef) -> ExampleResult<()> {
    let width_m = side as f64 * CELL_M;
    let mut random = fastrand::Rng::with_seed(1);
    // Scales a count with the site's area.
    let count = |default_count: f64| (default_count * (side as f64 / DEFAULT_SIDE as f64).powi(2)).ceil() as usize;
    let random_point = |random: &mut fastrand::Rng| {
        NORTH_WEST + (DVec2::new(random.f64(), random.f64()) * 0.94 + 0.03) * DVec2::new(width_m, -width_m)
    };
    let road = |_| {
        let mut point = random_point(&mut random);
        let mut bearing = TAU * random.f64();
        let next_vertex = |_| {
            bearing += 0.8 * (random.f64() - 0.5);
            point += DVec2::from_angle(bearing) * 40.0;
            point
        };
        ((0..100).map(next_vertex).collect(), "road")
    };
    write_shapes(&folder.join("roads.shp"), OGRwkbGeometryType::wkbLineString, crs, (0..count(1e4)).map(road))?;
    let towns: Vec<_> = (0..count(100.0)).map(|_| random_point(&mut random)).collect();
    let object = |index: usize| {
        let point = towns[index % towns.len()] + DVec2::from_angle(TAU * random.f64()) * 1000.0 * random.f64();
        (vec![point], if random.f64() < 0.2 { "building" } else { "tree" })
    };
    write_shapes(&folder.join("objects.shp"), OGRwkbGeometryType::wkbPoint, crs, (0..count(1e5)).map(object))
}

/// Writes a shapefile. Each shape is a list of points and the value of its `kind` attribute.
fn write_shapes(
    path: &Path,
    geometry_type: OGRwkbGeometryType::Type,
    crs: &SpatialRef,
    shapes: impl Iterator<Item = (Vec<DVec2>, &'static str)>,
) -> ExampleResult<()> {
    let mut file = DriverManager::get_driver_by_name("ESRI Shapefile")?.create_vector_only(path)?;
    let layer = file.create_layer(LayerOptions { srs: Some(crs), ty: geometry_type, ..Default::default() })?;
    layer.create_defn_fields(&[("kind", OGRFieldType::OFTString)])?;
    for (points, kind) in shapes {
        let mut feature = Feature::new(layer.defn())?;
        let mut geometry = Geometry::empty(geometry_type)?;
        points.into_iter().for_each(|point| geometry.add_point_2d(point.into()));
        feature.set_geometry(geometry)?;
        feature.set_field_string(0, kind)?;
        feature.create(&layer)?;
    }
    Ok(())
}
