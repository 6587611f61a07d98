//! Drives a session and a live view as the window's event loop does, but on a headless device.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use escarp_core::Error::NoElevation;
use escarp_core::Wake;
use escarp_data::site::Site;
use escarp_engine::Session;
use escarp_engine::live::LiveView;
use escarp_engine::navigation::CameraState;
use escarp_plan::{Backend, Quality};
use escarp_tiles::SiteContent;
use glam::UVec2;

use crate::renderer::{AnyBackend, RenderDevice};

/// The longest wait between polls.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct BenchHarness {
    pub live: LiveView<AnyBackend>,
    pub session: Session,
    /// The site that was last drawn, and its content. The benchmark measures the layers, so it draws no items.
    drawn: Option<(Arc<Site>, Arc<SiteContent>)>,
    size: UVec2,
    wakes: Receiver<()>,
}

impl BenchHarness {
    pub fn new(mut session: Session, size: UVec2) -> Result<Self> {
        let (sender, wakes) = mpsc::sync_channel(1);
        let wake: Wake = Arc::new(move || _ = sender.try_send(()));
        session.set_wake(wake.clone());
        session.set_analyses_paused(true);
        session.poll(size);
        let machine = session.machine();
        let backend = RenderDevice::headless(machine.renderer)?.create_backend(&machine, wake.clone());
        let live = LiveView::new(backend, wake).with_memory_trim(crate::allocator::trim);
        Ok(Self { live, session, drawn: None, size, wakes })
    }

    pub fn site(&self) -> Result<Arc<Site>> {
        Ok(self.session.site().cloned().ok_or(NoElevation)?)
    }

    /// Moves the camera, and blocks until the device has drawn the new view. Returns the quality of that frame.
    pub fn move_camera(&mut self, camera: CameraState) -> Result<Quality> {
        let mut view = self.session.view().clone();
        camera.apply_to(&mut view);
        self.session.set_view(view)?;
        loop {
            self.draw_frame()?;
            match self.live.moving_quality() {
                Some(quality) => return Ok(quality),
                None => self.wait(),
            }
        }
    }

    /// Draws frames until `is_done` is true. Returns the time that each frame took.
    pub fn draw_until(&mut self, is_done: impl Fn(&LiveView<AnyBackend>) -> bool) -> Result<Vec<Duration>> {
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
        let Self { session, live, drawn, size, .. } = self;
        session.poll(*size);
        if let Some(site) = session.site() {
            drawn.take_if(|(drawn_site, _)| !Arc::ptr_eq(drawn_site, site));
            let (_, content) = drawn.get_or_insert_with(|| (site.clone(), Arc::new(site.content())));
            let errors = live.frame(content, session.document(), session.view(), session.machine(), *size);
            errors.into_iter().for_each(|error| session.handle_load_error(error));
            live.renderer.backend.finish()?;
        }
        match session.take_diagnostics().pop() {
            Some(error) => Err(error.into()),
            None if session.site().is_none() && !session.is_loading() => bail!(NoElevation),
            None => Ok(()),
        }
    }
}
