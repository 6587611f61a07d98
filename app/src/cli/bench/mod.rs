//! `escarp bench`: the window's own session and live view, driven along a route with no window.

mod holes;
mod report;
mod route;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use escarp_data::pyramid::{Bounds, Cache};
use escarp_data::scene::{Camera, Edit};
use escarp_data::site::Site;
use escarp_render::{Gpu, PassTimes, Viewpoint};
use glam::UVec2;
use report::{Report, medians_ms, peak_memory_mib, percentile};
use route::Route;

use super::inputs::{CameraFlags, Inputs};
use super::{print, values};
use crate::live::LiveView;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    inputs: Inputs,
    /// The way to go. With --eye and --target, it circles that target instead
    #[arg(long, value_enum, default_value = "orbit")]
    route: Route,
    #[command(flatten)]
    camera: CameraFlags,
    /// How many frames the route takes
    #[arg(long, default_value_t = 240, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = values::size)]
    size: UVec2,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let mut scene = self.inputs.scene()?;
        self.camera.set_fov(&mut scene)?;
        let mut session = Session::new(scene, false, Cache::of_user());
        session.poll(self.size);
        let mut live = LiveView::new(Gpu::headless()?, &session.scene.view, Arc::new(|| ()));
        let quality = live.draft_quality(&session.scene.view);
        let mut report = Report {
            adapter: live.renderer.gpu.adapter.name.clone(),
            size: self.size.into(),
            error_px: quality.error_px * f64::from(quality.pixel_size),
            render_scale: 1.0 / f64::from(quality.pixel_size),
            frames: self.frames,
            ..Report::default()
        };

        let mut first_picture = None;
        while !(first_picture.is_some() && live.is_loaded()) {
            self.frame(&mut session, &mut live)?;
            first_picture = first_picture.or((live.renderer.stats.blocks > 0).then(|| start.elapsed()));
            std::thread::sleep(Duration::from_millis(5));
        }
        (report.first_picture_s, report.loaded_s) =
            (first_picture.unwrap_or_default().as_secs_f64(), start.elapsed().as_secs_f64());

        self.travel(&mut session, &mut live, &mut report)?;
        self.time_passes(&mut session, &mut live, &mut report)?;
        report.peak_memory_mib = peak_memory_mib();
        if self.json { print(serde_json::to_value(report)?) } else { print(report) }
    }

    /// Goes over the route again in a few frames, and rests in its middle.
    fn time_passes(&self, session: &mut Session, live: &mut LiveView, report: &mut Report) -> Result<()> {
        let site = session.site().cloned().ok_or(escarp_data::Error::NoElevation)?;
        let bounds = site.survey()?;
        live.renderer.pass_times = Some(PassTimes::new());
        for share in [0.9, 0.8, 0.7, 0.6, 0.5] {
            session.apply(Edit::SetCamera(Some(self.camera_at(share, session, &site, bounds)?)));
            while self.frame(session, live).map(|()| !live.is_loaded())? {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        report.passes_moving_ms = medians_ms(live.renderer.pass_times.replace(PassTimes::new()));
        let stopped = Instant::now();
        while !live.is_finished() {
            self.frame(session, live)?;
            std::thread::sleep(Duration::from_millis(1));
        }
        report.finished_s = stopped.elapsed().as_secs_f64();
        report.passes_at_rest_ms = medians_ms(live.renderer.pass_times.take());
        Ok(())
    }

    fn camera_at(&self, share: f64, session: &Session, site: &Site, bounds: Bounds) -> Result<Camera> {
        let view = &session.scene.view;
        Ok(match self.camera.ends(&self.inputs.coords(site)?)? {
            Some([eye, target]) => route::circling(eye, target, view, share),
            None => self.route.camera(site, bounds, view, self.size, share)?,
        })
    }

    fn frame(&self, session: &mut Session, live: &mut LiveView) -> Result<()> {
        session.poll(self.size);
        if let Some(site) = session.site().cloned() {
            live.frame(&site, &session.scene, self.size).into_iter().for_each(|fault| session.refuse(fault));
            live.renderer.gpu.finish()?;
        }
        match session.faults.pop() {
            Some(fault) => Err(fault.into()),
            None if session.site().is_none() && !session.is_opening() => bail!(escarp_data::Error::NoElevation),
            None => Ok(()),
        }
    }

    fn travel(&self, session: &mut Session, live: &mut LiveView, report: &mut Report) -> Result<()> {
        let site = session.site().cloned().ok_or(escarp_data::Error::NoElevation)?;
        let bounds = site.survey()?;
        let (mut times_ms, mut triangles) = (Vec::new(), Vec::new());

        for frame in 1..=self.frames {
            let share = f64::from(frame) / f64::from(self.frames);
            let camera = self.camera_at(share, session, &site, bounds)?;
            session.apply(Edit::SetCamera(Some(camera)));
            let start = Instant::now();
            self.frame(session, live)?;
            times_ms.push(start.elapsed().as_secs_f64() * 1000.0);
            triangles.push(live.renderer.stats.triangles as f64 + live.renderer.stats.object_triangles as f64);
            let depths = live.canvas().read_depths(&live.renderer.gpu)?;
            let camera = live.drawn_viewpoint().map_or(camera, |drawn| drawn.camera);
            let viewpoint = Viewpoint::new(camera, &session.scene.view, live.canvas().size);
            report.frames_with_holes += u32::from(holes::any(&depths, &viewpoint, site.extent(), bounds));
        }
        (report.frame_median_ms, report.frame_p99_ms) = (percentile(&mut times_ms, 50), percentile(&mut times_ms, 99));
        report.triangles_median = percentile(&mut triangles, 50);
        Ok(())
    }
}
