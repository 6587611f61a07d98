//! Keyframes taken from the camera as it is flown.

use escarp_data::scene::{Film, Keyframe, Scene};

/// Fewer would lose turns, and more would keep the shake of a hand.
const EVERY_SECS: f64 = 0.5;

pub struct Recording {
    since: f64,
    keyframes: Vec<Keyframe>,
    /// It stays if the camera is never moved.
    earlier: Film,
}

impl Recording {
    pub fn new(now: f64, earlier: Film) -> Self {
        Self { since: now, keyframes: Vec::new(), earlier }
    }

    /// False once no more can be taken.
    pub fn follow(&mut self, scene: &Scene, now: f64) -> bool {
        let secs = now - self.since;
        let has_room =
            self.keyframes.len() < Film::MOST_KEYFRAMES && Film::SECS.contains(&secs) && !scene.view.orthographic;
        let is_due = has_room && self.keyframes.last().is_none_or(|last| secs - last.secs >= EVERY_SECS);
        self.keyframes.extend(scene.camera.filter(|_| is_due).map(|camera| Keyframe {
            secs,
            fov: scene.view.fov,
            camera,
            sun: None,
        }));
        has_room
    }

    /// Without the waits before the first move and after the last.
    pub fn film(self) -> Film {
        let moves = |pair: &[Keyframe]| (pair[0].camera, pair[0].fov) != (pair[1].camera, pair[1].fov);
        let ends = self.keyframes.windows(2).position(moves).zip(self.keyframes.windows(2).rposition(moves));
        let Some((first, last)) = ends else { return self.earlier };
        let shifted = |it: &Keyframe| Keyframe { secs: it.secs - self.keyframes[first].secs, ..it.clone() };
        Film { keyframes: self.keyframes[first..last + 2].iter().map(shifted).collect(), ..Film::default() }
    }
}
