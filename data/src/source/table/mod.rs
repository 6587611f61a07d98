//! Opens one table (an OGR layer) of a vector file, and reads its fields, its CRS and a sample of its features.

mod attributes;
mod columns;
mod coordinates;
mod file;
mod geometry;
mod header;
mod index;
mod rows;
mod spreadsheet;

use std::path::{Path, PathBuf};

pub(crate) use coordinates::coordinate;
use file::Address;
use gdal::vector::{LayerAccess, OGRFieldType, OGRwkbGeometryType as WkbType, OwnedLayer, geometry_type_flatten};
use glam::DVec2;

use super::archive::Reader;
use super::vertical::Vertical;
use super::{Feature, Findings, Part, Stamps, has_extension};
use crate::scene::Layer;
use crate::space::{Crs, Rect, parse_definition};
use crate::{Error, Result};

/// The number of features that are read to choose a layer's defaults.
const SAMPLE: usize = 200;
/// The spatial index of this many features takes about 1 GiB.
const MOST_FEATURES: u64 = 20_000_000;

/// One layer of a vector file. Its features are read on demand.
pub struct Table {
    pub path: PathBuf,
    pub crs: Option<Crs>,
    pub(crate) vertical: Vertical,
    /// The bounds of the features, in the file's own coordinates.
    pub extent: Rect,
    pub fields: Vec<Field>,
    /// The first few features.
    pub sample: Vec<Feature>,
    /// Whether the table's geometry type allows polygons, even if the sample has none.
    pub may_have_polygons: bool,
    /// The notes and warnings from opening the file.
    pub findings: Findings,
    /// The versions of the files at the time when they were opened.
    pub stamps: Stamps,
    /// Text for cache keys. It changes whenever the features would change.
    pub(crate) fingerprint: String,
    address: Address,
    /// The number of features, if OGR knows it without reading them all.
    stated_count: Option<u64>,
}

/// A column of an attribute table.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// Whether the field's type is integer or real.
    pub is_number: bool,
    /// The index of the OGR field that contains this field's text.
    column: usize,
}

impl Table {
    /// The names of the tables in a file that have geometries.
    pub fn names_in(path: &Path) -> Result<Vec<String>> {
        Ok(Address::all_in(&Layer::of(path))?.into_iter().map(|locator| locator.name).collect())
    }

    /// Whether a file contains a table with geometries or coordinates.
    pub(super) fn is_one(path: &Path) -> bool {
        match spreadsheet::is_one(path) {
            true => header::Header::of(&Layer::of(path)).is_ok(),
            false => Self::names_in(path).is_ok_and(|names| !names.is_empty()),
        }
    }

    pub fn open(layer: &Layer) -> Result<Self> {
        let path = &layer.path;
        let sidecars = ["dbf", "DBF", "prj", "PRJ", "cpg", "CPG"].map(|extension| path.with_extension(extension));
        let versions = Stamps::of([path].into_iter().chain(&sidecars));
        let is_wanted = |locator: &Address| layer.table.as_ref().is_none_or(|name| *name == locator.name);
        let locator = Address::all_in(layer)?.into_iter().find(is_wanted).ok_or_else(|| match &layer.table {
            Some(name) => Error::file(path, format!("it has no table named {name}")),
            None => Error::file(path, "it holds no points, lines or polygons"),
        })?;
        let ogr_layer = locator.open(path)?;
        let stated_count = ogr_layer.try_feature_count();
        within_limit(stated_count, path)?;
        let extent = ogr_layer.get_extent().map_or(Rect::EMPTY, |envelope| {
            Rect::around([DVec2::new(envelope.MinX, envelope.MinY), DVec2::new(envelope.MaxX, envelope.MaxY)])
        });
        let geometry_type = geometry_type_flatten(ogr_layer.defn().geometry_type());
        let point_and_line_types =
            [WkbType::wkbPoint, WkbType::wkbMultiPoint, WkbType::wkbLineString, WkbType::wkbMultiLineString];
        let layer_crs = layer.crs.as_deref().and_then(|definition| parse_definition(definition).ok());
        let spatial_ref = layer_crs.or_else(|| ogr_layer.spatial_ref());
        let mut table = Self {
            path: path.clone(),
            vertical: spatial_ref.as_ref().map(Vertical::of).unwrap_or_default(),
            crs: crs_of(&ogr_layer, layer, locator.is_in_degrees, extent).map_err(|error| Error::file(path, error))?,
            extent,
            fields: fields_of(&ogr_layer, spreadsheet::is_one(path)),
            sample: Vec::new(),
            may_have_polygons: !point_and_line_types.contains(&geometry_type) && !locator.has_only_points,
            findings: locator.findings.clone(),
            fingerprint: format!(
                "{versions:?} {:?}",
                (path, &locator.name, &layer.encoding, &layer.x_field, &layer.y_field)
            ),
            stamps: versions,
            address: locator,
            stated_count,
        };
        let has_dbf = has_extension(path, &["shp"]) && Reader::beside(path, "dbf").is_some();
        if has_dbf && !table.fields.is_empty() {
            table.findings.notes.push(attributes::encoding_note(&ogr_layer, layer));
        } else if has_dbf {
            table.findings.warnings.push("its .dbf file is empty or damaged, so it has no attributes".into());
        }
        table.sample = table.rows_of(ogr_layer, 0..SAMPLE)?;
        let kinds = [(table.has_points(), "points"), (table.has_lines(), "lines"), (table.has_polygons(), "polygons")];
        let kinds: Vec<_> = kinds.iter().filter(|(is_present, _)| *is_present).map(|(_, name)| *name).collect();
        if kinds.is_empty() && table.extent.is_empty() {
            table.findings.warnings.push("no feature has a shape".into());
        } else {
            table.findings.notes.insert(0, format!("vector, because it holds {}", kinds.join(" and ")));
        }
        if has_dbf && table.sample.iter().any(Feature::is_garbled) {
            table.findings.warnings.push(spreadsheet::garbled(layer));
        }
        Ok(table)
    }

