//! The values of the field that colours a layer, as far as its legend depends on them.

use std::collections::BTreeSet;

use escarp_core::Result;
use serde::{Deserialize, Serialize};

use super::{Table, TableStorage};

/// Only this many categories, the first in sorted order, are listed.
const MAX_CATEGORIES: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum FieldValues {
    /// The distinct values, sorted. A value that is not shared keeps its place, as a repeat of the one before it, or as
    /// an empty text at the start.
    Categories(Vec<String>),
    /// The minimum and the maximum. The first is greater if no value is a number.
    Range([f64; 2]),
}

impl Table {
    /// The values of a field in the whole table. For a served table, that includes the rows that were not shared.
    pub(crate) fn field_values(
        &self,
        field: usize,
        has_categories: bool,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<FieldValues> {
        if let TableStorage::Packed(rows) = &self.storage
            && let Some((colored_field, values)) = &rows.colored_field
            && (*colored_field, matches!(values, FieldValues::Categories(_))) == (field, has_categories)
        {
            return Ok(values.clone());
        }
        self.read_field_values(field, has_categories, "", check)
    }

    /// Like [`Self::field_values`], without the text of any category that no row passing `filter` has.
    pub(super) fn shared_field_values(
        &self,
        field: usize,
        has_categories: bool,
        filter: &str,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<FieldValues> {
        let mut values = self.field_values(field, has_categories, check)?;
        if let FieldValues::Categories(names) = &mut values
            && let FieldValues::Categories(shared) = self.read_field_values(field, true, filter, check)?
        {
            let mut last_shared = String::new();
            for name in names {
                if shared.binary_search(name).is_ok() {
                    last_shared.clone_from(name)
                } else {
                    name.clone_from(&last_shared)
                }
            }
        }
        Ok(values)
    }

    fn read_field_values(
        &self,
        field: usize,
        has_categories: bool,
        filter: &str,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<FieldValues> {
        let mut names = BTreeSet::new();
        let mut range = [f64::INFINITY, f64::NEG_INFINITY];
        for feature in self.features(filter, &[field])? {
            check()?;
            let Some(feature) = Some(feature?).filter(|feature| !feature.parts.is_empty()) else { continue };
            names.extend(feature.text(Some(field)).filter(|_| has_categories).map(str::to_owned));
            if names.len() > MAX_CATEGORIES {
                names.pop_last();
            }
            if let Some(value) = feature.number(Some(field)) {
                range = [value.min(range[0]), value.max(range[1])];
            }
        }
        Ok(if has_categories {
            FieldValues::Categories(names.into_iter().collect())
        } else {
            FieldValues::Range(range)
        })
    }
}
