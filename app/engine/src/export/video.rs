//! Renders a scene's film as numbered frames or as an MP4.
//!
//! Apart from the noise in its indirect light, a frame depends only on its number, so any range of frames can be
//! rendered separately. Labels are placed at fixed intervals of time, and cross-fade from one placement to the next.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use anyhow::{Result, ensure};
use escarp_data::export::{Format, ImageWriter};
use escarp_data::film::Route;
use escarp_data::scene::{Film, View};
use escarp_render::LabelLayout;
use serde::{Deserialize, Serialize};

use super::composer::ImageComposer;
use super::frame_folder::FrameFolder;
use super::input::PreparedScene;
use super::{AtomicFileSet, Exporter, ImageLayout, ImageOptions, ffmpeg};

/// The time between two label placements.
const LABEL_INTERVAL_SECS: f64 = 0.5;

/// The options of a video export.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VideoOptions {
    pub picture: ImageOptions,
    pub fps: u32,
}

impl Default for VideoOptions {
    fn default() -> Self {
        Self { picture: ImageOptions::default(), fps: 30 }
    }
}

/// Which of a film's frames to render.
#[derive(Clone, Copy, Default)]
pub enum FrameRange {
    #[default]
    All,
    /// The first and the last frame, inclusive and counted from zero.
    Between(u32, u32),
    /// `Part(n, count)` is the nth of `count` equal parts, counted from one.
    Part(u32, u32),
}

impl VideoOptions {
    pub const FPS: RangeInclusive<u32> = 1..=120;
    /// The duration of a generated film, if the user gives none.
    pub const DEFAULT_DURATION_SECS: f64 = 20.0;
    /// The allowed heights above the terrain for a camera that follows a line.
    pub const FOLLOW_HEIGHT_M: RangeInclusive<f64> = 1.0..=20_000.0;
    pub const DEFAULT_FOLLOW_HEIGHT_M: f64 = 150.0;

    pub fn frame_count(&self, film: &Film) -> u32 {
        ((film.duration_secs() * f64::from(self.fps)).round() as u32).max(1)
    }

    /// Validates the options. The error is a message for the user.
    pub fn validate(&self, is_mp4: bool) -> Result<(), String> {
        let ImageOptions { size, layout, is_transparent, furniture, .. } = &self.picture;
        self.picture.validate(&View::default(), Format::Png)?;
        let cause = if matches!(layout, ImageLayout::Depth | ImageLayout::Panorama) || furniture.scale_bar {
            "a depth map, a panorama and a scale bar are for pictures, and not for films"
        } else if size.max_element() > ImageOptions::MAX_IN_MEMORY_SIDE || !Self::FPS.contains(&self.fps) {
            "a film is at most 8,192 pixels a side, and has from 1 to 120 frames a second"
        } else if is_mp4 && (size % 2).max_element() > 0 {
            "an MP4 needs an even width and height"
        } else if is_mp4 && *is_transparent {
            "an MP4 cannot be transparent; export numbered frames"
        } else {
            return Ok(());
        };
        Err(cause.into())
    }

    fn frame_numbers(&self, film: &Film, range: FrameRange) -> Result<Range<u32>> {
        let count = self.frame_count(film);
        Ok(match range {
            FrameRange::All => 0..count,
            FrameRange::Between(first, last) => {
                ensure!(first < count, "the film's frames are numbered from 0 to {}", count - 1);
                first..last.min(count - 1) + 1
            }
            FrameRange::Part(nth, parts) => {
                let end_of_part = |nth: u32| (u64::from(count) * u64::from(nth) / u64::from(parts)) as u32;
                end_of_part(nth - 1)..end_of_part(nth)
            }
        })
    }
}

