//! A scene's film as numbered frames or an MP4.
//!
//! A frame depends on its number alone, but for the noise of its bounced light, so any range can be rendered
//! apart. Labels are chosen on a steady beat, and fade from one beat's to the next.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use anyhow::{Result, ensure};
use escarp_data::export::{Format, Sheet};
use escarp_data::film::Route;
use escarp_data::scene::{Film, View};
use escarp_render::Lettering;
use serde::{Deserialize, Serialize};

use super::easel::Easel;
use super::frames::Frames;
use super::subject::Set;
use super::{Bundle, Layout, Picture, Studio, ffmpeg};

const BEAT_SECS: f64 = 0.5;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reel {
    pub picture: Picture,
    pub fps: u32,
}

impl Default for Reel {
    fn default() -> Self {
        Self { picture: Picture::default(), fps: 30 }
    }
}

/// Which of a film's frames to make.
#[derive(Clone, Copy, Default)]
pub enum Share {
    #[default]
    All,
    /// The first and the last, counted from zero.
    Between(u32, u32),
    /// The nth of so many equal parts, counted from one.
    Part(u32, u32),
}

impl Reel {
    pub const FPS: RangeInclusive<u32> = 1..=120;
    /// The length of a film that is laid out with none stated.
    pub const USUAL_SECS: f64 = 20.0;
    /// How far above the ground a line is followed.
    pub const FOLLOWING_M: RangeInclusive<f64> = 1.0..=20_000.0;
    pub const USUAL_FOLLOWING_M: f64 = 150.0;

    pub fn frame_count(&self, film: &Film) -> u32 {
        ((film.duration_secs() * f64::from(self.fps)).round() as u32).max(1)
    }

    /// Says why it cannot be made, if it cannot.
    pub fn check(&self, is_mp4: bool) -> Result<(), String> {
        let Picture { size, layout, is_transparent, furniture, .. } = &self.picture;
        self.picture.check(&View::default(), Format::Png)?;
        let cause = if matches!(layout, Layout::Depth | Layout::Panorama) || furniture.scale_bar {
            "a depth map, a panorama and a scale bar are for pictures, and not for films"
        } else if size.max_element() > Picture::LARGEST_HELD || !Self::FPS.contains(&self.fps) {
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

    fn numbers(&self, film: &Film, share: Share) -> Result<Range<u32>> {
        let count = self.frame_count(film);
        Ok(match share {
            Share::All => 0..count,
            Share::Between(first, last) => {
                ensure!(first < count, "the film's frames are numbered from 0 to {}", count - 1);
                first..last.min(count - 1) + 1
            }
            Share::Part(nth, parts) => {
                let end = |nth: u32| (u64::from(count) * u64::from(nth) / u64::from(parts)) as u32;
                end(nth - 1)..end(nth)
            }
        })
    }
}

impl Studio<'_> {
    /// Renders those that the folder lacks, and gives how many those were.
    pub fn save_frames(&mut self, reel: &Reel, share: Share, folder: &Path) -> Result<usize> {
        reel.check(false).map_err(anyhow::Error::msg)?;
        let (route, numbers) = (self.route()?, reel.numbers(&self.subject.scene.film, share)?);
        self.shoot(reel, &route, numbers, &Frames::open(folder, &self.subject.scene, reel, false)?)
    }

    /// With no folder for them, the frames are kept beside the file until it is whole.
    pub fn save_mp4(&mut self, reel: &Reel, share: Share, path: &Path, folder: Option<&Path>) -> Result<usize> {
        reel.check(true).map_err(anyhow::Error::msg)?;
        ffmpeg::check()?;
        let (scene, scratch) = (&self.subject.scene, path.with_added_extension("frames"));
        let (route, numbers) = (self.route()?, reel.numbers(&scene.film, share)?);
        ensure!(!numbers.is_empty(), "that part of the film has no frame; cut it into fewer");
        Bundle::new(scene, path)?;
        let frames = Frames::open(folder.unwrap_or(&scratch), scene, reel, folder.is_none())?;
        let rendered = self.shoot(reel, &route, numbers.clone(), &frames)?;
        let bundle = Bundle::new(&self.subject.scene, path)?;
        ffmpeg::encode(&frames, numbers, reel.fps, &bundle.draft(), self.progress)?;
        bundle.publish()?;
        if folder.is_none() { frames.remove().map(|()| rendered) } else { Ok(rendered) }
    }

    fn route(&self) -> Result<Route> {
        Ok(Route::new(&self.subject.scene.film, self.subject.site()?)?)
    }

    fn shoot(&mut self, reel: &Reel, route: &Route, numbers: Range<u32>, frames: &Frames) -> Result<usize> {
        let wanted: Vec<_> = numbers.filter(|&number| !frames.path(number).exists()).collect();
        let (picture, mut beats, mut last) = (&reel.picture, BTreeMap::<u32, Lettering>::new(), None);
        let set = self.subject.dress(picture.style_scale(), self.progress)?;
        let sheet = Sheet { size: picture.size, has_alpha: picture.is_transparent, ..Sheet::default() };
        // Eyes that moved apart and together would make the ground swell and shrink.
        let moments = (0..9).map(|eighth| route.duration_secs * f64::from(eighth) / 8.0);
        let clearances_m = moments.map(|secs| self.at(secs, route, &set, picture, |easel| Ok(easel.clearance_m)));
        let mut clearances_m = clearances_m.collect::<Result<Vec<_>>>()?;
        let usual_m = *clearances_m.select_nth_unstable_by(4, f64::total_cmp).1;
        self.progress.begin(wanted.len() * Easel::steps(picture));
        for &number in &wanted {
            let secs = f64::from(number) / f64::from(reel.fps);
            let beat = (secs / BEAT_SECS) as u32;
            beats.retain(|&known, _| known >= beat);
            for beat in [beat, beat + 1] {
                if let std::collections::btree_map::Entry::Vacant(unknown) = beats.entry(beat) {
                    unknown.insert(self.at(f64::from(beat) * BEAT_SECS, route, &set, picture, |easel| easel.letter())?);
                }
            }
            let lettering = beats[&beat].toward(&beats[&(beat + 1)], (secs / BEAT_SECS).fract());
            let follows = last.replace(number).is_some_and(|last| last + 1 == number);
            let bundle = Bundle::new(&self.subject.scene, &frames.path(number))?;
            self.at(secs, route, &set, picture, |easel| {
                easel.clearance_m = usual_m;
                sheet.write(&bundle.draft(), |rows| easel.draw(&lettering, follows, rows))
            })?;
            bundle.publish()?;
        }
        Ok(wanted.len())
    }

    fn at<T>(
        &mut self,
        secs: f64,
        route: &Route,
        set: &Set,
        picture: &Picture,
        work: impl FnOnce(&mut Easel) -> Result<T>,
    ) -> Result<T> {
        let (mut scene, pose) = (self.subject.scene.clone(), route.pose(secs));
        let camera = pose.camera;
        pose.take(&mut scene);
        work(&mut Easel::new(self.renderer, set, &scene, camera, picture, self.progress)?)
    }
}
