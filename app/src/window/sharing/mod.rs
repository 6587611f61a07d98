//! Sharing the window's scene with peers. The window owns the [`Peer`](escarp_peer::Peer), and `membership` starts,
//! polls and stops it. The other files show its state, and ask for changes with a [`SharingAction`].

mod card;
mod connection;
mod entry_menu;
mod form;
mod join_dialog;
mod membership;
mod rights;
mod stored_scenes;
mod strip;
mod switches;

use std::path::PathBuf;
use std::sync::Arc;

use connection::ConnectionWatcher;
pub use entry_menu::{show_entry_icon, show_lock_holder};
use escarp_core::{Diagnostic, Progress};
use escarp_engine::OpenedProject;
use escarp_peer::{Invitation, Peer, PeerOptions};
use escarp_scene::{Assignment, ViewState};
pub use form::ShareForm;
use join_dialog::JoinDialog;
use membership::PeerTasks;
use stored_scenes::StoredScenes;
pub use strip::show_strip;

use super::actions::{Action, Actions};
use super::context::PanelContext;
use crate::user_data::UserData;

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

type PeerChange = Box<dyn FnOnce(&mut Peer) -> Result<(), Diagnostic>>;

pub enum SharingAction {
    Share(PeerOptions),
    /// Joins without asking about unsaved changes.
    Join(Box<JoinRequest>),
    CancelJoin,
    Leave,
    /// Calls the peer, if there is one.
    ChangePeer(PeerChange),
}

impl Actions {
    /// Changes the window's peer. The error of a change that is refused becomes a notice.
    pub fn try_change_peer(&mut self, change: impl FnOnce(&mut Peer) -> Result<(), Diagnostic> + 'static) {
        self.push(Action::Sharing(SharingAction::ChangePeer(Box::new(change))));
    }

    pub fn change_peer(&mut self, change: impl FnOnce(&mut Peer) + 'static) {
        self.try_change_peer(|peer| {
            change(peer);
            Ok(())
        });
    }
}

/// The state of the Share card and the Join dialog, and the tasks that they have started.
pub struct Sharing {
    pub is_card_open: bool,
    /// Why sharing or joining last failed.
    pub failure: Option<String>,
    pub form: ShareForm,
    pub stored: StoredScenes,
    pub connection: ConnectionWatcher,
    join_dialog: Option<JoinDialog>,
    tasks: PeerTasks,
}

impl Sharing {
    pub fn new(options: PeerOptions, user_data: &UserData) -> Self {
        Self {
            is_card_open: false,
            failure: None,
            stored: StoredScenes::new(user_data.shared_scenes_folder()),
            form: ShareForm::new(options, user_data.clone()),
            connection: ConnectionWatcher::default(),
            join_dialog: None,
            tasks: PeerTasks::default(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.tasks.is_busy() || self.stored.is_busy()
    }

    pub fn is_joining(&self) -> bool {
        self.tasks.join_request().is_some() || self.join_dialog.is_some()
    }

    /// Call this on every frame.
    pub fn poll(&mut self, context: &PanelContext, actions: &mut Actions) {
        self.stored.poll(context, actions);
        self.connection.poll(context.peer, actions);
    }
}
