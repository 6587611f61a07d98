//! The sets that the layers of the shared document name.
//!
//! It is read from the replica, and not from the session. So a peer passes a new layer on as soon as it has passed its
//! description on, and stops as soon as the layer is removed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use escarp_data::share::peers::{ListedSet, SetId, listed_sets};

use crate::network::Node;

pub(super) type ListedSets = BTreeMap<SetId, Arc<ListedSet>>;

#[derive(Default)]
pub(super) struct Listing {
    /// How many of the replica's edits it includes.
    edit_count: usize,
    /// The sets of each description, by its hash.
    parsed: HashMap<blake3::Hash, Vec<Arc<ListedSet>>>,
    sets: Arc<ListedSets>,
}

impl Node {
    /// The `Arc` stays the same until a description changes. This may block.
    pub(super) fn listed_sets(&self) -> Arc<ListedSets> {
        let mut listing = self.content.listing.lock();
        let replica = self.replica.lock();
        if std::mem::replace(&mut listing.edit_count, replica.edits().len()) != replica.edits().len() {
            let descriptions = replica.layer_descriptions();
            drop(replica);
            listing.update(&descriptions, &self.keys.content_name());
        }
        listing.sets.clone()
    }
}

impl Listing {
    fn update(&mut self, descriptions: &[String], scene_name: &str) {
        let parse = |text: &String| {
            let hash = blake3::hash(text.as_bytes());
            let sets = || listed_sets(text, scene_name).into_iter().map(Arc::new).collect();
            (hash, self.parsed.get(&hash).cloned().unwrap_or_else(sets))
        };
        let parsed: HashMap<_, _> = descriptions.iter().map(parse).collect();
        if parsed.len() != self.parsed.len() || parsed.keys().any(|hash| !self.parsed.contains_key(hash)) {
            self.sets = Arc::new(parsed.values().flatten().map(|set| (set.id, set.clone())).collect());
            self.parsed = parsed;
        }
    }
}
