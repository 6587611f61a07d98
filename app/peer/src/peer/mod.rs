//! The [`Peer`]: one user's part in a shared scene.

mod document_sync;
mod people;
mod starting;
#[cfg(test)]
pub(crate) mod tests;
mod traffic;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use document_sync::{DocumentSync, PeerLayerSource};
use escarp_engine::{OpenedProject, Session};
use escarp_scene::{Author, Document, EditRights, Project, ViewState};
use iroh::Watcher;
pub use people::{Person, PersonId};
use tokio::runtime::Runtime;
pub use traffic::PeerTraffic;

use crate::content::ContentSync;
use crate::network::Node;
use crate::transients::OwnTransients;
use crate::{Access, Invitation};

/// How often the camera is stored while it moves.
const CAMERA_STORE_INTERVAL: Duration = Duration::from_secs(10);
/// How long a peer that leaves waits for another to confirm its last edits.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(3);
const CONFIRMATION_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long leaving waits to tell the neighbours.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// One user's part in a shared scene. Its owner calls [`Self::poll`] whenever the session wakes it, and after each edit.
///
/// Dropping a peer leaves the scene, which may take half a second.
pub struct Peer {
    pub(crate) node: Arc<Node>,
    runtime: Option<Runtime>,
    pub(crate) sync: DocumentSync,
    pub(crate) transients: OwnTransients,
    pub(crate) content: ContentSync,
    /// The user's view as of the last poll.
    view: ViewState,
    /// When the user's project was last handed over to be stored.
    stored_at: Option<Instant>,
    /// The [`Session::scene_number`] at the first poll.
    scene_number: Option<u64>,
    keeps_changes_private: bool,
    /// How many of its own edits this peer had made when it was last [acknowledged](Self::is_acknowledged).
    confirmed_count: u64,
}

impl Peer {
    /// The scene as a project, for a session to open after [`Self::join`].
    pub fn project(&self) -> OpenedProject {
        let mut opened = OpenedProject::new(self.project_with(self.sync.base().clone()));
        opened.rights = Some(self.rights());
        opened
    }

    /// Sends the session's new edits, and gives it those of the others. It does nothing until the session has the scene.
    pub fn poll(&mut self, session: &mut Session) {
        if session.rights().is_none() || self.is_replaced_in(session) {
            return;
        }
        if self.scene_number.replace(session.scene_number()).is_none() {
            self.node.set_wake(session.wake_callback());
        }
        let merged_counts = self.node.replica.lock().counts().clone();
        self.exchange_edits(session);
        if self.is_acknowledged() {
            self.confirmed_count = self.own_edit_count();
        }
        self.exchange_transients(session, &merged_counts);
        self.content.poll(session, &self.sync);
        self.choose_author(session);
        self.release_lost_locks();
        session.set_rights(Some(self.rights()));
        self.node.take_problems().into_iter().for_each(|problem| session.report(problem));
    }

    /// Whether the session has opened another scene since this one. The peer should then be dropped.
    pub fn is_replaced_in(&self, session: &Session) -> bool {
        self.scene_number.is_some_and(|number| number != session.scene_number())
    }

    /// Sends the last edits, and makes the session's scene an ordinary one again. Drop the peer afterwards.
    pub fn detach(&mut self, session: &mut Session) {
        if !self.is_replaced_in(session) {
            session.commit_preview();
            self.poll(session);
            session.set_peer_previews(Vec::new());
            session.set_peer_fleets(Vec::new());
            session.set_rights(None);
        }
    }

    /// Leaves the scene. This first blocks for up to 3 s, until a connected peer has stored the last edits.
    pub fn leave(self) {
        let start = Instant::now();
        while self.is_connected() && !self.is_acknowledged() && start.elapsed() < CONFIRMATION_TIMEOUT {
            std::thread::sleep(CONFIRMATION_POLL_INTERVAL);
        }
    }

    /// An invitation to join through this peer. `None` if this user has less access than that.
    pub fn invitation(&self, access: Access) -> Option<Invitation> {
        Some(Invitation { keys: self.node.keys.limited_to(access)?, peer: self.node.address.clone() })
    }

    /// What this user may do.
    pub fn access(&self) -> Access {
        self.node.keys.access()
    }

    /// The name of the project or the DEM that the scene began with.
    pub fn title(&self) -> String {
        self.node.replica.lock().title()
    }

    /// Whether any other peer is connected.
    pub fn is_connected(&self) -> bool {
        !self.node.links().is_empty()
    }

