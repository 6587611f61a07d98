//! Lets another thread see how far a load has come, and show the terrain while a slow layer is still being opened.

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_core::{LayerId, Progress, Result};
use escarp_scene::LayerEntry;
use escarp_tiles::HeightBounds;
use parking_lot::Mutex;

use super::{ElevationStatus, LoadRequest, LoadedLayers, Site};
use crate::kinds::{OpenedData, may_be_dem};

/// A layer that has been opening for this long is not waited for.
const SLOW_LAYER_TIME: Duration = Duration::from_millis(200);

/// Shared between a load, which is given it by [`LoadRequest::with_monitor`], and whoever waits for that load.
#[derive(Default)]
pub struct LoadMonitor(Mutex<LoadState>);

#[derive(Default)]
struct LoadState {
    /// The layer that is being opened, and since when.
    current: Option<(LayerId, Instant)>,
    opened: Vec<(LayerEntry, OpenedData)>,
    /// How many layers were open when the last partial load began.
    partial_layer_count: usize,
    partial_site: Option<Arc<Site>>,
}

/// The layers that are ready while others are still being opened. Those others are left out of `loaded`.
#[non_exhaustive]
pub struct PartialLoad {
    pub loaded: LoadedLayers,
    pub height_range: Option<HeightBounds>,
    /// Whether the site's frame may differ from the document's.
    pub has_chosen_frame: bool,
}

impl LoadMonitor {
    /// The layer whose files are being opened.
    pub fn current_layer(&self) -> Option<LayerId> {
        self.0.lock().current.map(|(id, _)| id)
    }

    /// Waits until the monitored load is held up by a slow layer, after it has opened a DEM and some layer that the
    /// previous load lacks. Then loads the open layers alone. `request` is that of the monitored load. If that load is
    /// never held up, this waits until it is cancelled.
    pub fn wait_for_partial_load(&self, request: LoadRequest, progress: &Progress) -> Result<PartialLoad> {
        loop {
            progress.sleep(SLOW_LAYER_TIME / 4)?;
            let Some(opened) = self.take_newly_opened() else { continue };
            if let Some(partial) = load_opened(opened, request, progress)? {
                self.0.lock().partial_site.clone_from(&partial.loaded.site);
                return Ok(partial);
            }
        }
    }

    /// All the open layers, if the current one is slow and there are more of them than at the last call.
    fn take_newly_opened(&self) -> Option<Vec<(LayerEntry, OpenedData)>> {
        let mut state = self.0.lock();
        let (_, since) = state.current?;
        (since.elapsed() >= SLOW_LAYER_TIME && state.opened.len() > state.partial_layer_count).then(|| {
            state.partial_layer_count = state.opened.len();
            state.opened.clone()
        })
    }

    /// Runs `open`, and records it.
    pub(super) fn record<E>(
        &self,
        entry: &LayerEntry,
        open: impl FnOnce() -> Result<OpenedData, E>,
    ) -> Result<OpenedData, E> {
        self.0.lock().current = Some((entry.id, Instant::now()));
        let opened = open();
        let mut state = self.0.lock();
        state.current = None;
        state.opened.extend(opened.iter().map(|data| (entry.clone(), data.clone())));
        opened
    }

    /// The site of the last partial load. The whole load shares its pyramids, whose passes may have begun.
    pub(super) fn partial_site(&self) -> Option<Arc<Site>> {
        self.0.lock().partial_site.clone()
    }
}

/// `None` if the `opened` layers have no DEM, or add nothing to those of the previous load.
fn load_opened(
    opened: Vec<(LayerEntry, OpenedData)>,
    request: LoadRequest,
    progress: &Progress,
) -> Result<Option<PartialLoad>> {
    let was_loaded = |entry: &LayerEntry| {
        request
            .previous
            .and_then(|previous| previous.layer(entry.id))
            .is_some_and(|old| old.entry().has_same_source(entry))
    };
    if opened.iter().all(|(entry, _)| was_loaded(entry)) {
        return Ok(None);
    }
    let mut document = request.document.clone();
    let is_open = |entry: &LayerEntry| opened.iter().any(|(open_entry, _)| open_entry.id == entry.id);
    // The frame may have come from a DEM that is not open yet.
    let lacks_dem = document.layers.iter().any(|entry| may_be_dem(entry) && !is_open(entry));
    let has_chosen_frame = (request.may_choose_frame && !lacks_dem) || document.frame.is_none();
    document.layers.retain(is_open);
    let site = request.previous.and_then(|previous| previous.site.clone());
    let previous = LoadedLayers { layers: Vec::new(), site, cached_data: opened };
    let request =
        LoadRequest::new(&document, request.cache).with_previous(&previous).with_may_choose_frame(has_chosen_frame);
    let (mut loaded, height_range) = LoadedLayers::load_with_height_range(request, progress)?;
    // A layer may have failed only for lack of another, such as the DEM that fills its voids.
    loaded.layers.retain(|open_layer| open_layer.failure().is_none());
    let has_dem = loaded.site.as_ref().is_some_and(|site| site.heights_are != ElevationStatus::Absent);
    Ok(has_dem.then_some(PartialLoad { loaded, height_range, has_chosen_frame }))
}
