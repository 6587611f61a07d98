//! The thread that draws for all browsers. It keeps only each visitor's newest view, and draws a picture only when that
//! visitor's link has room for one. It opens the device for the first visitor, and closes it a while after the last.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use escarp_core::{Error, Task, no_wake};
use escarp_engine::export::ExportError;
use escarp_plan::RenderError;
use glam::DVec2;
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::link::{LinkBudget, LinkMeter};
use super::messages::ViewRequest;
use super::picture::DrawnPicture;
use super::queries::PickedPlace;
use super::shared_renderer::SharedRenderer;
use super::still::{StillLimits, scale_to_fit};
use super::turns::{ClientId, Turns, Urgency};
use super::visible_scene::VisibleScene;
use super::visitor_view::{VisitorView, WantedView};
use crate::state::ServerState;

/// The device and its tiles are freed after this long with no visitor.
const IDLE_TIME: Duration = Duration::from_secs(600);
/// A moving visitor is not ready while its last picture is encoded. Refinement waits this long for it, or else a step
/// of refinement would come between every two moving pictures.
const NEXT_PICTURE_WAIT: Duration = Duration::from_millis(50);

pub enum ClientCommand {
    Show(Box<WantedView>),
    /// Allows one more picture.
    Allow(LinkBudget),
    Pick(Box<WantedView>, DVec2),
}

/// Each answers one command, so they cannot pile up. If the device fails, the channel closes.
pub enum ClientOutput {
    Picture(Box<DrawnPicture>),
    Picked(Arc<VisibleScene>, PickedPlace),
}

enum RenderEvent {
    Join(ClientId, UnboundedSender<ClientOutput>),
    Command(ClientId, ClientCommand),
    Leave(ClientId),
    Stop,
}

pub struct RenderThread {
    events: mpsc::Sender<RenderEvent>,
    next_client: AtomicU64,
    /// Whether the device is open, or is about to be.
    is_warm: Arc<AtomicBool>,
    /// The mutex only makes this `Sync`.
    _task: Mutex<Task<()>>,
}

/// One visitor's place on the render thread, until it is dropped.
pub struct RenderClient {
    id: ClientId,
    events: mpsc::Sender<RenderEvent>,
    pub outputs: UnboundedReceiver<ClientOutput>,
}

impl RenderThread {
    pub fn start(server: Arc<ServerState>) -> Self {
        let (events, receiver) = mpsc::channel();
        let is_warm = Arc::<AtomicBool>::default();
        let is_open = is_warm.clone();
        let task = Task::spawn("drawing for browsers", no_wake(), move |_| {
            RenderLoop {
                server,
                is_open,
                shared_renderer: None,
                clients: BTreeMap::new(),
                turns: Turns::default(),
                reserved_until: Instant::now(),
            }
            .run(&receiver);
            Ok(())
        });
        Self { events, next_client: AtomicU64::new(0), is_warm, _task: task.into() }
    }

    pub fn join(&self) -> RenderClient {
        let id = ClientId(self.next_client.fetch_add(1, Relaxed));
        let (sender, outputs) = unbounded_channel();
        self.events.send(RenderEvent::Join(id, sender)).ok();
        RenderClient { id, events: self.events.clone(), outputs }
    }

    /// True for only the first caller after the device was closed.
    pub fn should_warm_up(&self) -> bool {
        !self.is_warm.swap(true, Relaxed)
    }

    /// Draws one picture for nobody, and waits for it.
    pub fn warm_up(&self, scene: Arc<VisibleScene>, request: ViewRequest) {
        let mut client = self.join();
        client.send(ClientCommand::Show(WantedView::new(scene, request).into()));
        client.send(ClientCommand::Allow(LinkMeter::default().budget()));
        client.outputs.blocking_recv();
    }
}

impl Drop for RenderThread {
    fn drop(&mut self) {
        self.events.send(RenderEvent::Stop).ok();
    }
}

impl RenderClient {
    pub fn send(&self, command: ClientCommand) {
        self.events.send(RenderEvent::Command(self.id, command)).ok();
    }
}

impl Drop for RenderClient {
    fn drop(&mut self) {
        self.events.send(RenderEvent::Leave(self.id)).ok();
    }
}

struct RenderClientState {
    outputs: UnboundedSender<ClientOutput>,
    view: Option<VisitorView>,
    /// `None` while the link has no room.
    budget: Option<LinkBudget>,
    pick: Option<(Box<WantedView>, DVec2)>,
}

impl RenderClientState {
    /// The urgency of the next step, and when it may run.
    fn next_step(&self, are_surfels_held: bool, now: Instant) -> Option<(Urgency, Instant)> {
        let view = self.view.as_ref().filter(|_| self.budget.is_some());
        let of_view = view.and_then(|view| Some((view.urgency(are_surfels_held)?, view.due_at)));
        self.pick.as_ref().map(|_| (Urgency::Moving, now)).or(of_view)
    }