    fn has(&self, is_kind: impl Fn(&Part) -> bool) -> bool {
        self.sample.iter().flat_map(|feature| &feature.parts).any(is_kind)
    }

    /// Whether the sample contains a point.
    pub fn has_points(&self) -> bool {
        self.has(|part| matches!(part, Part::Point(_)))
    }

    /// Whether the sample contains a line.
    pub fn has_lines(&self) -> bool {
        self.has(|part| matches!(part, Part::Line(_)))
    }

    /// Whether the sample contains a polygon.
    pub fn has_polygons(&self) -> bool {
        self.has(|part| matches!(part, Part::Polygon(_)))
    }

    /// The index of the field with exactly this name, or else of a field whose name differs only in case.
    pub fn field(&self, name: &str) -> Option<usize> {
        let position =
            |is_same: fn(&str, &str) -> bool| self.fields.iter().position(|field| is_same(&field.name, name));
        position(|a, b| a == b).or_else(|| position(str::eq_ignore_ascii_case))
    }

    /// The names of the fields, separated by commas, for a message.
    pub(crate) fn field_names(&self) -> String {
        self.fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The index of the field whose name most suggests heights.
    pub(super) fn height_field(&self) -> Option<usize> {
        columns::of_heights(self.fields.iter().map(|field| field.name.as_str()))
    }
}

fn within_limit(count: Option<u64>, path: &Path) -> Result<()> {
    let too_many =
        || Error::file(path, format!("it has more than {MOST_FEATURES} features, which is the limit; split it"));
    if count > Some(MOST_FEATURES) { Err(too_many()) } else { Ok(()) }
}

/// The CRS from the layer's settings, or else from the file, or else WGS 84 if the columns are longitude and latitude.
///
/// A geographic CRS from the file is ignored if the coordinates cannot be degrees. GeoJSON claims degrees by default.
fn crs_of(ogr_layer: &OwnedLayer, layer: &Layer, is_in_degrees: bool, extent: Rect) -> Result<Option<Crs>> {
    let spatial_ref = ogr_layer.spatial_ref().filter(|spatial_ref| {
        !spatial_ref.is_local() && !spatial_ref.name().is_some_and(|name| name.starts_with("Undefined"))
    });
    let file_crs = spatial_ref.as_ref().map(Crs::of).or(is_in_degrees.then(|| Crs::parse("EPSG:4326"))).transpose()?;
    let file_crs = file_crs
        .filter(|crs| !crs.is_geographic() || extent.is_empty() || Crs::may_be_degrees(extent.nearest(DVec2::ZERO)));
    Ok(layer.crs.as_deref().map(Crs::parse).transpose()?.or(file_crs))
}

/// Lists the attribute fields. In a CSV file, OGR follows each typed field with a field `<name>_original` that contains
/// the original text. Each such pair becomes one field.
fn fields_of(ogr_layer: &OwnedLayer, is_csv: bool) -> Vec<Field> {
    use OGRFieldType::{OFTInteger, OFTInteger64, OFTReal};
    let mut fields: Vec<Field> = Vec::new();
    for (column, ogr_field) in ogr_layer.defn().fields().enumerate() {
        let name = ogr_field.name();
        let is_number = [OFTInteger, OFTInteger64, OFTReal].contains(&ogr_field.field_type());
        match fields.last_mut().filter(|last| is_csv && name.strip_suffix("_original") == Some(&last.name)) {
            Some(typed) => typed.column = column,
            None => fields.push(Field { name, is_number, column }),
        }
    }
    fields
}
