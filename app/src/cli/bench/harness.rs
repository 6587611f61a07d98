//! Drives a session and a live view as the window's event loop does, but on a headless device.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use escarp_data::Error::NoElevation;
use escarp_data::scene::{Camera, Edit};
use escarp_data::site::Site;
use escarp_render::{Gpu, Quality};
use glam::UVec2;

use crate::live::LiveView;
use crate::session::Session;

/// The longest wait between polls. Some events, such as a layer that has finished opening, send no wake-up.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct BenchHarness {
    pub live: LiveView,
    pub session: Session,
    size: UVec2,
    wakes: Receiver<()>,
}

impl BenchHarness {
    pub fn new(mut session: Session, size: UVec2) -> Result<Self> {
        session.poll(size);
        let (sender, wakes) = mpsc::sync_channel(1);
        let live = LiveView::new(Gpu::headless()?, &session.scene.view, Arc::new(move || _ = sender.try_send(())));
        Ok(Self { live, session, size, wakes })
    }

    pub fn site(&self) -> Result<Arc<Site>> {
        Ok(self.session.site().cloned().ok_or(NoElevation)?)
    }

    /// Moves the camera, and blocks until the device has drawn the new view. Returns the quality of that frame.
    pub fn move_camera(&mut self, camera: Camera) -> Result<Quality> {
        self.session.apply(Edit::SetCamera(Some(camera)));
        loop {
            self.draw_frame()?;
            match self.live.moving_quality() {
                Some(quality) => return Ok(quality),
                None => self.wait(),
            }
        }
    }

    /// Draws frames until `is_done` is true. Returns the time that each frame took.
    pub fn draw_until(&mut self, is_done: impl Fn(&LiveView) -> bool) -> Result<Vec<Duration>> {
        let mut times = Vec::new();
        while !is_done(&self.live) {
            self.wait();
            let start = Instant::now();
            self.draw_frame()?;
            times.push(start.elapsed());
        }
        Ok(times)
    }

    fn wait(&self) {
        self.wakes.recv_timeout(self.live.next_due().map_or(POLL_INTERVAL, |due| due.min(POLL_INTERVAL))).ok();
    }

    fn draw_frame(&mut self) -> Result<()> {
        let Self { session, live, size, .. } = self;
        session.poll(*size);
        if let Some(site) = session.site().cloned() {
            live.frame(&site, &session.scene, *size).into_iter().for_each(|error| session.handle_load_error(error));
            live.renderer.gpu.finish()?;
        }
        match session.errors.pop() {
            Some(error) => Err(error.into()),
            None if session.site().is_none() && !session.is_loading() => bail!(NoElevation),
            None => Ok(()),
        }
    }
}
