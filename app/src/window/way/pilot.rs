//! Taking the camera somewhere, for all that offers to.

use escarp_data::pyramid::Bounds;
use escarp_data::scene::{Bookmark, Camera, Edit, View};
use escarp_data::space::Rect;
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3};

use crate::live::LiveView;
use crate::navigation::{self, overview_from};
use crate::session::Session;
use crate::window::controls::{Controls, Mode};

/// The least that is framed, so that a point has some ground about it.
const NARROWEST_M: f64 = 60.0;
const PITCH_AFTER_PLAN: f64 = -45.0;

pub struct Pilot<'a> {
    pub session: &'a mut Session,
    pub live: &'a LiveView,
    pub controls: &'a mut Controls,
}

impl Pilot<'_> {
    /// The view as the scene now has it, and the point that it is about.
    fn now(&self) -> Option<(Viewpoint, DVec3)> {
        let scene = &self.session.scene;
        let viewpoint = Viewpoint::new(scene.camera?, &scene.view, self.live.drawn_viewpoint()?.size);
        Some((viewpoint, self.controls.anchor(self.session, self.live)?))
    }

    fn height(&self, at: DVec2) -> Option<f64> {
        self.live.renderer.height(self.session.site()?, at)
    }

    pub fn enter(&mut self, mode: Mode) {
        self.project(false);
        self.controls.enter(mode);
    }

    pub fn look_down(&mut self) {
        self.project(true);
    }

    fn project(&mut self, orthographic: bool) {
        let view = View { orthographic, ..self.session.scene.view };
        let Some((from, anchor)) = self.now().filter(|_| view != self.session.scene.view) else { return };
        let is_standing = self.controls.mode == Mode::Walk;
        let from = if is_standing { navigation::zoom(from, anchor, 100.0, f64::INFINITY) } else { from };
        let heading = if orthographic { 0.0 } else { from.camera.heading };
        let to = Viewpoint::new(Camera { heading, pitch: PITCH_AFTER_PLAN, ..from.camera }, &view, from.size);
        self.controls.enter(Mode::Orbit);
        self.session.apply(Edit::SetView(view));
        self.session.apply(Edit::SetCamera(Some(navigation::at_same_scale(from, to, anchor).camera)));
    }

    pub fn frame_all(&mut self) {
        if let Some(drawn) = self.live.drawn_viewpoint() {
            self.session.frame_all(drawn.size);
        }
        self.controls.enter(Mode::Orbit);
    }

    /// Flies to show an area, facing the same way.
    pub fn frame(&mut self, area: Rect) {
        let Some(((from, _), site)) = self.now().zip(self.session.site()) else { return };
        let area = area.union(Rect::around([area.center()]).grown(NARROWEST_M.max(10.0 * site.grid.cell_m) / 2.0));
        let places = navigation::probes(9).map(|share| area.min + area.size() * share);
        let mut bounds = Bounds::EMPTY;
        for height in places.filter_map(|at| self.height(at)) {
            (bounds.low, bounds.high) = (bounds.low.min(height as f32), bounds.high.max(height as f32));
        }
        let Some(bounds) = Some(bounds).filter(|it| !it.is_empty()).or(self.session.bounds) else { return };
        self.controls.enter(Mode::Orbit);
        self.fly_to(overview_from(from.camera.heading, area, bounds, &self.session.scene.view, from.size));
    }

    pub fn face_north(&mut self) {
        let Some(((from, anchor), site)) = self.now().zip(self.session.site()) else { return };
        let turn = site.north_near(anchor.truncate()) - from.camera.heading;
        self.fly_to(navigation::rotate(from, anchor, turn, 0.0).camera);
    }

    /// Makes a place the one that the view is about, with no more than `widest_m` across the picture.
    pub fn go_to(&mut self, at: DVec2, widest_m: f64) {
        let Some((from, anchor)) = self.now() else { return };
        let (point, relative) = (at.extend(self.height(at).unwrap_or(anchor.z)), from.relative(anchor));
        let farthest_m = if self.controls.mode == Mode::Orbit {
            widest_m * from.focal_px / f64::from(from.size.x)
        } else {
            f64::INFINITY
        };
        self.fly_to(from.holding(point, relative.clamp_length_max(farthest_m)).camera);
    }

    pub fn visit(&mut self, bookmark: &Bookmark) {
        let is_cut = self.session.scene.view.orthographic != bookmark.orthographic;
        bookmark.edits(&self.session.scene).into_iter().for_each(|edit| self.session.apply(edit));
        self.controls.enter(Mode::Orbit);
        if is_cut { self.session.apply(Edit::SetCamera(Some(bookmark.camera))) } else { self.fly_to(bookmark.camera) }
    }

    fn fly_to(&mut self, to: Camera) {
        self.controls.flight = self.session.scene.camera.map(|from| (navigation::Flight { from, to }, None));
    }
}
