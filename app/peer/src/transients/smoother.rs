//! Smooths the others' motion between updates.
//!
//! An avatar moves from where it is shown to its newest place, in a little more than the time that the last update took
//! to come. So it is one update behind, and never overshoots.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use escarp_core::ScenePos;
use escarp_scene::CameraPose;
use glam::FloatExt;

use super::{PersonView, Presence};
use crate::PersonId;

/// A longer gap between updates is a rest, and says nothing about when the next will come.
const MAX_GAP: Duration = Duration::from_millis(500);
const DURATION_AFTER_REST: Duration = Duration::from_millis(100);
/// A movement lasts this many gaps, so that it does not stop when an update is a little late.
const DURATION_PER_GAP: f64 = 1.25;

/// Turns the steps of [`Peer::presences`](crate::Peer::presences) into smooth motion.
#[derive(Default)]
pub struct PresenceSmoother {
    movements: HashMap<PersonId, AvatarMovement>,
    is_moving: bool,
}

struct AvatarMovement {
    from: Presence,
    to: Presence,
    started_at: Instant,
    duration: Duration,
}

impl PresenceSmoother {
    /// The presences to draw at `now`. Call this on every frame, with the newest.
    pub fn smooth(&mut self, newest: Vec<Presence>, now: Instant) -> Vec<Presence> {
        let mut old = std::mem::take(&mut self.movements);
        let mut shown = Vec::with_capacity(newest.len());
        for to in newest {
            let movement = match old.remove(&to.person) {
                Some(old) if old.to == to => old,
                Some(old) => {
                    let gap = now.saturating_duration_since(old.started_at);
                    let duration = if gap > MAX_GAP { DURATION_AFTER_REST } else { gap.mul_f64(DURATION_PER_GAP) };
                    AvatarMovement { from: old.at(now), to, started_at: now, duration }
                }
                None => AvatarMovement { from: to.clone(), to, started_at: now, duration: Duration::ZERO },
            };
            shown.push(movement.at(now));
            self.movements.insert(movement.to.person, movement);
        }
        self.is_moving = self.movements.values().any(|movement| now < movement.started_at + movement.duration);
        shown
    }

    /// Whether a later call would give other positions, even with no update.
    pub fn is_moving(&self) -> bool {
        self.is_moving
    }
}

impl AvatarMovement {
    fn at(&self, now: Instant) -> Presence {
        let mut shown = self.to.clone();
        let elapsed = now.saturating_duration_since(self.started_at);
        if elapsed < self.duration {
            let fraction = elapsed.div_duration_f64(self.duration);
            if let Some((from, to)) = self.from.view.zip(self.to.view) {
                shown.view = Some(view_between(from, to, fraction));
            }
            if let Some((from, to)) = self.from.cursor.zip(self.to.cursor) {
                shown.cursor = Some(ScenePos(from.0.lerp(to.0, fraction)));
            }
        }
        shown
    }
}

fn view_between(from: PersonView, to: PersonView, fraction: f64) -> PersonView {
    // Rounding must not take a value out of the range that both ends are in.
    let mix = |from: f64, to: f64| from.lerp(to, fraction).clamp(from.min(to), from.max(to));
    let mix_set = |from: Option<f64>, to: Option<f64>| to.map(|to| mix(from.unwrap_or(to), to));
    let signed = |degrees: f64| (degrees + 180.0).rem_euclid(360.0) - 180.0;
    let turn = |from: f64, to: f64| from + signed(to - from) * fraction;
    let mut view = to;
    view.pose = CameraPose {
        eye: from.pose.eye.lerp(to.pose.eye, fraction),
        heading: turn(from.pose.heading, to.pose.heading).rem_euclid(360.0),
        pitch: mix(from.pose.pitch, to.pose.pitch),
        roll: signed(turn(from.pose.roll, to.pose.roll)),
    };
    view.lens.fov = mix(from.lens.fov, to.lens.fov);
    view.lens.focal_length_mm = mix_set(from.lens.focal_length_mm, to.lens.focal_length_mm);
    view.lens.orthographic_height_m = mix_set(from.lens.orthographic_height_m, to.lens.orthographic_height_m);
    view.exaggeration = mix(from.exaggeration, to.exaggeration);
    view
}

#[cfg(test)]
mod tests {
    use escarp_scene::Lens;
    use glam::DVec3;

    use super::*;

    fn presence(x: f64, heading: f64) -> Presence {
        let pose = CameraPose { eye: DVec3::X * x, heading, ..CameraPose::default() };
        Presence {
            person: PersonId(iroh::SecretKey::from_bytes(&[1; 32]).public()),
            view: Some(PersonView { pose, lens: Lens::default(), aspect: 1.5, exaggeration: 1.0 }),
            cursor: None,
            sketch: Vec::new(),
            is_presenting: false,
            following: None,
        }
    }

    #[test]
    fn five_updates_a_second_become_even_steps_that_turn_the_short_way_and_end_exactly() {
        let (mut smoother, start) = (PresenceSmoother::default(), Instant::now());
        let sent = |update: u32| presence(f64::from(update) * 12.0, f64::from(340 + 4 * update) % 360.0);
        let shown_at = |frame: u32| {
            let now = start + Duration::from_secs(1) * frame / 60;
            smoother.smooth(vec![sent((frame / 12).min(10))], now)[0].view.unwrap().pose
        };
        let poses: Vec<_> = (0..150).map(shown_at).collect();
        for pair in poses[48..130].windows(2) {
            let step_m = pair[1].eye.x - pair[0].eye.x;
            assert!((0.95..1.05).contains(&step_m), "{step_m}");
            assert!((pair[1].heading - pair[0].heading).rem_euclid(360.0) < 0.4);
        }
        assert!(poses[149] == sent(10).view.unwrap().pose && !smoother.is_moving());
    }
}
