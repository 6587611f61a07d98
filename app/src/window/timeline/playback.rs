//! Moves the camera to the playhead, or to a keyframe.

use std::sync::Arc;

use eframe::egui;
use escarp_data::film::Route;
use escarp_scene::{Document, PathKeyframe, ViewState};
use escarp_tiles::TileSource;

use super::Timeline;
use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::navigation::CameraMove;

impl Timeline {
    pub fn is_playing(&self) -> bool {
        self.playing_since.is_some()
    }

    pub fn pause(&mut self) {
        self.playing_since = None;
    }

    /// Applies the film's lens and sun to copies of the document and the view, unless the user has moved the camera.
    pub fn apply_film(&self, document: &mut Arc<Document>, view: &mut ViewState) {
        if let Some(pose) = self.pose.clone().filter(|pose| view.pose == Some(pose.camera) && !view.lens.orthographic) {
            pose.apply_to(document, view);
        }
    }

    pub(super) fn seek(&mut self, secs: f64) {
        self.playhead_secs = secs;
        self.must_seek = true;
        self.pause();
    }

    /// Copies a keyframe's camera into the user's view, so that the user can adjust it.
    pub(super) fn go_to_keyframe(&mut self, keyframe: &PathKeyframe, context: &PanelContext, actions: &mut Actions) {
        actions.push(Action::Camera(CameraMove::StopMotion));
        actions.change_view(context, |view| {
            view.pose = Some(keyframe.pose);
            view.lens.set_fov(keyframe.fov);
            view.lens.focal_length_mm = keyframe.focal_length_mm;
            view.lens.orthographic = false;
        });
        if let Some(sun) = keyframe.sun.clone().filter(|_| context.document.camera_path.moves_sun) {
            actions.edit(context, |draft| draft.sun = sun);
        }
        self.pose = None;
        self.must_seek = false;
    }

    /// Advances playback, and moves the camera to the playhead. Playback waits until the route has been computed.
    pub(super) fn update_playback(&mut self, ui: &egui::Ui, context: &PanelContext, actions: &mut Actions) {
        let Some(site) = context.site().cloned() else { return };
        let Some(drawn) = context.live.drawn_viewpoint() else { return };
        let path = context.document.camera_path.for_frame_size(drawn.size);
        let now_secs = ui.input(|input| input.time);
        let key = (path.clone(), site.heights.id());
        let find_route = move |progress: &_| Route::along(&path, &site, progress);
        let latest = self.route.request(context.wake, key.clone(), find_route);
        match latest.filter(|(result_key, _)| *result_key == key).map(|(_, route)| route) {
            _ if !self.must_seek && self.playing_since.is_none() => {}
            None => self.playing_since = self.playing_since.map(|_| now_secs - self.playhead_secs),
            Some(Err(error)) => {
                if context.document.camera_path.keyframes_by_time().len() > 1 {
                    actions.report(error.clone());
                }
                self.playing_since = None;
                self.must_seek = false;
            }
            Some(Ok(route)) => {
                let secs = self.playing_since.map_or(self.playhead_secs, |since| now_secs - since);
                self.playhead_secs = secs.min(route.duration_secs);
                self.playing_since.take_if(|_| secs >= route.duration_secs);
                let pose = route.pose_at(self.playhead_secs);
                actions.push(Action::Camera(CameraMove::StopMotion));
                actions.change_view(context, |view| {
                    view.pose = Some(pose.camera);
                    view.lens.orthographic = false;
                });
                self.pose = Some(pose);
                self.must_seek = false;
                ui.request_repaint();
            }
        }
    }
}
