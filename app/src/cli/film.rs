//! `escarp film`: takes the project's film, or generates one from the flags. Writes the film as an MP4 or as numbered
//! frames, or saves its keyframes in a project.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use escarp_data::film::{find_line, fixed_camera, follow_line, orbit, tour};
use escarp_data::scene::{ClockTime, Edit, Film, Scene, Sun, project, within_limits};
use escarp_data::site::Site;
use escarp_data::source::has_extension;
use glam::UVec2;

use super::image_args::{self, ImageArgs};
use super::inputs::{CameraArgs, InputArgs, usage_error};
use super::print;
use super::values::{self, in_range};
use crate::export::{FrameRange, VideoOptions, write_project};
use crate::navigation::overview;

#[derive(clap::Args)]
pub struct FilmArgs {
    #[command(flatten)]
    inputs: InputArgs,
    /// An .mp4, a folder for numbered frames, or an .escarp project to keep the film in
    #[arg(short, long, value_name = "OUTPUT")]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    keyframes: KeyframeArgs,
    /// The frames' size in pixels [default: 1920x1080 for each view]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<UVec2>,
    /// Frames a second
    #[arg(long, value_name = "N", default_value_t = VideoOptions::default().fps, value_parser = in_range(VideoOptions::FPS))]
    fps: u32,
    /// Render only these frames, counted from 0
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_frame_range)]
    frames: Option<FrameRange>,
    /// Render only the Nth of so many equal parts, counted from 1
    #[arg(long, value_name = "N/PARTS", value_parser = parse_part, conflicts_with = "frames")]
    part: Option<FrameRange>,
    /// Make the MP4 from the frames in this folder, which gains any that it lacks and is kept
    #[arg(long, value_name = "FOLDER")]
    frames_in: Option<PathBuf>,
    #[command(flatten)]
    image: ImageArgs,
}

#[derive(clap::Args)]
struct KeyframeArgs {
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
    #[arg(long, value_name = "M", default_value_t = VideoOptions::DEFAULT_FOLLOW_HEIGHT_M, value_parser = in_range(VideoOptions::FOLLOW_HEIGHT_M), requires = "follow")]
    height: f64,
    /// How long the film lasts
    #[arg(long, value_name = "S", value_parser = in_range(0.1..=*Film::SECS.end()))]
    seconds: Option<f64>,
    /// Move the sun from the scene's to a time, like "2026-06-21 20:00", or to AZIMUTH,ELEVATION
    #[arg(long, value_name = "SUN", value_parser = parse_sun, allow_hyphen_values = true)]
    sun_to: Option<Sun>,
}

fn parse_pair(text: &str, separator: char) -> Option<(u32, u32)> {
    text.split_once(separator).and_then(|(first, second)| first.trim().parse().ok().zip(second.trim().parse().ok()))
}

fn parse_frame_range(text: &str) -> Result<FrameRange, &'static str> {
    let ends = parse_pair(text, '-').filter(|(first, last)| first <= last);
    ends.map(|(first, last)| FrameRange::Between(first, last)).ok_or("give the first frame and the last, like 0-299")
}

fn parse_part(text: &str) -> Result<FrameRange, &'static str> {
    let part = parse_pair(text, '/').filter(|&(nth, parts)| (1..=parts).contains(&nth));
    part.map(|(nth, parts)| FrameRange::Part(nth, parts)).ok_or("give a part like 3/8, counted from 1")
}

fn parse_sun(text: &str) -> Result<Sun, String> {
    match values::numbers(text) {
        Ok([azimuth, elevation]) => Ok(Sun { azimuth, elevation, ..Sun::default() }),
        Err(_) => Ok(Sun { time: Some(ClockTime::try_from(text.to_owned())?), ..Sun::default() }),
    }
}