    /// Whether the relay answers. `None` if there is no relay.
    pub fn is_relay_connected(&self) -> Option<bool> {
        let is_connected = || self.node.endpoint.home_relay_status().get().iter().any(|relay| relay.is_connected());
        self.node.options.relay.is_some().then(is_connected)
    }

    /// Whether a connected peer has stored every edit that this one has sent since it started.
    pub fn is_acknowledged(&self) -> bool {
        let replica = self.node.replica.lock();
        let (writer, count) = (replica.writer(), replica.counts().of(replica.writer()));
        drop(replica);
        // A peer that is here for one command keeps nothing.
        let stays = |id| self.node.roster.lock().member(id).is_some_and(|member| !member.record.is_brief);
        count == 0
            || self
                .node
                .links()
                .iter()
                .any(|link| stays(link.remote_id) && link.remote_counts.lock().of(writer) >= count)
    }

    /// Whether an edit that this peer has made since it started was, at the last poll, still stored by no other.
    pub fn has_unconfirmed_edits(&self) -> bool {
        self.confirmed_count < self.own_edit_count()
    }

    fn own_edit_count(&self) -> u64 {
        let replica = self.node.replica.lock();
        replica.counts().of(replica.writer())
    }

    /// Whether the user's settings become overrides, and their new layers and items private.
    pub fn keeps_changes_private(&self) -> bool {
        self.keeps_changes_private
    }

    /// Takes effect at the next poll.
    pub fn set_keeps_changes_private(&mut self, keeps_changes_private: bool) {
        self.keeps_changes_private = keeps_changes_private;
    }

    fn exchange_edits(&mut self, session: &mut Session) {
        let (document, view) = (session.committed_document(), session.view());
        let is_camera_due = self.stored_at.is_none_or(|at| *view != self.view && at.elapsed() > CAMERA_STORE_INTERVAL);
        let must_store =
            is_camera_due || !view.has_same_settings(&self.view) || !document.has_same_content(self.sync.base());
        self.view = view.clone();
        let mut replica = self.node.replica.lock();
        let sent = self.sync.send(document, &mut replica);
        let merged = self.sync.receive(&replica);
        if must_store {
            self.store_project();
            self.stored_at = Some(Instant::now());
        }
        drop(replica);
        if must_store {
            self.node.announce_change();
        }
        sent.unwrap_or_else(|error| session.report(error));
        merged.into_iter().for_each(|merged| session.replace_with_merged(merged));
    }

    /// Gives the session an author number that no entry and nobody else has, so that new ids cannot collide.
    fn choose_author(&self, session: &mut Session) {
        let roster = self.node.roster.lock();
        let own = roster.own();
        let is_taken = roster.present().any(|other| other.record.author == own.author && other.record.id < own.id);
        let mut author = own.author;
        if author == Author::LOCAL || is_taken {
            let of_entries = self.sync.base().entries().filter_map(|target| target.id()).map(Author::of_id);
            let used: HashSet<_> =
                of_entries.chain(roster.present().map(|other| other.record.author)).map(|used| used.0).collect();
            let start = fastrand::u16(..);
            let mut numbers = (0..=u16::MAX).map(|step| start.wrapping_add(step));
            author =
                Author(numbers.find(|number| *number != Author::LOCAL.0 && !used.contains(number)).unwrap_or(start));
        }
        drop(roster);
        self.node.change_own_record(|record| record.author = author);
        session.set_author(author);
    }

    fn rights(&self) -> EditRights {
        let mut rights = self.sync.rights();
        rights.is_view_only = self.access() == Access::View;
        rights.keeps_changes_private = self.keeps_changes_private;
        let locks = self.locks().into_iter().filter(|(_, holder)| holder.id != self.id());
        rights.locked = locks.map(|(target, holder)| (target, holder.name)).collect();
        rights
    }

    fn project_with(&self, document: Document) -> Project {
        Project::new(document, self.view.clone(), Default::default())
    }

    fn store_project(&self) {
        self.node.files.iter().for_each(|files| files.store_project(self.project_with(self.sync.document_to_store())));
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.content.stop();
        if self.scene_number.is_some() {
            self.store_project();
        }
        if let Err(error) = self.node.write_changes() {
            tracing::warn!("the last edits were not stored: {error}");
        }
        let Some(runtime) = self.runtime.take() else { return };
        runtime.block_on(async { tokio::time::timeout(CLOSE_TIMEOUT, self.node.endpoint.close()).await.ok() });
        runtime.shutdown_timeout(CLOSE_TIMEOUT);
    }
}
