//! The 3D view as the tools see it: between egui's points, the picture's pixels and the scene.

use eframe::egui::{self, Pos2, Response};
use escarp_data::site::Site;
use escarp_render::{Renderer, Viewpoint};
use glam::{DVec2, DVec3};

pub struct Screen<'a> {
    pub view: &'a Response,
    pub viewpoint: Viewpoint,
    pub site: &'a std::sync::Arc<Site>,
    pub renderer: &'a Renderer,
}

impl Screen<'_> {
    fn scale(&self) -> f64 {
        self.view.ctx.pixels_per_point().into()
    }

    pub fn pixel(&self, at: Pos2) -> DVec2 {
        DVec2::new((at.x - self.view.rect.min.x).into(), (at.y - self.view.rect.min.y).into()) * self.scale()
    }

    /// `None` behind the eye.
    pub fn point(&self, in_scene: DVec3) -> Option<Pos2> {
        let in_view = Some(self.viewpoint.in_view(self.viewpoint.relative(in_scene))).filter(|it| it.z > 0.1)?;
        Some(self.view.rect.min + egui::Vec2::from((self.viewpoint.pixel(in_view) / self.scale()).as_vec2().to_array()))
    }

    pub fn ground(&self, at: Pos2) -> Option<DVec3> {
        self.renderer.pick(self.site, &self.viewpoint, self.pixel(at))
    }

    /// A card in the view's top right corner. False once it has been closed.
    pub fn card(&self, title: &str, contents: impl FnOnce(&mut egui::Ui)) -> bool {
        let mut is_open = true;
        let card =
            egui::Window::new(egui::RichText::new(title).size(14.0)).id(egui::Id::unique("card")).open(&mut is_open);
        let card = card.pivot(egui::Align2::RIGHT_TOP).fixed_pos(self.view.rect.right_top() + egui::vec2(-12.0, 12.0));
        card.collapsible(false).resizable(false).default_width(230.0).max_width(320.0).show(&self.view.ctx, contents);
        is_open && !self.view.ctx.input(|input| input.key_pressed(egui::Key::Escape))
    }
}
