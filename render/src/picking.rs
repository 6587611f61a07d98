//! Picking and height queries. They run on the CPU, against what the renderer last selected.

use escarp_data::objects::Instance;
use escarp_data::scene::LayerId;
use escarp_data::site::Site;
use glam::{DAffine3, DVec2, DVec3};

use crate::terrain::{MeshQuery, ResidentTerrain};
use crate::{PickTarget, Renderer, ViewRay, Viewpoint};

/// In an orthographic view, a line can be picked up to this fraction of the image's height behind the surface.
const ORTHOGRAPHIC_DEPTH_LEEWAY: f64 = 0.05;

impl Renderer {
    /// The terrain point under a pixel of the last selected frame, in scene coordinates.
    pub fn pick_terrain(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2) -> Option<DVec3> {
        MeshQuery::new(&ResidentTerrain::new(site, &self.pager.pool), &self.selection, &self.mesh)
            .cast_ray(viewpoint, viewpoint.pixel_ray(pixel))
    }

    /// The nearest object under a pixel, unless the terrain hides it, with the hit point in scene coordinates.
    pub fn pick_object(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2) -> Option<(DVec3, PickTarget)> {
        let ray = viewpoint.pixel_ray(pixel);
        let (depth, target) = self.objects.cast_ray(viewpoint, ray, |_| true)?;
        let is_in_front_of = |terrain_point| depth < viewpoint.to_view(viewpoint.to_relative(terrain_point)).z;
        self.pick_terrain(site, viewpoint, pixel)
            .is_none_or(is_in_front_of)
            .then(|| (viewpoint.to_scene(ray.at(depth)), target))
    }

    /// The line, dot or object at a pixel. `drawn_size` is the size of the last frame, which may be downscaled.
    pub fn pick_target(
        &self,
        site: &Site,
        viewpoint: &Viewpoint,
        pixel: DVec2,
        drawn_size: glam::UVec2,
    ) -> Option<PickTarget> {
        const LEEWAY_PX: f64 = 4.0;
        let object = self.pick_object(site, viewpoint, pixel);
        let scale = f64::from(drawn_size.y) / f64::from(viewpoint.size.y);
        // The terrain is sampled above the cursor: at a grazing angle, a line a few pixels up is much farther away.
        let pixel_above = pixel + viewpoint.up_in_image() * 2.0 * LEEWAY_PX;
        let surface = object.map(|(point, _)| point).or_else(|| self.pick_terrain(site, viewpoint, pixel_above));
        let surface_m = surface.map_or(f64::INFINITY, |point| viewpoint.to_view(viewpoint.to_relative(point)).z);
        let max_depth_m = match viewpoint.orthographic_height_m() {
            Some(height_m) => surface_m + ORTHOGRAPHIC_DEPTH_LEEWAY * height_m,
            None => 1.02 * surface_m,
        };
        let stroke = self.strokes.pick(pixel * scale, (LEEWAY_PX * scale) as f32, max_depth_m);
        stroke.or(object.map(|(_, target)| target))
    }

    /// Whether a building or a model is between the eye and a point in relative coordinates. Trees do not count.
    pub fn is_blocked_by_object(&self, viewpoint: &Viewpoint, relative: DVec3) -> bool {
        let hit = self.objects.cast_ray(viewpoint, ViewRay::from_eye(relative), Instance::is_solid);
        hit.is_some_and(|(fraction, _)| fraction < 1.0)
    }

    /// The transform from model to scene coordinates with which one copy of a model is drawn.
    pub fn model_transform(&self, layer: LayerId, copy: usize) -> Option<DAffine3> {
        self.objects.model_transform(layer, copy)
    }

    /// The finest loaded height at a position in scene coordinates. `None` over a void or outside the terrain.
    pub fn height(&self, site: &Site, scene_pos: DVec2) -> Option<f64> {
        ResidentTerrain::new(site, &self.pager.pool).height(site.grid.to_grid(scene_pos))
    }
}
