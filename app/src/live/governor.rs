//! Holds the time of moving frames near a target.
//!
//! It times each pass, and so learns how fast this adapter does each kind of work in this view. From that it
//! predicts the time of every quality, and takes the one that loses least within the target. Three things keep it
//! steady: it judges by medians, a change must win by a margin, and each rise that has to be taken back doubles the
//! wait before the next.

use std::collections::BTreeMap;

use escarp_render::{Quality, Spared};

use super::tradeoff::Workload;

/// How many timed frames make one judgement.
const SAMPLES: usize = 5;
/// The loss that it is worth to save a factor e of time, above the target.
const LATENESS: f64 = 40.0;
/// The current quality, a quicker one and a slower one are judged as if they took this much of their predicted time.
const CAUTION: [f64; 3] = [0.96, 1.04, 1.14];
/// How much less another quality must lose.
const LEAST_GAIN: f64 = 0.3;
/// The weight of the latest judgement in a rate, while the quality stays the same.
const FRESHNESS: f64 = 0.35;
/// In judgements.
const LEAST_PATIENCE: u32 = 2;
const MOST_PATIENCE: u32 = 64;
const RISE_ON_TRIAL: u32 = 12;

#[derive(Default)]
pub struct Governor {
    chosen: Option<Quality>,
    /// The milliseconds of each part of the frames since the last judgement.
    samples: BTreeMap<&'static str, Vec<f64>>,
    sample_count: usize,
    /// Milliseconds for a unit of each pass's work.
    rates: BTreeMap<&'static str, f64>,
    /// For how many judgements a better quality has been within reach, and for how many it must be.
    waited: u32,
    patience: u32,
    /// Judgements since the last change, and whether that was a rise.
    steady_for: u32,
    has_risen: bool,
}

impl Governor {
    pub fn quality(&self, workload: &Workload) -> Quality {
        let lean =
            Spared { surfels: true, detail_textures: true, object_shadows: true, object_halvings: 0, crowded_lines: 2 };
        match self.chosen {
            _ if workload.view.frame_ms == 0.0 => workload.best(),
            Some(it) => workload.quality(it.pixel_size, super::tradeoff::error_px(&it), it.light_stride, it.spared),
            None if workload.is_software => workload.quality(3, 12.0, 2, lean),
            None => workload.best(),
        }
    }

    /// Takes the milliseconds of the parts of a frame that had the current quality. A part that is no pass counts
    /// as a fixed cost.
    pub fn observe(&mut self, workload: &Workload, parts: impl IntoIterator<Item = (&'static str, f64)>) {
        if workload.view.frame_ms == 0.0 {
            return;
        }
        parts.into_iter().for_each(|(name, ms)| self.samples.entry(name).or_default().push(ms));
        self.sample_count += 1;
        if self.sample_count == SAMPLES {
            let fixed_ms = self.learn(workload);
            self.judge(workload, fixed_ms);
        }
    }

    /// Turns the samples into rates, and gives the time that no choice changes.
    fn learn(&mut self, workload: &Workload) -> f64 {
        let (work, mut fixed_ms) = (workload.work(&self.quality(workload)), 0.0);
        for (name, samples) in self.samples.iter_mut().filter(|(_, samples)| !samples.is_empty()) {
            let middle = samples.len() / 2;
            let median = *samples.select_nth_unstable_by(middle, f64::total_cmp).1;
            match work.iter().find(|(pass, amount)| pass == name && *amount > 0.0) {
                Some((_, amount)) => {
                    let rate = self.rates.entry(name).or_default();
                    *rate += (median / amount - *rate) * FRESHNESS.max(1.0 / f64::from(self.steady_for + 1));
                }
                None => fixed_ms += median,
            }
            samples.clear();
        }
        self.sample_count = 0;
        fixed_ms
    }

    fn judge(&mut self, workload: &Workload, fixed_ms: f64) {
        let current = self.quality(workload);
        let usual = self.rates.get("lighting").copied().unwrap_or(0.0);
        let rates = workload.work(&current).map(|(pass, _)| self.rates.get(pass).copied().unwrap_or(usual));
        let time_ms =
            |it: &Quality| workload.work(it).iter().zip(rates).map(|((_, work), rate)| work * rate).sum::<f64>();
        let current_ms = time_ms(&current);
        let score = |it: &Quality| {
            let time_ms = time_ms(it);
            let caution = CAUTION[if *it == current { 0 } else { 1 + usize::from(time_ms > current_ms) }];
            workload.loss(it) + LATENESS * (caution * (fixed_ms + time_ms) / workload.view.frame_ms).ln().max(0.0)
        };
        let scored = workload.choices().map(|it| (score(&it), it));
        let best = scored.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 < score(&current) - LEAST_GAIN);
        self.steady_for = self.steady_for.saturating_add(1);
        let Some((_, best)) = best else {
            self.waited = 0;
            return;
        };
        let (is_rise, patience) = (time_ms(&best) > current_ms, self.patience.max(LEAST_PATIENCE));
        self.waited += 1;
        if is_rise && self.waited < patience {
            return;
        }
        if self.has_risen && !is_rise {
            // A rise that held for long was right, and the view has changed since.
            self.patience =
                if self.steady_for <= RISE_ON_TRIAL { MOST_PATIENCE.min(2 * patience) } else { patience / 2 };
        }
        (self.chosen, self.waited, self.steady_for, self.has_risen) = (Some(best), 0, 0, is_rise);
    }
}

