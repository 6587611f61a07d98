//! The list of layer kinds, and finding the kind of a layer or a file.

use std::collections::BTreeSet;
use std::path::Path;

use escarp_core::location::{has_format, is_web_map};
use escarp_scene::{FieldSpec, Layer, LayerEntry, Role};

use super::LayerKind;
use super::landxml::LandXmlKind;
use super::model::ModelKind;
use super::raster::RasterKind;
use super::served::{PeerKind, ServedKind, is_served_vector_or_model};
use super::vector::{VectorLayerKind, has_table_extension};
use crate::driver;
use crate::source::TEXT_EXTENSIONS;
use crate::source::archive::ARCHIVE_EXTENSIONS;

/// The kinds whose layers store the kind's name. Add a new kind here. Where two accept a file, the first is used.
const EXPLICIT_KINDS: &[&dyn LayerKind] = &[
    &LandXmlKind,
    &ServedKind,
    &PeerKind,
    #[cfg(test)]
    &super::test_kind::PlatformKind,
];

/// The kinds that a layer's file and role imply, so that its `kind` field stays unset. A layer can therefore be
/// relinked from one of them to another, such as from contour lines to a GeoTIFF.
const INFERRED_KINDS: &[&dyn LayerKind] = &[&ModelKind, &VectorLayerKind, &RasterKind];

fn all_kinds() -> impl Iterator<Item = &'static dyn LayerKind> {
    EXPLICIT_KINDS.iter().chain(INFERRED_KINDS).copied()
}

/// The settings of the kind that has this name. Pass this function as [`KindFields`](escarp_scene::KindFields).
pub fn kind_fields(name: &str) -> Option<&'static [FieldSpec]> {
    all_kinds().find(|kind| kind.name() == name).map(|kind| kind.fields())
}

/// The file name extensions of every kind, of archives and of GDAL's drivers, in lower case and without the dot.
pub fn file_extensions() -> Vec<&'static str> {
    let of_kinds = all_kinds().flat_map(|kind| kind.extensions()).chain(&TEXT_EXTENSIONS).chain(&ARCHIVE_EXTENSIONS);
    let extensions: BTreeSet<_> =
        of_kinds.copied().chain(driver::gdal_extensions().iter().map(String::as_str)).collect();
    extensions.into_iter().collect()
}

pub(super) fn kind_names() -> Vec<&'static str> {
    all_kinds().map(|kind| kind.name()).collect()
}

/// The kinds to try for a layer, in order. There are none if the layer names a kind that this version does not have.
pub(crate) fn kinds_for(entry: &LayerEntry) -> impl Iterator<Item = &'static dyn LayerKind> {
    let is_candidate =
        |kind: &&dyn LayerKind| entry.kind.as_ref().map_or_else(|| kind.accepts(entry), |name| name == kind.name());
    let mut kinds: Vec<_> = all_kinds().filter(is_candidate).collect();
    kinds.sort_by_key(|kind| kind.name() == VectorLayerKind.name() && !has_table_extension(&entry.path));
    kinds.into_iter()
}

/// The kind that creates the layers for a file that has been unpacked. This may read the start of the file.
pub(super) fn kind_by_contents(path: &Path) -> &'static dyn LayerKind {
    let by_name = kind_for_file(path);
    let layer = Layer { path: path.to_owned(), ..Layer::default() };
    let by_contents = || INFERRED_KINDS.iter().copied().find(|kind| kind.recognises(&layer));
    if is_explicit(by_name) { by_name } else { by_contents().unwrap_or(by_name) }
}

/// The kind that creates the layers for a file. A file that no kind lists may be any of GDAL's many raster formats.
pub(super) fn kind_for_file(path: &Path) -> &'static dyn LayerKind {
    let layer = Layer { path: path.to_owned(), ..Layer::default() };
    let named = EXPLICIT_KINDS.iter().find(|kind| kind.accepts(&layer));
    let implied = || INFERRED_KINDS.iter().find(|kind| has_format(path, kind.extensions()));
    named.or_else(implied).copied().unwrap_or(&RasterKind)
}

/// Whether layers of this kind store its name.
pub(super) fn is_explicit(kind: &dyn LayerKind) -> bool {
    EXPLICIT_KINDS.iter().any(|named| named.name() == kind.name())
}

/// Whether a layer might be a DEM, judged without opening its files.
pub(crate) fn may_be_dem(entry: &LayerEntry) -> bool {
    let is_raster = |kind: &dyn LayerKind| kind.name() == RasterKind.name();
    let mut kinds = kinds_for(entry).peekable();
    match entry.role {
        Some(role) => role == Role::Elevation,
        None if is_web_map(&entry.path) || is_served_vector_or_model(entry) => false,
        None => kinds.peek().is_none() || kinds.any(|kind| is_raster(kind) || is_explicit(kind)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_for(layer: Layer) -> Vec<&'static str> {
        kinds_for(&layer.into()).map(|kind| kind.name()).collect()
    }

    #[test]
    fn a_layer_that_names_no_kind_is_tried_as_each_kind_that_its_file_can_be() {
        let file = |path: &str| Layer::from_path(path.as_ref());
        assert_eq!(names_for(file("dem.tif")), ["raster"]);
        assert_eq!(names_for(file("unusual.ecw")), ["raster", "vector"]);
        assert_eq!(names_for(file("roads.geojson.gz")), ["vector"]);
        assert_eq!(names_for(file("roads.SHP")), ["vector"]);
        assert_eq!(names_for(file("hut.dxf")), ["model"]);
        assert_eq!(names_for(file("survey.txt")), ["vector", "raster"]);
        assert_eq!(names_for(file("site.gpkg")), ["vector", "raster"]);
        assert_eq!(names_for(Layer { table: Some("roads".into()), ..file("site.gpkg") }), ["vector"]);
        assert_eq!(names_for(Layer { variable: Some("dem".into()), ..file("site.gpkg") }), ["raster"]);
        assert_eq!(names_for(Layer { role: Some(Role::Vector), ..file("roads.tab") }), ["vector"]);
    }

    #[test]
    fn no_two_kinds_have_the_same_name() {
        let names = kind_names();
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }
}
