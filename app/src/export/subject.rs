//! What an export is of: a copy of the scene that later edits do not reach, with its files open.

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
    /// Those that are known already.
    pub outcomes: HashMap<ItemId, Arc<Outcome>>,
}

/// A subject that is ready to draw.
pub struct Set {
    pub site: Site,
    pub legend: Vec<Entry>,
    pub credits: String,
}

impl Subject {
    pub fn site(&self) -> Result<&Arc<Site>, Error> {
        self.opened.site.as_ref().ok_or(Error::NoElevation)
    }

    pub fn visit(&mut self, bookmark: &Bookmark) -> Result<()> {
        bookmark.restore(&mut self.scene);
        if !self.opened.is_current(&self.scene) {
            self.opened = Arc::new(Opened::new(&self.scene, &self.cache, &self.opened));
            self.scene.apply(Edit::SetFrame(Some(self.site()?.frame.clone())));
            self.outcomes.clear();
        }
        Ok(())
    }

    /// Waits for the pyramid pass, and works out each item that is shown. Fails if any item or layer does.
    pub(super) fn dress(&mut self, scale: f64, progress: &Progress) -> Result<Set> {
        let site = self.site()?.clone();
        site.prepare()?;
        site.survey()?;
        let Self { scene, opened, outcomes, .. } = self;
        let shown: Vec<_> = scene.items.iter().filter(|item| item.visible).collect();
        for &item in &shown {
            if let std::collections::hash_map::Entry::Vacant(unknown) = outcomes.entry(item.id) {
                unknown
                    .insert(Study { item, scene, opened, progress }.run_for_view().with_context(|| item.key())?.into());
            }
        }
        site.vectors.iter().try_for_each(|layer| layer.vectors.catalog().map(drop))?;
        let items: Vec<_> = shown.iter().map(|&item| (item, &*outcomes[&item.id])).collect();
        let worked: Vec<_> = items.iter().map(|&(item, outcome)| (item, Some(outcome))).collect();
        Ok(Set {
            legend: legend_of(opened, &site, &items, scene.view.units)?,
            site: dress(&site, &worked, scene.view.units, scale),
            credits: opened.credits(),
        })
    }
}
