//! Records a film by sampling the camera into keyframes while the user moves it.

use escarp_data::scene::{Film, Keyframe, Scene};

/// The time between samples. A longer interval would miss turns, and a shorter one would record hand shake.
const SAMPLE_INTERVAL_SECS: f64 = 0.5;

pub struct Recording {
    /// The start of the recording on egui's clock, in seconds.
    start_secs: f64,
    keyframes: Vec<Keyframe>,
    /// The film from before the recording, which is kept if the camera never moves.
    previous_film: Film,
}

impl Recording {
    pub fn new(now: f64, previous_film: Film) -> Self {
        Self { start_secs: now, keyframes: Vec::new(), previous_film }
    }

    /// Adds a keyframe if one is due. Returns false if the film is full or the view is orthographic.
    pub fn sample(&mut self, scene: &Scene, now: f64) -> bool {
        let secs = now - self.start_secs;
        let can_record =
            self.keyframes.len() < Film::MOST_KEYFRAMES && Film::SECS.contains(&secs) && !scene.view.orthographic;
        let is_due = can_record && self.keyframes.last().is_none_or(|last| secs - last.secs >= SAMPLE_INTERVAL_SECS);
        self.keyframes.extend(scene.camera.filter(|_| is_due).map(|camera| Keyframe {
            secs,
            fov: scene.view.fov,
            camera,
            sun: None,
        }));
        can_record
    }

    /// The recorded film, without the idle time before the first movement and after the last.
    pub fn into_film(self) -> Film {
        let has_moved = |pair: &[Keyframe]| pair[0].camera != pair[1].camera || pair[0].fov != pair[1].fov;
        let first_move = self.keyframes.windows(2).position(has_moved);
        let last_move = self.keyframes.windows(2).rposition(has_moved);
        let Some((first, last)) = first_move.zip(last_move) else { return self.previous_film };
        let start_secs = self.keyframes[first].secs;
        let shifted = |keyframe: &Keyframe| Keyframe { secs: keyframe.secs - start_secs, ..keyframe.clone() };
        Film { keyframes: self.keyframes[first..last + 2].iter().map(shifted).collect(), ..Film::default() }
    }
}
