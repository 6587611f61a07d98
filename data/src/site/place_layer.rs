//! Adds vector layers and 3D models to a site whose terrain is already set up.

use std::sync::Arc;

use glam::DVec2;

use super::{OpenLayer, PlacedModel, Site, extent_warnings};
use crate::pyramid::Cache;
use crate::scene::{Layer, Symbol};
use crate::source::{Model, Source, Table};
use crate::space::{Crs, MapTransform, Rect};
use crate::vector::{FeatureSource, ModelSymbol, ResolvedStyle, StyledFeatures, VectorKind, VectorLayer};
use crate::{Error, Result};

impl Site {
    /// Adds a vector or model layer to the site, and ignores other layers. Unchanged data is shared with `previous`.
    pub(super) fn place_layer(&mut self, open: &mut OpenLayer, cache: &Cache, previous: Option<&Self>) -> Result<()> {
        let (features, style) = match open.source.clone() {
            Ok(Source::Table(table)) => self.place_table(table, open)?,
            Ok(Source::Model(model)) if !model.is_empty() => {
                let placed = PlacedModel::new(model, open, self, previous.and_then(|site| site.model(open.layer.id)))?;
                let linework = placed.linework(&open.layer, self);
                self.models.push(placed);
                let Some(features) = linework else { return Ok(()) };
                (features, ResolvedStyle::for_drawing(&open.layer))
            }
            _ => return Ok(()),
        };
        let previous_layer = previous.and_then(|site| site.vector_layer(open.layer.id));
        let symbol =
            (style.symbol == Symbol::Model).then(|| load_model_symbol(&open.layer, previous_layer)).transpose()?;
        let vectors = StyledFeatures::new(features, style, &self.heights, cache);
        let unchanged = previous_layer.map(|layer| layer.vectors.clone()).filter(|existing| existing.id == vectors.id);
        self.vectors.push(VectorLayer::new(&open.layer, unchanged.unwrap_or_else(|| Arc::new(vectors)), symbol));
        Ok(())
    }

    /// Resolves a table's CRS and style. A table with no CRS gets the base DEM's, unless it overlaps the terrain only
    /// when read as WGS 84.
    fn place_table(&self, table: Arc<Table>, open: &mut OpenLayer) -> Result<(FeatureSource, ResolvedStyle)> {
        let coords_for =
            |crs: &Crs| MapTransform::new(&self.frame, crs).map_err(|error| Error::file(&table.path, error));
        let mut coords = coords_for(table.crs.as_ref().unwrap_or(&self.frame.map_crs))?;
        if table.crs.is_none() && !table.extent.is_empty() {
            let wgs84 =
                coords_for(&Crs::parse("EPSG:4326")?).ok().filter(|wgs84| self.overlaps_terrain(wgs84, table.extent));
            let wgs84 = wgs84.filter(|_| !self.overlaps_terrain(&coords, table.extent));
            let assumed = if wgs84.is_some() { "longitude and latitude (WGS 84)" } else { "the ground's" };
            coords = wgs84.unwrap_or(coords);
            let key = open.layer.key();
            open.findings.warnings.push(format!(
                "it states no coordinate system that fits it, so {assumed} was taken; if wrong, set {key}.crs"
            ));
        }
        if !table.extent.is_empty() && !self.overlaps_terrain(&coords, table.extent) {
            extent_warnings::warn_outside_terrain(open, &self.frame, self.extent(), &coords.crs, table.extent);
        }
        let style = ResolvedStyle::for_table(&open.layer, &table, self.frame.true_north)?;
        open.findings.notes.extend(style.symbol_note(&table));
        let z_unit_m = table.vertical.z_unit_m(&open.layer, &coords.crs);
        Ok((FeatureSource::from_table(table, coords, z_unit_m, self.extent()), style))
    }

    /// Whether a rectangle in the CRS of `coords` overlaps the terrain.
    pub(super) fn overlaps_terrain(&self, coords: &MapTransform, in_map: Rect) -> bool {
        let terrain = Rect::bounding(self.extent().ring(8).into_iter().map(|point| coords.to_map(point)));
        // Longitudes can differ by a whole turn.
        let mut turns = if coords.is_geographic { -1..=1 } else { 0..=0 };
        let overlaps_after = |turn: i32| {
            let shift = DVec2::X * 360.0 * f64::from(turn);
            !Rect { min: terrain.min + shift, max: terrain.max + shift }.intersection(in_map).is_empty()
        };
        // A flat map of the world always counts as overlapping, because its edges may not exist in the other CRS.
        !self.frame.is_true_to_scale || turns.any(overlaps_after)
    }
}

/// Loads the 3D model that a layer uses as its point symbol, or reuses the one from `previous` if the path is the same.
fn load_model_symbol(layer: &Layer, previous: Option<&VectorLayer>) -> Result<ModelSymbol> {
    let to_error =
        |cause: &dyn std::fmt::Display| Error::file(&layer.path, format!("its model cannot be drawn: {cause}"));
    let path = layer.style.model.clone().ok_or_else(|| to_error(&format!("set {}.model to its file", layer.key())))?;
    let existing = previous.iter().flat_map(|layer| &layer.pyramids).find_map(|pyramid| match &pyramid.kind {
        VectorKind::Solids { symbol: Some(symbol), .. } if symbol.model.path == path => Some(symbol.clone()),
        _ => None,
    });
    if let Some(symbol) = existing {
        return Ok(symbol);
    }
    let model = Model::open(&Layer { path: path.clone(), ..Layer::default() }).map_err(|error| to_error(&error))?;
    ModelSymbol::new(Arc::new(model)).ok_or_else(|| to_error(&Error::file(&path, "it has no upright faces")))
}
