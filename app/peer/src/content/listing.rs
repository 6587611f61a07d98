//! The sets that the layers of the shared document name.
//!
//! It is read from the replica, and not from the session. So a peer passes a new layer on as soon as it has passed its
//! description on, and stops as soon as the layer is removed.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use escarp_core::LayerId;
use escarp_data::share::peers::{ListedSet, SetId, listed_sets};
use parking_lot::MutexGuard;

use crate::network::Node;

const MAX_EARLIER_SETS: usize = 64;

pub(super) type ListedSets = BTreeMap<SetId, Arc<ListedSet>>;

#[derive(Default)]
pub(super) struct Listing {
    /// How many of the replica's edits it includes.
    edit_count: usize,
    /// The hash of each layer's description, and its sets.
    layers: HashMap<LayerId, (blake3::Hash, Vec<Arc<ListedSet>>)>,
    sets: Arc<ListedSets>,
    /// The pyramids that were named until the terrain changed, newest first. A command that has read the scene may
    /// still be using them. They are forgotten when any layer goes, because it may have been blended into them.
    earlier_sets: VecDeque<Arc<ListedSet>>,
}

impl Node {
    /// The sets that the document now names. This may block.
    pub(super) fn listed_sets(&self) -> Arc<ListedSets> {
        self.listing().sets.clone()
    }

    /// `None` if the set may be neither served nor passed on. This may block.
    pub(super) fn listed_set(&self, id: SetId) -> Option<Arc<ListedSet>> {
        let listing = self.listing();
        listing.sets.get(&id).or_else(|| listing.earlier_sets.iter().find(|set| set.id == id)).cloned()
    }

    fn listing(&self) -> MutexGuard<'_, Listing> {
        let mut listing = self.content.listing.lock();
        let replica = self.replica.lock();
        if std::mem::replace(&mut listing.edit_count, replica.edits().len()) != replica.edits().len() {
            let descriptions = replica.layer_descriptions();
            drop(replica);
            listing.update(&descriptions, &self.keys.content_name());
        }
        listing
    }
}

impl Listing {
    fn update(&mut self, descriptions: &[(LayerId, String)], scene_name: &str) {
        let parse = |(id, text): &(LayerId, String)| {
            let hash = blake3::hash(text.as_bytes());
            let known = self.layers.get(id).filter(|(known_hash, _)| *known_hash == hash).cloned();
            (*id, known.unwrap_or_else(|| (hash, listed_sets(text, scene_name).into_iter().map(Arc::new).collect())))
        };
        let layers: HashMap<_, _> = descriptions.iter().map(parse).collect();
        let sets: ListedSets = layers.values().flat_map(|(_, sets)| sets).map(|set| (set.id, set.clone())).collect();
        for replaced in self.sets.values().filter(|set| set.is_pyramid() && !sets.contains_key(&set.id)) {
            self.earlier_sets.push_front(replaced.clone());
        }
        let has_lost_layer = self.layers.keys().any(|id| !layers.contains_key(id));
        self.earlier_sets.truncate(if has_lost_layer { 0 } else { MAX_EARLIER_SETS });
        (self.layers, self.sets) = (layers, Arc::new(sets));
    }
}
