//! Moves the content of layers between peers, as the progressive pieces that a server would send.
//!
//! | Module | Job |
//! |---|---|
//! | `sync` | Describes the user's own layers in the document, and retries those of others |
//! | `listing` | The sets that the document names. No other set is served or passed on |
//! | `routes` | Whom to ask for a piece, and through whom |
//! | `fetching` | Asks one holder after another, for this machine's views and its copy |
//! | `answering` | Answers from the user's files, from what has been fetched, or by asking the next peer on the route |
//! | `copying` | Copies all the content while nothing else needs the link, so that the scene outlives its owners |

mod answering;
mod copying;
mod fetching;
mod listing;
mod messages;
mod routes;
mod sync;
#[cfg(test)]
mod tests;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use answering::AnsweringState;
pub(crate) use answering::answer_requests;
pub use copying::{CopyState, CopyStatus};
use escarp_core::Progress;
use escarp_data::share::peers::{Offers, PieceStore};
use fetching::Activity;
pub(crate) use fetching::ContentLink;
use listing::Listing;
use parking_lot::Mutex;
use routes::RouteTable;
use serde::{Deserialize, Serialize};
pub(crate) use sync::ContentSync;

use crate::PeerOptions;
use crate::network::Node;

/// A member record lists no more sets than this. A peer is still asked for the others.
const MAX_RECORD_SETS: usize = 1024;

/// What a peer's member record says about content.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ContentRecord {
    /// Whether the peer fetches content for others.
    passes_on: bool,
    /// The short ids of the sets that it owns, or has copied whole.
    whole_sets: Vec<u32>,
}

/// The part of a [`Node`] that is about content.
pub(crate) struct ContentState {
    takes_content: AtomicBool,
    keeps_copy: AtomicBool,
    /// Set at the first poll, when the session's cache is known.
    store: OnceLock<Arc<PieceStore>>,
    offers: Mutex<Arc<Offers>>,
    listing: Mutex<Listing>,
    routes: Mutex<RouteTable>,
    answering: AnsweringState,
    /// The requests that some view waits for, here or on another peer.
    view_requests: Activity,
    copy_status: Mutex<CopyStatus>,
    /// The short ids of the sets that have been copied whole.
    copied_sets: Mutex<Vec<u32>>,
    /// Cancelled when the peer leaves.
    running: Progress,
}

impl ContentRecord {
    pub fn new(options: &PeerOptions) -> Self {
        Self { passes_on: options.takes_content && !options.is_brief, whole_sets: Vec::new() }
    }
}

impl ContentState {
    pub fn new(options: &PeerOptions) -> Self {
        Self {
            takes_content: options.takes_content.into(),
            keeps_copy: options.keeps_copy.into(),
            store: OnceLock::new(),
            offers: Mutex::default(),
            listing: Mutex::default(),
            routes: Mutex::default(),
            answering: AnsweringState::default(),
            view_requests: Activity::default(),
            copy_status: Mutex::default(),
            copied_sets: Mutex::default(),
            running: Progress::default(),
        }
    }

    fn takes_content(&self) -> bool {
        self.takes_content.load(Relaxed)
    }

    fn offers(&self) -> Arc<Offers> {
        self.offers.lock().clone()
    }
}

impl Node {
    /// Tells the others what this peer now holds.
    fn update_content_record(&self) {
        let content = &self.content;
        // The state is read under the roster's lock, so that two changes cannot be recorded in the wrong order.
        self.change_own_record(|record| {
            let own_sets: Vec<_> = content.offers().sets().map(|id| id.short()).collect();
            record.content.whole_sets = [own_sets, content.copied_sets.lock().clone()].concat();
            record.content.whole_sets.truncate(MAX_RECORD_SETS);
            record.content.passes_on = content.takes_content() && !self.options.is_brief;
        });
    }
}
