//! Serving the window's scene: starts and stops the server, and gives it each edit.

mod card;
mod qr_code;

use std::sync::Arc;
use std::time::Duration;

use card::ServeForm;
use eframe::egui;
use escarp_core::{Error, Task, Wake};
use escarp_engine::Session;
use escarp_server::{ServedScene, Server, ServerError, ServerOptions};

use super::actions::{Action, Actions};
use super::context::PanelContext;
use crate::serving::{create_renderer, scene_name};

/// How often the window repaints while it serves, so that it shows who is connected.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);

/// The server, if it is running, and its card.
#[derive(Default)]
pub struct Serving {
    pub is_card_open: bool,
    form: ServeForm,
    starting: Option<Task<Result<RunningServer, ServerError>>>,
    /// Why the server did not start.
    failure: Option<String>,
    running: Option<RunningServer>,
    /// Waits for the last server's reads to end.
    stopping: Option<Task<()>>,
}

struct RunningServer {
    server: Server,
    /// The snapshot that the server has.
    scene: ServedScene,
    /// See [`Session::scene_number`].
    scene_number: u64,
}

impl Serving {
    pub fn server(&self) -> Option<&Server> {
        self.running.as_ref().map(|running| &running.server)
    }

    pub fn is_busy(&self) -> bool {
        self.starting.is_some() || self.stopping.is_some()
    }

    fn start(&mut self, options: ServerOptions, context: &PanelContext) {
        let scene = snapshot(context.session);
        let scene_number = context.session.scene_number();
        self.failure = None;
        self.starting = Some(Task::spawn("starting the server", context.wake.clone(), move |_| {
            let server = Server::start(scene.clone(), options, Arc::new(create_renderer));
            Ok::<_, Error>(server.map(|server| RunningServer { server, scene, scene_number }))
        }));
    }

    fn stop(&mut self, wake: &Wake) {
        let running = self.running.take();
        self.stopping = Some(Task::spawn("stopping the server", wake.clone(), |_| {
            drop(running);
            Ok(())
        }));
    }

    /// Finishes starting or stopping, and keeps the server's scene up to date. Call this on every frame.
    pub fn poll(&mut self, ui: &egui::Ui, context: &PanelContext, actions: &mut Actions) {
        Task::take_finished(&mut self.stopping);
        match Task::take_finished(&mut self.starting) {
            Some(Ok(Ok(running))) => self.running = Some(running),
            Some(Ok(Err(error))) => self.failure = Some(error.to_string()),
            Some(Err(error)) => actions.report(error),
            None => {}
        }
        let Some(running) = &mut self.running else { return };
        let session = context.session;
        if running.scene_number != session.scene_number() {
            // Whoever has the link was given it for the last scene.
            actions.push(Action::Inform("Serving has stopped, because another scene was opened".into()));
            return self.stop(context.wake);
        }
        running.server.take_problems().into_iter().for_each(|problem| actions.report(problem));
        let is_settled = is_ready_to_serve(session) && !ui.input(|input| input.pointer.any_down());
        if is_settled && !is_current(&running.scene, session) {
            running.scene = snapshot(session);
            running.server.set_scene(running.scene.clone());
        }
        ui.request_repaint_after(REFRESH_INTERVAL);
    }
}

/// False during an edit, and until the layers have been loaded for it.
fn is_ready_to_serve(session: &Session) -> bool {
    session.is_up_to_date() && !session.has_preview()
}

fn snapshot(session: &Session) -> ServedScene {
    ServedScene::new(scene_name(session.project_path(), session.loaded()), session.export_input())
}

/// The camera is not compared, because each visitor moves their own.
fn is_current(ServedScene { input, .. }: &ServedScene, session: &Session) -> bool {
    Arc::ptr_eq(&input.document, session.document())
        && Arc::ptr_eq(&input.loaded, session.loaded())
        && input.view.has_same_settings(session.view())
}