#[cfg(test)]
mod tests {
    use escarp_data::scene::View;

    use super::*;
    use crate::live::tradeoff::error_px;

    fn workload(frame_ms: f64, is_software: bool) -> Workload {
        let view = View { frame_ms, ..View::default() };
        Workload {
            view,
            screen_px: 1e6,
            triangles: 6e5,
            is_natural: true,
            has_objects: true,
            is_bare: false,
            is_software,
        }
    }

    /// Flies an adapter whose passes are each a factor off the model's, with noise and a stall now and then.
    fn fly(workload: &Workload, frames: usize, ms_for: impl Fn(&str, f64) -> f64) -> Vec<(Quality, f64)> {
        let (mut governor, mut random) = (Governor::default(), fastrand::Rng::with_seed(1));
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
        frames.chunk_by(|a, b| a.0 == b.0).count() - 1
    }

    #[test]
    fn it_settles_near_the_target_and_stays() {
        for (frame_ms, rate) in [(33.0, 1e-4), (100.0, 1e-4), (33.0, 2e-5), (16.0, 1e-5)] {
            let frames =
                fly(&workload(frame_ms, rate > 5e-5), 2000, |pass, work| work * rate * pass.len() as f64 / 8.0);
            assert!(changes(&frames[200..]) <= 3, "{} changes at {frame_ms} ms", changes(&frames[200..]));
            assert!(frames[200..].iter().all(|(_, ms)| (0.6..1.15).contains(&(ms / frame_ms))), "{frame_ms} ms");
        }
    }

    #[test]
    fn a_rise_that_keeps_failing_is_tried_ever_more_rarely() {
        // Past some amount of work the lighting falls off a cliff, which no rate predicts.
        let frames = fly(&workload(60.0, true), 4000, |pass, work| {
            work * if pass == "lighting" && work > 9e4 { 2e-3 } else { 6e-5 }
        });
        let late = frames[1000..].iter().filter(|(_, ms)| *ms > 70.0).count();
        assert!(late < 3000 / 20, "{late} late frames");
    }

    #[test]
    fn it_gives_up_what_costs_most_here() {
        let last = |slow: &'static str| {
            let ms_for = |pass: &str, work: f64| work * if pass.starts_with(slow) { 3e-4 } else { 1e-6 };
            fly(&workload(33.0, false), 300, ms_for)[299].0
        };
        let (without_surfels, with_few_objects) = (last("surfel"), last("objects"));
        assert!(without_surfels.spared.surfels && without_surfels.pixel_size == 1 && error_px(&without_surfels) == 1.0);
        assert!(!with_few_objects.spared.surfels);
    }

    #[test]
    fn a_fast_adapter_and_a_target_of_zero_give_up_nothing() {
        for (workload, rate) in [(workload(33.0, false), 5e-7), (workload(0.0, true), 1e-3)] {
            assert!(fly(&workload, 200, |_, work| work * rate).iter().all(|(it, _)| *it == workload.best()));
        }
    }
}
