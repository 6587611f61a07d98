//! Chooses the quality of moving frames, to keep their duration near a target.
//!
//! From the measured time of each pass, the governor learns how fast this adapter does each kind of work in this
//! view. It then predicts the frame time of every quality, and chooses the quality with the least visual loss within
//! the target. Three rules prevent oscillation: it uses median times, a new quality must win by a margin, and each
//! *upgrade* (a change to a slower quality) that is soon reverted doubles the wait before the next upgrade.

use std::collections::BTreeMap;

use escarp_plan::{Quality, QualityCuts};

use super::tradeoff::Workload;

/// The governor evaluates its choice once for each batch of this many timed frames.
const BATCH_FRAMES: usize = 5;
/// Hysteresis factors on the predicted time: for the current quality, for a faster one, and for a slower one.
const HYSTERESIS: [f64; 3] = [0.96, 1.04, 1.14];
/// Another quality replaces the current quality only if its score is lower by more than this margin.
const MIN_IMPROVEMENT: f64 = 0.3;
/// The weight of the latest batch in the moving average of a rate. The weight is higher just after a quality change.
const RATE_SMOOTHING: f64 = 0.35;
/// The limits of the wait before an upgrade, in batches.
const MIN_UPGRADE_DELAY: u32 = 2;
const MAX_UPGRADE_DELAY: u32 = 64;
/// An upgrade that is reverted within this many batches counts as a mistake.
const UPGRADE_TRIAL_BATCHES: u32 = 12;

/// Learns the speed of each render pass, and chooses the quality of moving frames.
#[derive(Default)]
pub struct Governor {
    /// `None` until the governor first changes the quality.
    chosen: Option<Quality>,
    /// The measured milliseconds of each part of the frames in the current batch.
    samples: BTreeMap<&'static str, Vec<f64>>,
    /// The number of frames in the current batch.
    sample_count: usize,
    /// For each pass, the milliseconds that one unit of work takes.
    rates: BTreeMap<&'static str, f64>,
    /// The number of consecutive batches in which another quality has scored better.
    batches_waited: u32,
    /// The number of such batches that an upgrade requires.
    upgrade_delay: u32,
    /// The number of batches since the quality last changed.
    batches_since_change: u32,
    /// Whether the last change was an upgrade.
    last_change_was_upgrade: bool,
}

impl Governor {
    /// The quality for the next moving frame. A target of 0 ms turns the governor off.
    pub fn quality(&self, workload: &Workload) -> Quality {
        let initial_software_cuts = QualityCuts {
            surfels: true,
            detail_textures: true,
            object_shadows: true,
            object_halvings: 0,
            crowded_lines: 2,
        };
        match self.chosen {
            _ if workload.machine.frame_ms == 0.0 => workload.best_quality(),
            Some(chosen) => {
                let error_px = super::tradeoff::screen_error_px(&chosen);
                workload.quality(chosen.pixel_size, error_px, chosen.light_stride, chosen.spared)
            }
            None if workload.is_cpu_renderer => workload.quality(1, 4.0, 1, QualityCuts::default()),
            None if workload.is_software => workload.quality(3, 12.0, 2, initial_software_cuts),
            None => workload.best_quality(),
        }
    }

