//! What each stage of a live view draws.

use std::time::{Duration, Instant};

use escarp_data::scene::Preset;
use escarp_render::{Pace, Quality, Shot, Task, Viewpoint};

use super::{Drawn, LiveView, REFRESH, REST, Shown, Stage};
use crate::navigation::clearance_m;

/// How long the device works on a resting picture before the window has its turn.
const STEP: Duration = Duration::from_millis(70);
/// The last picture stays this long while the tiles of a changed item load, so that its map does not blink.
const HOLD: Duration = Duration::from_millis(700);

impl LiveView {
    /// The one eye's, or the left's and the right's.
    fn viewpoints(&self, shown: &Shown, quality: Quality) -> Vec<Viewpoint> {
        let viewpoint = shown.viewpoint.reduced(quality.pixel_size);
        if !shown.layout.is_stereo() || shown.scene.view.orthographic {
            return vec![viewpoint];
        }
        let height = |at| self.renderer.height(&shown.site, at);
        viewpoint.eyes(clearance_m(&viewpoint, shown.site.extent(), &height), 1.0).into()
    }

    fn select<'a>(&mut self, shown: &'a Shown, eye: &Viewpoint, quality: Quality) -> Shot<'a> {
        let Shown { site, scene, velocity, shows_overlay, .. } = shown;
        let shot = Shot {
            site,
            scene,
            viewpoint: eye.whole(),
            quality,
            velocity: Some(*velocity),
            shows_overlay: *shows_overlay,
        };
        if self.selected.replace((*eye, quality)) != Some((*eye, quality)) {
            self.renderer.select(&shot);
            (self.selected_at, self.arrived) = (Instant::now(), 0);
        }
        shot
    }

    /// Draws a governed frame if one is due, and moves on to the next stage if the view has come to rest.
    pub(super) fn draw_moving(&mut self, shown: &Shown) {
        let (quality, viewpoints) = (shown.quality, self.viewpoints(shown, shown.quality));
        let had_ground = self.renderer.stats.blocks > 0;
        if self.selected.is_none() {
            self.select(shown, &viewpoints[0], quality);
        }
        let lacks_tiles = self.renderer.stats.missing_tiles > 0;
        if self.held_at.is_some_and(|at| at.elapsed() < HOLD && lacks_tiles) {
            return;
        }
        self.held_at = None;
        let is_due = |Drawn { at, is_stale }| is_stale && (!had_ground || !lacks_tiles || at.elapsed() > REFRESH);
        if self.drawn.is_none_or(is_due) {
            for (index, viewpoint) in viewpoints.iter().enumerate() {
                let shot = self.select(shown, viewpoint, quality);
                let eye = &mut self.eyes.fitted(&self.renderer.gpu, &viewpoints, quality.pixel_size)[index];
                if !self.renderer.begin(&shot, &eye.canvas, Task::Sample(0), Pace::AtOnce) {
                    self.drawn = None;
                    return;
                }
                self.renderer.proceed(None);
                self.renderer.label_rects().clone_into(&mut eye.labels);
            }
            self.eyes.show(quality.pixel_size);
            self.drawn = Some(Drawn { at: Instant::now(), is_stale: false });
        } else if !lacks_tiles && self.changed_at.elapsed() >= REST {
            self.stage = Stage::Sharp;
        }
    }

    /// Works on the picture at rest for one step.
    pub(super) fn refine(&mut self, shown: &Shown) {
        let start = Instant::now();
        while !self.is_finished() && (shown.is_prepared || self.stage == Stage::Sharp) {
            let (quality, task) = (self.stage.quality(&shown.scene.view, shown.quality), self.stage.task());
            let viewpoints = self.viewpoints(shown, quality);
            // The surfels settle on the last eye's view, and serve both.
            let index = if matches!(task, Task::Sample(_)) { self.turn.eye } else { viewpoints.len() - 1 };
            if !self.turn.has_begun {
                let shot = self.select(shown, &viewpoints[index], quality);
                let canvas = &self.eyes.fitted(&self.renderer.gpu, &viewpoints, 1)[index].canvas;
                if self.renderer.stats.missing_tiles > 0 || !self.renderer.begin(&shot, canvas, task, Pace::InSlices) {
                    return;
                }
            }
            self.turn.has_begun = !self.renderer.proceed(Some(STEP.saturating_sub(start.elapsed())));
            if !self.turn.has_begun {
                self.turn.eye = (index + 1) % viewpoints.len();
                if self.turn.eye == 0 {
                    self.stage = self.stage.next(shown.scene.look.preset == Preset::Natural);
                    self.eyes.show(1);
                    if task == Task::Sample(0) {
                        crate::allocator::trim();
                    }
                }
            }
            if start.elapsed() > STEP || !self.renderer.gpu.is_software() {
                return;
            }
        }
    }
}
