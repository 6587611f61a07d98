//! The 3D view as the tools see it: between egui's points, the picture's pixels and the scene.

use eframe::egui::{self, Color32, Pos2, Response, Stroke};
use escarp_data::site::Site;
use escarp_render::{Renderer, Viewpoint};
use glam::{DVec2, DVec3};

const CARD_WIDTH: f32 = 272.0;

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

    /// The object at a point of the window, or else the ground.
    pub fn surface(&self, at: Pos2) -> Option<DVec3> {
        self.renderer
            .pick_object(self.site, &self.viewpoint, self.pixel(at))
            .map(|(point, _)| point)
            .or(self.ground(at))
    }

    /// Where a place on the ground is in the window.
    pub fn on_ground(&self, at: DVec2) -> Option<Pos2> {
        self.point(at.extend(self.renderer.height(self.site, at)?))
    }

    pub fn ring(&self, ui: &egui::Ui, at: Pos2) {
        let painter = ui.painter().with_clip_rect(self.view.rect);
        painter.circle_stroke(at, 9.0, Stroke::new(4.0, Color32::from_black_alpha(160)));
        painter.circle_stroke(at, 9.5, Stroke::new(2.0, Color32::WHITE));
    }

    pub fn card(&self, title: &str, contents: impl FnOnce(&mut egui::Ui)) -> bool {
        card(self.view, title, contents)
    }
}

/// A card in the view's top right corner. False once it has been closed.
pub fn card(view: &Response, title: &str, contents: impl FnOnce(&mut egui::Ui)) -> bool {
    let (mut is_open, room) = (true, (view.rect.height() - 70.0).max(60.0));
    let is_modal = view.ctx.memory(|memory| memory.top_modal_layer().is_some());
    let card = egui::Window::new(egui::RichText::new(title).size(14.0)).id(egui::Id::unique(("card", title)));
    let card = card.pivot(egui::Align2::RIGHT_TOP).fixed_pos(view.rect.right_top() + egui::vec2(-12.0, 12.0));
    card.open(&mut is_open).collapsible(false).resizable(false).default_width(CARD_WIDTH).show(&view.ctx, |ui| {
        ui.set_width(CARD_WIDTH);
        // A dialog takes the pointer by itself, but not the keys of the card's buttons.
        if is_modal {
            ui.disable();
        }
        egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).show(ui, contents);
    });
    is_open && (is_modal || !view.ctx.input(|input| input.key_pressed(egui::Key::Escape)))
}