    /// Records the milliseconds of each part of a frame that was drawn at the current quality. A part for which
    /// [`Workload::work`] predicts no work counts as a fixed cost.
    pub fn observe(&mut self, workload: &Workload, parts: impl IntoIterator<Item = (&'static str, f64)>) {
        self.observe_at(self.quality(workload), workload, parts);
    }

    /// Like [`Self::observe`], for a frame that was drawn at a quality which something else chose.
    pub fn observe_at(
        &mut self,
        drawn: Quality,
        workload: &Workload,
        parts: impl IntoIterator<Item = (&'static str, f64)>,
    ) {
        if workload.machine.frame_ms == 0.0 {
            return;
        }
        parts.into_iter().for_each(|(name, ms)| self.samples.entry(name).or_default().push(ms));
        self.sample_count += 1;
        if self.sample_count == BATCH_FRAMES {
            let fixed_ms = self.update_rates(workload, drawn);
            self.choose_quality(workload, fixed_ms);
        }
    }

    /// Updates the rates from the batch, and clears the batch. Returns the fixed cost of a frame, in milliseconds.
    fn update_rates(&mut self, workload: &Workload, drawn: Quality) -> f64 {
        let work = workload.work(&drawn);
        let mut fixed_ms = 0.0;
        for (name, samples) in self.samples.iter_mut().filter(|(_, samples)| !samples.is_empty()) {
            let middle = samples.len() / 2;
            let median = *samples.select_nth_unstable_by(middle, f64::total_cmp).1;
            match work.iter().find(|(pass, amount)| pass == name && *amount > 0.0) {
                Some((_, amount)) => {
                    let rate = self.rates.entry(name).or_default();
                    let weight = RATE_SMOOTHING.max(1.0 / f64::from(self.batches_since_change + 1));
                    *rate += (median / amount - *rate) * weight;
                }
                None => fixed_ms += median,
            }
            samples.clear();
        }
        self.sample_count = 0;
        fixed_ms
    }

    /// Scores every quality by its visual loss plus a penalty for exceeding the target, and may switch to the best.
    fn choose_quality(&mut self, workload: &Workload, fixed_ms: f64) {
        let current = self.quality(workload);
        // A pass that has not been measured is assumed to run at the rate of the lighting pass.
        let default_rate = self.rates.get("lighting").copied().unwrap_or(0.0);
        let rates = workload.work(&current).map(|(pass, _)| self.rates.get(pass).copied().unwrap_or(default_rate));
        let predict_ms = |quality: &Quality| {
            workload.work(quality).iter().zip(rates).map(|((_, work), rate)| work * rate).sum::<f64>()
        };
        let current_ms = predict_ms(&current);
        let score = |quality: &Quality| {
            let predicted_ms = predict_ms(quality);
            let hysteresis =
                HYSTERESIS[if *quality == current { 0 } else { 1 + usize::from(predicted_ms > current_ms) }];
            workload.loss(quality) + workload.overrun_loss(hysteresis * (fixed_ms + predicted_ms))
        };
        let best = workload
            .choices()
            .map(|quality| (score(&quality), quality))
            .min_by(|(score_a, _), (score_b, _)| score_a.total_cmp(score_b))
            .filter(|(best_score, _)| *best_score < score(&current) - MIN_IMPROVEMENT);
        self.batches_since_change = self.batches_since_change.saturating_add(1);
        let Some((_, best)) = best else {
            self.batches_waited = 0;
            return;
        };
        let is_upgrade = predict_ms(&best) > current_ms;
        let delay = self.upgrade_delay.max(MIN_UPGRADE_DELAY);
        self.batches_waited += 1;
        if is_upgrade && self.batches_waited < delay {
            return;
        }
        if self.last_change_was_upgrade && !is_upgrade {
            // An upgrade that lasted beyond its trial was correct: it is reverted only because the view has changed.
            self.upgrade_delay = if self.batches_since_change <= UPGRADE_TRIAL_BATCHES {
                MAX_UPGRADE_DELAY.min(2 * delay)
            } else {
                delay / 2
            };
        }
        self.chosen = Some(best);
        self.batches_waited = 0;
        self.batches_since_change = 0;
        self.last_change_was_upgrade = is_upgrade;
    }
}

#[cfg(test)]
mod tests {
    use escarp_scene::MachineSettings;

    use super::*;
    use crate::live::tradeoff::screen_error_px;

    fn workload(frame_ms: f64, is_software: bool) -> Workload {
        let mut machine = MachineSettings::default();
        machine.frame_ms = frame_ms;
        Workload {
            machine,
            screen_px: 1e6,
            triangles: 6e5,
            is_natural: true,
            has_objects: true,
            needs_detail_textures: false,
            is_software,
            is_cpu_renderer: false,
        }
    }

    /// Runs the governor on a simulated adapter, where `ms_for` gives a pass's time from its work. The measurements
    /// have noise and occasional stalls. Returns each frame's quality and its milliseconds without noise.
    fn simulate(workload: &Workload, frames: usize, ms_for: impl Fn(&str, f64) -> f64) -> Vec<(Quality, f64)> {
        let mut governor = Governor::default();
        let mut random = fastrand::Rng::with_seed(1);
        let frame = |index: usize| {
            let quality = governor.quality(workload);
            let noise = if index.is_multiple_of(37) { 6.0 } else { 0.85 + 0.3 * random.f64() };
            let parts = workload.work(&quality).map(|(pass, work)| (pass, ms_for(pass, work)));
            governor.observe(workload, parts.map(|(pass, ms)| (pass, ms * noise)));
            (quality, parts.iter().map(|(_, ms)| ms).sum())
        };
        (0..frames).map(frame).collect()
    }

    fn changes(frames: &[(Quality, f64)]) -> usize {
        frames.chunk_by(|(quality, _), (next_quality, _)| quality == next_quality).count() - 1
    }

    #[test]
    fn frame_time_converges_near_the_target_and_the_quality_stays_stable() {
        for (frame_ms, rate) in [(33.0, 1e-4), (100.0, 1e-4), (33.0, 2e-5), (16.0, 1e-5)] {
            let frames =
                simulate(&workload(frame_ms, rate > 5e-5), 2000, |pass, work| work * rate * pass.len() as f64 / 8.0);
            assert!(changes(&frames[200..]) <= 3, "{} changes at {frame_ms} ms", changes(&frames[200..]));
            assert!(frames[200..].iter().all(|(_, ms)| (0.6..1.15).contains(&(ms / frame_ms))), "{frame_ms} ms");
        }
    }

    #[test]
    fn an_upgrade_that_keeps_failing_is_retried_less_and_less_often() {
        // Above a threshold of work, lighting suddenly becomes much slower, which a linear rate cannot predict.
        let frames = simulate(&workload(60.0, true), 4000, |pass, work| {
            work * if pass == "lighting" && work > 9e4 { 2e-3 } else { 6e-5 }
        });
        let late = frames[1000..].iter().filter(|(_, ms)| *ms > 70.0).count();
        assert!(late < 3000 / 20, "{late} late frames");
    }

    #[test]
    fn the_governor_cuts_the_effect_that_is_slowest_on_this_adapter() {
        let final_quality = |slow_pass: &'static str| {
            let ms_for = |pass: &str, work: f64| work * if pass.starts_with(slow_pass) { 3e-4 } else { 1e-6 };
            simulate(&workload(33.0, false), 300, ms_for)[299].0
        };
        let slow_surfels = final_quality("surfel");
        let slow_objects = final_quality("objects");
        assert!(slow_surfels.spared.surfels && slow_surfels.pixel_size == 1 && screen_error_px(&slow_surfels) == 1.0);
        assert!(!slow_objects.spared.surfels);
    }

    #[test]
    fn the_cpu_renderer_is_downscaled_only_when_it_is_far_too_slow() {
        let workload = Workload { is_cpu_renderer: true, has_objects: false, ..workload(33.0, true) };
        let final_pixel_size = |rate: f64| {
            let ms_for = |pass: &str, work: f64| if pass == "lighting" { work * rate } else { 0.0 };
            simulate(&workload, 300, ms_for)[299].0.pixel_size
        };
        // With every cut to the lighting, a full-size frame is 530,000 units of work.
        assert_eq!([33.0, 66.0].map(|ms| final_pixel_size(ms / 5.3e5)), [1, 2]);
    }

    #[test]
    fn a_fast_adapter_or_a_target_of_zero_keeps_the_best_quality() {
        for (workload, rate) in [(workload(33.0, false), 5e-7), (workload(0.0, true), 1e-3)] {
            assert!(
                simulate(&workload, 200, |_, work| work * rate)
                    .iter()
                    .all(|(quality, _)| *quality == workload.best_quality())
            );
        }
    }
}
