//! A final-quality image that is held whole in memory, with a depth for each pixel.

use glam::{DVec3, UVec2};

use crate::{RenderError, TiledOptions, TiledRender, Viewpoint};

/// The result of [`TiledRender::render_image`].
pub struct RenderedImage {
    pub viewpoint: Viewpoint,
    /// sRGB colours, row by row from the top.
    pub colors: Vec<[u8; 3]>,
    depths: Vec<f32>,
}

impl TiledRender<'_> {
    /// Places the labels, converges the light and draws a viewpoint. Depths are always included.
    pub fn render_image(&mut self, viewpoint: Viewpoint) -> Result<RenderedImage, RenderError> {
        let mut image = RenderedImage { viewpoint, colors: Vec::new(), depths: Vec::new() };
        let options = TiledOptions { has_depths: true, ..self.options };
        let mut render = TiledRender { renderer: &mut *self.renderer, options, ..*self };
        let labels = render.place_labels(viewpoint)?;
        render.converge_light(viewpoint, false)?;
        render.draw::<RenderError>(viewpoint, &labels, |band| {
            image.colors.extend(band.colors.into_iter().map(|[red, green, blue, _]| [red, green, blue]));
            image.depths.extend(band.depths);
            Ok(())
        })?;
        Ok(image)
    }
}

impl RenderedImage {
    /// The point of the terrain or object at a pixel's centre, in scene coordinates. NaN where there is neither.
    pub fn position(&self, pixel: UVec2) -> DVec3 {
        self.viewpoint.unproject(pixel, self.depths[(pixel.y * self.viewpoint.size.x + pixel.x) as usize])
    }
}
