//! The camera moves that commands and widgets request: framing an area, facing north, going to a point or a bookmark.

use escarp_data::pyramid::HeightBounds;
use escarp_data::scene::{Bookmark, Camera, Edit, View};
use escarp_data::space::Rect;
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3};

use crate::live::LiveView;
use crate::navigation::{self, overview_from};
use crate::session::Session;
use crate::window::controls::{CameraControls, NavigationMode};

/// The smallest width of a framed area, so that a single point is shown with some terrain around it.
const MIN_FRAMED_WIDTH_M: f64 = 60.0;
/// The camera's pitch, in degrees, after it leaves the top-down view.
const PITCH_AFTER_TOP_DOWN: f64 = -45.0;

pub struct CameraMover<'a> {
    pub session: &'a mut Session,
    pub live: &'a LiveView,
    pub controls: &'a mut CameraControls,
}

impl CameraMover<'_> {
    /// The scene's current viewpoint, and the point that the view focuses on.
    fn viewpoint_and_anchor(&self) -> Option<(Viewpoint, DVec3)> {
        let scene = &self.session.scene;
        let viewpoint = Viewpoint::new(scene.camera?, &scene.view, self.live.drawn_viewpoint()?.size);
        Some((viewpoint, self.controls.anchor(self.session, self.live)?))
    }

    fn height(&self, position: DVec2) -> Option<f64> {
        self.live.renderer.height(self.session.site()?, position)
    }

    /// Switches the navigation mode, and leaves the top-down view.
    pub fn set_mode(&mut self, mode: NavigationMode) {
        self.set_orthographic(false);
        self.controls.set_mode(mode);
    }

    pub fn look_down(&mut self) {
        self.set_orthographic(true);
    }

    /// Switches between the top-down and the perspective view, and keeps the anchor point at the same scale.
    fn set_orthographic(&mut self, orthographic: bool) {
        let view = View { orthographic, ..self.session.scene.view };
        let Some((from, anchor)) = self.viewpoint_and_anchor().filter(|_| view != self.session.scene.view) else {
            return;
        };
        let is_walking = self.controls.mode == NavigationMode::Walk;
        let from = if is_walking { navigation::zoom(from, anchor, 100.0, f64::INFINITY) } else { from };
        let heading = if orthographic { 0.0 } else { from.camera.heading };
        let to = Viewpoint::new(Camera { heading, pitch: PITCH_AFTER_TOP_DOWN, ..from.camera }, &view, from.size);
        self.controls.set_mode(NavigationMode::Orbit);
        self.session.apply(Edit::SetView(view));
        self.session.apply(Edit::SetCamera(Some(navigation::at_same_scale(from, to, anchor).camera)));
    }

    pub fn frame_all(&mut self) {
        if let Some(drawn) = self.live.drawn_viewpoint() {
            self.session.zoom_to_full_extent(drawn.size);
        }
        self.controls.set_mode(NavigationMode::Orbit);
    }

    /// Flies to a view of the whole area, and keeps the camera's heading.
    pub fn frame_area(&mut self, area: Rect) {
        let Some((from, _)) = self.viewpoint_and_anchor() else { return };
        let Some(site) = self.session.site() else { return };
        let min_width_m = MIN_FRAMED_WIDTH_M.max(10.0 * site.grid.cell_m);
        let area = area.union(Rect::bounding([area.center()]).grown(min_width_m / 2.0));
        let samples = navigation::unit_grid(9).map(|fraction| area.min + area.size() * fraction);
        let mut bounds = HeightBounds::EMPTY;
        for height in samples.filter_map(|position| self.height(position)) {
            bounds.low = bounds.low.min(height as f32);
            bounds.high = bounds.high.max(height as f32);
        }
        let Some(bounds) = Some(bounds).filter(|bounds| !bounds.is_empty()).or(self.session.bounds) else { return };
        self.controls.set_mode(NavigationMode::Orbit);
        self.fly_to(overview_from(from.camera.heading, area, bounds, &self.session.scene.view, from.size));
    }

    pub fn face_north(&mut self) {
        let Some((from, anchor)) = self.viewpoint_and_anchor() else { return };
        let Some(site) = self.session.site() else { return };
        let turn = site.north_near(anchor.truncate()) - from.camera.heading;
        self.fly_to(navigation::rotate(from, anchor, turn, 0.0).camera);
    }

    /// Flies so that `position` becomes the view's anchor point. In orbit mode, also zooms in until the view is at most
    /// `max_width_m` wide.
    pub fn go_to(&mut self, position: DVec2, max_width_m: f64) {
        let Some((from, anchor)) = self.viewpoint_and_anchor() else { return };
        let point = position.extend(self.height(position).unwrap_or(anchor.z));
        let relative = from.to_relative(anchor);
        let max_distance_m = if self.controls.mode == NavigationMode::Orbit {
            max_width_m * from.focal_px / f64::from(from.size.x)
        } else {
            f64::INFINITY
        };
        self.fly_to(from.with_point_at(point, relative.clamp_length_max(max_distance_m)).camera);
    }

    /// Applies a bookmark. The camera flies there, or jumps there if the projection changes.
    pub fn go_to_bookmark(&mut self, bookmark: &Bookmark) {
        let changes_projection = self.session.scene.view.orthographic != bookmark.orthographic;
        bookmark.edits(&self.session.scene).into_iter().for_each(|edit| self.session.apply(edit));
        self.controls.set_mode(NavigationMode::Orbit);
        if changes_projection {
            self.session.apply(Edit::SetCamera(Some(bookmark.camera)));
        } else {
            self.fly_to(bookmark.camera);
        }
    }

    fn fly_to(&mut self, to: Camera) {
        self.controls.flight = self.session.scene.camera.map(|from| (navigation::Flight { from, to }, None));
    }
}
