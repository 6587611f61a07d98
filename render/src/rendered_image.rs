//! A final-quality image that is held whole in memory, with a depth for each pixel.

use escarp_data::pyramid::Progress;
use escarp_data::scene::Scene;
use escarp_data::site::Site;
use glam::{DVec3, UVec2};

use crate::{RenderError, Renderer, TiledOptions, TiledRender, Viewpoint};

pub struct RenderedImage {
    pub viewpoint: Viewpoint,
    /// sRGB colours, row by row from the top.
    pub colors: Vec<[u8; 3]>,
    depths: Vec<f32>,
}

impl RenderedImage {
    /// Renders a viewpoint with the default [`TiledOptions`], waiting for every tile to load.
    pub fn render(
        renderer: &mut Renderer,
        site: &Site,
        scene: &Scene,
        viewpoint: Viewpoint,
    ) -> Result<Self, RenderError> {
        let options = TiledOptions { has_depths: true, ..TiledOptions::default() };
        let progress = &Progress::default();
        let mut tiled = TiledRender { renderer, site, scene, finish: options, progress };
        let mut image = Self { viewpoint, colors: Vec::new(), depths: Vec::new() };
        let labels = tiled.place_labels(viewpoint)?;
        tiled.converge_light(viewpoint, false)?;
        tiled.draw::<RenderError>(viewpoint, &labels, |band| {
            image.colors.extend(band.colors.into_iter().map(|[red, green, blue, _]| [red, green, blue]));
            image.depths.extend(band.depths);
            Ok(())
        })?;
        Ok(image)
    }

    /// The point of the terrain or object at a pixel's centre, in scene coordinates. NaN where there is neither.
    pub fn position(&self, pixel: UVec2) -> DVec3 {
        self.viewpoint.unproject(pixel, self.depths[(pixel.y * self.viewpoint.size.x + pixel.x) as usize])
    }
}
