//! A table's features, filtered and read in turn. A shapefile's damaged records keep their places among them.

use std::ops::Range;

use gdal::vector::{LayerAccess, OwnedLayer};

use super::{Table, geometry};
use crate::scene::Altitude;
use crate::source::{Feature, Part, driver, has_extension};
use crate::{Error, Result};

impl Table {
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

    pub(super) fn rows_of(&self, source: OwnedLayer, rows: Range<usize>) -> Result<Vec<Feature>> {
        let all: Vec<_> = (0..self.fields.len()).collect();
        self.stream(source, rows.start, &all).take(rows.len()).collect()
    }

    /// The features that pass a filter, in the file's own coordinates, with the values of some fields.
    pub fn features(&self, filter: &str, fields: &[usize]) -> Result<impl Iterator<Item = Result<Feature>>> {
        Ok(self.stream(self.filtered(filter)?, 0, fields))
    }

    fn stream(&self, source: OwnedLayer, first: usize, fields: &[usize]) -> impl Iterator<Item = Result<Feature>> {
        let (mut cursor, mut next_record, mut lost) = (driver::Cursor::new(source, first), first as u64, None);
        // Each record of a shapefile stands alone, so damage to one leaves the others readable.
        let stated_count = self.stated_count.filter(|_| has_extension(&self.path, &["shp"]));
        let damaged =
            || Ok(Feature { is_damaged: true, values: vec![String::new(); self.fields.len()], ..Feature::default() });
        std::iter::from_fn(move || {
            if lost.is_none() {
                let (feature, outcome) = cursor.next(|found| {
                    next_record = found.fid().map_or(next_record, |record| record + 1);
                    self.feature(found, fields)
                });
                match (outcome, stated_count, feature) {
                    (Ok(()), _, feature) => return feature.map(Ok),
                    (Err(cause), None, _) => return Some(Err(Error::damaged(&self.path, cause))),
                    (Err(_), _, Some(feature)) => {
                        return Some(Ok(Feature { is_damaged: feature.parts.is_empty(), ..feature }));
                    }
                    (Err(_), Some(count), None) => lost = Some(next_record..count),
                }
            }
            lost.as_mut()?.next().map(|_| damaged())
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
            feature.lacks_z = !gdal::vector::geometry_type_has_z(geometry.geometry_type());
        }
        if has_extension(&self.path, &["gpx"]) {
            // A receiver's heights stray by tens of metres, which would bury half of a track.
            feature.altitude = Some(Altitude::Draped);
        } else if has_extension(&self.path, &["kml", "kmz"]) {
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
