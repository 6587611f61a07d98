//! Draws a link as a QR code, for a phone's camera.

use eframe::egui::{self, Color32, ColorImage, TextureHandle, TextureOptions};
use qrcode::{Color, EcLevel, QrCode};

/// The white border that a scanner needs, in modules (the code's squares).
const QUIET_ZONE: usize = 4;
/// About how wide a module is drawn, in egui points.
const MODULE_POINTS: f32 = 4.0;

pub fn show_qr_code(ui: &mut egui::Ui, text: &str) {
    let id = ui.make_persistent_id("QR code");
    let kept = ui.data(|data| data.get_temp::<(String, TextureHandle)>(id)).filter(|(kept_text, _)| kept_text == text);
    let load = || Some(ui.ctx().load_texture("QR code", qr_image(text)?, TextureOptions::NEAREST));
    let Some(texture) = kept.map(|(_, texture)| texture).or_else(load) else { return };
    // Each module gets a whole number of pixels.
    let module_points = (MODULE_POINTS * ui.pixels_per_point()).round() / ui.pixels_per_point();
    ui.add(egui::Image::new((texture.id(), texture.resolution_vec2() * module_points)).alt_text("QR code of the link"));
    ui.data_mut(|data| data.insert_temp(id, (text.to_owned(), texture)));
}

/// One pixel for each module. `None` if the text is too long.
fn qr_image(text: &str) -> Option<ColorImage> {
    let code = QrCode::with_error_correction_level(text, EcLevel::L).ok()?;
    let width = code.width();
    let mut image = ColorImage::filled([width + 2 * QUIET_ZONE; 2], Color32::WHITE);
    for (index, _) in code.into_colors().into_iter().enumerate().filter(|(_, color)| *color == Color::Dark) {
        image[(QUIET_ZONE + index % width, QUIET_ZONE + index / width)] = Color32::BLACK;
    }
    Some(image)
}
