//! The input of an export: a snapshot of the scene, which later edits do not change, and its loaded layers.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use escarp_data::Error;
use escarp_data::analysis::{Analysis, AnalysisResult, overlay_items};
use escarp_data::export::{LegendEntry, legend_entries};
use escarp_data::pyramid::{Cache, Progress};
use escarp_data::scene::{Bookmark, Edit, ItemId, Scene};
use escarp_data::site::{LoadedLayers, Site};

#[derive(Clone)]
pub struct ExportInput {
    pub scene: Scene,
    pub loaded: Arc<LoadedLayers>,
    pub cache: Cache,
    /// The analysis results that are already computed. [`Self::prepare`] adds the missing ones.
    pub results: HashMap<ItemId, Arc<AnalysisResult>>,
}

/// What an export draws: the site with the analysis items overlaid, and the contents of the legend and the credits.
pub struct PreparedScene {
    pub site: Site,
    pub legend: Vec<LegendEntry>,
    pub credits: String,
}

impl ExportInput {
    pub fn site(&self) -> Result<&Arc<Site>, Error> {
        self.loaded.site.as_ref().ok_or(Error::NoElevation)
    }

    /// Restores a bookmark in the scene, and reloads the layers if the bookmark changes them.
    pub fn apply_bookmark(&mut self, bookmark: &Bookmark) -> Result<()> {
        bookmark.restore(&mut self.scene);
        if !self.loaded.is_current(&self.scene) {
            self.loaded = Arc::new(LoadedLayers::new(&self.scene, &self.cache, &self.loaded));
            self.scene.apply(Edit::SetFrame(Some(self.site()?.frame.clone())));
            self.results.clear();
        }
        Ok(())
    }

    /// Waits for the pyramids to be built, and runs the analysis of each visible item. Fails if any item or layer
    /// fails. `style_scale` is the number of image pixels per style pixel.
    pub(super) fn prepare(&mut self, style_scale: f64, progress: &Progress) -> Result<PreparedScene> {
        let site = self.site()?.clone();
        site.prepare()?;
        site.height_range()?;
        let Self { scene, loaded, results, .. } = self;
        let visible_items: Vec<_> = scene.items.iter().filter(|item| item.visible).collect();
        for &item in &visible_items {
            if let std::collections::hash_map::Entry::Vacant(entry) = results.entry(item.id) {
                let analysis = Analysis { item, scene, opened: loaded, progress };
                entry.insert(analysis.run_for_view().with_context(|| item.key())?.into());
            }
        }
        site.vectors.iter().try_for_each(|layer| layer.vectors.primitive_index().map(drop))?;
        let items: Vec<_> = visible_items.iter().map(|&item| (item, &*results[&item.id])).collect();
        let overlays: Vec<_> = items.iter().map(|&(item, result)| (item, Some(result))).collect();
        Ok(PreparedScene {
            legend: legend_entries(loaded, &site, &items, scene.view.units)?,
            site: overlay_items(&site, &overlays, scene.view.units, style_scale),
            credits: loaded.credits(),
        })
    }
}