impl Exporter<'_> {
    /// Renders the frames in `range` that are not yet in `folder`. Returns how many were rendered.
    pub fn save_frames(&mut self, video: &VideoOptions, range: FrameRange, folder: &Path) -> Result<usize> {
        video.validate(false).map_err(anyhow::Error::msg)?;
        let route = self.route()?;
        let numbers = video.frame_numbers(&self.input.scene.film, range)?;
        self.render_missing_frames(video, &route, numbers, &FrameFolder::open(folder, &self.input.scene, video, false)?)
    }

    /// Renders the missing frames into `folder`, and encodes them as an MP4. Returns how many were rendered.
    /// With no `folder`, the frames go in a temporary folder beside `path`, which is removed once the MP4 is complete.
    pub fn save_mp4(
        &mut self,
        video: &VideoOptions,
        range: FrameRange,
        path: &Path,
        folder: Option<&Path>,
    ) -> Result<usize> {
        video.validate(true).map_err(anyhow::Error::msg)?;
        ffmpeg::ensure_available()?;
        let scene = &self.input.scene;
        let temp_folder = path.with_added_extension("frames");
        let route = self.route()?;
        let numbers = video.frame_numbers(&scene.film, range)?;
        ensure!(!numbers.is_empty(), "that part of the film has no frame; cut it into fewer");
        // Check that the output can be written before the slow work starts.
        AtomicFileSet::new(scene, path)?;
        let frames = FrameFolder::open(folder.unwrap_or(&temp_folder), scene, video, folder.is_none())?;
        let rendered = self.render_missing_frames(video, &route, numbers.clone(), &frames)?;
        let output = AtomicFileSet::new(&self.input.scene, path)?;
        ffmpeg::encode(&frames, numbers, video.fps, &output.temp_path(), self.progress)?;
        output.commit()?;
        if folder.is_none() {
            frames.remove()?;
        }
        Ok(rendered)
    }

    fn route(&self) -> Result<Route> {
        Ok(Route::new(&self.input.scene.film, self.input.site()?)?)
    }

    fn render_missing_frames(
        &mut self,
        video: &VideoOptions,
        route: &Route,
        numbers: Range<u32>,
        frames: &FrameFolder,
    ) -> Result<usize> {
        let missing: Vec<_> = numbers.filter(|&number| !frames.frame_path(number).exists()).collect();
        let options = &video.picture;
        let mut labels_by_interval = BTreeMap::<u32, LabelLayout>::new();
        let mut previous_number = None;
        let prepared = self.input.prepare(options.style_scale(), self.progress)?;
        let writer = ImageWriter { size: options.size, has_alpha: options.is_transparent, ..ImageWriter::default() };
        // All frames use one stereo separation, from the median clearance at nine times. If the separation varied, the
        // terrain would seem to grow and shrink.
        let sample_times = (0..9).map(|eighth| route.duration_secs * f64::from(eighth) / 8.0);
        let clearances_m = sample_times
            .map(|secs| self.with_composer_at(secs, route, &prepared, options, |composer| Ok(composer.clearance_m)));
        let mut clearances_m = clearances_m.collect::<Result<Vec<_>>>()?;
        let median_clearance_m = *clearances_m.select_nth_unstable_by(4, f64::total_cmp).1;
        self.progress.begin(missing.len() * ImageComposer::progress_steps(options));
        for &number in &missing {
            let secs = f64::from(number) / f64::from(video.fps);
            let interval = (secs / LABEL_INTERVAL_SECS) as u32;
            labels_by_interval.retain(|&cached, _| cached >= interval);
            for needed in [interval, interval + 1] {
                if let std::collections::btree_map::Entry::Vacant(entry) = labels_by_interval.entry(needed) {
                    let start_secs = f64::from(needed) * LABEL_INTERVAL_SECS;
                    entry.insert(
                        self.with_composer_at(start_secs, route, &prepared, options, |composer| {
                            composer.place_labels()
                        })?,
                    );
                }
            }
            let fade = (secs / LABEL_INTERVAL_SECS).fract();
            let labels = labels_by_interval[&interval].interpolate(&labels_by_interval[&(interval + 1)], fade);
            let is_consecutive = previous_number.replace(number).is_some_and(|previous| previous + 1 == number);
            let output = AtomicFileSet::new(&self.input.scene, &frames.frame_path(number))?;
            self.with_composer_at(secs, route, &prepared, options, |composer| {
                composer.clearance_m = median_clearance_m;
                writer.write(&output.temp_path(), |write_row| composer.draw(&labels, is_consecutive, write_row))
            })?;
            output.commit()?;
        }
        Ok(missing.len())
    }

    /// Runs `work` on a composer whose camera and sun are those of the film at `secs`.
    fn with_composer_at<T>(
        &mut self,
        secs: f64,
        route: &Route,
        prepared: &PreparedScene,
        options: &ImageOptions,
        work: impl FnOnce(&mut ImageComposer) -> Result<T>,
    ) -> Result<T> {
        let mut scene = self.input.scene.clone();
        let pose = route.pose(secs);
        let camera = pose.camera;
        pose.apply_to(&mut scene);
        work(&mut ImageComposer::new(self.renderer, prepared, &scene, camera, options, self.progress)?)
    }
}
