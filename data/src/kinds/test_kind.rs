//! A kind that exists only in tests. It shows that a kind needs nothing but the two traits and its registry line.
//!
//! A `.platform` file holds five numbers: the west, south, east and north edges of a level platform in UTM zone 31N,
//! and its height. The layer gives both heights and a colour.

use std::sync::Arc;

use escarp_core::{Diagnostic, DiagnosticCode, Error, Progress, Rect, Result};
use escarp_scene::fields::{DefaultValue, FieldType};
use escarp_scene::{FieldSpec, LayerEntry, Value};
use glam::DVec2;

use super::{LayerContent, LayerData, LayerDetails, LayerInfo, LayerKind, PlaceContext};
use crate::cache::Cache;
use crate::source::{FileVersions, GeorefStatus, Mosaic, Raster};
use crate::space::Crs;

const DEFAULT_GREY: i64 = 128;
const FIELDS: &[FieldSpec] =
    &[FieldSpec::new("grey", FieldType::Integer(0.0..=255.0)).with_default(DefaultValue::Integer(DEFAULT_GREY))];

pub struct PlatformKind;

struct PlatformData {
    info: LayerInfo,
    height_m: f64,
    heights: Arc<Mosaic>,
}

impl LayerKind for PlatformKind {
    fn name(&self) -> &'static str {
        "platform"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["platform"]
    }

    fn fields(&self) -> &'static [FieldSpec] {
        FIELDS
    }

    fn open(&self, entry: &LayerEntry, _: &Cache, _: &Progress) -> Result<Arc<dyn LayerData>> {
        let path = &entry.path;
        let file_versions = FileVersions::record([path]);
        let text = std::fs::read_to_string(path).map_err(|error| Error::file(path, error))?;
        let numbers: Vec<f64> = text.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let [west, south, east, north, height_m] = numbers[..] else {
            return Err(Error::file(path, "it does not hold five numbers"));
        };
        let crs = Crs::parse("EPSG:32631")?;
        let extent = Rect { min: DVec2::new(west, south), max: DVec2::new(east, north) };
        let heights = mosaic(Raster::flat(path, crs.clone(), extent, height_m as f32));
        let diagnostics = vec![Diagnostic::note(DiagnosticCode::Contents, "it is a level platform")];
        let info = LayerInfo {
            crs: Some(crs),
            extent,
            attribution: Some("Platform Survey".into()),
            diagnostics,
            file_versions,
        };
        Ok(Arc::new(PlatformData { info, height_m, heights }))
    }
}

impl LayerData for PlatformData {
    fn info(&self) -> &LayerInfo {
        &self.info
    }

    fn details(&self) -> Result<LayerDetails> {
        Ok(LayerDetails { other: [("height_m", self.height_m.to_string())].into(), ..LayerDetails::default() })
    }

    fn mosaic(&self) -> Option<&Arc<Mosaic>> {
        Some(&self.heights)
    }

    fn place(&self, entry: &LayerEntry, _: &mut PlaceContext) -> Result<Vec<LayerContent>> {
        let grey = entry.options.get("grey").and_then(Value::as_integer).unwrap_or(DEFAULT_GREY) as u8;
        let color = mosaic(self.heights.main().solid_color([grey, grey, grey, 255]));
        Ok(vec![LayerContent::Elevation(self.heights.clone()), LayerContent::Imagery(color)])
    }
}

fn mosaic(raster: Raster) -> Arc<Mosaic> {
    let rasters = vec![Arc::new(raster)];
    Arc::new(Mosaic::from_rasters(rasters, GeorefStatus::Known, Default::default(), FileVersions::default()))
}
