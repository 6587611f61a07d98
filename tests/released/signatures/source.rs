//! The items of `escarp_data::source` in release 0.1.

use std::fmt::Debug;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use escarp_data::Result;
use escarp_data::objects::Bounds3;
use escarp_data::pyramid::Cache;
use escarp_data::scene::{Altitude, Color, Layer, Role};
use escarp_data::source::{
    BLOCK_CACHE_BYTES, CadLayer, Feature, Field, Findings, Libraries, MODEL_EXTENSIONS, Model, Mosaic, Part, Placed,
    Position, RASTER_EXTENSIONS, RESPITE, Raster, Source, Stamps, Table, VECTOR_EXTENSIONS, VoidHint, find_swatch,
    has_extension, is_url, is_web_map, layers_in, read_swatch,
};
use escarp_data::space::{Crs, Frame, Rect};
use glam::{DAffine2, DAffine3, DVec2, DVec3, UVec2};

const _: usize = BLOCK_CACHE_BYTES;

const _: fn(String, bool) -> CadLayer = |name, is_on| CadLayer { name, is_on };
implements!(CadLayer: Clone, Debug, PartialEq, Send, Sync);

const _: fn(Vec<Part>, Vec<String>, Option<Color>, Option<Altitude>, Option<f64>, bool, bool) -> Feature =
    |parts, values, color, altitude, height_m, is_damaged, lacks_z| Feature {
        parts,
        values,
        color,
        altitude,
        height_m,
        is_damaged,
        lacks_z,
    };
fn feature_points(this: &Feature) -> impl Iterator<Item = DVec3> {
    Feature::points(this)
}
fn feature_points_mut(this: &mut Feature) -> impl Iterator<Item = &mut DVec3> {
    Feature::points_mut(this)
}
const _: fn(&Feature) -> bool = Feature::is_garbled;
const _: fn(&Feature, Option<usize>) -> Option<&str> = Feature::text;
const _: fn(&Feature, Option<usize>) -> Option<f64> = Feature::number;
implements!(Feature: Clone, Debug, Default, Send, Sync);

const _: fn(&Field) -> &String = |value| &value.name;
const _: fn(&Field) -> &bool = |value| &value.is_number;
implements!(Field: Clone, Debug, Send, Sync);

const _: fn(Vec<String>, Vec<String>) -> Findings = |notes, warnings| Findings { notes, warnings };
implements!(Findings: Clone, Debug, Default, Send, Sync);

const _: fn(String, String, bool, Vec<String>, Option<String>) -> Libraries =
    |gdal_version, proj_version, are_carried, missing_formats, proj_fault| Libraries {
        gdal_version,
        proj_version,
        are_carried,
        missing_formats,
        proj_fault,
    };
const _: fn() -> Libraries = Libraries::examine;
implements!(Libraries: Send, Sync);

const _: [&str; 5] = MODEL_EXTENSIONS;

const _: fn(&Model) -> &PathBuf = |value| &value.path;
const _: fn(&Model) -> &Vec<Feature> = |value| &value.linework;
const _: fn(&Model) -> &Vec<CadLayer> = |value| &value.layers;
const _: fn(&Model) -> &Option<f64> = |value| &value.unit_m;
const _: fn(&Model) -> &Option<Crs> = |value| &value.crs;
const _: fn(&Model) -> &Option<DAffine3> = |value| &value.map_from_model;
const _: fn(&Model) -> &Findings = |value| &value.findings;
const _: fn(&Model) -> &Stamps = |value| &value.stamps;
const _: [&str; 3] = Model::FIELDS;
const _: fn(&Layer) -> Result<Model> = Model::open;
const _: fn(&Model) -> bool = Model::is_empty;
fn model_corners(this: &Model) -> impl Iterator<Item = DVec3> {
    Model::corners(this)
}
const _: fn(&Model) -> Bounds3 = Model::face_bounds;
const _: fn(&Model) -> Bounds3 = Model::bounds;
implements!(Model: Default, Send, Sync);

const _: fn(&Mosaic) -> &Vec<Arc<Raster>> = |value| &value.rasters;
const _: fn(&Mosaic) -> &Position = |value| &value.position;
const _: fn(&Mosaic) -> &Findings = |value| &value.findings;
const _: fn(&Mosaic) -> &Stamps = |value| &value.stamps;
const _: fn(&Layer, &Cache) -> Result<Mosaic> = Mosaic::open;
const _: fn(&Mosaic) -> &Arc<Raster> = Mosaic::main;
const _: fn(&Mosaic) -> Rect = Mosaic::extent;
const _: fn(&Mosaic) -> Option<VoidHint> = Mosaic::void_hint;
implements!(Mosaic: Send, Sync);

const _: fn(DVec3) -> Part = Part::Point;
const _: fn(Vec<DVec3>) -> Part = Part::Line;
const _: fn(Vec<Vec<DVec3>>) -> Part = Part::Polygon;
const _: fn(Vec<DVec3>) -> Part = Part::Hatch;
const _: fn(DVec3) -> Part = Part::Text;
variants!(Part: Point(..), Line(..), Polygon(..), Hatch(..), Text(..));
fn part_points(this: &Part) -> impl Iterator<Item = DVec3> {
    Part::points(this)
}
fn part_points_mut(this: &mut Part) -> impl Iterator<Item = &mut DVec3> {
    Part::points_mut(this)
}
implements!(Part: Clone, Debug, PartialEq, Send, Sync);

