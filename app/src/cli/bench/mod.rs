//! `escarp bench`: moves the camera along a route and reports times and memory use.
//! Runs the same session and live view as the window does, but on a headless device.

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
        let mut harness = Rig::new(Session::new(scene, false, Cache::of_user()), self.size)?;
        let adapter = harness.live.renderer.gpu.adapter.name.clone();
        let mut report = Report { adapter, size: self.size.into(), frames: self.frames, ..Report::default() };
        harness.until(|live| live.moving_quality().is_some() && live.renderer.stats.blocks > 0)?;
        report.first_picture_s = start.elapsed().as_secs_f64();
        harness.until(LiveView::is_loaded)?;
        report.loaded_s = start.elapsed().as_secs_f64();

        let site = harness.site()?;
        let bounds = site.survey()?;
        harness.until(|live| live.is_sharp() && live.is_loaded())?;
        let jump_start = Instant::now();
        harness.go(route::close_up(&site, bounds, &harness.session.scene.view)?)?;
        harness.until(LiveView::is_loaded)?;
        report.jump_loaded_s = jump_start.elapsed().as_secs_f64();

        let eye_target = self.camera.ends(&self.inputs.coords(&site)?)?;
        harness.go(self.camera_at(0.0, eye_target, &harness.session, &site, bounds)?)?;
        harness.until(LiveView::is_loaded)?;
        self.travel(&mut harness, eye_target, bounds, &mut report)?;
        harness.go(self.camera_at(0.5, eye_target, &harness.session, &site, bounds)?)?;
        rest(&mut harness, &mut report)?;
        report.peak_memory_mib = memory_mib("VmHWM");
        if self.json { print(serde_json::to_value(report)?) } else { print(report) }
    }

    /// The camera at `fraction` (0 to 1) of the route. With `eye_target`, the route is a circle around the target.
    fn camera_at(
        &self,
        fraction: f64,
        eye_target: Option<[DVec3; 2]>,
        session: &Session,
        site: &Site,
        bounds: Bounds,
    ) -> Result<Camera> {
        let view = &session.scene.view;
        Ok(match eye_target {
            Some([eye, target]) => route::circling(eye, target, view, fraction),
            None => self.route.camera(site, bounds, view, self.size, fraction)?,
        })
    }

    /// Draws each frame of the route, and records times, holes and memory use in `report`.
    fn travel(
        &self,
        harness: &mut Rig,
        eye_target: Option<[DVec3; 2]>,
        bounds: Bounds,
        report: &mut Report,
    ) -> Result<()> {
        let site = harness.site()?;
        let mut frames = Vec::new();
        let mut passes = PassTimes::new();
        for frame in 1..=self.frames {
            let fraction = f64::from(frame) / f64::from(self.frames);
            let camera = self.camera_at(fraction, eye_target, &harness.session, &site, bounds)?;
            let start = Instant::now();
            let quality = harness.go(camera)?;
            let time = start.elapsed();
            let live = &harness.live;
            frames.push(Frame { time, quality, stats: live.renderer.stats });
            live.pacing.passes.iter().for_each(|(pass, times)| passes.entry(pass).or_default().extend(times));

            let depths = live.eyes()[0].canvas.read_depths(&live.renderer.gpu)?;
            let viewpoint =
                live.drawn_viewpoint().unwrap_or(Viewpoint::new(camera, &harness.session.scene.view, self.size));
            let has_hole = holes::any(&depths, &viewpoint.reduced(quality.pixel_size), site.extent(), bounds);
            report.frames_with_holes += u32::from(has_hole);
            let completes_a_tenth = frame * 10 / self.frames > (frame - 1) * 10 / self.frames;
            if completes_a_tenth {
                report.memory_along_route_mib.extend(memory_mib("VmRSS").map(f64::round));
            }
        }
        report.sum_up(&frames);
        report.passes_moving_ms = medians_ms(&passes);
        Ok(())
    }
}

/// Measures how the image is refined once the camera has stopped.
fn rest(harness: &mut Rig, report: &mut Report) -> Result<()> {
    let stop_time = Instant::now();
    harness.live.pacing.times_all = true;
    harness.until(LiveView::is_sharp)?;
    report.sharp_s = stop_time.elapsed().as_secs_f64();
    harness.live.pacing.passes.clear();
    let step_times: Vec<Duration> = harness.until(LiveView::is_finished)?;
    report.finished_s = stop_time.elapsed().as_secs_f64();
    report.refused_tiles = harness.live.renderer.stats.refused_tiles;
    report.rest_step_p99_ms = report::percentile(step_times.into_iter().map(report::ms), 99);
    report.passes_at_rest_ms = medians_ms(&harness.live.pacing.passes);
    // Report 0 ms for each pass that the moving frames skipped.
    for pass in report.passes_at_rest_ms.keys() {
        report.passes_moving_ms.entry(pass).or_default();
    }
    Ok(())
}
