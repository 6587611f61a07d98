//! A final-quality image that is held whole in memory, with a depth for each pixel.

use escarp_data::pyramid::Progress;
use escarp_data::scene::Scene;
use escarp_data::site::Site;
use glam::{DVec3, UVec2};

use crate::{Error, Finish, Renderer, Sitting, Viewpoint};

pub struct Still {
    pub viewpoint: Viewpoint,
    /// sRGB colours, row by row from the top.
    pub colors: Vec<[u8; 3]>,
    depths: Vec<f32>,
}

impl Still {
    /// Renders a viewpoint with the default [`TiledOptions`], waiting for every tile to load.
    pub fn render(renderer: &mut Renderer, site: &Site, scene: &Scene, viewpoint: Viewpoint) -> Result<Self, Error> {
        let options = Finish { has_depths: true, ..Finish::default() };
        let progress = &Progress::default();
        let mut tiled = Sitting { renderer, site, scene, finish: options, progress };
        let mut image = Self { viewpoint, colors: Vec::new(), depths: Vec::new() };
        let labels = tiled.letter(viewpoint)?;
        tiled.light(viewpoint, false)?;
        tiled.draw::<Error>(viewpoint, &labels, |band| {
            image.colors.extend(band.colors.into_iter().map(|[red, green, blue, _]| [red, green, blue]));
            image.depths.extend(band.depths);
            Ok(())
        })?;
        Ok(image)
    }

    /// The point of the terrain or object at a pixel's centre, in scene coordinates. NaN where there is neither.
    pub fn position(&self, pixel: UVec2) -> DVec3 {
        self.viewpoint.position(pixel, self.depths[(pixel.y * self.viewpoint.size.x + pixel.x) as usize])
    }
}
