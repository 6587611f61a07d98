//! One page's WebSocket: it checks each message, passes views to the render thread, and sends what comes back.

mod jobs;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use escarp_core::Progress;
use jobs::FinishedJob;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, timeout};

use super::RemoteState;
use super::link::LinkMeter;
use super::messages::{CloseCause, PageMessage, ServerMessage, ViewRequest};
use super::picture::{DrawnPicture, PictureKind};
use super::render_thread::{ClientCommand, ClientOutput, RenderClient};
use super::visible_scene::VisibleScene;
use super::visitor_view::WantedView;
use crate::VisitorKind;
use crate::rate_limit::RateLimit;
use crate::visitors::Visit;

const PING_INTERVAL: Duration = Duration::from_secs(5);
/// A page that leaves a message unacknowledged for this long has gone.
const ACKNOWLEDGEMENT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a page has to read why its connection is closed.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// A page sends up to 30 views a second, and one acknowledgement for each picture.
const MAX_MESSAGES_PER_SEC: u32 = 200;

/// Why a connection ends. `None` if the page has closed it.
type Closing = Option<(CloseCause, &'static str)>;

pub async fn serve(mut socket: WebSocket, remote: Arc<RemoteState>, address: IpAddr, first: Option<String>) {
    let closing = match remote.server.visitors.admit(address, VisitorKind::Browser) {
        Ok(visit) => PageConnection::new(&mut socket, remote, address, visit).run(first).await.err().flatten(),
        Err(_) => Some((CloseCause::Full, "the server is full")),
    };
    let Some((cause, reason)) = closing else { return };
    let close = async {
        socket.send(Message::Close(Some(CloseFrame { code: cause as u16, reason: reason.into() }))).await.ok();
        // Closing a socket that has unread messages would reset it, and the page would lose the reason.
        while let Some(Ok(_)) = socket.recv().await {}
    };
    timeout(CLOSE_TIMEOUT, close).await.ok();
}

struct PageConnection<'a> {
    socket: &'a mut WebSocket,
    remote: Arc<RemoteState>,
    address: IpAddr,
    visit: Visit,
    rate_limit: RateLimit,
    link: LinkMeter,
    client: RenderClient,
    /// Whether the render thread may draw a picture, and has not yet.
    is_picture_allowed: bool,
    request: Option<ViewRequest>,
    scene: Option<Arc<VisibleScene>>,
    /// Whether `scene` is older than the served scene or the page's switches.
    is_scene_outdated: bool,
    is_loading: bool,
    /// The number of the variant whose legend the page has.
    described_number: Option<u32>,
    /// Cancels the job that makes the legend, while there is one.
    describing: Option<Arc<Progress>>,
    waiting_query: Option<PageMessage>,
    /// The serial number of the query that is being answered.
    running_query: Option<u32>,
    jobs: JoinSet<FinishedJob>,
    /// Cancels the other jobs.
    progress: Arc<Progress>,
}

impl<'a> PageConnection<'a> {
    fn new(socket: &'a mut WebSocket, remote: Arc<RemoteState>, address: IpAddr, visit: Visit) -> Self {
        Self {
            socket,
            client: remote.render_thread.join(),
            remote,
            address,
            visit,
            rate_limit: RateLimit::new(MAX_MESSAGES_PER_SEC),
            link: LinkMeter::default(),
            is_picture_allowed: false,
            request: None,
            scene: None,
            is_scene_outdated: true,
            is_loading: false,
            described_number: None,
            describing: None,
            waiting_query: None,
            running_query: None,
            jobs: JoinSet::new(),
            progress: Arc::default(),
        }
    }

    async fn run(&mut self, first: Option<String>) -> Result<(), Closing> {
        let mut served = self.remote.server.scene.subscribe();
        let mut pings = interval(PING_INTERVAL);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        first.map_or(Ok(()), |text| self.handle_text(&text))?;
        loop {
            self.start_jobs();
            if !self.is_picture_allowed && self.link.has_room() {
                self.is_picture_allowed = true;
                self.client.send(ClientCommand::Allow(self.link.budget()));
            }
            tokio::select! {
                message = self.socket.recv() => self.handle_message(message)?,
                output = self.client.outputs.recv() => self.handle_output(output).await?,
                Some(job) = self.jobs.join_next() => self.finish_job(job.map_err(|_| None)?).await?,
                Ok(()) = served.changed() => {
                    self.is_scene_outdated = true;
                    self.describing.iter().for_each(|progress| progress.cancel());
                }
                _ = pings.tick() => self.ping().await?,
            }
        }
    }

