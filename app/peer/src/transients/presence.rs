//! A person's presence: where they look and point, and whom they follow.

use escarp_core::ScenePos;
use escarp_scene::{CameraPose, FrustumTangents, Lens, ViewState};
use glam::{DVec2, DVec3};
use iroh::EndpointId;
use serde::{Deserialize, Serialize};

use super::is_moderate;
use crate::PersonId;
use crate::network::LinkError;

/// Of a longer sketch, only the last points are sent.
pub(super) const MAX_SKETCH_POINTS: usize = 64;

/// What someone else in the scene is doing now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Presence {
    /// [`Peer::people`](crate::Peer::people) has their name and colour.
    pub person: PersonId,
    /// `None` if they have no avatar, like a peer with no window.
    pub view: Option<PersonView>,
    /// The point of the terrain under their pointer.
    pub cursor: Option<ScenePos>,
    /// The points that they have digitised and that are in no item yet. The next goes where their cursor is.
    pub sketch: Vec<DVec2>,
    /// True for at most one person.
    pub is_presenting: bool,
    /// The person whose view they follow.
    pub following: Option<PersonId>,
}

/// A person's camera.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PersonView {
    /// Its position and direction.
    pub pose: CameraPose,
    /// Its projection.
    pub lens: Lens,
    /// The width of their picture, divided by its height.
    pub aspect: f64,
    /// The vertical exaggeration.
    pub exaggeration: f64,
}

/// A presence as it is sent.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PresenceRecord {
    pub view: Option<CodedView>,
    pub cursor: Option<DVec3>,
    pub sketch: Vec<DVec2>,
    /// Zero unless the person presents. Each presenter takes a number above all that they know, and the highest wins.
    pub presenter_number: u64,
    pub following: Option<EndpointId>,
}

/// The pose and the lens are exact, so that a follower draws the same picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CodedView {
    pose: CameraPose,
    fov: f64,
    focal_length_mm: Option<f64>,
    off_axis: Option<FrustumTangents>,
    orthographic: bool,
    orthographic_height_m: Option<f64>,
    aspect: f32,
    exaggeration: f64,
}

impl From<PersonView> for CodedView {
    fn from(PersonView { pose, lens, aspect, exaggeration }: PersonView) -> Self {
        let Lens { fov, focal_length_mm, off_axis, orthographic, orthographic_height_m, .. } = lens;
        let aspect = aspect as f32;
        Self { pose, fov, focal_length_mm, off_axis, orthographic, orthographic_height_m, aspect, exaggeration }
    }
}

impl From<CodedView> for PersonView {
    fn from(coded: CodedView) -> Self {
        let mut lens = Lens::perspective(coded.fov);
        lens.focal_length_mm = coded.focal_length_mm;
        lens.off_axis = coded.off_axis;
        lens.orthographic = coded.orthographic;
        lens.orthographic_height_m = coded.orthographic_height_m;
        Self { pose: coded.pose, lens, aspect: coded.aspect.into(), exaggeration: coded.exaggeration }
    }
}

impl PersonView {
    /// Whether a session would take it as its own view.
    pub(crate) fn is_valid(&self) -> bool {
        let CameraPose { eye, heading, pitch, roll } = self.pose;
        let mut view = ViewState::default();
        view.pose = Some(self.pose);
        view.lens = self.lens;
        view.exaggeration = self.exaggeration;
        [eye.x, eye.y, eye.z, heading, pitch, roll].into_iter().all(is_moderate)
            && (1e-5..=1e5).contains(&self.aspect)
            && view.check().is_ok()
    }
}

impl PresenceRecord {
    pub fn decode(bytes: &[u8]) -> Result<Self, LinkError> {
        const MAX_BYTES: usize = 512 + MAX_SKETCH_POINTS * size_of::<DVec2>();
        if bytes.len() > MAX_BYTES {
            return Err(LinkError::TooLarge);
        }
        postcard::from_bytes(bytes).ok().filter(Self::is_valid).ok_or(LinkError::Damaged)
    }

    pub fn is_valid(&self) -> bool {
        let mut points = self.sketch.iter().map(|point| point.extend(0.0)).chain(self.cursor);
        self.sketch.len() <= MAX_SKETCH_POINTS
            && points.all(|point| point.to_array().into_iter().all(is_moderate))
            && self.view.is_none_or(|view| PersonView::from(view).is_valid())
    }
}
