//! `escarp bench`: the window's own session and live view, driven along a route with no window.

mod holes;
mod report;
mod rig;
mod route;

use std::time::{Duration, Instant};

use anyhow::Result;
use escarp_data::pyramid::{Bounds, Cache};
use escarp_data::scene::Camera;
use escarp_data::site::Site;
use escarp_render::{PassTimes, Viewpoint};
use glam::{DVec3, UVec2};
use report::{Frame, Report, medians_ms, memory_mib};
use rig::Rig;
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
        let mut rig = Rig::new(Session::new(scene, false, Cache::of_user()), self.size)?;
        let adapter = rig.live.renderer.gpu.adapter.name.clone();
        let mut report = Report { adapter, size: self.size.into(), frames: self.frames, ..Report::default() };
        rig.until(|live| live.moving_quality().is_some() && live.renderer.stats.blocks > 0)?;
        report.first_picture_s = start.elapsed().as_secs_f64();
        rig.until(LiveView::is_loaded)?;
        report.loaded_s = start.elapsed().as_secs_f64();

        let site = rig.site()?;
        let bounds = site.survey()?;
        rig.until(|live| live.is_sharp() && live.is_loaded())?;
        let jumped = Instant::now();
        rig.go(route::close_up(&site, bounds, &rig.session.scene.view)?)?;
        rig.until(LiveView::is_loaded)?;
        report.jump_loaded_s = jumped.elapsed().as_secs_f64();

        let ends = self.camera.ends(&self.inputs.coords(&site)?)?;
        rig.go(self.camera_at(0.0, ends, &rig.session, &site, bounds)?)?;
        rig.until(LiveView::is_loaded)?;
        self.travel(&mut rig, ends, bounds, &mut report)?;
        rig.go(self.camera_at(0.5, ends, &rig.session, &site, bounds)?)?;
        rest(&mut rig, &mut report)?;
        report.peak_memory_mib = memory_mib("VmHWM");
        if self.json { print(serde_json::to_value(report)?) } else { print(report) }
    }

    fn camera_at(
        &self,
        share: f64,
        ends: Option<[DVec3; 2]>,
        session: &Session,
        site: &Site,
        bounds: Bounds,
    ) -> Result<Camera> {
        let view = &session.scene.view;
        Ok(match ends {
            Some([eye, target]) => route::circling(eye, target, view, share),
            None => self.route.camera(site, bounds, view, self.size, share)?,
        })
    }

    fn travel(&self, rig: &mut Rig, ends: Option<[DVec3; 2]>, bounds: Bounds, report: &mut Report) -> Result<()> {
        let (site, mut frames, mut passes) = (rig.site()?, Vec::new(), PassTimes::new());
        for frame in 1..=self.frames {
            let camera =
                self.camera_at(f64::from(frame) / f64::from(self.frames), ends, &rig.session, &site, bounds)?;
            let start = Instant::now();
            let quality = rig.go(camera)?;
            let (time, live) = (start.elapsed(), &rig.live);
            frames.push(Frame { time, quality, stats: live.renderer.stats });
            live.pacing.passes.iter().for_each(|(pass, times)| passes.entry(pass).or_default().extend(times));

            let depths = live.eyes()[0].canvas.read_depths(&live.renderer.gpu)?;
            let drawn = live.drawn_viewpoint().unwrap_or(Viewpoint::new(camera, &rig.session.scene.view, self.size));
            let has_hole = holes::any(&depths, &drawn.reduced(quality.pixel_size), site.extent(), bounds);
            report.frames_with_holes += u32::from(has_hole);
            if frame * 10 / self.frames > (frame - 1) * 10 / self.frames {
                report.memory_along_route_mib.extend(memory_mib("VmRSS").map(f64::round));
            }
        }
        report.sum_up(&frames);
        report.passes_moving_ms = medians_ms(&passes);
        Ok(())
    }
}

fn rest(rig: &mut Rig, report: &mut Report) -> Result<()> {
    let stopped = Instant::now();
    rig.live.pacing.times_all = true;
    rig.until(LiveView::is_sharp)?;
    report.sharp_s = stopped.elapsed().as_secs_f64();
    rig.live.pacing.passes.clear();
    let steps: Vec<Duration> = rig.until(LiveView::is_finished)?;
    report.finished_s = stopped.elapsed().as_secs_f64();
    report.refused_tiles = rig.live.renderer.stats.refused_tiles;
    report.rest_step_p99_ms = report::percentile(steps.into_iter().map(report::ms), 99);
    report.passes_at_rest_ms = medians_ms(&rig.live.pacing.passes);
    // A pass that moving frames went without took no time.
    for pass in report.passes_at_rest_ms.keys() {
        report.passes_moving_ms.entry(pass).or_default();
    }
    Ok(())
}
