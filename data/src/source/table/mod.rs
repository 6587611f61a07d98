//! One table of a vector file, opened through OGR: its fields, its CRS and a sample of its features.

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
use gdal::vector::{LayerAccess, OGRFieldType, OGRwkbGeometryType as Kind, OwnedLayer, geometry_type_flatten};
use glam::DVec2;

use super::archive::Reader;
use super::vertical::Vertical;
use super::{Feature, Findings, Part, Stamps, has_extension};
use crate::scene::Layer;
use crate::space::{Crs, Rect, parse_definition};
use crate::{Error, Result};

/// How many features are looked at to choose a layer's defaults.
const SAMPLE: usize = 200;
/// The index of that many takes about 1 GiB.
const MOST_FEATURES: u64 = 20_000_000;

pub struct Table {
    pub path: PathBuf,
    pub crs: Option<Crs>,
    pub(crate) vertical: Vertical,
    /// In the file's own coordinates.
    pub extent: Rect,
    pub fields: Vec<Field>,
    /// The first few features.
    pub sample: Vec<Feature>,
    /// Whether the file allows polygons, though the sample may have none.
    pub may_have_polygons: bool,
    pub findings: Findings,
    pub stamps: Stamps,
    /// Text that changes whenever the features would.
    pub(crate) fingerprint: String,
    address: Address,
    /// How many records the file says that it has, if it says.
    stated_count: Option<u64>,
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
        Ok(Address::all_in(&Layer::of(path))?.into_iter().map(|address| address.name).collect())
    }

    /// Whether a file holds shapes at all.
    pub(super) fn is_one(path: &Path) -> bool {
        match spreadsheet::is_one(path) {
            true => header::Header::of(&Layer::of(path)).is_ok(),
            false => Self::names_in(path).is_ok_and(|names| !names.is_empty()),
        }
    }

    pub fn open(layer: &Layer) -> Result<Self> {
        let path = &layer.path;
        let sides = ["dbf", "DBF", "prj", "PRJ", "cpg", "CPG"].map(|extension| path.with_extension(extension));
        let stamps = Stamps::of([path].into_iter().chain(&sides));
        let is_wanted = |address: &Address| layer.table.as_ref().is_none_or(|name| *name == address.name);
        let address = Address::all_in(layer)?.into_iter().find(is_wanted).ok_or_else(|| match &layer.table {
            Some(name) => Error::file(path, format!("it has no table named {name}")),
            None => Error::file(path, "it holds no points, lines or polygons"),
        })?;
        let source = address.open(path)?;
        let stated_count = source.try_feature_count();
        within_limit(stated_count, path)?;
        let corners = source.get_extent().map(|it| [DVec2::new(it.MinX, it.MinY), DVec2::new(it.MaxX, it.MaxY)]);
        let extent = corners.map_or(Rect::EMPTY, Rect::around);
        let kind = geometry_type_flatten(source.defn().geometry_type());
        let reference = layer.crs.as_deref().and_then(|it| parse_definition(it).ok()).or_else(|| source.spatial_ref());
        let mut table = Self {
            path: path.clone(),
            vertical: reference.as_ref().map(Vertical::of).unwrap_or_default(),
            crs: crs_of(&source, layer, address.is_in_degrees, extent).map_err(|error| Error::file(path, error))?,
            extent,
            fields: fields_of(&source, spreadsheet::is_one(path)),
            sample: Vec::new(),
            may_have_polygons: ![Kind::wkbPoint, Kind::wkbMultiPoint, Kind::wkbLineString, Kind::wkbMultiLineString]
                .contains(&kind)
                && !address.has_only_points,
            findings: address.findings.clone(),
            fingerprint: format!(
                "{stamps:?} {:?}",
                (path, &address.name, &layer.encoding, &layer.x_field, &layer.y_field)
            ),
            stamps,
            address,
            stated_count,
        };
        let has_dbf = has_extension(path, &["shp"]) && Reader::beside(path, "dbf").is_some();
        if has_dbf && !table.fields.is_empty() {
            table.findings.notes.push(attributes::encoding_note(&source, layer));
        } else if has_dbf {
            table.findings.warnings.push("its .dbf file is empty or damaged, so it has no attributes".into());
        }
        table.sample = table.rows_of(source, 0..SAMPLE)?;
        let kinds = [(table.has_points(), "points"), (table.has_lines(), "lines"), (table.has_polygons(), "polygons")];
        match kinds.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect::<Vec<_>>().join(" and ") {
            kinds if kinds.is_empty() && table.extent.is_empty() => {
                table.findings.warnings.push("no feature has a shape".into())
            }
            kinds => table.findings.notes.insert(0, format!("vector, because it holds {kinds}")),
        }
        if has_dbf && table.sample.iter().any(Feature::is_garbled) {
            table.findings.warnings.push(spreadsheet::garbled(layer));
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

    /// As a message lists them.
    pub(crate) fn field_names(&self) -> String {
        self.fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The one that is named as if it held heights.
    pub(super) fn height_field(&self) -> Option<usize> {
        columns::of_heights(self.fields.iter().map(|field| field.name.as_str()))
    }
}

fn within_limit(count: Option<u64>, path: &Path) -> Result<()> {
    let too_many =
        || Error::file(path, format!("it has more than {MOST_FEATURES} features, which is the limit; split it"));
    if count > Some(MOST_FEATURES) { Err(too_many()) } else { Ok(()) }
}

/// Coordinates that cannot be degrees are not, whatever the file says; GeoJSON always says that they are.
fn crs_of(source: &OwnedLayer, layer: &Layer, is_in_degrees: bool, extent: Rect) -> Result<Option<Crs>> {
    let stated =
        source.spatial_ref().filter(|it| !it.is_local() && !it.name().is_some_and(|it| it.starts_with("Undefined")));
    let stated = stated.as_ref().map(Crs::of).or(is_in_degrees.then(|| Crs::parse("EPSG:4326"))).transpose()?;
    let stated = stated
        .filter(|crs| !crs.is_geographic() || extent.is_empty() || Crs::may_be_degrees(extent.nearest(DVec2::ZERO)));
    Ok(layer.crs.as_deref().map(Crs::parse).transpose()?.or(stated))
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
