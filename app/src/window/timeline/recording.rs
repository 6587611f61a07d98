//! Records a camera path by sampling the view into keyframes while the user moves the camera.

use escarp_scene::{CameraPath, PathKeyframe, ViewState};

/// The time between samples. A longer interval would miss turns, and a shorter one would record hand shake.
const SAMPLE_INTERVAL_SECS: f64 = 0.5;

pub struct Recording {
    /// The start of the recording on egui's clock, in seconds.
    start_secs: f64,
    keyframes: Vec<PathKeyframe>,
}

impl Recording {
    pub fn new(now_secs: f64) -> Self {
        Self { start_secs: now_secs, keyframes: Vec::new() }
    }

    /// Adds a keyframe if one is due. Returns false if the path is full or the view is orthographic.
    pub fn sample(&mut self, view: &ViewState, now_secs: f64) -> bool {
        let secs = now_secs - self.start_secs;
        let has_room = self.keyframes.len() < CameraPath::MAX_KEYFRAMES && CameraPath::SECS.contains(&secs);
        let can_record = has_room && !view.lens.orthographic;
        let is_due = can_record && self.keyframes.last().is_none_or(|last| secs - last.secs >= SAMPLE_INTERVAL_SECS);
        self.keyframes.extend(view.pose.filter(|_| is_due).map(|pose| PathKeyframe::with_lens(secs, &view.lens, pose)));
        can_record
    }

    /// The recorded path, without the idle time before the first movement and after the last. `None` if the camera
    /// never moved.
    pub fn into_path(self) -> Option<CameraPath> {
        let has_moved = |pair: &[PathKeyframe]| pair[0].pose != pair[1].pose || pair[0].lens() != pair[1].lens();
        let first_move = self.keyframes.windows(2).position(has_moved)?;
        let last_move = self.keyframes.windows(2).rposition(has_moved)?;
        let start_secs = self.keyframes[first_move].secs;
        let mut path = CameraPath::default();
        path.keyframes = self.keyframes[first_move..last_move + 2].to_vec();
        path.keyframes.iter_mut().for_each(|keyframe| keyframe.secs -= start_secs);
        Some(path)
    }
}

#[cfg(test)]
mod tests {
    use escarp_scene::CameraPose;

    use super::*;

    /// Records one sample a second of a camera that only rolls.
    fn record(rolls: &[f64]) -> Option<CameraPath> {
        let mut recording = Recording::new(100.0);
        let mut view = ViewState::default();
        for (secs, &roll) in (100..).zip(rolls) {
            view.pose = Some(CameraPose { roll, ..CameraPose::default() });
            assert!(recording.sample(&view, f64::from(secs)));
        }
        recording.into_path()
    }

    #[test]
    fn a_recording_keeps_roll_and_drops_the_idle_time_at_both_ends() {
        let path = record(&[0.0, 0.0, 0.0, 10.0, 25.0, 25.0]).unwrap();
        let samples: Vec<_> = path.keyframes.iter().map(|keyframe| (keyframe.secs, keyframe.pose.roll)).collect();
        assert_eq!(samples, [(0.0, 0.0), (1.0, 10.0), (2.0, 25.0)]);
        assert_eq!(record(&[5.0; 4]), None);
    }
}
