//! One table of a vector file, read as a stream through OGR.

mod file;
mod geometry;

use std::ops::Range;
use std::path::{Path, PathBuf};

use file::Address;
use gdal::vector::{LayerAccess, OGRFieldType, OGRwkbGeometryType as Kind, OwnedLayer, geometry_type_flatten};
use glam::DVec2;

use super::{Feature, Findings, Part, driver, has_extension, stamp};
use crate::scene::{Altitude, Layer};
use crate::space::{Crs, Rect};
use crate::{Error, Result};

/// How many features are looked at to choose a layer's defaults.
const SAMPLE: usize = 200;

pub struct Table {
    pub path: PathBuf,
    pub crs: Option<Crs>,
    /// In the file's own coordinates.
    pub extent: Rect,
    pub fields: Vec<Field>,
    /// The first few features.
    pub sample: Vec<Feature>,
    /// Whether the file allows polygons, though the sample may have none.
    pub may_have_polygons: bool,
    pub findings: Findings,
    /// Text that changes whenever the features would.
    pub(crate) fingerprint: String,
    address: Address,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub is_number: bool,
    /// Where OGR has its text.
    column: usize,
}

impl Table {
    pub fn names_in(path: &Path) -> Result<Vec<String>> {
        Ok(Address::all_in(path)?.into_iter().map(|address| address.name).collect())
    }

    pub fn open(layer: &Layer) -> Result<Self> {
        let path = &layer.path;
        let is_wanted = |address: &Address| layer.table.as_ref().is_none_or(|name| *name == address.name);
        let address = Address::all_in(path)?.into_iter().find(is_wanted).ok_or_else(|| match &layer.table {
            Some(name) => Error::file(path, format!("it has no table named {name}")),
            None if has_extension(path, &["csv", "tsv"]) => Error::file(
                path,
                "its first row names no coordinates; call two columns x and y, or lon and lat, and save it as UTF-8",
            ),
            None => Error::file(path, "it holds no points, lines or polygons"),
        })?;
        let source = address.open(path)?;
        let stated = source.spatial_ref().filter(|it| !it.name().is_some_and(|name| name.starts_with("Undefined")));
        let crs = layer.crs.as_deref().map(Crs::parse).or_else(|| stated.as_ref().map(Crs::of));
        let corners = source.get_extent().map(|it| [DVec2::new(it.MinX, it.MinY), DVec2::new(it.MaxX, it.MaxY)]);
        let kind = geometry_type_flatten(source.defn().geometry_type());
        let mut table = Self {
            path: path.clone(),
            crs: crs.transpose().map_err(|error| Error::file(path, error))?,
            extent: corners.map_or(Rect::EMPTY, Rect::around),
            fields: fields_of(&source, address.is_a(&["csv", "tsv"])),
            sample: Vec::new(),
            may_have_polygons: ![Kind::wkbPoint, Kind::wkbMultiPoint, Kind::wkbLineString, Kind::wkbMultiLineString]
                .contains(&kind),
            findings: Findings::default(),
            fingerprint: format!("{} {} {}", stamp(path), stamp(&path.with_extension("dbf")), address.name),
            address,
        };
        table.sample = table.rows_of(source, 0..SAMPLE)?;
        let kinds = [(table.has_points(), "points"), (table.has_lines(), "lines"), (table.has_polygons(), "polygons")];
        match kinds.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect::<Vec<_>>().join(" and ") {
            kinds if kinds.is_empty() && table.extent.is_empty() => {
                table.findings.warnings.push("no feature has a shape".into())
            }
            kinds => table.findings.notes.push(format!("vector, because it holds {kinds}")),
        }
        Ok(table)
    }

    fn has(&self, is_kind: impl Fn(&Part) -> bool) -> bool {
        self.sample.iter().flat_map(|feature| &feature.parts).any(is_kind)
    }

    pub fn has_points(&self) -> bool {
        self.has(|part| matches!(part, Part::Point(_)))
    }

    pub fn has_lines(&self) -> bool {
        self.has(|part| matches!(part, Part::Line(_)))
    }

    pub fn has_polygons(&self) -> bool {
        self.has(|part| matches!(part, Part::Polygon(_)))
    }

    /// The field of this very name, or else the one that differs only in case.
    pub fn field(&self, name: &str) -> Option<usize> {
        let position =
            |is_same: fn(&str, &str) -> bool| self.fields.iter().position(|field| is_same(&field.name, name));
        position(|a, b| a == b).or_else(|| position(str::eq_ignore_ascii_case))
    }

