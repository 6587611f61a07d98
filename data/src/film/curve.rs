//! A cubic Hermite curve through timed values, whose velocity never jumps.

use glam::DVec3;

pub struct Curve {
    /// Each knot's time, value and velocity.
    knots: Vec<(f64, DVec3, DVec3)>,
}

impl Curve {
    /// There must be a value, and the times must rise. If it `eases`, it starts and ends at rest.
    pub fn new(values: Vec<(f64, DVec3)>, eases: bool) -> Self {
        let legs: Vec<_> =
            values.windows(2).map(|it| (it[1].0 - it[0].0, (it[1].1 - it[0].1) / (it[1].0 - it[0].0))).collect();
        let passing = |pair: &[(f64, DVec3)]| {
            let [(before_secs, before), (after_secs, after)] = [pair[0], pair[1]];
            let parabolic = (before * after_secs + after * before_secs) / (before_secs + after_secs);
            // Fritsch and Carlson's limit, within which a slow leg beside a quick one does not overshoot.
            parabolic.clamp_length_max(3.0 * before.length().min(after.length()))
        };
        let inner: Vec<_> = legs.windows(2).map(passing).collect();
        let end = |leg: Option<&(f64, DVec3)>, next: Option<&DVec3>| {
            leg.filter(|_| !eases).map_or(DVec3::ZERO, |&(_, mean)| 1.5 * mean - 0.5 * next.unwrap_or(&mean))
        };
        let [first, last] = [end(legs.first(), inner.first()), end(legs.last(), inner.last())];
        let velocities = [first].into_iter().chain(inner).chain([last]);
        Self { knots: values.into_iter().zip(velocities).map(|((secs, at), velocity)| (secs, at, velocity)).collect() }
    }

    /// Before the first knot and after the last, it stands still.
    pub fn at(&self, secs: f64) -> DVec3 {
        let next = self.knots.partition_point(|knot| knot.0 <= secs);
        let (start_secs, from, leaving) = self.knots[next.saturating_sub(1)];
        let Some(&(end_secs, to, arriving)) = self.knots.get(next).filter(|_| next > 0) else { return from };
        let (span, t) = (end_secs - start_secs, (secs - start_secs) / (end_secs - start_secs));
        from + (to - from) * t * t * (3.0 - 2.0 * t) + span * t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t)
    }
}

/// The mean of the values within `reach` of each, with the end ones going on beyond their ends.
pub fn smoothed<T>(values: &[T], reach: usize) -> Vec<T>
where
    T: Copy + std::iter::Sum + std::ops::Div<f64, Output = T>,
{
    let near =
        |index: usize| (index..=index + 2 * reach).map(|it| values[it.saturating_sub(reach).min(values.len() - 1)]);
    (0..values.len()).map(|index| near(index).sum::<T>() / (2 * reach + 1) as f64).collect()
}
