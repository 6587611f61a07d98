//! The served scene as one visitor sees it, with that visitor's switches applied. Visitors with the same switches share
//! one variant, and all variants share their files and pyramids. Everything here may read files, and so may block.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use escarp_core::{Error, Progress, Result};
use escarp_data::analysis::{Analysis, AnalysisResult, overlay_items};
use escarp_data::export::{LegendEntry, legend_entries};
use escarp_data::site::{LoadRequest, LoadedLayers, Site};
use escarp_data::vector::LegendSymbol;
use escarp_engine::resolve_orthographic_height;
use escarp_scene::{Document, ItemId, ViewState};
use escarp_tiles::{HeightBounds, SiteContent};
use parking_lot::Mutex;

use super::messages::{PageLegendEntry, ServerMessage};
use super::scene_summary::{item_switch_id, layer_switch_id, switches};
use crate::ServedScene;

/// Only this many variants are kept for later visitors.
const MAX_VARIANTS: usize = 16;
const MAX_LEGEND_ROWS: usize = 100;

type AnalysisResults = HashMap<ItemId, Arc<AnalysisResult>>;

pub struct VisibleScene {
    /// No two variants have the same number.
    pub number: u32,
    pub served: Arc<ServedScene>,
    pub document: Document,
    /// The served view.
    pub view: ViewState,
    pub loaded: Arc<LoadedLayers>,
    pub site: Arc<Site>,
    pub content: SiteContent,
    pub height_range: HeightBounds,
    pub results: AnalysisResults,
}

/// The variants of one snapshot of the served scene.
pub struct SceneVariants {
    pub served: Arc<ServedScene>,
    /// Is held while the items are analysed, so that only one visitor does that. It is true once they all have been.
    is_analysed: Mutex<bool>,
    cache: Mutex<VariantCache>,
}

struct VariantCache {
    results: AnalysisResults,
    /// Each variant with the ids of its hidden switches, oldest first.
    variants: VecDeque<(Vec<String>, Arc<VisibleScene>)>,
}

impl SceneVariants {
    pub fn new(served: Arc<ServedScene>) -> Self {
        let cache = VariantCache { results: served.input.results.clone(), variants: VecDeque::new() };
        Self { served, is_analysed: Mutex::new(false), cache: Mutex::new(cache) }
    }

    /// The scene without the `hidden` layers and items. An id that no switch has is ignored. An item whose analysis has
    /// not ended shows only its points and lines.
    pub fn showing(&self, hidden: &[String], progress: &Progress) -> Result<Arc<VisibleScene>> {
        let switches = switches(&self.served.input).into_iter().filter(|switch| !switch.is_fixed);
        let hidden: Vec<_> = switches.map(|switch| switch.id).filter(|id| hidden.contains(id)).collect();
        let mut cache = self.cache.lock();
        if let Some((_, scene)) = cache.variants.iter().find(|(cached, _)| *cached == hidden) {
            return Ok(scene.clone());
        }
        let scene = Arc::new(VisibleScene::load(self.served.clone(), &hidden, cache.results.clone(), progress)?);
        if cache.variants.len() == MAX_VARIANTS {
            cache.variants.pop_front();
        }
        cache.variants.push_back((hidden, scene.clone()));
        Ok(scene)
    }

    /// Runs the analyses that the snapshot came without, and passes each failure to `report`.
    pub fn analyse(&self, progress: &Progress, report: impl Fn(Error)) -> Result<()> {
        let mut is_analysed = self.is_analysed.lock();
        let input = &self.served.input;
        let mut results = input.results.clone();
        for item in input.document.items.iter().filter(|item| item.visible && !*is_analysed) {
            if let Entry::Vacant(missing) = results.entry(item.id) {
                let analysis = Analysis::new(item, &input.document, &input.loaded, progress);
                match analysis.with_units(input.view.units).run_for_view() {
                    Ok(result) => _ = missing.insert(result.into()),
                    Err(error) => report(error),
                }
                progress.check()?;
            }
        }
        if results.len() > input.results.len() {
            *self.cache.lock() = VariantCache { results, variants: VecDeque::new() };
        }
        *is_analysed = true;
        Ok(())
    }
}

impl VisibleScene {
    fn load(
        served: Arc<ServedScene>,
        hidden: &[String],
        results: AnalysisResults,
        progress: &Progress,
    ) -> Result<Self> {
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
        let input = &served.input;
        let mut document = Document::clone(&input.document);
        document.items.iter_mut().for_each(|item| item.visible &= !hidden.contains(&item_switch_id(item.id)));
        let loaded = if hidden
            .iter()
            .any(|id| input.loaded.layers.iter().any(|open| layer_switch_id(open.layer.id) == *id))
        {
            // The loaded layers can lag behind the document, and only they have switches.
            document.layers = input.loaded.layers.iter().map(|open| open.entry().clone()).collect();
            document.layers.iter_mut().for_each(|entry| entry.visible &= !hidden.contains(&layer_switch_id(entry.id)));
            let failures: Vec<_> = input.loaded.failures().cloned().collect();
            let request = LoadRequest::new(&document, &input.cache).with_previous(&input.loaded);
            LoadedLayers::load(request.with_known_failures(&failures).with_may_choose_frame(false), progress)?.into()
        } else {
            input.loaded.clone()
        };
        let site = loaded.site.clone().ok_or(Error::NoElevation)?;
        let mut view = input.view.clone();
        view.body_radius_m = site.frame.body_radius_m();
        resolve_orthographic_height(&mut view, &site, progress)?;
        let items: Vec<_> = document.items.iter().map(|item| (item, results.get(&item.id).map(Arc::as_ref))).collect();
        Ok(Self {
            number: NEXT_NUMBER.fetch_add(1, Relaxed),
            content: overlay_items(&site, &items, view.units, 1.0).content(),
            height_range: site.read_height_range(progress)?,
            served,
            document,
            view,
            loaded,
            site,
            results,
        })
    }

    /// The legend and the credits. This waits until the vector layers have been read.
    pub fn legend(&self, progress: &Progress) -> Result<ServerMessage> {
        self.site.vectors.iter().try_for_each(|layer| layer.vectors.primitive_index_with(progress).map(drop))?;
        let items = self.document.items.iter().filter(|item| item.visible);
        let items: Vec<_> = items.filter_map(|item| Some((item, &**self.results.get(&item.id)?))).collect();
        let for_page = |LegendEntry { title, sign, mut rows }| {
            rows.truncate(MAX_LEGEND_ROWS);
            let symbol = match sign {
                LegendSymbol::Fill => "fill",
                LegendSymbol::Line => "line",
                LegendSymbol::Dot => "dot",
            };
            PageLegendEntry { title, symbol, rows }
        };
        let entries = legend_entries(&self.loaded, &self.site, &items, self.view.units)?;
        Ok(ServerMessage::Legend {
            entries: entries.into_iter().map(for_page).collect(),
            credits: self.loaded.credits(),
            caveat: self.site.caveat(),
        })
    }
}