    fn filtered(&self, filter: &str) -> Result<OwnedLayer> {
        let mut source = self.address.open(&self.path)?;
        if !filter.trim().is_empty() {
            // A GeoPackage finds a fault in it only when a feature is read.
            driver::checked(|| source.set_attribute_filter(filter).map(|()| _ = source.features().next()).is_ok())
                .map_err(|cause| {
                    let cause = cause.lines().next().filter(|it| !it.contains("SELECT")).unwrap_or("check its names");
                    let cause = cause.trim_end_matches(". Occurred around :");
                    Error::file(
                        &self.path,
                        format!("the filter \"{filter}\" is no condition like height > 10 AND kind = 'tree' ({cause})"),
                    )
                })?;
        }
        Ok(source)
    }

    /// How many features pass a filter.
    pub fn count(&self, filter: &str) -> Result<usize> {
        Ok(self.filtered(filter)?.feature_count() as usize)
    }

    /// Some of the features that pass a filter, by their place among those.
    pub fn rows(&self, filter: &str, rows: Range<usize>) -> Result<Vec<Feature>> {
        self.rows_of(self.filtered(filter)?, rows)
    }

    fn rows_of(&self, source: OwnedLayer, rows: Range<usize>) -> Result<Vec<Feature>> {
        let all: Vec<_> = (0..self.fields.len()).collect();
        self.stream(source, rows.start, &all).take(rows.len()).collect()
    }

    /// The features that pass a filter, in the file's own coordinates, with the values of some fields.
    pub fn features(&self, filter: &str, fields: &[usize]) -> Result<impl Iterator<Item = Result<Feature>>> {
        Ok(self.stream(self.filtered(filter)?, 0, fields))
    }

    fn stream(&self, source: OwnedLayer, first: usize, fields: &[usize]) -> impl Iterator<Item = Result<Feature>> {
        let mut cursor = driver::Cursor::new(source, first);
        std::iter::from_fn(move || {
            let damaged =
                |cause| Error::file(&self.path, format!("the file is damaged or cut short; fetch it again ({cause})"));
            cursor.next(|found| self.feature(found, fields)).map_err(damaged).transpose()
        })
    }

    fn feature(&self, found: &gdal::vector::Feature, fields: &[usize]) -> Feature {
        let text = |field: usize| {
            let column = self.fields[field].column;
            let text = found.field_as_string(column).ok()?.filter(|text| !text.is_empty())?;
            // OGR pads a real number to its column's width.
            let number = self.fields[field].is_number.then(|| found.field(column).ok()??.into_real()).flatten();
            Some(number.map_or(text, |number| number.to_string()))
        };
        let mut feature = Feature { values: vec![String::new(); self.fields.len()], ..Feature::default() };
        fields.iter().for_each(|&field| feature.values[field] = text(field).unwrap_or_default());
        if let Some(geometry) = found.geometry().filter(|geometry| geometry.has_gdal_ptr()) {
            geometry::add_parts(geometry, &mut feature.parts);
        }
        if self.address.is_a(&["gpx"]) {
            // A receiver's heights stray by tens of metres, which would bury half of a track.
            feature.altitude = Some(Altitude::Draped);
        } else if self.address.is_a(&["kml", "kmz"]) {
            let value = |name| self.field(name).and_then(text).unwrap_or_default();
            feature.altitude = Some(match value("altitudeMode").as_str() {
                "absolute" => Altitude::Absolute,
                "relativeToGround" => Altitude::AboveGround,
                _ => Altitude::Draped,
            });
            let is_footprint = matches!(feature.parts.first(), Some(Part::Polygon(_)));
            if is_footprint && feature.altitude == Some(Altitude::AboveGround) && value("extrude") == "1" {
                feature.height_m = feature.points_mut().map(|point| point.z).reduce(f64::max);
            }
        }
        feature
    }
}

/// OGR follows each typed column of a CSV file with a twin that holds its text.
fn fields_of(source: &OwnedLayer, has_twins: bool) -> Vec<Field> {
    use OGRFieldType::{OFTInteger, OFTInteger64, OFTReal};
    let mut fields: Vec<Field> = Vec::new();
    for (column, found) in source.defn().fields().enumerate() {
        let (name, is_number) = (found.name(), [OFTInteger, OFTInteger64, OFTReal].contains(&found.field_type()));
        match fields.last_mut().filter(|last| has_twins && name.strip_suffix("_original") == Some(&last.name)) {
            Some(typed) => typed.column = column,
            None => fields.push(Field { name, is_number, column }),
        }
    }
    fields
}
