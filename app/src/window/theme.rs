//! The window's dark theme, which leaves the terrain as the brightest thing on screen.

use std::sync::Arc;

use eframe::egui::epaint::text::{FallbackRequest, FontInsert, FontPriority, InsertFontFamily};
use eframe::egui::{self, Color32, Frame, Margin, RichText, Stroke, TextStyle};

/// The background of the timeline track and of the export preview.
pub const DARK_BACKGROUND: Color32 = Color32::from_rgb(20, 22, 26);
pub const PANEL_BACKGROUND: Color32 = Color32::from_rgb(30, 33, 38);
pub const ACCENT: Color32 = Color32::from_rgb(52, 104, 168);
/// Shows that others can see the scene.
pub const SERVING: Color32 = Color32::from_rgb(110, 208, 140);
/// Marks what is only for this user: private layers and items, and overridden settings.
pub const PRIVATE: Color32 = Color32::from_rgb(196, 160, 255);
/// The same, behind white text.
pub const PRIVATE_FILL: Color32 = Color32::from_rgb(112, 76, 176);
pub const LINK: Color32 = Color32::from_rgb(125, 175, 240);
/// For secondary text that must stay easy to read.
pub const SECONDARY_TEXT: Color32 = Color32::from_gray(160);

pub fn apply(context: &egui::Context) {
    // Add a fallback font, because egui's default font covers few symbols and scripts.
    let fallback = InsertFontFamily { family: egui::FontFamily::Proportional, priority: FontPriority::Lowest };
    context.add_font(FontInsert::new(
        "DejaVu",
        egui::FontData::from_static(dejavu::sans_condensed::regular()),
        vec![fallback],
    ));
    context.add_font_provider(Arc::new(system_font));
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.item_spacing = egui::vec2(8.0, 7.0);
        style.spacing.button_padding = egui::vec2(9.0, 4.0);
        style.spacing.interact_size.y = 22.0;
        style.spacing.text_edit_width = 118.0;
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.interaction.selectable_labels = false;
        // An animation would redraw the whole window many times, which is slow on a software driver.
        style.animation_time = 0.0;
        style.visuals.text_cursor.blink = false;
        style.text_styles.insert(TextStyle::Small, egui::FontId::proportional(11.5));
        let visuals = &mut style.visuals;
        visuals.panel_fill = PANEL_BACKGROUND;
        visuals.window_fill = PANEL_BACKGROUND;
        visuals.selection.bg_fill = ACCENT;
        visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(205);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(220);
        visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(47, 51, 59);
        visuals.widgets.inactive.bg_fill = Color32::from_rgb(58, 63, 72);
        visuals.error_fg_color = Color32::from_rgb(255, 128, 112);
    });
}

/// A font of the system for a character that the built-in fonts lack, such as one in a Chinese name.
fn system_font(request: &FallbackRequest) -> Option<FontInsert> {
    let (name, file, index) = escarp_tiles::font_for(request.cluster)?;
    Some(FontInsert::new(&name, egui::FontData::from_blob(Arc::new(file), index), Vec::new()))
}

pub fn bar_frame(ui: &egui::Ui) -> Frame {
    Frame::side_top_panel(ui.style()).fill(Color32::TRANSPARENT).inner_margin(Margin::symmetric(10, 6))
}

pub fn panel_frame(ui: &egui::Ui) -> Frame {
    Frame::side_top_panel(ui.style()).fill(Color32::TRANSPARENT).inner_margin(10)
}

pub fn dialog_frame(ui: &egui::Ui) -> Frame {
    Frame::popup(ui.style()).inner_margin(18)
}

/// A dialog's highlighted default button. The caller handles the Enter key.
pub fn primary_button(label: &str) -> egui::Button<'_> {
    egui::Button::new(RichText::new(label).color(Color32::WHITE)).fill(ACCENT)
}

pub fn color([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn heading(ui: &mut egui::Ui, text: &str) {
    ui.label(small_capitals(text));
}

/// A collapsible section of a panel.
pub fn section(ui: &mut egui::Ui, title: &str, starts_open: bool, contents: impl FnOnce(&mut egui::Ui)) {
    ui.separator();
    egui::CollapsingHeader::new(small_capitals(title)).default_open(starts_open).show_unindented(ui, contents);
}

fn small_capitals(text: &str) -> RichText {
    RichText::new(text.to_uppercase()).small().weak().extra_letter_spacing(1.0)
}

/// Capitalises the first letter, so that an error or a warning can be shown as a sentence.
pub fn capitalize(text: String) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}
