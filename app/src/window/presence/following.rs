//! Keeps the camera at another person's, until the user moves it in any way of their own.

use eframe::egui::Response;
use escarp_engine::navigation::{CameraState, Flight};
use escarp_peer::{Peer, PersonId};
use escarp_scene::{CameraPose, Lens, ViewState};

use super::{People, follow, lens_of};
use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::navigation::CameraControls;
use crate::window::wording::short_name;

pub(super) struct Following {
    person: PersonId,
    /// Where the flight to the person began, and when on egui's clock. `None` once it has arrived.
    approach: Option<(CameraState, f64)>,
    /// The camera as following last left it. Any other means that the user has moved it.
    camera: (Option<CameraPose>, Lens),
}

impl People {
    /// Those who follow a presenter stop when that presentation ends. The next presenter must ask them again.
    pub(super) fn watch_presenter(&mut self, peer: &Peer, actions: &mut Actions) {
        let presenter = peer.presenter().filter(|id| *id != peer.id());
        let previous = std::mem::replace(&mut self.presenter, presenter);
        if previous == presenter {
            return;
        }
        self.has_declined_presenter = false;
        if previous.is_some() && peer.following() == previous {
            follow(None, actions);
            if let Some((person, _)) = previous.and_then(|id| self.find(id)) {
                actions.push(Action::Inform(format!("{} has stopped presenting", short_name(&person.name))));
            }
        }
    }

    /// Moves the camera if the user follows someone. Returns false if the controls should move it instead.
    pub fn follow_camera(
        &mut self,
        view: &Response,
        controls: &mut CameraControls,
        context: &PanelContext,
        actions: &mut Actions,
    ) -> bool {
        let followed = context.peer.and_then(Peer::following);
        self.following.take_if(|following| Some(following.person) != followed);
        let Some(person) = followed else { return false };
        let now = view.ctx.input(|input| input.time);
        let camera = (context.view.pose, context.view.lens);
        let target = self.find(person).map(|(_, presence)| presence.view);
        let following = self.following.get_or_insert_with(|| {
            controls.stop_motion();
            let approach = context.view.pose.map(|pose| (CameraState::new(pose, &context.view.lens), now));
            Following { person, approach, camera }
        });
        let Some(target) = target.filter(|_| following.camera == camera && !controls.is_navigating(view)) else {
            self.following = None;
            follow(None, actions);
            return false;
        };
        // Their window may be minimised for a while.
        let Some(target) = target else { return true };
        let lens = lens_of(&target);
        let mut next = CameraState::new(target.pose, &lens);
        following.approach.take_if(|_| lens.orthographic != context.view.lens.orthographic);
        if let Some((from, start)) = following.approach {
            let flight = Flight::new(from, next);
            next = flight.camera_at(now - start);
            following.approach.take_if(|_| now - start >= flight.duration_secs());
            view.ctx.request_repaint();
        }
        actions.change_view(context, |view| {
            (view.lens, view.exaggeration) = (lens, target.exaggeration);
            next.apply_to(view);
        });
        true
    }

    /// Call this once the actions of [`Self::follow_camera`] have been carried out.
    pub fn note_followed_camera(&mut self, view: &ViewState) {
        self.following.iter_mut().for_each(|following| following.camera = (view.pose, view.lens));
    }
}
