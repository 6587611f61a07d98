//! Chooses the person whose camera the wall follows.

use std::time::Instant;

use escarp_engine::wall::WallCamera;

use crate::{Peer, PersonView, PresenceSmoother};

#[derive(Default)]
pub(super) struct CameraFollower {
    /// Fills in the poses between those that arrive, for a person whose window draws fewer frames than the wall.
    smoother: PresenceSmoother,
    /// `None` while there is nobody to follow.
    pub camera: Option<WallCamera>,
}

impl CameraFollower {
    /// Follows the person with this name. With no name: the presenter, or else whoever is followed already, or else the
    /// first who has a camera.
    pub fn update(&mut self, peer: &mut Peer, name: Option<&str>) {
        let presences = self.smoother.smooth(peer.presences(), Instant::now());
        let view_of = |id| presences.iter().find(|presence| presence.person == id)?.view;
        let people = peer.people().into_iter();
        let named =
            people.filter(|person| name.is_none_or(|name| person.name.to_lowercase() == name.trim().to_lowercase()));
        let candidates: Vec<_> = named.map(|person| person.id).filter(|&id| view_of(id).is_some()).collect();
        let mut preferred = peer.presenter().into_iter().chain(peer.following()).filter(|id| candidates.contains(id));
        let followed = preferred.next().or(candidates.first().copied());
        peer.set_following(followed);
        let to_camera = |PersonView { pose, lens, exaggeration, .. }| WallCamera { pose, lens, exaggeration };
        self.camera = followed.and_then(view_of).map(to_camera);
    }

    pub fn is_gliding(&self) -> bool {
        self.smoother.is_moving()
    }
}
