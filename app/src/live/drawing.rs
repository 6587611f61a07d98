//! Draws a live view's moving frames, and the steps that refine the image at rest.

use std::time::{Duration, Instant};

use escarp_data::scene::Preset;
use escarp_render::{Pace, Quality, Shot, Task, Viewpoint};

use super::{Drawn, LiveView, REFRESH, REST, Shown, Stage};
use crate::navigation::clearance_m;

/// How long the device works on refinement before control returns to the window.
const STEP: Duration = Duration::from_millis(70);
/// The previous image stays on screen for up to this long while the tiles of a changed item load, so that the item's
/// result raster does not blink.
const HOLD: Duration = Duration::from_millis(700);

impl LiveView {
    /// The viewpoints to draw at this quality: a single viewpoint, or the left and right of a stereo pair.
    fn viewpoints(&self, inputs: &Shown, quality: Quality) -> Vec<Viewpoint> {
        let viewpoint = inputs.viewpoint.reduced(quality.pixel_size);
        if !inputs.layout.is_stereo() || inputs.scene.view.orthographic {
            return vec![viewpoint];
        }
        let terrain_height = |scene_pos| self.renderer.height(&inputs.site, scene_pos);
        viewpoint.eyes(clearance_m(&viewpoint, inputs.site.extent(), &terrain_height), 1.0).into()
    }

    /// Builds the frame request for one eye, and runs the renderer's selection unless it is already up to date.
    fn select<'a>(&mut self, inputs: &'a Shown, eye: &Viewpoint, quality: Quality) -> Shot<'a> {
        let Shown { site, scene, velocity, shows_overlay, .. } = inputs;
        let request = Shot {
            site,
            scene,
            viewpoint: eye.whole(),
            quality,
            velocity: Some(*velocity),
            shows_overlay: *shows_overlay,
        };
        if self.selected.replace((*eye, quality)) != Some((*eye, quality)) {
            self.renderer.select(&request);
            self.selected_at = Instant::now();
            self.arrived = 0;
        }
        request
    }

    /// Draws a moving frame if one is due. Otherwise starts refinement, if the view is at rest and has all its tiles.
    pub(super) fn draw_moving(&mut self, inputs: &Shown) {
        let quality = inputs.quality;
        let viewpoints = self.viewpoints(inputs, quality);
        let had_terrain = self.renderer.stats.blocks > 0;
        if self.selected.is_none() {
            self.select(inputs, &viewpoints[0], quality);
        }
        let lacks_tiles = self.renderer.stats.missing_tiles > 0;
        if self.held_at.is_some_and(|held_at| held_at.elapsed() < HOLD && lacks_tiles) {
            return;
        }
        self.held_at = None;
        let needs_redraw =
            |frame: Drawn| frame.is_stale && (!had_terrain || !lacks_tiles || frame.at.elapsed() > REFRESH);
        if self.drawn.is_none_or(needs_redraw) {
            for (index, viewpoint) in viewpoints.iter().enumerate() {
                let request = self.select(inputs, viewpoint, quality);
                let eye = &mut self.eyes.fitted(&self.renderer.gpu, &viewpoints, quality.pixel_size)[index];
                if !self.renderer.begin(&request, &eye.canvas, Task::Sample(0), Pace::AtOnce) {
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

    /// Advances refinement: for about [`REFINEMENT_BUDGET`] on a software driver, or by one frame on a hardware GPU.
    pub(super) fn refine(&mut self, inputs: &Shown) {
        let start = Instant::now();
        while !self.is_finished() && (inputs.is_prepared || self.stage == Stage::Sharp) {
            let quality = self.stage.quality(&inputs.scene.view, inputs.quality);
            let step = self.stage.task();
            let viewpoints = self.viewpoints(inputs, quality);
            // The surfels are updated from the last eye's view only, and both eyes use them.
            let index = if matches!(step, Task::Sample(_)) { self.turn.eye } else { viewpoints.len() - 1 };
            if !self.turn.has_begun {
                let request = self.select(inputs, &viewpoints[index], quality);
                let target = &self.eyes.fitted(&self.renderer.gpu, &viewpoints, 1)[index].canvas;
                if self.renderer.stats.missing_tiles > 0 || !self.renderer.begin(&request, target, step, Pace::InSlices)
                {
                    return;
                }
            }
            self.turn.has_begun = !self.renderer.proceed(Some(STEP.saturating_sub(start.elapsed())));
            if !self.turn.has_begun {
                self.turn.eye = (index + 1) % viewpoints.len();
                if self.turn.eye == 0 {
                    self.stage = self.stage.next(inputs.scene.look.preset == Preset::Natural);
                    self.eyes.show(1);
                    if step == Task::Sample(0) {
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
