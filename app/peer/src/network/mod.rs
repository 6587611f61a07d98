//! A peer's connections, and the state that their tasks share with its [`Peer`](crate::Peer).
//!
//! Each link has a task of its own, which sends whatever its other end lacks as fast as that end takes it. Nothing is
//! queued for a link, so a slow one holds back nobody else, and costs no memory.

mod control;
mod dialing;
mod endpoint;
mod link;
mod member;
mod one_way;
mod plain_udp;
mod roster;
mod storing;
#[cfg(test)]
pub(crate) mod tests;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

pub(crate) use dialing::DialState;
pub(crate) use endpoint::{BoundEndpoint, bind, listen_error, own_addresses, start_runtime};
use escarp_core::{Diagnostic, Wake, no_wake};
use iroh::{Endpoint, EndpointAddr, EndpointId};
pub(crate) use link::Link;
pub(crate) use member::{MAX_LOCKS, Member, MemberRecord};
pub(crate) use one_way::StreamKind;
use parking_lot::Mutex;
pub(crate) use roster::Roster;
pub(crate) use storing::PeerFiles;
use tokio::sync::watch;
pub(crate) use wire::{LinkError, MessageReader, ReadRateLimit, send_message};

use crate::PeerOptions;
use crate::content::ContentState;
use crate::keys::SceneKeys;
use crate::replica::Replica;
use crate::transients::{self, SharedTransients};
use crate::wall::WallMailbox;

/// Problems past this many are dropped until the user has been told of the others.
const MAX_PROBLEMS: usize = 16;

/// The state of one peer that its tasks share. No lock is held across an await.
pub(crate) struct Node {
    pub keys: SceneKeys,
    pub options: PeerOptions,
    pub endpoint: Endpoint,
    /// Where this peer can be reached.
    pub address: EndpointAddr,
    pub replica: Mutex<Replica>,
    pub roster: Mutex<Roster>,
    pub dialing: Mutex<DialState>,
    pub transients: SharedTransients,
    pub wall: WallMailbox,
    pub content: ContentState,
    /// The oldest first. Two peers that dial each other at once have two.
    links: Mutex<Vec<Arc<Link>>>,
    /// `None` if the peer keeps nothing between runs.
    pub files: Option<PeerFiles>,
    /// How many of the replica's edits would survive a crash. Only those are acknowledged.
    stored_count: AtomicUsize,
    /// Signalled when the replica, the roster, the links or the stored count have changed.
    changes: watch::Sender<()>,
    wake: Mutex<Wake>,
    problems: Mutex<Vec<Diagnostic>>,
}

impl Node {
    /// Starts accepting connections and storing edits. Call this within the runtime.
    pub fn start(
        keys: SceneKeys,
        options: PeerOptions,
        bound: BoundEndpoint,
        replica: Replica,
        files: Option<PeerFiles>,
    ) -> Arc<Self> {
        let address = endpoint::address_of(&bound, &options);
        let endpoint = bound.endpoint;
        let own_record = MemberRecord::new(&keys, &options, &address);
        let node = Arc::new(Self {
            roster: Mutex::new(Roster::new(keys.clone(), endpoint.secret_key().clone(), own_record)),
            stored_count: AtomicUsize::new(replica.edits().len()),
            replica: Mutex::new(replica),
            dialing: Mutex::default(),
            transients: SharedTransients::new(keys.scene_id, endpoint.secret_key().clone()),
            content: ContentState::new(&options),
            links: Mutex::default(),
            wall: WallMailbox::default(),
            files,
            changes: watch::Sender::new(()),
            wake: Mutex::new(no_wake()),
            problems: Mutex::default(),
            keys,
            options,
            endpoint,
            address,
        });
        tokio::spawn(storing::store_changes(node.clone()));
        tokio::spawn(transients::follow_roster(node.clone()));
        if !node.options.is_brief {
            tokio::spawn(link::accept_links(node.clone()));
            tokio::spawn(dialing::reconnect_lost_members(node.clone()));
        }
        node
    }

    pub fn id(&self) -> EndpointId {
        self.address.id
    }

    pub fn links(&self) -> Vec<Arc<Link>> {
        self.links.lock().clone()
    }

    /// The newest link to a neighbour.
    pub fn link_to(&self, id: EndpointId) -> Option<Arc<Link>> {
        self.links.lock().iter().rfind(|link| link.remote_id == id).cloned()
    }

    /// Changes the member record that the others have of this peer.
    pub fn change_own_record(&self, change: impl FnOnce(&mut MemberRecord)) {
        if self.roster.lock().change_own(change) {
            self.announce_change();
        }
    }

    /// Wakes the links' tasks and the peer's owner.
    pub fn announce_change(&self) {
        self.changes.send_replace(());
        self.wake_owner();
    }

    pub fn watch_changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn set_wake(&self, wake: Wake) {
        *self.wake.lock() = wake;
    }

    /// Makes the owner of the [`Peer`](crate::Peer) poll it.
    pub fn wake_owner(&self) {
        let wake = self.wake.lock().clone();
        wake();
    }

    pub fn report(&self, problem: impl Into<Diagnostic>) {
        let (problem, mut problems) = (problem.into(), self.problems.lock());
        if problems.len() < MAX_PROBLEMS && !problems.contains(&problem) {
            problems.push(problem);
        }
        drop(problems);
        self.wake_owner();
    }

    pub fn take_problems(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.problems.lock())
    }

    fn change_links(&self, change: impl FnOnce(&mut Vec<Arc<Link>>)) {
        change(&mut self.links.lock());
        // The links are read under the roster's lock, so that two changes cannot be recorded in the wrong order.
        self.roster
            .lock()
            .change_own(|record| record.neighbours = self.links().iter().map(|link| link.remote_id).collect());
        self.announce_change();
    }
}
