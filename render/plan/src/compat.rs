//! Methods and constants of release 0.1 that have since been renamed or replaced. Nothing in Escarp calls them.

#![allow(deprecated)]

use escarp_core::{Rect, renamed};
use escarp_scene::Camera;
use escarp_scene::compat::View;
use escarp_tiles::SiteContent;
use glam::{DVec2, DVec3, UVec2};

use crate::viewpoint::{Frustum, RelativeAabb};
use crate::{LabelLayout, PickTarget, Planner, Quality, TiledOptions, Viewpoint};

#[doc(hidden)]
impl Viewpoint {
    #[deprecated(note = "use `from_pose`")]
    pub fn new(camera: Camera, view: &View, size: UVec2) -> Self {
        Self::from_pose(camera.into(), &view.to_state(None), size)
    }

    renamed!(fn reduced(self: Self, factor: u32) -> Self = downscaled);
    renamed!(fn whole(self: Self) -> Self = uncropped);
    renamed!(fn eyes(self: Self, clearance_m: f64, strength: f64) -> [Self; 2] = stereo_pair);
    renamed!(fn holding(self: Self, point: DVec3, relative: DVec3) -> Self = with_point_at);
    renamed!(fn relative(self: &Self, scene_pos: DVec3) -> DVec3 = to_relative);
    renamed!(fn in_scene(self: &Self, relative: DVec3) -> DVec3 = to_scene);
    renamed!(fn in_view(self: &Self, relative: DVec3) -> DVec3 = to_view);
    renamed!(fn pixel(self: &Self, view_pos: DVec3) -> DVec2 = project);
    renamed!(fn position(self: &Self, pixel: UVec2, depth: f32) -> DVec3 = unproject);
    renamed!(fn extent(self: &Self, area: Rect, low: f32, high: f32) -> RelativeAabb = relative_aabb);
}

#[doc(hidden)]
impl Frustum {
    renamed!(fn meets(self: &Self, aabb: &RelativeAabb) -> bool = intersects);
}

#[doc(hidden)]
impl Quality {
    renamed!(const SETTLING_FRAMES: u32 = CONVERGENCE_FRAMES);

    #[deprecated(note = "use `highest`")]
    pub fn full(view: &View) -> Self {
        Self::highest(view.error_px)
    }
}

#[doc(hidden)]
impl TiledOptions {
    renamed!(const MOST_SAMPLES: u32 = MAX_SAMPLES);
}

#[doc(hidden)]
impl LabelLayout {
    renamed!(fn toward(self: &Self, next: &Self, fraction: f64) -> Self = interpolate);
}

#[doc(hidden)]
impl Planner {
    #[deprecated(note = "use `pick_target`, which knows the size of the last frame")]
    pub fn pick_thing(
        &self,
        content: &SiteContent,
        viewpoint: &Viewpoint,
        pixel: DVec2,
        drawn_size: UVec2,
    ) -> Option<PickTarget> {
        self.pick_target_in_frame(content, viewpoint, pixel, drawn_size)
    }
}
