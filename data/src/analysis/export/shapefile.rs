//! Writes items and contours as shapefiles, with text encoded in UTF-8.

use std::path::{Path, PathBuf};

use escarp_core::Result;
use escarp_scene::{Item, Tool};
use gdal::vector::OGRwkbGeometryType::{self as GeometryType, wkbLineString, wkbLinearRing, wkbPoint, wkbPolygon};
use gdal::vector::{Feature, FieldDefn, FieldValue, Geometry, LayerAccess, LayerOptions};
use glam::DVec2;

use super::{close, gdal_write_error};
use crate::analysis::{Analysis, AnalysisResult, Visibility};
use crate::driver;
use crate::space::MapTransform;

struct ShapefileFeature {
    /// In scene coordinates.
    points: Vec<DVec2>,
    /// All features of one file must have the same fields. A NaN is written as an empty value.
    fields: Vec<(&'static str, FieldValue)>,
}

/// Writes one feature with the item's statistics as fields. A line of sight gets one feature for each section of
/// terrain that has the same visibility.
pub fn write_item(item: &Item, result: &AnalysisResult, coords: &MapTransform, path: &Path) -> Result<()> {
    let mut feature = item_feature(item);
    feature
        .fields
        .extend(result.figures.iter().map(|statistic| (statistic.key, FieldValue::RealValue(statistic.value))));
    feature.fields.extend((!result.dem.is_empty()).then(|| ("dem", text_field(&result.dem))));
    let Some(sightline) = &result.sightline else {
        return write_features([Ok(feature)], geometry_type(item), coords, path);
    };
    let mut first = 0;
    let section_feature = |run: &[Visibility]| {
        let last = (first + run.len()).min(result.section.len() - 1);
        let points = vec![result.section[first].at, result.section[last].at];
        first = last;
        let visibility = [("ground", text_field(run[0].name())), ("target", text_field(sightline.verdict.name()))];
        Ok(ShapefileFeature { points, fields: feature.fields.iter().cloned().chain(visibility).collect() })
    };
    write_features(sightline.ground.chunk_by(|a, b| a == b).map(section_feature), wkbLineString, coords, path)
}

/// The files that drawings are written to. A shapefile holds one geometry type, so `site.shp` becomes
/// `site-points.shp`, `site-lines.shp` and `site-polygons.shp`.
pub fn drawing_files(path: &Path) -> [PathBuf; 3] {
    ["points", "lines", "polygons"].map(|kind| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{kind}.shp"));
        path.with_file_name(name)
    })
}

/// Writes the drawings among `items` to the [`drawing_files`]. A file that would be empty is not written.
pub fn write_drawings<'a>(items: impl IntoIterator<Item = &'a Item>, coords: &MapTransform, path: &Path) -> Result<()> {
    let drawings: Vec<_> = items.into_iter().filter(|item| item.tool.is_drawing()).collect();
    for (kind, path) in [wkbPoint, wkbLineString, wkbPolygon].into_iter().zip(drawing_files(path)) {
        let mut matching = drawings.iter().copied().filter(|item| geometry_type(item) == kind).peekable();
        if matching.peek().is_some() {
            write_features(matching.map(item_feature).map(Ok), kind, coords, &path)?;
        }
    }
    Ok(())
}

/// Rewrites the contours that GDAL traced into `traced_path`, which are in the frame's CRS, with Escarp's fields.
/// Every `index_every`th level is an index contour.
pub fn write_contours(
    analysis: Analysis,
    traced_path: &Path,
    (interval_m, index_every): (f64, u32),
    dem_name: &str,
    coords: &MapTransform,
    path: &Path,
) -> Result<()> {
    let unit_m = analysis.site()?.frame.crs.metres_per_unit().unwrap_or(1.0);
    let mut lines = driver::open_dataset(traced_path, Default::default())
        .and_then(|file| file.into_layer(0))
        .map_err(gdal_write_error(path))?;
    analysis.progress.begin(lines.feature_count() as usize);
    let contour_feature = |line: Feature| {
        analysis.progress.step()?;
        let height_m = line.field_as_double(0).map_err(gdal_write_error(path))?.unwrap_or(f64::NAN);
        let mut points = Vec::new();
        if let Some(geometry) = line.geometry() {
            geometry.get_points(&mut points);
        }
        let is_index = (height_m / interval_m).round() % f64::from(index_every) == 0.0;
        let fields = [FieldValue::RealValue(height_m), FieldValue::IntegerValue(is_index.into()), text_field(dem_name)];
        Ok(ShapefileFeature {
            points: points.into_iter().map(|(x, y, _)| DVec2::new(x, y) * unit_m).collect(),
            fields: ["height_m", "is_index", "dem"].into_iter().zip(fields).collect(),
        })
    };
    write_features(lines.features().map(contour_feature), wkbLineString, coords, path)
}

fn geometry_type(item: &Item) -> GeometryType::Type {
    match item.points.len() {
        1 => wkbPoint,
        _ if item.tool.is_closed() => wkbPolygon,
        _ => wkbLineString,
    }
}

/// GDAL takes C strings, so NUL characters are removed.
fn text_field(value: &str) -> FieldValue {
    FieldValue::StringValue(value.replace('\0', ""))
}

/// An item's geometry, with the fields that need no analysis.
fn item_feature(item: &Item) -> ShapefileFeature {
    let mut fields = vec![("name", text_field(&item.name)), ("color", text_field(&String::from(item.color)))];
    let height_m = if let Tool::Mast { height_m } = item.tool { height_m } else { f64::NAN };
    fields.extend((geometry_type(item) == wkbPoint).then_some(("mast_m", FieldValue::RealValue(height_m))));
    ShapefileFeature { points: item.path(), fields }
}

fn write_features(
    shapes: impl IntoIterator<Item = Result<ShapefileFeature>>,
    kind: GeometryType::Type,
    coords: &MapTransform,
    path: &Path,
) -> Result<()> {
    let spatial_ref = coords.crs.to_spatial_ref()?;
    let to_error = gdal_write_error(path);
    let mut file = driver::create_shapefile(path).map_err(&to_error)?;
    let options =
        LayerOptions { name: "shapes", srs: Some(&spatial_ref), ty: kind, options: Some(&["ENCODING=UTF-8"]) };
    let layer = file.create_layer(options).map_err(&to_error)?;
    for (shape_index, shape) in shapes.into_iter().enumerate() {
        let ShapefileFeature { mut points, fields } = shape?;
        coords.all_to_map(&mut points);
        let add_feature = || {
            // The first feature defines the file's fields.
            for (name, value) in fields.iter().filter(|_| shape_index == 0) {
                FieldDefn::new(name, value.ogr_field_type())?.add_to_layer(&layer)?;
            }
            let mut feature = Feature::new(layer.defn())?;
            feature.set_geometry(geometry(&points, kind)?)?;
            let is_known = |value: &FieldValue| !matches!(value, FieldValue::RealValue(number) if number.is_nan());
            for (index, (_, value)) in fields.iter().enumerate().filter(|(_, (_, value))| is_known(value)) {
                feature.set_field(index, value)?;
            }
            feature.create(&layer)
        };
        add_feature().map_err(&to_error)?;
    }
    close(file, path)
}

fn geometry(points: &[DVec2], kind: GeometryType::Type) -> gdal::errors::Result<Geometry> {
    let mut geometry = Geometry::empty(kind)?;
    match kind {
        GeometryType::wkbPolygon => geometry.add_geometry(self::geometry(points, wkbLinearRing)?)?,
        _ => points.iter().for_each(|point| geometry.add_point_2d((point.x, point.y))),
    }
    Ok(geometry)
}
