//! Tests of real peers on the loopback, each with a session of its own.

mod convergence;
mod editing;
mod membership;
mod restarting;

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_core::Progress;
use escarp_data::pyramid::Cache;
use escarp_engine::{OpenedProject, Session};
use escarp_scene::{Document, Draft, Item, ItemId, Tool};
use glam::DVec2;
use tempfile::TempDir;

use crate::{Access, Invitation, Peer, PeerOptions};

/// Long enough for a slow and busy machine. A test that passes never waits for it.
const TIMEOUT: Duration = Duration::from_secs(90);

/// The name and the disk of a pretended machine. They outlive a peer, so that it can restart.
#[derive(Clone)]
pub(crate) struct TestMachine {
    pub options: PeerOptions,
    pub folder: Arc<TempDir>,
}

pub(crate) struct TestPeer {
    pub peer: Peer,
    pub session: Session,
    pub machine: TestMachine,
}

impl TestMachine {
    pub fn new(name: &str) -> Self {
        let folder = Arc::new(tempfile::tempdir().unwrap());
        let options = PeerOptions {
            name: name.into(),
            listen: Some(([127, 0, 0, 1], 0).into()),
            store_folder: Some(folder.path().join("shared")),
            ..PeerOptions::default()
        };
        Self { options, folder }
    }

    pub fn cache(&self) -> Cache {
        Cache::at(self.folder.path().join("cache"))
    }

    pub fn share(self, opened: OpenedProject) -> TestPeer {
        let mut session = Session::new(opened, self.cache());
        let peer = Peer::share(&mut session, "Test", self.options.clone()).unwrap();
        TestPeer { peer, session, machine: self }
    }

    pub fn join(self, invitations: &[Invitation]) -> TestPeer {
        let mut peer = Peer::join(invitations, self.options.clone(), &Progress::default()).unwrap();
        let mut session = Session::new(peer.project(), self.cache());
        peer.poll(&mut session);
        TestPeer { peer, session, machine: self }
    }
}

impl TestPeer {
    /// Shares an empty scene.
    pub fn share(name: &str) -> Self {
        TestMachine::new(name).share(OpenedProject::default())
    }

    pub fn join(name: &str, inviter: &Self, access: Access) -> Self {
        TestMachine::new(name).join(&[inviter.invitation(access)])
    }

    pub fn invitation(&self, access: Access) -> Invitation {
        self.peer.invitation(access).unwrap()
    }

    pub fn poll(&mut self) {
        self.peer.poll(&mut self.session);
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut Draft)) {
        self.session.edit(edit).unwrap();
        self.poll();
    }

    pub fn add_point(&mut self, name: &str) -> ItemId {
        let mut id = ItemId::default();
        self.edit(|draft| id = draft.add_item(point(name)));
        id
    }

    /// What this user sees.
    pub fn document(&self) -> &Document {
        self.session.document()
    }

    pub fn item_names(&self) -> Vec<&str> {
        self.document().items.iter().map(|item| item.name.as_str()).collect()
    }

    /// Leaves the scene.
    pub fn stop(self) -> TestMachine {
        self.machine
    }
}

pub(crate) fn point(name: &str) -> Item {
    let mut item = Item::new(Tool::Point, vec![DVec2::ONE]);
    item.name = name.into();
    item
}

/// Polls the peers until the condition holds for them.
#[track_caller]
pub(crate) fn wait_until(peers: &mut [&mut TestPeer], is_done: impl Fn(&[&mut TestPeer]) -> bool) {
    let started_at = Instant::now();
    loop {
        peers.iter_mut().for_each(|peer| peer.poll());
        if is_done(peers) {
            return;
        }
        assert!(started_at.elapsed() < TIMEOUT, "the peers did not get there");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Polls the peers until all of them have the same edits in their sessions.
#[track_caller]
pub(crate) fn settle(peers: &mut [&mut TestPeer]) {
    let counts = |peer: &TestPeer| peer.peer.node.replica.lock().counts().clone();
    wait_until(peers, |peers| peers.iter().all(|peer| counts(peer) == counts(peers[0])));
    peers.iter_mut().for_each(|peer| peer.poll());
}