impl FilmArgs {
    pub fn run(self) -> Result<()> {
        let video = VideoOptions { picture: self.image.image_options(self.size), fps: self.fps };
        let frame_range = self.frames.or(self.part).unwrap_or_default();
        let is_mp4 = has_extension(&self.output, &["mp4"]);
        let is_folder = self.output.extension().is_none()
            || self.output.is_dir()
            || self.output.to_string_lossy().ends_with(std::path::is_separator);
        if !is_mp4 && (self.frames_in.is_some() || !(is_folder || project::is_project(&self.output))) {
            let cause = "end it in .mp4, or with no --frames-in end it in .escarp or name a folder";
            return Err(usage_error("--output", cause.into()).into());
        }
        video.validate(is_mp4).map_err(|cause| usage_error("the film", cause))?;
        let mut scene = self.inputs.build_scene()?;
        // Films always use perspective, so a camera saved for an orthographic view is dropped.
        scene.camera.take_if(|_| scene.view.orthographic);
        scene.view.orthographic = false;
        self.camera.apply_fov(&mut scene)?;
        self.inputs.with_loaded_layers(&mut scene, |loaded, site, scene| {
            let mut input = image_args::export_input(scene, loaded);
            let film = self.build_film(site, scene, video.picture.view_size())?;
            input.scene.apply(within_limits(Edit::SetFilm(film)).map_err(|cause| usage_error("the film", cause))?);
            if project::is_project(&self.output) {
                return write_project(&input.scene, &self.output);
            }
            let total = video.frame_count(&input.scene.film);
            let rendered = image_args::with_exporter("Filming", input, |exporter| match is_mp4 {
                true => exporter.save_mp4(&video, frame_range, &self.output, self.frames_in.as_deref()),
                false => exporter.save_frames(&video, frame_range, &self.output),
            })?;
            print(format_args!("Rendered {rendered} of the film's {total} frames, for {}", self.output.display()))
        })
    }

    /// Generates the keyframes that the flags ask for, or else takes the project's film.
    fn build_film(&self, site: &Site, scene: &Scene, size: UVec2) -> Result<Film> {
        let flags = &self.keyframes;
        let transform = self.inputs.map_transform(site)?;
        let fov = scene.view.fov;
        let bounds = site.height_range()?;
        let duration_secs = flags.seconds.unwrap_or(VideoOptions::DEFAULT_DURATION_SECS);
        let camera = match self.camera.to_camera(site, scene, &transform)?.or(scene.camera) {
            Some(camera) => camera,
            None => overview(site.extent(), bounds, &scene.view, size),
        };
        let mut film = match &flags.follow {
            Some(name) => follow_line(&find_line(name, scene, site)?, site, flags.height, flags.seconds, fov)?,
            None if flags.orbit => {
                let target = self.camera.eye_and_target(&transform)?.map(|[_, target]| target.truncate());
                orbit(camera, target.unwrap_or(site.extent().center()), duration_secs, fov)
            }
            None if flags.tour => tour(&scene.bookmarks),
            None if flags.sun_to.is_some() && (scene.film.keyframes.len() < 2 || self.camera.has_eye_and_target()) => {
                fixed_camera(camera, duration_secs, fov)
            }
            None => scene.film.clone(),
        };
        ensure!(!flags.tour || film.keyframes.len() > 1, "a tour needs two bookmarks that are not top-down");
        ensure!(
            film.keyframes.len() > 1,
            "there is no film; open a project with one, or give --orbit, --follow, --tour or --sun-to"
        );
        if let Some(secs) = flags.seconds {
            film.stretch_to(secs);
        }
        if let Some(end_sun) = &flags.sun_to {
            let end_sun = Sun { zone: scene.sun.zone.clone(), ..end_sun.clone() };
            let lacks_start_time = end_sun.time.is_some() && scene.sun.time.is_none();
            ensure!(!lacks_start_time, usage_error("--sun-to", "a time needs one to start from; set sun.time".into()));
            film.sweep_sun(scene.sun.clone(), end_sun);
        }
        Ok(film)
    }
}
