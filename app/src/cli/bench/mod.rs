//! `escarp bench`: the window's own session and live view, driven along a route with no window.

mod holes;
mod route;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use escarp_data::pyramid::Cache;
use escarp_data::scene::Edit;
use escarp_render::{Gpu, Viewpoint};
use glam::UVec2;
use route::Route;
use serde::Serialize;

use super::inputs::Inputs;
use super::{print, values};
use crate::live::LiveView;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    inputs: Inputs,
    #[arg(long, value_enum, default_value = "orbit")]
    route: Route,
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

#[derive(Default, Serialize)]
struct Report {
    adapter: String,
    size: [u32; 2],
    /// The screen error of frames in motion, in pixels of `size`.
    error_px: f64,
    /// The share of `size` at which they are drawn.
    render_scale: f64,
    /// From the start to the first frame that shows the ground.
    first_picture_s: f64,
    /// From the start until the pass has ended and the opening view lacks no tile.
    loaded_s: f64,
    frames: u32,
    frame_median_ms: f64,
    frame_p99_ms: f64,
    triangles_median: f64,
    /// A void in the data counts as a hole.
    frames_with_holes: u32,
    /// Known on Linux only.
    peak_memory_mib: Option<f64>,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let mut session = Session::new(self.inputs.scene()?, false, Cache::of_user());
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
        report.peak_memory_mib = peak_memory_mib();
        let report = serde_json::to_value(report)?;
        if self.json {
            return print(report);
        }
        report.as_object().into_iter().flatten().try_for_each(|(name, value)| match value.as_f64() {
            Some(number) if value.is_f64() => print(format_args!("{name:<18} {number:.2}")),
            _ => print(format_args!("{name:<18} {value}")),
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
            let camera = self.route.camera(&site, bounds, &session.scene.view, self.size, share)?;
            session.apply(Edit::SetCamera(Some(camera)));
            let start = Instant::now();
            self.frame(session, live)?;
            times_ms.push(start.elapsed().as_secs_f64() * 1000.0);
            triangles.push(live.renderer.stats.triangles as f64);
            let depths = live.canvas().read_ground_depths(&live.renderer.gpu)?;
            let camera = live.drawn_viewpoint().map_or(camera, |drawn| drawn.camera);
            let viewpoint = Viewpoint::new(camera, &session.scene.view, live.canvas().size);
            report.frames_with_holes += u32::from(holes::any(&depths, &viewpoint, site.extent(), bounds));
        }
        (report.frame_median_ms, report.frame_p99_ms) = (percentile(&mut times_ms, 50), percentile(&mut times_ms, 99));
        report.triangles_median = percentile(&mut triangles, 50);
        Ok(())
    }
}

fn percentile(values: &mut [f64], percent: usize) -> f64 {
    *values.select_nth_unstable_by(values.len() * percent / 100, f64::total_cmp).1
}

fn peak_memory_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
