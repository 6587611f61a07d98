//! A small map of the whole site, with the camera and its cone.

use eframe::egui::{self, Color32, ColorImage, Pos2, Rect, Sense, Shape, Stroke, TextureHandle, Vec2};
use escarp_data::pyramid::{PyramidId, TileSource};
use glam::DVec2;

use crate::window::job::Job;
use crate::window::screen::Screen;

const SIDE: f32 = 150.0;
const CONE: Color32 = Color32::from_rgb(255, 214, 51);

#[derive(Default)]
pub struct Inset {
    pub is_hidden: bool,
    /// Of the heights and the imagery, and whether their pass has run.
    picture: Job<(PyramidId, Option<PyramidId>, bool), Option<TextureHandle>>,
}

impl Inset {
    /// Gives its place in the window, and the place in the scene that was clicked. It is left out of a small view.
    pub fn show(&mut self, ui: &mut egui::Ui, corner: Pos2, screen: &Screen) -> (Rect, Option<DVec2>) {
        let (site, extent) = (screen.site.clone(), screen.site.extent());
        let side = SIDE.min(screen.view.rect.size().min_elem() / 3.5);
        if self.is_hidden || side < SIDE / 2.0 {
            return (Rect::ZERO, None);
        }
        let size = (extent.size() / extent.size().max_element()).as_vec2().max(glam::Vec2::splat(0.1)) * side;
        let rect = Rect::from_min_size(corner, Vec2::new(size.x, size.y));
        let question = (site.heights.id(), site.imagery.as_ref().map(|it| it.id()), site.preparation().is_none());
        let context = ui.ctx().clone();
        // A tile that cannot be read is reported by the view.
        let draw = move || {
            let (size, colors) = site.thumbnail().ok()?;
            let image = ColorImage::from_rgba_unmultiplied(size.as_usizevec2().into(), colors.as_flattened());
            Some(context.load_texture("inset", image, egui::TextureOptions::LINEAR))
        };
        let painter = ui.painter().with_clip_rect(rect);
        ui.painter().rect_filled(rect.expand(2.0), 3.0, Color32::from_black_alpha(190));
        if let Some((_, Some(picture))) = self.picture.ask(ui, question, draw) {
            painter.image(picture.id(), rect, Rect::from_min_max(Pos2::ZERO, egui::pos2(1.0, 1.0)), Color32::WHITE);
        }
        let on_map = |at: DVec2| {
            let share = ((at - extent.min) / extent.size()).as_vec2();
            rect.lerp_inside(egui::vec2(share.x, 1.0 - share.y))
        };
        cone(&painter, screen, on_map);

        let response = ui
            .interact(rect, ui.make_persistent_id("inset"), Sense::click())
            .on_hover_cursor(egui::CursorIcon::PointingHand);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Map inset"));
        let share =
            response.interact_pointer_pos().filter(|_| response.clicked()).map(|at| (at - rect.min) / rect.size());
        (rect, share.map(|share| extent.min + extent.size() * DVec2::new(share.x.into(), 1.0 - f64::from(share.y))))
    }
}

/// Where the edges of the picture meet the level of its middle. An eye that is off the map is shown at its edge.
fn cone(painter: &egui::Painter, screen: &Screen, on_map: impl Fn(DVec2) -> Pos2) {
    let (viewpoint, extent) = (&screen.viewpoint, screen.site.extent());
    let eye = viewpoint.camera.eye.truncate();
    let ground = screen.ground(screen.view.rect.center()).map_or(0.0, |at| -viewpoint.relative(at).z);
    let reach_m = eye.distance(extent.center()) + extent.size().length();
    let meets = |pixel: DVec2| {
        let ray = viewpoint.ray(pixel);
        let distance = if ray.z < 0.0 && ground > 0.0 { ground / -ray.z } else { f64::INFINITY };
        eye + ray.truncate() * distance.min(reach_m / ray.truncate().length())
    };
    let [far_left, far_right, near_right, near_left] = viewpoint.piece.rect().corners().map(meets);
    let is_upright = viewpoint.camera.pitch < -60.0;
    let corners =
        if is_upright { vec![far_left, far_right, near_right, near_left] } else { vec![far_left, far_right, eye] };
    painter.add(Shape::convex_polygon(
        corners.into_iter().map(&on_map).collect(),
        Color32::from_white_alpha(28),
        Stroke::new(1.0, CONE),
    ));
    painter.circle(painter.clip_rect().shrink(3.0).clamp(on_map(eye)), 3.5, CONE, Stroke::new(1.0, Color32::BLACK));
}
