//! Chooses and loads the layers that are offered.
//!
//! They are loaded as the others would load them, and not as the user's own view has them. So what is private or
//! overridden cannot reach the blended terrain. A hidden layer is offered as if it were shown, so that anyone can show it.

use std::collections::HashSet;

use escarp_core::{LayerId, Progress, Result};
use escarp_scene::{Document, FrameDefinition, LayerEntry, Role};

use crate::cache::Cache;
use crate::site::{LoadRequest, LoadedLayers};

/// What to offer.
#[derive(Clone)]
#[non_exhaustive]
pub struct OfferRequest {
    /// The scene's frame, the user's shared layers, and the DEMs of the others.
    pub(super) document: Document,
    own_layers: HashSet<LayerId>,
    /// Whether the terrain may be made from the others' DEMs too, which must then be fetched.
    pub may_fetch: bool,
}

impl OfferRequest {
    /// `layers` are those that the user has, with the user's own paths.
    pub fn new(frame: Option<FrameDefinition>, layers: &[LayerEntry], is_own: impl Fn(&LayerEntry) -> bool) -> Self {
        let is_needed =
            |entry: &&LayerEntry| !entry.is_private && (is_own(entry) || entry.role == Some(Role::Elevation));
        let mut document = Document::default();
        document.frame = frame;
        document.layers = layers.iter().filter(is_needed).cloned().collect();
        let own_layers = document.layers.iter().filter(|entry| is_own(entry)).map(|entry| entry.id).collect();
        Self { document, own_layers, may_fetch: true }
    }

    /// The layers that are to be offered.
    pub fn own_layers(&self) -> &HashSet<LayerId> {
        &self.own_layers
    }

    /// Loads the layers, with all but the DEMs shown. Which DEMs are shown decides the terrain.
    pub(super) fn load(&self, previous: &LoadedLayers, cache: &Cache, progress: &Progress) -> Result<LoadedLayers> {
        let load = |document: &Document, previous: &LoadedLayers| {
            let request = LoadRequest::new(document, cache).with_previous(previous).with_may_choose_frame(false);
            LoadedLayers::load(request, progress)
        };
        let loaded = load(&self.document, previous)?;
        let shows_dem = loaded.layers.iter().any(|open_layer| open_layer.dem().is_some() && open_layer.is_shown());
        let mut document = self.document.clone();
        for (entry, open_layer) in document.layers.iter_mut().zip(&loaded.layers) {
            entry.visible |= open_layer.dem().is_none() || !shows_dem;
        }
        if document.layers == self.document.layers { Ok(loaded) } else { load(&document, &loaded) }
    }
}

impl PartialEq for OfferRequest {
    fn eq(&self, other: &Self) -> bool {
        let Self { document, own_layers, may_fetch } = self;
        document.has_same_content(&other.document) && *own_layers == other.own_layers && *may_fetch == other.may_fetch
    }
}
