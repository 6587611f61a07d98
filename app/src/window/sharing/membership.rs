//! Starts, polls and stops the window's peer. Whatever waits for the network or the disk runs in a task.

use std::mem::take;

use escarp_core::{Diagnostic, Progress, Task, Wake};
use escarp_engine::OpenedProject;
use escarp_peer::{Invitation, Peer, PeerOptions};
use escarp_scene::Assignment;

use super::{JoinRequest, SharingAction};
use crate::serving::scene_name;
use crate::sharing::leaving_warning;
use crate::window::Window;

type JoinTask = Task<(Peer, OpenedProject), Diagnostic>;

#[derive(Default)]
pub(super) struct PeerTasks {
    /// With the [`scene_number`](escarp_engine::Session::scene_number) of the scene that it shares.
    sharing: Option<(Task<Peer, Diagnostic>, u64)>,
    joining: Option<(JoinTask, JoinRequest)>,
    /// Each drops a peer, or a task that may have one.
    stopping: Vec<Task<()>>,
    /// The settings of a [`JoinRequest`], until its files have been found. They are set before those are sent.
    settings: Vec<Assignment>,
}

impl PeerTasks {
    pub fn is_busy(&self) -> bool {
        self.sharing.is_some() || self.joining.is_some() || !self.stopping.is_empty()
    }

    pub fn join_request(&self) -> Option<&JoinRequest> {
        self.joining.as_ref().map(|(_, request)| request)
    }

    fn stop(&mut self, wake: &Wake, work: impl FnOnce() + Send + 'static) {
        self.stopping.push(Task::spawn("leaving the shared scene", wake.clone(), |_| {
            work();
            Ok(())
        }));
    }

    fn cancel_start(&mut self, wake: &Wake) {
        let (sharing, joining) = (self.sharing.take(), self.joining.take());
        if sharing.is_some() || joining.is_some() {
            self.stop(wake, move || drop((sharing, joining)));
        }
    }
}

impl Window {
    pub(in crate::window) fn route_sharing(&mut self, action: SharingAction) {
        match action {
            SharingAction::Share(options) => self.start_sharing(options),
            SharingAction::Join(request) => self.start_joining(*request),
            SharingAction::CancelJoin => self.panels.sharing.tasks.cancel_start(&self.wake),
            SharingAction::Leave => self.leave_and_inform(""),
            SharingAction::ChangePeer(change) => {
                if let Some(Err(problem)) = self.peer.as_mut().map(change) {
                    self.session.report(problem);
                }
            }
        }
    }

    /// Takes a peer that has started, and exchanges edits with the others.
    pub(in crate::window) fn poll_peer(&mut self) {
        self.panels.sharing.tasks.stopping.retain_mut(|task| task.poll().is_none());
        self.finish_sharing();
        self.finish_joining();
        if self.peer.as_ref().is_some_and(|peer| peer.is_replaced_in(&self.session)) {
            self.leave_and_inform(", because another was opened");
        }
        let Some(peer) = &mut self.peer else {
            // If other files cannot be opened, the session goes back to the scene that was left for them.
            return self.session.set_rights(None);
        };
        let settings = &mut self.panels.sharing.tasks.settings;
        if !settings.is_empty() && !self.session.is_searching_files() {
            self.session.finish_joining(&take(settings)).unwrap_or_else(|problem| self.session.report(problem));
        }
        peer.poll(&mut self.session);
    }

    fn leave_and_inform(&mut self, reason: &str) {
        let Some(peer) = &self.peer else { return };
        let hint = match self.panels.sharing.connection.has_undelivered_edits(peer) {
            true => "Your last edits will reach the others when you rejoin it, under File > Shared scenes.",
            false => "To rejoin it, see File > Shared scenes.",
        };
        let warning = leaving_warning(peer).map(|warning| format!(" {warning}.")).unwrap_or_default();
        self.panels.notices.inform(format!("You have left the shared scene{reason}. {hint}{warning}"));
        self.panels.sharing.is_card_open = false;
        self.leave_shared_scene();
    }

