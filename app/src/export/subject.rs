//! The input of an export: a snapshot of the scene, which later edits do not change, and its loaded layers.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use escarp_data::Error;
use escarp_data::analysis::{Outcome, Study, dress};
use escarp_data::export::{Entry, legend_of};
use escarp_data::pyramid::{Cache, Progress};
use escarp_data::scene::{Bookmark, Edit, ItemId, Scene};
use escarp_data::site::{Opened, Site};

#[derive(Clone)]
pub struct Subject {
    pub scene: Scene,
    pub opened: Arc<Opened>,
    pub cache: Cache,
    /// The analysis results that are already computed. [`Self::prepare`] adds the missing ones.
    pub outcomes: HashMap<ItemId, Arc<Outcome>>,
}

/// What an export draws: the site with the analysis items overlaid, and the contents of the legend and the credits.
pub struct Set {
    pub site: Site,
    pub legend: Vec<Entry>,
    pub credits: String,
}

impl Subject {
    pub fn site(&self) -> Result<&Arc<Site>, Error> {
        self.opened.site.as_ref().ok_or(Error::NoElevation)
    }

    /// Restores a bookmark in the scene, and reloads the layers if the bookmark changes them.
    pub fn visit(&mut self, bookmark: &Bookmark) -> Result<()> {
        bookmark.restore(&mut self.scene);
        if !self.opened.is_current(&self.scene) {
            self.opened = Arc::new(Opened::new(&self.scene, &self.cache, &self.opened));
            self.scene.apply(Edit::SetFrame(Some(self.site()?.frame.clone())));
            self.outcomes.clear();
        }
        Ok(())
    }

    /// Waits for the pyramids to be built, and runs the analysis of each visible item. Fails if any item or layer
    /// fails. `style_scale` is the number of image pixels per style pixel.
    pub(super) fn dress(&mut self, style_scale: f64, progress: &Progress) -> Result<Set> {
        let site = self.site()?.clone();
        site.prepare()?;
        site.survey()?;
        let Self { scene, opened: loaded, outcomes: results, .. } = self;
        let visible_items: Vec<_> = scene.items.iter().filter(|item| item.visible).collect();
        for &item in &visible_items {
            if let std::collections::hash_map::Entry::Vacant(entry) = results.entry(item.id) {
                let analysis = Study { item, scene, opened: loaded, progress };
                entry.insert(analysis.run_for_view().with_context(|| item.key())?.into());
            }
        }
        site.vectors.iter().try_for_each(|layer| layer.vectors.catalog().map(drop))?;
        let items: Vec<_> = visible_items.iter().map(|&item| (item, &*results[&item.id])).collect();
        let overlays: Vec<_> = items.iter().map(|&(item, result)| (item, Some(result))).collect();
        Ok(Set {
            legend: legend_of(loaded, &site, &items, scene.view.units)?,
            site: dress(&site, &overlays, scene.view.units, style_scale),
            credits: loaded.credits(),
        })
    }
}
