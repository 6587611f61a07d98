//! Keeps one user's document and the shared document the same, apart from what is theirs alone.
//!
//! The user's changes are found by comparing their document with the one last given to them. So edits, undo and redo
//! all reach the replica in one way, and the editor needs no hooks.
//!
//! | In the user's document | In the shared one |
//! |---|---|
//! | A private layer or item | Nothing |
//! | An own layer, with its path | Its shared settings, and a description of its content |
//! | Another's layer, of the kind `peer` | The same |

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use escarp_core::LayerId;
use escarp_data::share::peers::{PEER_KIND, peer_layer};
use escarp_scene::{Document, EditRights, LayerEntry, Target, Transaction};
use toml::Table;

use crate::PeerError;
use crate::replica::Replica;

/// Where the layers of others come from.
pub(crate) struct PeerLayerSource {
    /// The path that each such layer has. It names this peer, and no file.
    pub path: PathBuf,
    /// An invitation to view, through which a saved copy of the scene can fetch them.
    pub invitation: String,
}

pub(crate) struct DocumentSync {
    source: PeerLayerSource,
    /// The user's document as it was after the last exchange.
    base: Document,
    /// How many of the replica's edits `base` includes.
    edit_count: usize,
    /// The user's own layers that someone else has removed, and may restore with an undo.
    removed_own_layers: HashMap<LayerId, LayerEntry>,
    removed_entries: Arc<HashMap<Target, String>>,
}

impl DocumentSync {
    /// `base` is the user's document from an earlier run, whose changes the replica already has.
    pub fn new(source: PeerLayerSource, base: Document) -> Self {
        Self { source, base, edit_count: 0, removed_own_layers: HashMap::new(), removed_entries: Arc::default() }
    }

    pub fn base(&self) -> &Document {
        &self.base
    }

    /// The user's document as it is stored. It also has their layers that others have removed, so that their paths
    /// outlast a restart. The first [`Self::receive`] takes those out again.
    pub fn document_to_store(&self) -> Document {
        let mut document = self.base.clone();
        document
            .layers
            .extend(self.removed_own_layers.values().filter(|entry| self.base.layer(entry.id).is_none()).cloned());
        document
    }

    /// The part of the user's rights that follows from the document.
    pub fn rights(&self) -> EditRights {
        let mut rights = EditRights::default();
        rights.layers_of_others =
            self.base.layers.iter().filter(|entry| self.is_of_another(entry)).map(|entry| entry.id).collect();
        rights.scene_location = self.source.path.parent().map(PathBuf::from).unwrap_or_default();
        rights.removed_entries = self.removed_entries.clone();
        rights
    }

    /// How many of the scene's edits the user's document includes.
    pub fn edit_count(&self) -> usize {
        self.edit_count
    }

    /// Whether a layer of the user's document has its file on another machine.
    pub fn is_of_another(&self, entry: &LayerEntry) -> bool {
        entry.kind.as_deref() == Some(PEER_KIND) && entry.path == self.source.path
    }

    /// Gives the replica the user's changes. Those that it refuses are taken back by the next [`Self::receive`].
    pub fn send(&mut self, document: &Document, replica: &mut Replica) -> Result<(), PeerError> {
        if self.base.has_same_content(document) {
            return Ok(());
        }
        let changes = Transaction::between(&without_private(&self.base), &without_private(document))?;
        self.base = document.clone();
        let outcome = replica.commit(&changes);
        if outcome.is_err() {
            self.edit_count = 0;
        }
        outcome
    }

    /// The user's document with all of the replica's edits. `None` if it already has them.
    pub fn receive(&mut self, replica: &Replica) -> Option<Document> {
        if std::mem::replace(&mut self.edit_count, replica.edits().len()) == replica.edits().len() {
            return None;
        }
        self.removed_entries = Arc::new(replica.removed_entries());
        let mut merged = replica.document();
        merged.layers = self.local_layers(std::mem::take(&mut merged.layers), replica);
        merged.layers = with_private(merged.layers, &self.base.layers, |entry| (entry.id.0, entry.is_private));
        merged.items = with_private(merged.items, &self.base.items, |item| (item.id.0, item.is_private));
        // A frame whose CRS names a file is not taken from the replica, so its writer keeps their own.
        merged.frame = merged.frame.or_else(|| self.base.frame.clone().filter(|own| !own.is_self_contained()));
        merged.look.materials = self.base.look.materials.clone();
        let has_changed = !merged.has_same_content(&self.base);
        self.base = merged;
        has_changed.then(|| self.base.clone())
    }

    /// Gives each shared layer its source on this machine. One whose owner has not described it yet is left out.
    fn local_layers(&mut self, shared: Vec<LayerEntry>, replica: &Replica) -> Vec<LayerEntry> {
        let own = self.base.layers.iter().filter(|entry| !entry.is_private && !self.is_of_another(entry));
        let own: Vec<_> = own.map(|entry| (entry.id, entry.clone())).collect();
        let mut own: HashMap<_, _> = self.removed_own_layers.drain().chain(own).collect();
        let to_local = |entry: LayerEntry| match own.remove(&entry.id) {
            Some(own_entry) => Some(with_shared_settings(&own_entry, &entry).unwrap_or(own_entry)),
            None => {
                let description = replica.layer_description(entry.id)?;
                Some(peer_layer(entry, description, &self.source.path, &self.source.invitation))
            }
        };
        let layers = shared.into_iter().filter_map(to_local).collect();
        self.removed_own_layers = own;
        layers
    }
}

fn without_private(document: &Document) -> Document {
    let mut shared = document.clone();
    shared.layers.retain(|entry| !entry.is_private);
    shared.items.retain(|item| !item.is_private);
    shared
}

fn with_shared_settings(own: &LayerEntry, shared: &LayerEntry) -> Option<LayerEntry> {
    let is_shared = |(key, _): &(String, _)| Target::Layer(own.id).shares_field(key);
    let own_fields = Table::try_from(own).ok()?.into_iter().filter(|field| !is_shared(field));
    let shared_fields = Table::try_from(shared).ok()?.into_iter().filter(is_shared);
    LayerEntry::try_from(own_fields.chain(shared_fields).collect::<Table>()).ok()
}

/// Adds the private entries of `old` to a shared list, each after the nearest earlier entry that the list still has.
/// `describe` gives an entry's id, and whether it is private.
fn with_private<E: Clone>(mut shared: Vec<E>, old: &[E], describe: impl Fn(&E) -> (u32, bool)) -> Vec<E> {
    let private_ids: HashSet<_> =
        old.iter().map(&describe).filter(|&(_, is_private)| is_private).map(|(id, _)| id).collect();
    // A peer's undo can restore an entry that the user has since made private.
    shared.retain(|entry| !private_ids.contains(&describe(entry).0));
    let shared_ids: HashSet<_> = shared.iter().map(|entry| describe(entry).0).collect();
    let mut followers = HashMap::<Option<u32>, Vec<E>>::new();
    let mut previous = None;
    for entry in old {
        match describe(entry) {
            (_, true) => followers.entry(previous).or_default().push(entry.clone()),
            (id, false) if shared_ids.contains(&id) => previous = Some(id),
            _ => {}
        }
    }
    let mut list = followers.remove(&None).unwrap_or_default();
    for entry in shared {
        let id = describe(&entry).0;
        list.push(entry);
        list.extend(followers.remove(&Some(id)).unwrap_or_default());
    }
    list
}
