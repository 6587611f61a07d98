//! A table in the form in which it is served: a header, and parts that hold its features.
//!
//! A client reads the parts itself, so GDAL never parses a server's bytes. Only a filter that the client's own user has
//! written goes to OGR, which applies it to a copy of one part's values in memory.

use std::ops::Range;
use std::path::Path;

use escarp_core::{Error, Progress, PyramidId, Rect, Result};
use gdal::DriverManager;
use gdal::vector::{LayerAccess, LayerOptions, OGRFieldType, OGRwkbGeometryType, OwnedLayer};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{AttributeField, FieldValues, SAMPLE_SIZE, Table, TableStorage};
use crate::cache::Cache;
use crate::driver::{self, DriverError};
use crate::source::kml::PlacemarkStyles;
use crate::source::packing::{Decimals, FeaturePacker, PartFile, estimated_bytes, unpack_features};
use crate::source::served::{ContentSet, PartsOrigin};
use crate::source::vertical::VerticalCrs;
use crate::source::{Feature, FeatureStyle, FileVersions, OpenReport};
use crate::space::Crs;

/// Coordinates are rounded to at most this length.
const STEP_M: f64 = 0.001;
/// About 1.1 mm on the Earth.
const DEGREE_DECIMALS: u8 = 8;
/// About how many times smaller a table is once it is packed.
const PACKING_GAIN: u64 = 8;

/// The settings of a layer that decide what is shared of its table.
#[derive(Serialize)]
pub(crate) struct TableSelection {
    pub filter: String,
    /// The field that colours the features, and whether it does so by category.
    pub colored_field: Option<(usize, bool)>,
    /// The unit of Z that replaces the file's.
    pub height_unit_m: Option<f64>,
}

/// What a client must know of a table besides its rows. It describes the whole table, whichever rows are shared, so that
/// a filter moves nothing and changes no colour.
#[derive(Serialize, Deserialize)]
pub(crate) struct TableHeader {
    crs_wkt: Option<String>,
    vertical: VerticalCrs,
    extent: [[f64; 2]; 2],
    z_range: Option<[f64; 2]>,
    /// Each field's name, and whether it holds numbers.
    fields: Vec<(String, bool)>,
    may_have_polygons: bool,
    is_dgn: bool,
    /// The field by which the features are coloured, and its values. `None` if every row is shared.
    colored_field: Option<(usize, FieldValues)>,
}

/// The rows of a table that was served.
pub(super) struct PackedRows {
    origin: PartsOrigin,
    parts: PartFile,
    /// The number of rows up to the end of each part.
    row_ends: Vec<usize>,
    pub colored_field: Option<(usize, FieldValues)>,
}

impl Table {
    pub(crate) fn pack(
        &self,
        selection: &TableSelection,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<(TableHeader, PartFile)> {
        let TableSelection { ref filter, colored_field, height_unit_m } = *selection;
        let all_fields: Vec<_> = (0..self.fields.len()).collect();
        let mut packer = FeaturePacker::new(PartFile::new(cache)?, self.fields.len(), self.decimals());
        for feature in self.features(filter, &all_fields)? {
            progress.check()?;
            let feature = feature?;
            let style = self.placemark_style(&feature);
            packer.add(feature, style, |cause| Error::file(&self.path, cause))?;
        }
        let parts = packer.finish()?;
        let shared_values = |(field, has_categories)| {
            self.shared_field_values(field, has_categories, filter, &|| progress.check()).map(|values| (field, values))
        };
        let header = TableHeader {
            crs_wkt: self.crs.as_ref().map(|crs| crs.wkt().into()),
            vertical: self.vertical.with_unit(height_unit_m),
            extent: [self.extent.min.into(), self.extent.max.into()],
            z_range: self.z_range,
            fields: self.fields.iter().map(|field| (field.name.clone(), field.is_number)).collect(),
            may_have_polygons: self.may_have_polygons,
            is_dgn: self.is_dgn,
            colored_field: colored_field.map(shared_values).transpose()?,
        };
        Ok((header, parts))
    }

    fn decimals(&self) -> Decimals {
        let may_be_degrees = self.extent.corners().into_iter().all(Crs::may_be_degrees);
        let unit_m = self.crs.as_ref().map_or((!may_be_degrees).then_some(1.0), Crs::metres_per_unit);
        let xy = unit_m.map_or(DEGREE_DECIMALS, |unit_m| Decimals::for_step(STEP_M / unit_m));
        Decimals { xy, z: Decimals::for_step(STEP_M / unit_m.unwrap_or(1.0).max(1.0)) }
    }

    /// About how many bytes the packed table takes, judged from its sample or else from its files.
    pub(crate) fn size_hint(&self) -> u64 {
        let from_sample = |row_count: u64| row_count * estimated_bytes(&self.sample) / self.sample.len().max(1) as u64;
        self.stated_count.map_or(self.stamps.size_bytes() / PACKING_GAIN, from_sample)
    }

    /// The set that the table was fetched from, if it is served.
    pub(crate) fn origin(&self) -> Option<&PartsOrigin> {
        if let TableStorage::Packed(rows) = &self.storage { Some(&rows.origin) } else { None }
    }

    /// Fetches what [`Self::pack`] made, and checks every part.
    pub(crate) fn fetch(set: ContentSet, path: &Path, cache: &Cache, progress: &Progress) -> Result<Self> {
        let (header, parts): (TableHeader, _) = set.fetch_parts(cache, progress)?;
        let content_id = PyramidId(set.description.id.0);
        let origin = PartsOrigin { set, part_count: parts.part_count() };
        let [min, max] = header.extent.map(Into::into);
        let extent = Some(Rect { min, max }).filter(|extent| extent.size().is_finite()).unwrap_or(Rect::EMPTY);
        let crs = header.crs_wkt.as_deref().map(Crs::from_served_wkt);
        let to_field = |(ogr_index, (name, is_number))| AttributeField { name, is_number, ogr_index };
        let fields: Vec<_> = header.fields.into_iter().enumerate().map(to_field).collect();
        let name_field = super::find_field(&fields, "Name");
        let mut rows = PackedRows { origin, parts, row_ends: Vec::new(), colored_field: header.colored_field };
        let mut sample = Vec::new();
        let mut placemark_styles = PlacemarkStyles::default();
        for index in 0..rows.parts.part_count() {
            progress.check()?;
            let features = rows.read_part(index, fields.len())?;
            rows.row_ends.push(rows.count() + features.len());
            super::check_feature_limit(Some(rows.count() as u64), path)?;
            for (feature, style) in features {
                style.into_iter().for_each(|style| placemark_styles.insert(&feature, feature.text(name_field), style));
                sample.extend((sample.len() < SAMPLE_SIZE).then_some(feature));
            }
        }
        let mut table = Self {
            path: path.to_owned(),
            crs: crs.transpose().map_err(|error| Error::file(path, error))?,
            vertical: header.vertical,
            extent,
            fields,
            sample,
            may_have_polygons: header.may_have_polygons,
            findings: OpenReport::default(),
            stamps: FileVersions::default(),
            diagnostics: Vec::new(),
            content_id,
            z_range: header.z_range.filter(|range| range.iter().all(|z| z.abs() < 1e9)),
            storage: TableStorage::Packed(rows),
            is_dgn: header.is_dgn,
            placemark_styles,
            stated_count: None,
        };
        table.add_contents_note();
        table.findings = OpenReport::from_diagnostics(&table.diagnostics);
        Ok(table)
    }
}

impl PackedRows {
    pub fn count(&self) -> usize {
        self.row_ends.last().copied().unwrap_or(0)
    }

