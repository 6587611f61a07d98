//! Answers navigation's height and picking queries from the terrain tiles that are loaded.

use escarp_core::ScenePos;
use escarp_data::site::Site;
use escarp_engine::navigation;
use escarp_plan::{Planner, Viewpoint};
use escarp_scene::ViewState;
use escarp_tiles::SiteContent;
use glam::{DVec2, UVec2};

use super::NavigationMode;
use crate::window::context::PanelContext;

/// A pivot in the sky is at most this many times as far away as the nearest terrain.
const MAX_SKY_PIVOT_DISTANCE_RATIO: f64 = 30.0;

pub struct TerrainPicker<'a> {
    pub site: &'a Site,
    content: &'a SiteContent,
    planner: &'a Planner,
    /// The middle of the terrain's height range in metres, for places where no tile gives a height.
    middle_height_m: f64,
}

impl<'a> TerrainPicker<'a> {
    /// `None` until the view has drawn a site.
    pub fn new(context: &PanelContext<'a>) -> Option<Self> {
        Some(Self {
            site: context.site()?,
            content: context.live.content()?,
            planner: context.live.planner(),
            middle_height_m: context
                .session
                .height_range()
                .map(|bounds| f64::from(bounds.low.midpoint(bounds.high)))?,
        })
    }

    pub fn height(&self, position: ScenePos<DVec2>) -> Option<f64> {
        self.planner.height(self.content, position)
    }

    /// The terrain point at a pixel.
    pub fn pick(&self, viewpoint: &Viewpoint, pixel: DVec2) -> Option<ScenePos> {
        self.planner.pick_terrain(self.content, viewpoint, pixel)
    }

    /// The terrain point at a pixel. For a sky pixel, a point on its ray at about the distance of the site's centre.
    pub fn pivot(&self, viewpoint: &Viewpoint, pixel: DVec2) -> ScenePos {
        self.pick(viewpoint, pixel).unwrap_or_else(|| {
            let site_center = viewpoint.to_relative(self.site.extent().center().extend(self.middle_height_m));
            let distance_m = site_center.length().min(MAX_SKY_PIVOT_DISTANCE_RATIO * self.clearance_m(viewpoint));
            navigation::pivot_in_sky(viewpoint, pixel, distance_m)
        })
    }

    /// The point that the view focuses on: the terrain below the camera when flying or walking, and otherwise the
    /// terrain at the centre of the view.
    pub fn anchor(&self, viewpoint: &Viewpoint, mode: NavigationMode) -> ScenePos {
        let below_eye = self.terrain_below(ScenePos(viewpoint.camera.eye)).filter(|_| mode != NavigationMode::Orbit);
        below_eye.unwrap_or_else(|| self.pivot(viewpoint, viewpoint.size.as_dvec2() / 2.0))
    }

    /// The terrain point directly below or above `point`.
    pub fn terrain_below(&self, point: ScenePos) -> Option<ScenePos> {
        Some(ScenePos(point.0.with_z(self.height(point.xy())?)))
    }

    /// The distance from the eye to the terrain.
    pub fn clearance_m(&self, viewpoint: &Viewpoint) -> f64 {
        let height_at = |position| self.height(position).or(Some(self.middle_height_m));
        navigation::clearance_m(viewpoint, self.site.extent(), &height_at)
    }

    /// The viewpoint from which the live view draws `view` in an image of `size` pixels.
    pub fn viewpoint_to_draw(&self, view: &ViewState, size: UVec2) -> Option<Viewpoint> {
        let viewpoint = Viewpoint::from_pose(view.pose?, view, size);
        Some(navigation::keep_above_terrain(viewpoint, &|position| self.height(position)))
    }
}
