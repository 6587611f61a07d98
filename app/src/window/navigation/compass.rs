//! The compass over the 3D view, whose needle points to true north.

use eframe::egui::{self, Align2, Color32, FontId, Pos2, Sense, Shape, Stroke, Vec2};

/// In egui points.
const RADIUS: f32 = 23.0;
const NORTH_COLOR: Color32 = Color32::from_rgb(240, 84, 70);

/// `bearing` is the view's direction in degrees from true north. The needle also turns with the picture, by the
/// camera's `roll` in degrees. Returns true if the compass was clicked.
pub fn show(ui: &mut egui::Ui, corner: Pos2, bearing: f64, roll: f64) -> bool {
    let rect = egui::Rect::from_min_size(corner, Vec2::splat(2.0 * RADIUS));
    let response = ui.interact(rect, ui.make_persistent_id("compass"), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Compass"));
    let north = Vec2::angled((-90.0 - bearing - roll).to_radians() as f32);
    let needle_center = rect.center() - north * 4.0;
    let painter = ui.painter();
    painter.circle_filled(rect.center(), RADIUS, Color32::from_black_alpha(if response.hovered() { 210 } else { 160 }));
    for (tip, color) in [(north, NORTH_COLOR), (-north, Color32::from_gray(225))] {
        let corners =
            vec![needle_center + tip * 13.0, needle_center - tip.rot90() * 4.5, needle_center + tip.rot90() * 4.5];
        painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
    }
    painter.text(rect.center() + north * 15.5, Align2::CENTER_CENTER, "N", FontId::proportional(11.0), Color32::WHITE);
    let purpose = if roll == 0.0 { "face north" } else { "face north and level the horizon" };
    let facing = bearing.round().rem_euclid(360.0);
    response.on_hover_text(format!("Facing {facing:.0}°. Click to {purpose} (N)")).clicked()
}
