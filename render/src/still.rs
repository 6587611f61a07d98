//! A finished picture that is held whole, with the ground behind each pixel.

use escarp_data::pyramid::Progress;
use escarp_data::scene::Scene;
use escarp_data::site::Site;
use glam::{DVec3, UVec2};

use crate::{Error, Finish, Renderer, Sitting, Viewpoint};

pub struct Still {
    pub viewpoint: Viewpoint,
    /// Rows of sRGB.
    pub colors: Vec<[u8; 3]>,
    depths: Vec<f32>,
}

impl Still {
    pub fn render(renderer: &mut Renderer, site: &Site, scene: &Scene, viewpoint: Viewpoint) -> Result<Self, Error> {
        let (finish, progress) = (Finish { has_depths: true, ..Finish::default() }, &Progress::default());
        let mut sitting = Sitting { renderer, site, scene, finish, progress };
        let mut still = Self { viewpoint, colors: Vec::new(), depths: Vec::new() };
        let lettering = sitting.letter(viewpoint)?;
        sitting.light(viewpoint, false)?;
        sitting.draw::<Error>(viewpoint, &lettering, |band| {
            still.colors.extend(band.colors.into_iter().map(|[red, green, blue, _]| [red, green, blue]));
            still.depths.extend(band.depths);
            Ok(())
        })?;
        Ok(still)
    }

    /// The ground or object that was rasterised at a pixel's centre, in scene coordinates; NaN where there is none.
    pub fn position(&self, pixel: UVec2) -> DVec3 {
        self.viewpoint.position(pixel, self.depths[(pixel.y * self.viewpoint.size.x + pixel.x) as usize])
    }
}