    /// The features that pass `filter`, beginning with the one of them that has the index `first`.
    pub fn features<'a>(
        &'a self,
        table: &'a Table,
        filter: &str,
        first: usize,
    ) -> Result<impl Iterator<Item = Result<Feature>> + use<'a>> {
        let filter = filter.trim().to_owned();
        let mut parts: Range<usize> = 0..self.row_ends.len();
        let mut skipped_count = first;
        if filter.is_empty() {
            parts.start = self.row_ends.partition_point(|&end| end <= first);
            skipped_count -= self.row_ends[..parts.start].last().unwrap_or(&0);
        } else {
            // This reports an invalid filter even if no row is read.
            keep_passing(Vec::new(), table, &filter)?;
        }
        let read = move |index| {
            let part = self.read_part(index, table.fields.len())?;
            let features = part.into_iter().map(|(feature, _)| feature).collect();
            if filter.is_empty() { Ok(features) } else { keep_passing(features, table, &filter) }
        };
        let is_skipped = move |feature: &Result<Feature>| {
            let remaining = skipped_count.checked_sub(1).filter(|_| feature.is_ok());
            remaining.inspect(|&remaining| skipped_count = remaining).is_some()
        };
        Ok(parts.map(read).flatten_ok().skip_while(is_skipped))
    }

    fn read_part(&self, index: usize, field_count: usize) -> Result<Vec<(Feature, Option<FeatureStyle>)>> {
        let features = self.parts.read(index)?.and_then(|part| unpack_features(&part, field_count));
        features.ok_or_else(|| self.origin.set.invalid())
    }
}

/// Those of `features` whose values pass `filter`.
fn keep_passing(features: Vec<Feature>, table: &Table, filter: &str) -> Result<Vec<Feature>> {
    let copy =
        copy_values(&features, &table.fields).map_err(|error| Error::file(&table.path, DriverError::from(error)));
    let mut passing = table.with_filter(copy?, filter)?;
    let mut is_kept = vec![false; features.len()];
    passing.features().filter_map(|row| row.fid()).for_each(|index| is_kept[index as usize] = true);
    Ok(features.into_iter().zip(is_kept).filter_map(|(feature, is_kept)| is_kept.then_some(feature)).collect())
}

/// An OGR layer in memory that has the values of `features`, with their indices as its feature ids.
fn copy_values(features: &[Feature], fields: &[AttributeField]) -> gdal::errors::Result<OwnedLayer> {
    driver::initialise();
    let memory = DriverManager::get_driver_by_name("Memory").or_else(|_| DriverManager::get_driver_by_name("MEM"))?;
    let mut dataset = memory.create_vector_only("")?;
    let layer = dataset.create_layer(LayerOptions { ty: OGRwkbGeometryType::wkbNone, ..LayerOptions::default() })?;
    let ogr_type =
        |field: &AttributeField| if field.is_number { OGRFieldType::OFTReal } else { OGRFieldType::OFTString };
    layer.create_defn_fields(&fields.iter().map(|field| (&field.name[..], ogr_type(field))).collect::<Vec<_>>())?;
    for feature in features {
        let mut row = gdal::vector::Feature::new(layer.defn())?;
        for (index, value) in feature.values.iter().enumerate().filter(|(_, value)| !value.is_empty()) {
            row.set_field_string(index, value)?;
        }
        row.create(&layer)?;
    }
    dataset.into_layer(0)
}