const _: fn(&Placed) -> &Arc<Raster> = |value| &value.raster;
const _: fn(&Placed) -> &Vec<DVec2> = |value| &value.outline;
const _: fn(Arc<Raster>, &Frame) -> Result<Placed> = Placed::new;
const _: fn(Arc<Raster>, &Frame, Rect) -> Result<Placed> = Placed::draped;
const _: fn(&Placed) -> Rect = Placed::extent;
const _: fn(&Placed, &mut [DVec2]) = Placed::all_to_pixels;
const _: fn(&Placed, DVec2) -> DVec2 = Placed::to_pixel;
const _: fn(&Placed, DVec2) -> f64 = Placed::cell_m;
const _: fn(&Placed, Rect) -> Rect = Placed::footprint;
const _: fn(&Placed, DVec2) -> Result<Option<f64>> = Placed::height;
implements!(Placed: Send, Sync);

variants!(Position: Known, Unstated, Bare);
implements!(Position: Clone, Copy, Debug, Eq, PartialEq, Send, Sync);

const _: [&str; 19] = RASTER_EXTENSIONS;

const _: Duration = RESPITE;

const _: fn(&Raster) -> &PathBuf = |value| &value.path;
const _: fn(&Raster) -> &UVec2 = |value| &value.size;
const _: fn(&Raster) -> &Crs = |value| &value.crs;
const _: fn(&Raster) -> &DAffine2 = |value| &value.map_from_pixel;
const _: fn(&Raster) -> &bool = |value| &value.is_bare;
const _: fn(&Raster) -> &f64 = |value| &value.height_step_m;
const _: fn(&Raster) -> Role = Raster::role;
const _: fn(&Raster) -> Rect = Raster::pixel_rect;
const _: fn(&Raster) -> Rect = Raster::sample_rect;
implements!(Raster: Send, Sync);

const _: fn(Arc<Mosaic>) -> Source = Source::Raster;
const _: fn(Arc<Table>) -> Source = Source::Table;
const _: fn(Arc<Model>) -> Source = Source::Model;
variants!(Source: Raster(..), Table(..), Model(..));
const _: fn(&Layer, &Cache) -> Result<Source> = Source::open;
const _: fn(&Source) -> Role = Source::role;
const _: fn(&Source) -> Option<&Crs> = Source::crs;
const _: fn(&Source) -> Rect = Source::extent;
const _: fn(&Source) -> &Findings = Source::findings;
const _: fn(&Source) -> &Stamps = Source::stamps;
implements!(Source: Clone, Send, Sync);

fn stamps_of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Stamps {
    Stamps::of(paths)
}
const _: fn(&mut Stamps, Stamps) = Stamps::extend;
const _: fn(&Stamps) -> Option<&Path> = Stamps::outdated;
implements!(Stamps: Clone, Debug, Default, PartialEq, Send, Sync);

const _: fn(&Table) -> &PathBuf = |value| &value.path;
const _: fn(&Table) -> &Option<Crs> = |value| &value.crs;
const _: fn(&Table) -> &Rect = |value| &value.extent;
const _: fn(&Table) -> &Vec<Field> = |value| &value.fields;
const _: fn(&Table) -> &Vec<Feature> = |value| &value.sample;
const _: fn(&Table) -> &bool = |value| &value.may_have_polygons;
const _: fn(&Table) -> &Findings = |value| &value.findings;
const _: fn(&Table) -> &Stamps = |value| &value.stamps;
const _: fn(&Table, &str) -> Result<usize> = Table::count;
const _: fn(&Table, &str, Range<usize>) -> Result<Vec<Feature>> = Table::rows;
fn table_features(this: &Table, filter: &str, fields: &[usize]) -> Result<impl Iterator<Item = Result<Feature>>> {
    Table::features(this, filter, fields)
}
const _: fn(&Path) -> Result<Vec<String>> = Table::names_in;
const _: fn(&Layer) -> Result<Table> = Table::open;
const _: fn(&Table) -> bool = Table::has_points;
const _: fn(&Table) -> bool = Table::has_lines;
const _: fn(&Table) -> bool = Table::has_polygons;
const _: fn(&Table, &str) -> Option<usize> = Table::field;
implements!(Table: Send, Sync);

const _: [&str; 12] = VECTOR_EXTENSIONS;

const _: fn(f64, String) -> VoidHint = |value, why| VoidHint { value, why };
implements!(VoidHint: Clone, Debug, PartialEq, Send, Sync);

const _: fn(&Path, &str) -> Result<Option<PathBuf>> = find_swatch;

const _: fn(&Path, &[&str]) -> bool = has_extension;

const _: fn(&Path) -> bool = is_url;

const _: fn(&Path) -> bool = is_web_map;

const _: fn(&[PathBuf]) -> Vec<Layer> = layers_in;

const _: fn(&Path, usize) -> Result<Vec<[f32; 3]>> = read_swatch;
