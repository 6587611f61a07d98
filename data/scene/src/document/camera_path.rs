//! The camera path of a film: keyframes, and settings for the interpolation between them.

use std::ops::RangeInclusive;

use glam::UVec2;
use serde::{Deserialize, Serialize};

use crate::{CameraPose, KeyframeId, Lens, Sun};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CameraPath {
    /// The camera rises to stay this far above the terrain, except near a keyframe that is lower.
    pub clearance_m: f64,
    /// Whether the camera starts and ends at rest.
    pub eases: bool,
    /// Whether the keyframes' suns replace the document's sun.
    pub moves_sun: bool,
    /// In no particular order. [`Self::keyframes_by_time`] sorts them.
    pub keyframes: Vec<PathKeyframe>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PathKeyframe {
    pub id: KeyframeId,
    /// The time from the start of the film.
    pub secs: f64,
    /// The vertical field of view, in degrees.
    pub fov: f64,
    /// If set, this replaces `fov`, as in a [`Lens`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focal_length_mm: Option<f64>,
    #[serde(rename = "camera")]
    pub pose: CameraPose,
    pub sun: Option<Sun>,
}

impl PathKeyframe {
    /// A keyframe with no sun. It gets its id when it is added to a document.
    pub fn new(secs: f64, fov: f64, pose: CameraPose) -> Self {
        Self { id: KeyframeId::default(), secs, fov, focal_length_mm: None, pose, sun: None }
    }

    /// Like [`Self::new`], with the field of view or the focal length of `lens`.
    pub fn with_lens(secs: f64, lens: &Lens, pose: CameraPose) -> Self {
        Self { focal_length_mm: lens.focal_length_mm, ..Self::new(secs, lens.fov, pose) }
    }

    /// The keyframe's perspective lens.
    pub fn lens(&self) -> Lens {
        Lens { focal_length_mm: self.focal_length_mm, ..Lens::perspective(self.fov) }
    }
}

impl Default for CameraPath {
    fn default() -> Self {
        Self { clearance_m: 30.0, eases: true, moves_sun: false, keyframes: Vec::new() }
    }
}

impl CameraPath {
    pub const SECS: RangeInclusive<f64> = 0.0..=3600.0;
    pub const CLEARANCE_M: RangeInclusive<f64> = 0.0..=20_000.0;
    pub const MAX_KEYFRAMES: usize = 3601;

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// The keyframes in strictly increasing order of time. Of several at one time, the first in the list is kept.
    pub fn keyframes_by_time(&self) -> Vec<&PathKeyframe> {
        let mut keyframes: Vec<_> = self.keyframes.iter().collect();
        keyframes.sort_by(|a, b| a.secs.total_cmp(&b.secs));
        keyframes.dedup_by_key(|keyframe| keyframe.secs);
        keyframes
    }

    pub fn keyframe(&self, id: KeyframeId) -> Option<&PathKeyframe> {
        self.keyframes.iter().find(|keyframe| keyframe.id == id)
    }

    pub fn keyframe_mut(&mut self, id: KeyframeId) -> Option<&mut PathKeyframe> {
        self.keyframes.iter_mut().find(|keyframe| keyframe.id == id)
    }

    pub fn duration_secs(&self) -> f64 {
        self.keyframes.iter().map(|keyframe| keyframe.secs).fold(0.0, f64::max)
    }

    /// Gives every keyframe the field of view or the focal length of `lens`.
    pub fn with_lens(mut self, lens: &Lens) -> Self {
        for keyframe in &mut self.keyframes {
            keyframe.fov = lens.fov;
            keyframe.focal_length_mm = lens.focal_length_mm;
        }
        self
    }

    /// A copy in which each keyframe's `fov` matches its focal length in frames of `size` pixels. The fields of view
    /// can then be interpolated, even if only some keyframes have a focal length.
    pub fn for_frame_size(&self, size: UVec2) -> Self {
        let mut path = self.clone();
        path.keyframes.iter_mut().for_each(|keyframe| keyframe.fov = keyframe.lens().vertical_fov(size));
        path
    }

    /// Scales every keyframe's time so that the film lasts `secs`.
    pub fn stretch_to(&mut self, secs: f64) {
        let duration_secs = self.duration_secs().max(f64::MIN_POSITIVE);
        self.keyframes.iter_mut().for_each(|keyframe| keyframe.secs = keyframe.secs / duration_secs * secs);
    }

    /// Makes the sun move steadily from one position at the first keyframe to another at the last.
    pub fn sweep_sun(&mut self, from: Sun, to: Sun) {
        self.keyframes.iter_mut().for_each(|keyframe| keyframe.sun = None);
        let mut keyframes: Vec<_> = self.keyframes.iter_mut().collect();
        keyframes.sort_by(|a, b| a.secs.total_cmp(&b.secs));
        if let [first, .., last] = &mut keyframes[..] {
            first.sun = Some(from);
            last.sun = Some(to);
            self.moves_sun = true;
        }
    }
}
