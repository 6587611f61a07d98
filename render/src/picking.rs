//! Questions about what the renderer last selected: what lies under a pixel, and where the ground is.

use escarp_data::objects::Instance;
use escarp_data::scene::LayerId;
use escarp_data::site::Site;
use glam::{DAffine3, DVec2, DVec3};

use crate::terrain::{Drape, Ground};
use crate::{Renderer, Thing, Viewpoint};

impl Renderer {
    /// The ground under a pixel of the shot that was last selected, in scene coordinates.
    pub fn pick(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2) -> Option<DVec3> {
        Drape::new(&Ground::of(site, &self.pager.pool), &self.selection, &self.mesh)
            .hit(viewpoint, viewpoint.ray(pixel))
    }

    /// The first object behind a pixel that the ground does not hide, with the point of the scene where it is met.
    pub fn pick_object(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2) -> Option<(DVec3, Thing)> {
        let (depth, thing) = self.objects.hit(viewpoint, viewpoint.ray(pixel), |_| true)?;
        let is_nearer = |ground| depth < viewpoint.in_view(viewpoint.relative(ground)).z;
        self.pick(site, viewpoint, pixel)
            .is_none_or(is_nearer)
            .then(|| (viewpoint.in_scene(viewpoint.ray(pixel) * depth), thing))
    }

    /// The line, dot or object at a pixel. `drawn` is the size of the picture that was last drawn.
    pub fn pick_thing(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2, drawn: glam::UVec2) -> Option<Thing> {
        const LEEWAY_PX: f64 = 4.0;
        let (object, scale) =
            (self.pick_object(site, viewpoint, pixel), f64::from(drawn.y) / f64::from(viewpoint.size.y));
        // Ground seen at a low angle is much farther off a few pixels up.
        let surface = object.map(|it| it.0).or_else(|| self.pick(site, viewpoint, pixel - DVec2::Y * 2.0 * LEEWAY_PX));
        let farthest_m = surface.map_or(f64::INFINITY, |at| 1.02 * viewpoint.in_view(viewpoint.relative(at)).z);
        self.strokes.pick(pixel * scale, (LEEWAY_PX * scale) as f32, farthest_m).or(object.map(|it| it.1))
    }

    /// Whether a building or a model stands between the eye and a relative point.
    pub fn is_walled(&self, viewpoint: &Viewpoint, relative: DVec3) -> bool {
        self.objects.hit(viewpoint, relative, Instance::is_solid).is_some_and(|(share, _)| share < 1.0)
    }

    /// Where one copy of a model is drawn: the transform from its group to the scene.
    pub fn stance(&self, layer: LayerId, copy: usize) -> Option<DAffine3> {
        self.objects.stance(layer, copy)
    }

    /// The finest loaded height at a place in the scene; `None` over a void or outside.
    pub fn height(&self, site: &Site, in_scene: DVec2) -> Option<f64> {
        Ground::of(site, &self.pager.pool).height(site.grid.to_grid(in_scene))
    }
}
