//! `escarp share`: a peer with no window. It shares files or joins a scene, and stays until a signal stops it.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use escarp_core::{Progress, Severity};
use escarp_data::pyramid::Cache;
use escarp_engine::Session;
use escarp_peer::{Access, Invitation, Peer, PeerOptions, Person};
use serde_json::json;

use super::camera::CameraArgs;
use super::inputs::InputArgs;
use super::loaded_scene::with_loaded_scene;
use super::peer_args::PeerArgs;
use super::{print, progress_bar};
use crate::serving::scene_name;
use crate::sharing::split_invitations;
use crate::user_data::UserData;
use crate::window::DEFAULT_SIZE;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const RELAY_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct ShareArgs {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    camera: CameraArgs,
    /// Print one JSON object once the peer is ready
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    peer: PeerArgs,
}

impl ShareArgs {
    pub fn run(self) -> Result<()> {
        let options = self.peer.options(&UserData::for_current_user());
        let relay = options.relay.clone();
        let (invitations, files) = split_invitations(&self.inputs.files)?;
        let (mut peer, mut session) =
            if invitations.is_empty() { self.share_files(options)? } else { self.join(&invitations, files, options)? };
        if let Some(relay) = relay {
            let started_at = Instant::now();
            while peer.is_relay_connected() == Some(false) {
                ensure!(started_at.elapsed() < RELAY_TIMEOUT, "the relay at {relay} does not answer");
                std::thread::sleep(POLL_INTERVAL / 10);
            }
        }
        let is_signalled = progress_bar::catch_signals()?;
        let (waker, wakes) = mpsc::sync_channel(1);
        session.set_wake(Arc::new(move || _ = waker.try_send(())));
        session.watch_files();
        let mut has_announced = false;
        let mut people = vec![];
        while !is_signalled.load(Relaxed) {
            session.poll_without_analyses(DEFAULT_SIZE);
            peer.poll(&mut session);
            for problem in session.take_diagnostics() {
                eprintln!("{}: {problem}", if problem.severity == Severity::Note { "note" } else { "warning" });
            }
            if !has_announced && !peer.is_describing() {
                self.announce(&peer)?;
                has_announced = true;
            }
            people = report_people(&peer, &people);
            wakes.recv_timeout(POLL_INTERVAL).ok();
        }
        Ok(())
    }

    fn share_files(&self, options: PeerOptions) -> Result<(Peer, Session)> {
        let mut opened = self.inputs.read_project()?;
        self.camera.apply_lens(&mut opened.project.view)?;
        let (opened, title) = with_loaded_scene(opened, |mut scene| {
            self.camera.aim(&mut scene, &self.inputs, DEFAULT_SIZE)?;
            let title = scene_name(scene.opened.path.as_deref(), &scene.loaded);
            Ok((scene.opened, title))
        })?;
        let mut session = Session::new(opened, Cache::of_user());
        session.wait_for_layers(DEFAULT_SIZE);
        Ok((Peer::share(&mut session, &title, options)?, session))
    }

    /// Fails before anything is sent if one of the user's own files cannot be opened.
    fn join(&self, invitations: &[Invitation], files: Vec<PathBuf>, options: PeerOptions) -> Result<(Peer, Session)> {
        let mut peer = Peer::join(invitations, options, &Progress::default())?;
        let mut session = Session::new(peer.project(), Cache::of_user());
        peer.poll(&mut session);
        if !files.is_empty() {
            let known = session.document().clone();
            session.add_files(files, false);
            session.wait_for_layers(DEFAULT_SIZE);
            for problem in session.take_diagnostics() {
                let is_own = problem.layer.is_none_or(|id| known.layer(id).is_none());
                ensure!(!is_own || problem.severity != Severity::Error, problem);
                session.report(problem);
            }
        }
        session.assign(&self.inputs.settings)?;
        Ok((peer, session))
    }

    fn announce(&self, peer: &Peer) -> Result<()> {
        let [to_edit, to_view] = [Access::Edit, Access::View].map(|access| Some(peer.invitation(access)?.to_string()));
        if self.json {
            return print(json!({ "invitation": to_edit, "view_only_invitation": to_view }));
        }
        for (purpose, invitation) in [("edit", to_edit), ("view", to_view)] {
            invitation.iter().try_for_each(|text| print(format_args!("Invitation to {purpose}:\n  {text}")))?;
        }
        print("Whoever has an invitation can join, with: escarp INVITATION\nPress Ctrl+C to stop.")
    }
}

/// Says who has come and gone since `before`, and returns who is there now.
fn report_people(peer: &Peer, before: &[Person]) -> Vec<Person> {
    let now: Vec<_> = peer.people().into_iter().filter(|person| person.id != peer.id()).collect();
    for (people, others, verb) in [(&now[..], before, "joined"), (before, &now[..], "left")] {
        let changed = people.iter().filter(|person| others.iter().all(|other| other.id != person.id));
        changed.for_each(|person| eprintln!("{} has {verb}", person.name));
    }
    now
}
