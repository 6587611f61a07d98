//! `escarp film`: a project's film, or one laid out by flags, as an MP4, as frames, or saved in a project.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use escarp_data::film::{follow, hold, line_named, orbit, tour};
use escarp_data::scene::{ClockTime, Edit, Film, Scene, Sun, project, within_limits};
use escarp_data::site::Site;
use escarp_data::source::has_extension;
use glam::UVec2;

use super::finish::{self, FinishFlags};
use super::inputs::{CameraFlags, Inputs, usage};
use super::print;
use super::values::{self, within};
use crate::export::{Reel, Share, write_project};
use crate::navigation::overview;

#[derive(clap::Args)]
pub struct Filming {
    #[command(flatten)]
    inputs: Inputs,
    /// An .mp4, a folder for numbered frames, or an .escarp project to keep the film in
    #[arg(short, long, value_name = "OUTPUT")]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    plan: Plan,
    /// The frames' size in pixels [default: 1920x1080 for each view]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<UVec2>,
    /// Frames a second
    #[arg(long, value_name = "N", default_value_t = Reel::default().fps, value_parser = within(Reel::FPS))]
    fps: u32,
    /// Render only these frames, counted from 0
    #[arg(long, value_name = "FIRST-LAST", value_parser = range)]
    frames: Option<Share>,
    /// Render only the Nth of so many equal parts, counted from 1
    #[arg(long, value_name = "N/PARTS", value_parser = part, conflicts_with = "frames")]
    part: Option<Share>,
    /// Make the MP4 from the frames in this folder, which gains any that it lacks and is kept
    #[arg(long, value_name = "FOLDER")]
    frames_in: Option<PathBuf>,
    #[command(flatten)]
    finish: FinishFlags,
}

#[derive(clap::Args)]
struct Plan {
    /// Go once round --target from --eye, or round the middle of the data [default: the project's film]
    #[arg(long, group = "way")]
    orbit: bool,
    /// Follow the longest line of this layer, such as a GPX track, or this drawn line
    #[arg(long, value_name = "NAME", group = "way")]
    follow: Option<String>,
    /// Pass through the project's bookmarks
    #[arg(long, group = "way")]
    tour: bool,
    /// How far above the ground to follow the line, in metres
    #[arg(long, value_name = "M", default_value_t = Reel::USUAL_FOLLOWING_M, value_parser = within(Reel::FOLLOWING_M), requires = "follow")]
    height: f64,
    /// How long the film lasts
    #[arg(long, value_name = "S", value_parser = within(0.1..=*Film::SECS.end()))]
    seconds: Option<f64>,
    /// Move the sun from the scene's to a time, like "2026-06-21 20:00", or to AZIMUTH,ELEVATION
    #[arg(long, value_name = "SUN", value_parser = sun, allow_hyphen_values = true)]
    sun_to: Option<Sun>,
}

fn pair(text: &str, between: char) -> Option<(u32, u32)> {
    text.split_once(between).and_then(|(first, second)| first.trim().parse().ok().zip(second.trim().parse().ok()))
}

fn range(text: &str) -> Result<Share, &'static str> {
    let ends = pair(text, '-').filter(|(first, last)| first <= last);
    ends.map(|(first, last)| Share::Between(first, last)).ok_or("give the first frame and the last, like 0-299")
}

fn part(text: &str) -> Result<Share, &'static str> {
    let share = pair(text, '/').filter(|&(nth, parts)| (1..=parts).contains(&nth));
    share.map(|(nth, parts)| Share::Part(nth, parts)).ok_or("give a part like 3/8, counted from 1")
}

fn sun(text: &str) -> Result<Sun, String> {
    match values::numbers(text) {
        Ok([azimuth, elevation]) => Ok(Sun { azimuth, elevation, ..Sun::default() }),
        Err(_) => Ok(Sun { time: Some(ClockTime::try_from(text.to_owned())?), ..Sun::default() }),
    }
}

impl Filming {
    pub fn run(self) -> Result<()> {
        let (reel, share) =
            (Reel { picture: self.finish.picture(self.size), fps: self.fps }, self.frames.or(self.part));
        let is_mp4 = has_extension(&self.output, &["mp4"]);
        let is_folder = self.output.extension().is_none()
            || self.output.is_dir()
            || self.output.to_string_lossy().ends_with(std::path::is_separator);
        if !is_mp4 && (self.frames_in.is_some() || !(is_folder || project::is_project(&self.output))) {
            let cause = "end it in .mp4, or with no --frames-in end it in .escarp or name a folder";
            return Err(usage("--output", cause.into()).into());
        }
        reel.check(is_mp4).map_err(|cause| usage("the film", cause))?;
        let mut scene = self.inputs.scene()?;
        scene.camera.take_if(|_| scene.view.orthographic);
        scene.view.orthographic = false;
        self.camera.set_fov(&mut scene)?;
        self.inputs.with_opened(&mut scene, |opened, site, scene| {
            let mut subject = finish::subject(scene, opened);
            let film = self.film(site, scene, reel.picture.view_size())?;
            subject.scene.apply(within_limits(Edit::SetFilm(film)).map_err(|cause| usage("the film", cause))?);
            if project::is_project(&self.output) {
                return write_project(&subject.scene, &self.output);
            }
            let (count, share) = (reel.frame_count(&subject.scene.film), share.unwrap_or_default());
            let rendered = finish::in_studio("Filming", subject, |studio| match is_mp4 {
                true => studio.save_mp4(&reel, share, &self.output, self.frames_in.as_deref()),
                false => studio.save_frames(&reel, share, &self.output),
            })?;
            print(format_args!("Rendered {rendered} of the film's {count} frames, for {}", self.output.display()))
        })
    }

    fn film(&self, site: &Site, scene: &Scene, size: UVec2) -> Result<Film> {
        let (plan, coords, fov) = (&self.plan, self.inputs.coords(site)?, scene.view.fov);
        let (bounds, secs) = (site.survey()?, plan.seconds.unwrap_or(Reel::USUAL_SECS));
        let camera = match self.camera.aim(site, scene, &coords)?.or(scene.camera) {
            Some(camera) => camera,
            None => overview(site.extent(), bounds, &scene.view, size),
        };
        let mut film = match &plan.follow {
            Some(name) => follow(&line_named(name, scene, site)?, site, plan.height, plan.seconds, fov)?,
            None if plan.orbit => {
                let target = self.camera.ends(&coords)?.map(|[_, target]| target.truncate());
                orbit(camera, target.unwrap_or(site.extent().center()), secs, fov)
            }
            None if plan.tour => tour(&scene.bookmarks),
            None if plan.sun_to.is_some() && (scene.film.keyframes.len() < 2 || self.camera.is_aimed()) => {
                hold(camera, secs, fov)
            }
            None => scene.film.clone(),
        };
        ensure!(!plan.tour || film.keyframes.len() > 1, "a tour needs two bookmarks that are not top-down");
        ensure!(
            film.keyframes.len() > 1,
            "there is no film; open a project with one, or give --orbit, --follow, --tour or --sun-to"
        );
        if let Some(secs) = plan.seconds {
            film.stretch_to(secs);
        }
        if let Some(to) = &plan.sun_to {
            let to = Sun { zone: scene.sun.zone.clone(), ..to.clone() };
            let timed = to.time.is_none() || scene.sun.time.is_some();
            ensure!(timed, usage("--sun-to", "a time needs one to start from; set sun.time".into()));
            film.sweep_sun(scene.sun.clone(), to);
        }
        Ok(film)
    }
}
