//! Works out which transients this peer needs from what it draws.

use std::time::{Duration, Instant};

use escarp_core::ScenePos;
use escarp_engine::Session;
use escarp_plan::Viewpoint;
use escarp_scene::Preset;
use glam::DVec2;

use super::ground::GroundReader;
use super::messages::{FRAME_RATE, TransientNeed};
use super::region::ViewRegion;

/// The margin around a view at rest, as a fraction of its longer side. It covers the two pictures of a stereo pair.
const RESTING_MARGIN: f64 = 0.01;
/// The margin around a moving view, so that objects have arrived by the time that the camera turns to them.
const MOVING_MARGIN: f64 = 0.2;
const CAMERA_REST_DELAY: Duration = Duration::from_millis(500);
/// The planner keeps no object that is farther out of view than this many times its height.
const MAX_SHADOW_PER_HEIGHT: f64 = 11.5;
/// The rate for a peer that takes all transients and draws none.
const DEFAULT_FRAME_RATE: u8 = 30;

/// What a peer has just drawn.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DrawnFrame {
    /// Objects that move outside its region are not sent to this peer.
    pub viewpoint: Viewpoint,
    /// How many frames a second it can draw while things move. Transients arrive no faster.
    pub frame_rate: f64,
    /// The point of the terrain under the pointer.
    pub cursor: Option<ScenePos>,
    /// The points that the user has digitised and that are in no item yet.
    pub sketch: Vec<DVec2>,
    /// Whether the others see this viewpoint as the user's avatar.
    pub shows_avatar: bool,
}

impl DrawnFrame {
    /// A frame with an avatar and no cursor.
    pub fn new(viewpoint: Viewpoint, frame_rate: f64) -> Self {
        Self { viewpoint, frame_rate, cursor: None, sketch: Vec::new(), shows_avatar: true }
    }
}

#[derive(Default)]
pub(super) struct OwnNeed {
    pub takes_all: bool,
    /// The viewpoint of the last frame, and the stated frame rate.
    drawn: Option<(Viewpoint, u8)>,
    moved_at: Option<Instant>,
    ground: GroundReader,
}

impl OwnNeed {
    pub fn set_drawn(&mut self, frame: Option<&DrawnFrame>, now: Instant) {
        let old = self.drawn.take();
        let Some(&DrawnFrame { viewpoint, frame_rate, .. }) = frame else { return };
        if old.is_some_and(|(old_viewpoint, _)| old_viewpoint != viewpoint) {
            self.moved_at = Some(now);
        }
        // A measured rate wavers, and each change is sent to every origin.
        let is_near = |&stated: &u8| (0.9..1.25).contains(&(frame_rate / f64::from(stated)));
        let rounded = (frame_rate.round() as u8).clamp(*FRAME_RATE.start(), *FRAME_RATE.end());
        self.drawn = Some((viewpoint, old.map(|(_, stated)| stated).filter(is_near).unwrap_or(rounded)));
    }

    /// `None` if this peer needs nothing. The view is worked out only while someone else `has_fleets`.
    pub fn need(&mut self, session: &Session, has_fleets: bool, now: Instant) -> Option<TransientNeed> {
        let Some((viewpoint, frame_rate)) = self.drawn else {
            return self.takes_all.then_some(TransientNeed { frame_rate: DEFAULT_FRAME_RATE, regions: None });
        };
        let regions = match (self.takes_all, has_fleets) {
            (true, _) => None,
            (false, false) => Some(Vec::new()),
            (false, true) => self.region(&viewpoint, session, now).map(|region| vec![region]),
        };
        Some(TransientNeed { frame_rate, regions })
    }

    /// `None` until the terrain's heights are known.
    fn region(&mut self, viewpoint: &Viewpoint, session: &Session, now: Instant) -> Option<ViewRegion> {
        let is_moving = self.moved_at.is_some_and(|moved_at| now - moved_at < CAMERA_REST_DELAY);
        let margin = if is_moving { MOVING_MARGIN } else { RESTING_MARGIN };
        let ground = self.ground.poll(session)?.clone();
        Some(ViewRegion::new(viewpoint, margin, shadow_per_height(session), ground)).filter(ViewRegion::is_valid)
    }
}

/// Twice the length of a shadow on level ground, which allows for ground that falls away from the sun.
fn shadow_per_height(session: &Session) -> f64 {
    let document = session.document();
    if document.look.preset != Preset::Natural {
        return 0.0;
    }
    let place = session.site().and_then(|site| site.frame.place);
    let elevation = document.sun.angles(place).map_or(document.sun.elevation, |[_, elevation]| elevation);
    (2.0 / elevation.max(1.0).to_radians().tan()).clamp(0.0, MAX_SHADOW_PER_HEIGHT)
}
