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
use super::painter::Painter;
use super::picture::DrawnPicture;
use super::queries::PickedPlace;
use super::still::{StillLimits, scale_to_fit};
use super::turns::{SeatId, Turns, Urgency};
use super::visible_scene::VisibleScene;
use super::visitor_view::{VisitorView, WantedView};
use crate::state::ServerState;

/// The device and its tiles are freed after this long with no visitor.
const IDLE_TIME: Duration = Duration::from_secs(600);
/// A moving visitor is not ready while its last picture is encoded. Refinement waits this long for it, or else a step
/// of refinement would come between every two moving pictures.
const NEXT_PICTURE_WAIT: Duration = Duration::from_millis(50);

pub enum SeatCommand {
    Show(Box<WantedView>),
    /// Allows one more picture.
    Allow(LinkBudget),
    Pick(Box<WantedView>, DVec2),
}

/// Each answers one command, so they cannot pile up. If the device fails, the channel closes.
pub enum SeatOutput {
    Picture(Box<DrawnPicture>),
    Picked(Arc<VisibleScene>, PickedPlace),
}

enum RenderEvent {
    Join(SeatId, UnboundedSender<SeatOutput>),
    Command(SeatId, SeatCommand),
    Leave(SeatId),
    Stop,
}

pub struct RenderThread {
    events: mpsc::Sender<RenderEvent>,
    next_seat: AtomicU64,
    /// Whether the device is open, or is about to be.
    is_warm: Arc<AtomicBool>,
    /// The mutex only makes this `Sync`.
    _task: Mutex<Task<()>>,
}

/// One visitor's place on the render thread, until it is dropped.
pub struct RenderSeat {
    id: SeatId,
    events: mpsc::Sender<RenderEvent>,
    pub outputs: UnboundedReceiver<SeatOutput>,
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
                painter: None,
                seats: BTreeMap::new(),
                turns: Turns::default(),
                reserved_until: Instant::now(),
            }
            .run(&receiver);
            Ok(())
        });
        Self { events, next_seat: AtomicU64::new(0), is_warm, _task: task.into() }
    }

    pub fn join(&self) -> RenderSeat {
        let id = SeatId(self.next_seat.fetch_add(1, Relaxed));
        let (sender, outputs) = unbounded_channel();
        self.events.send(RenderEvent::Join(id, sender)).ok();
        RenderSeat { id, events: self.events.clone(), outputs }
    }

    /// True for only the first caller after the device was closed.
    pub fn should_warm_up(&self) -> bool {
        !self.is_warm.swap(true, Relaxed)
    }

    /// Draws one picture for nobody, and waits for it.
    pub fn warm_up(&self, scene: Arc<VisibleScene>, request: ViewRequest) {
        let mut seat = self.join();
        seat.send(SeatCommand::Show(WantedView::new(scene, request).into()));
        seat.send(SeatCommand::Allow(LinkMeter::default().budget()));
        seat.outputs.blocking_recv();
    }
}

impl Drop for RenderThread {
    fn drop(&mut self) {
        self.events.send(RenderEvent::Stop).ok();
    }
}

impl RenderSeat {
    pub fn send(&self, command: SeatCommand) {
        self.events.send(RenderEvent::Command(self.id, command)).ok();
    }
}

impl Drop for RenderSeat {
    fn drop(&mut self) {
        self.events.send(RenderEvent::Leave(self.id)).ok();
    }
}

struct SeatState {
    outputs: UnboundedSender<SeatOutput>,
    view: Option<VisitorView>,
    /// `None` while the link has no room.
    budget: Option<LinkBudget>,
    pick: Option<(Box<WantedView>, DVec2)>,
}

impl SeatState {
    /// The urgency of the next step, and when it may run.
    fn next_step(&self, are_surfels_held: bool, now: Instant) -> Option<(Urgency, Instant)> {
        let view = self.view.as_ref().filter(|_| self.budget.is_some());
        let of_view = view.and_then(|view| Some((view.urgency(are_surfels_held)?, view.due_at)));
        self.pick.as_ref().map(|_| (Urgency::Moving, now)).or(of_view)
    }

    fn step(&mut self, painter: &mut Painter, moving_count: usize) -> Result<(), RenderError> {
        if let Some((wanted, pixel)) = self.pick.take() {
            let shot =
                wanted.sharp_shot(scale_to_fit(wanted.request.size, StillLimits::for_sharp(true).pixels).min(1.0));
            painter.select(&shot);
            let picked = painter.pick(&shot, &wanted.screen, pixel);
            self.outputs.send(SeatOutput::Picked(wanted.scene.clone(), picked)).ok();
        } else if let Some((view, budget)) = self.view.as_mut().zip(self.budget)
            && let Some(picture) = view.step(painter, budget, moving_count)?
        {
            self.budget = None;
            self.outputs.send(SeatOutput::Picture(picture.into())).ok();
        }
        Ok(())
    }
}

struct RenderLoop {
    server: Arc<ServerState>,
    is_open: Arc<AtomicBool>,
    painter: Option<Painter>,
    seats: BTreeMap<SeatId, SeatState>,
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
                Err(RecvTimeoutError::Timeout) if wait == IDLE_TIME && self.seats.is_empty() => self.close_device(),
                Err(RecvTimeoutError::Timeout) => wait = self.take_turn(),
            }
        }
    }

    fn handle(&mut self, event: RenderEvent) {
        match event {
            RenderEvent::Join(id, outputs) => {
                self.seats.insert(id, SeatState { outputs, view: None, budget: None, pick: None });
            }
            RenderEvent::Command(id, command) => {
                let Some(seat) = self.seats.get_mut(&id) else { return };
                match (command, &mut seat.view) {
                    (SeatCommand::Show(wanted), Some(view)) => view.show(*wanted),
                    (SeatCommand::Show(wanted), None) => seat.view = Some(VisitorView::new(*wanted)),
                    (SeatCommand::Allow(budget), _) => seat.budget = Some(budget),
                    (SeatCommand::Pick(wanted, pixel), _) => seat.pick = Some((wanted, pixel)),
                }
            }
            RenderEvent::Leave(id) => {
                self.turns.remove(id);
                let view = self.seats.remove(&id).and_then(|seat| seat.view);
                if let Some((mut view, painter)) = view.zip(self.painter.as_mut()) {
                    view.release_target(painter);
                }
            }
            RenderEvent::Stop => {}
        }
    }

    /// Runs the next step, if one is due. Returns how long to wait for events before the next call.
    fn take_turn(&mut self) -> Duration {
        let now = Instant::now();
        let views = || self.seats.values().filter_map(|seat| seat.view.as_ref());
        let are_surfels_held = views().any(VisitorView::holds_surfels);
        let moving_count = views().filter(|view| view.is_moving()).count();
        let steps = self.seats.iter().filter_map(|(&id, seat)| Some((id, seat.next_step(are_surfels_held, now)?)));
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
            self.seats.clear();
            self.close_device();
        }
        Duration::ZERO
    }

    fn step(&mut self, id: SeatId, moving_count: usize) -> Result<(), RenderError> {
        let painter = match &mut self.painter {
            Some(painter) => painter,
            closed => closed.insert(Painter::open(self.server.clone())?),
        };
        self.is_open.store(true, Relaxed);
        self.seats.get_mut(&id).map_or(Ok(()), |seat| seat.step(painter, moving_count))
    }

    fn close_device(&mut self) {
        self.painter = None;
        self.is_open.store(false, Relaxed);
    }
}
