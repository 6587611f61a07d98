//! Setting tables and models onto a site's ground.

use std::sync::Arc;

use glam::DVec2;

use super::{OpenLayer, Site, SitedModel, misses};
use crate::pyramid::Cache;
use crate::scene::{Layer, Symbol};
use crate::source::{Model, Source, Table};
use crate::space::{Crs, MapCoords, Rect};
use crate::vector::{Features, Kind, ModelSymbol, Rules, VectorLayer, Vectors};
use crate::{Error, Result};

impl Site {
    pub(super) fn furnish(&mut self, open: &mut OpenLayer, cache: &Cache, earlier: Option<&Self>) -> Result<()> {
        let (features, rules) = match open.source.clone() {
            Ok(Source::Table(table)) => self.place_table(table, open)?,
            Ok(Source::Model(model)) if !model.is_empty() => {
                let sited = SitedModel::new(model, open, self, earlier.and_then(|site| site.model(open.layer.id)))?;
                let linework = sited.linework(&open.layer, self);
                self.models.push(sited);
                let Some(features) = linework else { return Ok(()) };
                (features, Rules::of_drawing(&open.layer))
            }
            _ => return Ok(()),
        };
        let before = earlier.and_then(|site| site.vector_layer(open.layer.id));
        let symbol = (rules.symbol == Symbol::Model).then(|| model_symbol(&open.layer, before)).transpose()?;
        let vectors = Vectors::new(features, rules, &self.heights, cache);
        let same = before.map(|layer| layer.vectors.clone()).filter(|known| known.id == vectors.id);
        self.vectors.push(VectorLayer::new(&open.layer, same.unwrap_or_else(|| Arc::new(vectors)), symbol));
        Ok(())
    }

    fn place_table(&self, table: Arc<Table>, open: &mut OpenLayer) -> Result<(Features, Rules)> {
        let coords = |crs: &Crs| MapCoords::new(&self.frame, crs).map_err(|error| Error::file(&table.path, error));
        let mut chosen = coords(table.crs.as_ref().unwrap_or(&self.frame.map_crs))?;
        if table.crs.is_none() && !table.extent.is_empty() {
            let degrees = coords(&Crs::parse("EPSG:4326")?).ok().filter(|it| self.meets(it, table.extent));
            let degrees = degrees.filter(|_| !self.meets(&chosen, table.extent));
            let taken = if degrees.is_some() { "longitude and latitude (WGS 84)" } else { "the ground's" };
            chosen = degrees.unwrap_or(chosen);
            let key = open.layer.key();
            open.findings.warnings.push(format!(
                "it states no coordinate system that fits it, so {taken} was taken; if wrong, set {key}.crs"
            ));
        }
        if !table.extent.is_empty() && !self.meets(&chosen, table.extent) {
            misses::warn(open, &self.frame, self.extent(), &chosen.crs, table.extent);
        }
        let rules = Rules::of_table(&open.layer, &table, self.frame.true_north)?;
        open.findings.notes.extend(rules.note(&table));
        let z_unit_m = table.vertical.z_unit_m(&open.layer, &chosen.crs);
        Ok((Features::of_table(table, chosen, z_unit_m, self.extent()), rules))
    }

    /// Whether a rectangle in some CRS meets the ground.
    pub(super) fn meets(&self, coords: &MapCoords, in_map: Rect) -> bool {
        let ground = self.extent().ring(8).into_iter().map(|point| coords.to_map(point));
        let (ground, turns) = (Rect::around(ground), if coords.is_geographic { -1..=1 } else { 0..=0 });
        let shifted = |by: DVec2| Rect { min: ground.min + by, max: ground.max + by };
        // A flat map of the world has edges that the other CRS may not reach.
        !self.frame.is_true_to_scale
            || turns
                .into_iter()
                .any(|turn| !shifted(DVec2::X * 360.0 * f64::from(turn)).intersection(in_map).is_empty())
    }
}

fn model_symbol(layer: &Layer, before: Option<&VectorLayer>) -> Result<ModelSymbol> {
    let fault = |cause: &dyn std::fmt::Display| Error::file(&layer.path, format!("its model cannot be drawn: {cause}"));
    let path = layer.style.model.clone().ok_or_else(|| fault(&format!("set {}.model to its file", layer.key())))?;
    let known = before.iter().flat_map(|layer| &layer.pyramids).find_map(|pyramid| match &pyramid.kind {
        Kind::Solids { symbol: Some(symbol), .. } if symbol.model.path == path => Some(symbol.clone()),
        _ => None,
    });
    if let Some(symbol) = known {
        return Ok(symbol);
    }
    let model = Model::open(&Layer { path: path.clone(), ..Layer::default() }).map_err(|error| fault(&error))?;
    ModelSymbol::new(Arc::new(model)).ok_or_else(|| fault(&Error::file(&path, "it has no upright faces")))
}