    /// The scene stays in the window as an ordinary one. Dropping the window waits until the peer has stored it.
    pub(in crate::window) fn leave_shared_scene(&mut self) {
        let Some(mut peer) = self.peer.take() else { return };
        peer.detach(&mut self.session);
        if !peer.is_replaced_in(&self.session) && self.session.project_path().is_none() {
            self.session.mark_unchanged();
        }
        let tasks = &mut self.panels.sharing.tasks;
        tasks.settings.clear();
        tasks.stop(&self.wake, move || peer.leave());
    }

    fn start_sharing(&mut self, options: PeerOptions) {
        if self.peer.is_some() {
            return;
        }
        self.session.commit_preview();
        let project = self.session.project();
        let title = scene_name(self.session.project_path(), self.session.loaded());
        let earlier_peers = self.prepare_start();
        let task = Task::spawn("sharing the scene", self.wake.clone(), move |_| {
            drop(earlier_peers);
            Ok(Peer::share_project(&project, &title, options)?)
        });
        self.panels.sharing.tasks.sharing = Some((task, self.session.scene_number()));
    }

    fn start_joining(&mut self, request: JoinRequest) {
        // The peer of this scene has its stored copy open. The peer of any other stays until the join has succeeded.
        let is_of_this_scene = |invitation: &Invitation| self.peer.as_ref().is_some_and(|peer| peer.is_in(invitation));
        if request.invitations.iter().any(is_of_this_scene) {
            self.leave_shared_scene();
        }
        let earlier_peers = self.prepare_start();
        let task_request = request.clone();
        let task = Task::spawn("joining the shared scene", self.wake.clone(), move |progress| {
            drop(earlier_peers);
            join(task_request, progress)
        });
        self.panels.sharing.tasks.joining = Some((task, request));
    }

    /// Returns the tasks that a new peer must wait for, because they may hold its port or its folder.
    fn prepare_start(&mut self) -> Vec<Task<()>> {
        let sharing = &mut self.panels.sharing;
        sharing.failure = None;
        sharing.tasks.cancel_start(&self.wake);
        take(&mut sharing.tasks.stopping)
    }

    fn finish_sharing(&mut self) {
        let sharing = &mut self.panels.sharing;
        let Some(result) = sharing.tasks.sharing.as_mut().and_then(|(task, _)| task.poll()) else { return };
        let scene_number = sharing.tasks.sharing.take().map(|(_, number)| number);
        match result {
            Ok(peer) if scene_number == Some(self.session.scene_number()) => {
                self.peer.insert(peer).attach(&mut self.session)
            }
            Ok(peer) => sharing.tasks.stop(&self.wake, move || drop(peer)),
            Err(problem) => sharing.failure = Some(problem.to_string()),
        }
    }

    fn finish_joining(&mut self) {
        let sharing = &mut self.panels.sharing;
        let Some(result) = sharing.tasks.joining.as_mut().and_then(|(task, _)| task.poll()) else { return };
        let Some((_, request)) = sharing.tasks.joining.take() else { return };
        let (mut peer, opened) = match result {
            Ok(joined) => joined,
            Err(problem) => return sharing.fail_to_join(request, problem),
        };
        sharing.join_dialog = None;
        self.leave_shared_scene();
        self.panels.close_cards();
        self.panels.controls.stop_motion();
        self.session.replace_project(opened);
        peer.poll(&mut self.session);
        if !request.files.is_empty() {
            self.session.add_files(request.files, false);
        }
        self.panels.sharing.connection.watch_joined(&peer);
        self.panels.sharing.tasks.settings = request.settings;
        self.peer = Some(peer);
    }
}

fn join(request: JoinRequest, progress: &Progress) -> Result<(Peer, OpenedProject), Diagnostic> {
    let peer = Peer::join(&request.invitations, request.options, progress)?;
    let mut opened = peer.project();
    if let Some(choose_view) = request.choose_view {
        opened.project.view = choose_view(opened.clone(), progress)?;
    }
    Ok((peer, opened))
}