    fn step(&mut self, shared_renderer: &mut SharedRenderer, moving_count: usize) -> Result<(), RenderError> {
        if let Some((wanted, pixel)) = self.pick.take() {
            let spec =
                wanted.sharp_spec(scale_to_fit(wanted.request.size, StillLimits::for_sharp(true).pixels).min(1.0));
            shared_renderer.select(&spec);
            let picked = shared_renderer.pick(&spec, &wanted.screen, pixel);
            self.outputs.send(ClientOutput::Picked(wanted.scene.clone(), picked)).ok();
        } else if let Some((view, budget)) = self.view.as_mut().zip(self.budget)
            && let Some(picture) = view.step(shared_renderer, budget, moving_count)?
        {
            self.budget = None;
            self.outputs.send(ClientOutput::Picture(picture.into())).ok();
        }
        Ok(())
    }
}

struct RenderLoop {
    server: Arc<ServerState>,
    is_open: Arc<AtomicBool>,
    shared_renderer: Option<SharedRenderer>,
    clients: BTreeMap<ClientId, RenderClientState>,
    turns: Turns,
    /// Refinement does not start before this, while time is owed to moving pictures.
    reserved_until: Instant,
}

impl RenderLoop {
    fn run(&mut self, events: &mpsc::Receiver<RenderEvent>) {
        let mut wait = IDLE_TIME;
        while self.server.running.check().is_ok() {
            match events.recv_timeout(wait) {
                Ok(RenderEvent::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Ok(event) => {
                    self.handle(event);
                    wait = Duration::ZERO;
                }
                Err(RecvTimeoutError::Timeout) if wait == IDLE_TIME && self.clients.is_empty() => self.close_device(),
                Err(RecvTimeoutError::Timeout) => wait = self.take_turn(),
            }
        }
    }

    fn handle(&mut self, event: RenderEvent) {
        match event {
            RenderEvent::Join(id, outputs) => {
                self.clients.insert(id, RenderClientState { outputs, view: None, budget: None, pick: None });
            }
            RenderEvent::Command(id, command) => {
                let Some(client) = self.clients.get_mut(&id) else { return };
                match (command, &mut client.view) {
                    (ClientCommand::Show(wanted), Some(view)) => view.show(*wanted),
                    (ClientCommand::Show(wanted), None) => client.view = Some(VisitorView::new(*wanted)),
                    (ClientCommand::Allow(budget), _) => client.budget = Some(budget),
                    (ClientCommand::Pick(wanted, pixel), _) => client.pick = Some((wanted, pixel)),
                }
            }
            RenderEvent::Leave(id) => {
                self.turns.remove(id);
                let view = self.clients.remove(&id).and_then(|client| client.view);
                if let Some((mut view, shared_renderer)) = view.zip(self.shared_renderer.as_mut()) {
                    view.release_target(shared_renderer);
                }
            }
            RenderEvent::Stop => {}
        }
    }

    /// Runs the next step, if one is due. Returns how long to wait for events before the next call.
    fn take_turn(&mut self) -> Duration {
        let now = Instant::now();
        let views = || self.clients.values().filter_map(|client| client.view.as_ref());
        let are_surfels_held = views().any(VisitorView::holds_surfels);
        let moving_count = views().filter(|view| view.is_moving()).count();
        let steps =
            self.clients.iter().filter_map(|(&id, client)| Some((id, client.next_step(are_surfels_held, now)?)));
        let due: Vec<_> =
            steps.clone().filter(|(_, (_, at))| *at <= now).map(|(id, (urgency, _))| (id, urgency)).collect();
        let Some(turn) = self.turns.next(&due) else {
            return steps.map(|(_, (_, due_at))| due_at - now).min().unwrap_or(IDLE_TIME);
        };
        if turn.1 == Urgency::Refining && self.turns.owes_time_to_moving() && now < self.reserved_until {
            return self.reserved_until - now;
        }
        let outcome = Error::catch_panic("drawing for a browser", || Ok(self.step(turn.0, moving_count)));
        self.turns.charge(turn, now.elapsed());
        if turn.1 == Urgency::Moving && moving_count > 0 {
            self.reserved_until = Instant::now() + NEXT_PICTURE_WAIT;
        }
        if let Err(error) = outcome.map_err(RenderError::from).flatten() {
            self.server.report(ExportError::from(error));
            // The pages connect again, and that opens a new device.
            self.clients.clear();
            self.close_device();
        }
        Duration::ZERO
    }

    fn step(&mut self, id: ClientId, moving_count: usize) -> Result<(), RenderError> {
        let shared_renderer = match &mut self.shared_renderer {
            Some(shared_renderer) => shared_renderer,
            closed => closed.insert(SharedRenderer::open(self.server.clone())?),
        };
        self.is_open.store(true, Relaxed);
        self.clients.get_mut(&id).map_or(Ok(()), |client| client.step(shared_renderer, moving_count))
    }

    fn close_device(&mut self) {
        self.shared_renderer = None;
        self.is_open.store(false, Relaxed);
    }
}