    fn handle_message(&mut self, message: Option<Result<Message, axum::Error>>) -> Result<(), Closing> {
        if !self.rate_limit.allows(self.address, Instant::now()) {
            return Err(Some((CloseCause::BadMessage, "too many messages")));
        }
        match message {
            Some(Ok(Message::Text(text))) => self.handle_text(&text),
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => Ok(()),
            Some(Ok(Message::Binary(_)) | Err(_)) => {
                Err(Some((CloseCause::BadMessage, "send only short text messages")))
            }
            Some(Ok(Message::Close(_))) | None => Err(None),
        }
    }

    fn handle_text(&mut self, text: &str) -> Result<(), Closing> {
        match PageMessage::parse(text).map_err(|reason| (CloseCause::BadMessage, reason))? {
            PageMessage::View(request) => {
                self.is_scene_outdated |= self.request.as_ref().is_none_or(|old| old.hidden != request.hidden);
                self.request = Some(request);
                self.show();
            }
            PageMessage::Ack if self.link.record_acknowledged(Instant::now()) => {}
            PageMessage::Ack => return Err(Some((CloseCause::BadMessage, "there is nothing to acknowledge"))),
            query => self.waiting_query = Some(query),
        }
        Ok(())
    }

    fn wanted_view(&self) -> Option<Box<WantedView>> {
        Some(WantedView::new(self.scene.clone()?, self.request.clone()?).into())
    }

    fn show(&self) {
        let Some(mut wanted) = self.wanted_view() else { return };
        // A scene that is about to be replaced is not worth refining.
        wanted.request.is_moving |= self.is_scene_outdated || self.is_loading;
        self.client.send(ClientCommand::Show(wanted));
    }

    async fn handle_output(&mut self, output: Option<ClientOutput>) -> Result<(), Closing> {
        match output.ok_or((CloseCause::NoDevice, "the server has no graphics device that works"))? {
            ClientOutput::Picture(picture) => self.send_picture(picture).await?,
            ClientOutput::Picked(scene, picked) => self.identify_place(scene, picked),
        }
        Ok(())
    }

    async fn ping(&mut self) -> Result<(), Closing> {
        match self.link.waiting_since() {
            Some(sent_at) if sent_at.elapsed() > ACKNOWLEDGEMENT_TIMEOUT => {
                Err(Some((CloseCause::TimedOut, "no answer")))
            }
            _ => self.send_text(&ServerMessage::Ping).await,
        }
    }

    async fn send_picture(&mut self, picture: Box<DrawnPicture>) -> Result<(), Closing> {
        let moving_px = (picture.facts.kind == PictureKind::Moving).then_some(picture.pixels.colors.len());
        let is_link_fast = self.link.budget().is_fast();
        let encoded = tokio::task::spawn_blocking(move || picture.encode(is_link_fast)).await;
        let Ok(Ok(bytes)) = encoded else { return Err(None) };
        moving_px.into_iter().for_each(|pixels| self.link.record_moving_picture(bytes.len(), pixels));
        self.is_picture_allowed = false;
        self.send(bytes.len(), Message::binary(bytes)).await
    }

    async fn send_text(&mut self, message: &ServerMessage) -> Result<(), Closing> {
        let text = serde_json::to_string(message).map_err(|_| None)?;
        self.send(text.len(), Message::text(text)).await
    }

    async fn send(&mut self, byte_count: usize, message: Message) -> Result<(), Closing> {
        self.link.record_sent(byte_count, Instant::now());
        self.visit.add_bytes_sent(byte_count);
        self.socket.send(message).await.map_err(|_| None)
    }
}

impl Drop for PageConnection<'_> {
    fn drop(&mut self) {
        self.describing.iter().chain([&self.progress]).for_each(|progress| progress.cancel());
    }
}
