//! The `Sitting` and the `Still` of release 0.1. Both are wrappers around a `TiledRender`.

use escarp_core::Progress;
use escarp_data::scene::Scene;
use escarp_data::site::Site;
use escarp_plan::{ImageBand, LabelLayout, RenderError, RenderedImage, TiledOptions, TiledRender, Viewpoint};
use glam::{DVec3, UVec2};

use super::Renderer;

#[deprecated(note = "use `escarp_plan::TiledRender`")]
pub struct Sitting<'a> {
    pub renderer: &'a mut Renderer,
    pub site: &'a Site,
    pub scene: &'a Scene,
    pub finish: TiledOptions,
    pub progress: &'a Progress,
}

impl Sitting<'_> {
    pub fn letter(&mut self, viewpoint: Viewpoint) -> Result<LabelLayout, RenderError> {
        self.with_render(|render| render.place_labels(viewpoint))
    }

    pub fn light(&mut self, viewpoint: Viewpoint, is_incremental: bool) -> Result<(), RenderError> {
        self.with_render(|render| render.converge_light(viewpoint, is_incremental))
    }

    pub fn draw<E: From<RenderError>>(
        &mut self,
        viewpoint: Viewpoint,
        labels: &LabelLayout,
        on_band: impl FnMut(ImageBand) -> Result<(), E>,
    ) -> Result<(), E> {
        self.renderer.set_drawn_size(viewpoint.size);
        self.with_render(|render| render.draw(viewpoint, labels, on_band))
    }

    fn with_render<T>(&mut self, work: impl FnOnce(&mut TiledRender) -> T) -> T {
        let content = &self.site.content();
        let project = &self.scene.to_project();
        let error_px = self.scene.view.error_px;
        self.renderer.with_inner(|inner| {
            let document = &project.document;
            work(&mut TiledRender::new(inner, content, document, &project.view, error_px, self.finish, self.progress))
        })
    }
}

#[deprecated(note = "use `escarp_plan::TiledRender::render_image`")]
pub struct Still {
    pub viewpoint: Viewpoint,
    pub colors: Vec<[u8; 3]>,
    /// Holds the depths. Its colours have been moved to `colors`.
    image: RenderedImage,
}

impl Still {
    pub fn render(
        renderer: &mut Renderer,
        site: &Site,
        scene: &Scene,
        viewpoint: Viewpoint,
    ) -> Result<Self, RenderError> {
        renderer.set_drawn_size(viewpoint.size);
        let progress = &Progress::default();
        let mut sitting = Sitting { renderer, site, scene, finish: TiledOptions::default(), progress };
        let mut image = sitting.with_render(|render| render.render_image(viewpoint))?;
        Ok(Self { viewpoint, colors: std::mem::take(&mut image.colors), image })
    }

    pub fn position(&self, pixel: UVec2) -> DVec3 {
        self.image.position(pixel)
    }
}
