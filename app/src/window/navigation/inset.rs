//! The map inset: a small overview of the whole site, with the camera's position and the footprint of its view.

use eframe::egui::{self, Color32, ColorImage, Pos2, Rect, Sense, Shape, Stroke, TextureHandle, Vec2};
use escarp_data::pyramid::{PyramidId, TileSource};
use glam::DVec2;

use crate::window::task::LatestTask;
use crate::window::viewport_context::ViewportContext;

/// The largest size of the inset's longer side, in egui points.
const MAX_SIDE: f32 = 150.0;
const CAMERA_COLOR: Color32 = Color32::from_rgb(255, 214, 51);

#[derive(Default)]
pub struct MapInset {
    pub is_hidden: bool,
    /// The overview image, keyed by the elevation pyramid, the imagery pyramid and whether both are fully built.
    texture: LatestTask<(PyramidId, Option<PyramidId>, bool), Option<TextureHandle>>,
}

impl MapInset {
    /// Returns the inset's rectangle, and the scene position that was clicked. A small view has no inset.
    pub fn show(&mut self, ui: &mut egui::Ui, corner: Pos2, screen: &ViewportContext) -> (Rect, Option<DVec2>) {
        let site = screen.site.clone();
        let extent = screen.site.extent();
        let side = MAX_SIDE.min(screen.view.rect.size().min_elem() / 3.5);
        if self.is_hidden || side < MAX_SIDE / 2.0 {
            return (Rect::ZERO, None);
        }
        let size = (extent.size() / extent.size().max_element()).as_vec2().max(glam::Vec2::splat(0.1)) * side;
        let rect = Rect::from_min_size(corner, Vec2::new(size.x, size.y));
        let key = (
            site.heights.id(),
            site.imagery.as_ref().map(|imagery| imagery.id()),
            site.preparation_progress().is_none(),
        );
        let context = ui.ctx().clone();
        // Read errors are ignored here, because the 3D view reports them.
        let draw = move || {
            let (size, colors) = site.thumbnail().ok()?;
            let image = ColorImage::from_rgba_unmultiplied(size.as_usizevec2().into(), colors.as_flattened());
            Some(context.load_texture("inset", image, egui::TextureOptions::LINEAR))
        };
        let painter = ui.painter().with_clip_rect(rect);
        ui.painter().rect_filled(rect.expand(2.0), 3.0, Color32::from_black_alpha(190));
        if let Some((_, Some(texture))) = self.texture.request(ui, key, draw) {
            painter.image(texture.id(), rect, Rect::from_min_max(Pos2::ZERO, egui::pos2(1.0, 1.0)), Color32::WHITE);
        }
        let to_inset = |in_scene: DVec2| {
            let fraction = ((in_scene - extent.min) / extent.size()).as_vec2();
            rect.lerp_inside(egui::vec2(fraction.x, 1.0 - fraction.y))
        };
        draw_view_footprint(&painter, screen, to_inset);

        let response = ui
            .interact(rect, ui.make_persistent_id("inset"), Sense::click())
            .on_hover_cursor(egui::CursorIcon::PointingHand);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Map inset"));
        let to_scene = |pos: Pos2| {
            let fraction = (pos - rect.min) / rect.size();
            extent.min + extent.size() * DVec2::new(fraction.x.into(), 1.0 - f64::from(fraction.y))
        };
        (rect, response.interact_pointer_pos().filter(|_| response.clicked()).map(to_scene))
    }
}

/// Draws the camera and its view's footprint: where the corner rays meet a horizontal plane through the terrain point
/// at the centre of the view. A camera outside the map is drawn at the map's edge.
fn draw_view_footprint(painter: &egui::Painter, screen: &ViewportContext, to_inset: impl Fn(DVec2) -> Pos2) {
    let viewpoint = &screen.viewpoint;
    let extent = screen.site.extent();
    let eye = viewpoint.camera.eye.truncate();
    let above_plane_m =
        screen.pick_terrain(screen.view.rect.center()).map_or(0.0, |point| -viewpoint.to_relative(point).z);
    let max_distance_m = eye.distance(extent.center()) + extent.size().length();
    let hit_plane = |pixel: DVec2| {
        let ray = viewpoint.ray(pixel);
        let distance = if ray.z < 0.0 && above_plane_m > 0.0 { above_plane_m / -ray.z } else { f64::INFINITY };
        eye + ray.truncate() * distance.min(max_distance_m / ray.truncate().length())
    };
    let [far_left, far_right, near_right, near_left] = viewpoint.piece.rect().corners().map(hit_plane);
    let looks_down = viewpoint.camera.pitch < -60.0;
    let corners =
        if looks_down { vec![far_left, far_right, near_right, near_left] } else { vec![far_left, far_right, eye] };
    painter.add(Shape::convex_polygon(
        corners.into_iter().map(&to_inset).collect(),
        Color32::from_white_alpha(28),
        Stroke::new(1.0, CAMERA_COLOR),
    ));
    let eye_pos = painter.clip_rect().shrink(3.0).clamp(to_inset(eye));
    painter.circle(eye_pos, 3.5, CAMERA_COLOR, Stroke::new(1.0, Color32::BLACK));
}
