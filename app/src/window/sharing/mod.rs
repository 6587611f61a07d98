//! Sharing the window's scene with peers. The window owns the [`Peer`](escarp_peer::Peer), and `membership` starts,
//! polls and stops it. The other files show its state, and ask for changes with a [`SharingAction`].

mod join_dialog;
mod membership;

use std::path::PathBuf;
use std::sync::Arc;

use escarp_core::{Diagnostic, Progress};
use escarp_engine::OpenedProject;
use escarp_peer::{Invitation, PeerOptions};
use escarp_scene::{Assignment, ViewState};
use join_dialog::JoinDialog;
use membership::PeerTasks;

/// What the command line says about sharing.
pub struct SharingStart {
    /// The options that the Share card and the Join dialog begin with.
    pub options: PeerOptions,
    /// The scene to join at once.
    pub join: Option<JoinRequest>,
}

/// Gives the view that a joined scene opens with. It runs in a task.
pub type ViewChooser = Arc<dyn Fn(OpenedProject, &Progress) -> Result<ViewState, Diagnostic> + Send + Sync>;

/// A scene to join, and what to do once it has arrived.
#[derive(Clone)]
pub struct JoinRequest {
    pub invitations: Vec<Invitation>,
    pub options: PeerOptions,
    /// The user's own files to add, and a project to merge.
    pub files: Vec<PathBuf>,
    /// The keys to set once those files are open.
    pub settings: Vec<Assignment>,
    pub choose_view: Option<ViewChooser>,
}

impl JoinRequest {
    pub fn new(invitations: Vec<Invitation>, options: PeerOptions) -> Self {
        Self { invitations, options, files: Vec::new(), settings: Vec::new(), choose_view: None }
    }
}

pub enum SharingAction {
    Share(PeerOptions),
    /// Joins without asking about unsaved changes.
    Join(Box<JoinRequest>),
    CancelJoin,
    Leave,
}

/// The state of the Share card and the Join dialog, and the tasks that they have started.
pub struct Sharing {
    /// Why sharing or joining last failed.
    pub failure: Option<String>,
    options: PeerOptions,
    join_dialog: Option<JoinDialog>,
    tasks: PeerTasks,
}

impl Sharing {
    pub fn new(options: PeerOptions) -> Self {
        Self { failure: None, options, join_dialog: None, tasks: PeerTasks::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.tasks.is_busy()
    }
}
