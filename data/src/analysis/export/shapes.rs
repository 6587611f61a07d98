//! Items and contours as shapefiles, with their text in UTF-8.

use std::path::{Path, PathBuf};

use gdal::vector::OGRwkbGeometryType::{self as Kind, wkbLineString, wkbLinearRing, wkbPoint, wkbPolygon};
use gdal::vector::{Feature, FieldDefn, FieldValue, Geometry, LayerAccess, LayerOptions};
use gdal::{Dataset, DriverManager};
use glam::DVec2;

use super::{close, fault_of};
use crate::Result;
use crate::analysis::{Outcome, Seen, Study};
use crate::scene::{Item, Tool};
use crate::space::MapCoords;

struct Shape {
    /// In scene coordinates.
    points: Vec<DVec2>,
    /// Every shape of a file has the same. A number that is NaN is left empty.
    fields: Vec<(&'static str, FieldValue)>,
}

/// One shape with its figures; or of a line of sight, one for each stretch of ground that is seen alike.
pub fn item(item: &Item, outcome: &Outcome, coords: &MapCoords, path: &Path) -> Result<()> {
    let mut whole = drawn(item);
    whole.fields.extend(outcome.figures.iter().map(|figure| (figure.key, FieldValue::RealValue(figure.value))));
    whole.fields.extend((!outcome.dem.is_empty()).then(|| ("dem", text(&outcome.dem))));
    let Some(sightline) = &outcome.sightline else { return write([Ok(whole)], kind_of(item), coords, path) };
    let mut first = 0;
    let stretch = |run: &[Seen]| {
        let last = (first + run.len()).min(outcome.section.len() - 1);
        let points = [std::mem::replace(&mut first, last), last].map(|station| outcome.section[station].at).into();
        let seen = [("ground", text(run[0].word())), ("target", text(sightline.verdict.word()))];
        Ok(Shape { points, fields: whole.fields.iter().cloned().chain(seen).collect() })
    };
    write(sightline.ground.chunk_by(|a, b| a == b).map(stretch), wkbLineString, coords, path)
}

/// A shapefile holds one kind of shape, so `site.shp` stands for those of its points, its lines and its polygons.
pub fn drawing_files(path: &Path) -> [PathBuf; 3] {
    let stem = path.file_stem().unwrap_or_default().display();
    ["points", "lines", "polygons"].map(|kind| path.with_file_name(format!("{stem}-{kind}.shp")))
}

/// Writes those of the [`drawing_files`] that have any shape.
pub fn drawings(items: &[Item], coords: &MapCoords, path: &Path) -> Result<()> {
    for (kind, path) in [wkbPoint, wkbLineString, wkbPolygon].into_iter().zip(drawing_files(path)) {
        let mut alike = items.iter().filter(|item| item.tool.is_drawing() && kind_of(item) == kind).peekable();
        alike.peek().is_some().then(|| write(alike.map(drawn).map(Ok), kind, coords, &path)).transpose()?;
    }
    Ok(())
}

/// From those that GDAL traced, in the frame's CRS. `levels` is the interval, and how many make an index line's.
pub fn contours(
    study: Study,
    traced: &Path,
    levels: (f64, u32),
    dem: &str,
    coords: &MapCoords,
    path: &Path,
) -> Result<()> {
    let unit_m = study.site()?.frame.crs.metres_per_unit().unwrap_or(1.0);
    let mut lines = Dataset::open(traced).and_then(|file| file.into_layer(0)).map_err(fault_of(path))?;
    study.progress.begin(lines.feature_count() as usize);
    let shape = |line: Feature| {
        study.progress.step()?;
        let (height_m, mut points) = (line.field_as_double(0).map_err(fault_of(path))?.unwrap_or(f64::NAN), Vec::new());
        line.geometry().map(|geometry| geometry.get_points(&mut points));
        let is_index = (height_m / levels.0).round() % f64::from(levels.1) == 0.0;
        let fields = [FieldValue::RealValue(height_m), FieldValue::IntegerValue(is_index.into()), text(dem)];
        Ok(Shape {
            points: points.into_iter().map(|(x, y, _)| DVec2::new(x, y) * unit_m).collect(),
            fields: ["height_m", "is_index", "dem"].into_iter().zip(fields).collect(),
        })
    };
    write(lines.features().map(shape), wkbLineString, coords, path)
}

fn kind_of(item: &Item) -> Kind::Type {
    match item.points.len() {
        1 => wkbPoint,
        _ if item.tool.is_closed() => wkbPolygon,
        _ => wkbLineString,
    }
}

fn text(words: &str) -> FieldValue {
    FieldValue::StringValue(words.replace('\0', ""))
}

fn drawn(item: &Item) -> Shape {
    let mut fields = vec![("name", text(&item.name)), ("color", text(&String::from(item.color)))];
    let height_m = if let Tool::Mast { height_m } = item.tool { height_m } else { f64::NAN };
    fields.extend((kind_of(item) == wkbPoint).then_some(("mast_m", FieldValue::RealValue(height_m))));
    Shape { points: item.path(), fields }
}

fn write(
    shapes: impl IntoIterator<Item = Result<Shape>>,
    kind: Kind::Type,
    coords: &MapCoords,
    path: &Path,
) -> Result<()> {
    let (reference, fault) = (coords.crs.reference()?, fault_of(path));
    let driver = DriverManager::get_driver_by_name("ESRI Shapefile");
    let mut file = driver.and_then(|driver| driver.create_vector_only(path)).map_err(&fault)?;
    let options = LayerOptions { name: "shapes", srs: Some(&reference), ty: kind, options: Some(&["ENCODING=UTF-8"]) };
    let layer = file.create_layer(options).map_err(&fault)?;
    for (count, shape) in shapes.into_iter().enumerate() {
        let Shape { mut points, fields } = shape?;
        coords.all_to_map(&mut points);
        let add = || {
            for (name, value) in fields.iter().filter(|_| count == 0) {
                FieldDefn::new(name, value.ogr_field_type())?.add_to_layer(&layer)?;
            }
            let mut feature = Feature::new(layer.defn())?;
            feature.set_geometry(geometry(&points, kind)?)?;
            let is_known = |value: &FieldValue| !matches!(value, FieldValue::RealValue(it) if it.is_nan());
            for (index, (_, value)) in fields.iter().enumerate().filter(|(_, (_, value))| is_known(value)) {
                feature.set_field(index, value)?;
            }
            feature.create(&layer)
        };
        add().map_err(&fault)?;
    }
    close(file, path)
}

fn geometry(points: &[DVec2], kind: Kind::Type) -> gdal::errors::Result<Geometry> {
    let mut geometry = Geometry::empty(kind)?;
    match kind {
        Kind::wkbPolygon => geometry.add_geometry(self::geometry(points, wkbLinearRing)?)?,
        _ => points.iter().for_each(|at| geometry.add_point_2d((at.x, at.y))),
    }
    Ok(geometry)
}
