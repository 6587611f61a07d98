//! A film's keyframes, which [`crate::film`] interpolates.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Camera, Sun};

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::CameraPath`")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Film {
    /// The camera rises to stay this far above the ground, except near a keyframe that is lower.
    pub clearance_m: f64,
    /// Whether the camera starts and ends at rest.
    pub eases: bool,
    /// Whether the keyframes' suns take the place of the scene's.
    pub moves_sun: bool,
    /// In order of time.
    pub keyframes: Vec<Keyframe>,
}

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::PathKeyframe`")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keyframe {
    pub secs: f64,
    pub fov: f64,
    pub camera: Camera,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sun: Option<Sun>,
}

impl Default for Film {
    fn default() -> Self {
        Self { clearance_m: 30.0, eases: true, moves_sun: false, keyframes: Vec::new() }
    }
}

impl Film {
    pub const SECS: RangeInclusive<f64> = 0.0..=3600.0;
    pub const CLEARANCE_M: RangeInclusive<f64> = 0.0..=20_000.0;
    pub const MOST_KEYFRAMES: usize = 3601;

    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn duration_secs(&self) -> f64 {
        self.keyframes.last().map_or(0.0, |last| last.secs)
    }

    /// Adds a keyframe, which replaces any other at the same time. Returns its index.
    pub fn insert(&mut self, keyframe: Keyframe) -> usize {
        self.keyframes.retain(|other| (other.secs - keyframe.secs).abs() > 1e-3);
        let index = self.keyframes.partition_point(|other| other.secs < keyframe.secs);
        self.keyframes.insert(index, keyframe);
        index
    }

    /// Scales every keyframe's time so that the film lasts `secs`.
    pub fn stretch_to(&mut self, secs: f64) {
        let duration_secs = self.duration_secs().max(f64::MIN_POSITIVE);
        self.keyframes.iter_mut().for_each(|keyframe| keyframe.secs = keyframe.secs / duration_secs * secs);
    }

    /// Makes the sun move steadily from one position at the first keyframe to another at the last.
    pub fn sweep_sun(&mut self, from: Sun, to: Sun) {
        self.keyframes.iter_mut().for_each(|keyframe| keyframe.sun = None);
        if let [first, .., last] = &mut self.keyframes[..] {
            first.sun = Some(from);
            last.sun = Some(to);
            self.moves_sun = true;
        }
    }
}
