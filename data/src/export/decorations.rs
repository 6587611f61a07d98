//! Lays out the map decorations in the corners of an exported image: title, north arrow, legend, scale bar and credits.
//!
//! Sizes are in layout units, which scale with the image. A 16:9 image measures 1,600 by 900 units, and an image of
//! another shape has the same area in units.

use std::f32::consts::TAU;

use escarp_scene::{Quantity, Units};
use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::overlay_box::{FOREGROUND, RasterizedText};
use super::{LegendEntry, OverlayBox};
use crate::vector::LegendSymbol;

const MARGIN: f32 = 24.0;
const PADDING: f32 = 12.0;
const CORNER_RADIUS: f32 = 5.0;
const SMALL_FONT_SIZE: f32 = 14.0;
const SWATCH_SIZE: Vec2 = Vec2::new(22.0, 14.0);
const MAX_SCALE_BAR_LENGTH: f64 = 300.0;
const SWATCH_BORDER_COLOR: [u8; 3] = [110; 3];
const WHITE: [u8; 3] = [255; 3];

/// Which decorations an image has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decorations {
    /// A blank title is not drawn.
    pub title: String,
    pub legend: bool,
    /// The north arrow.
    pub north: bool,
    pub scale_bar: bool,
    pub credits: bool,
}

/// The content of one image's decorations.
pub struct DecorationData<'a> {
    pub legend: &'a [LegendEntry],
    /// The direction of north, in degrees clockwise from the top of the image.
    pub north: f64,
    /// The scale for the scale bar. `None` if the image has no meaningful scale.
    pub ruler: Option<ScaleBar>,
    pub credits: &'a str,
    pub units: Units,
}

/// The scale of an image.
pub struct ScaleBar {
    pub m_per_px: f64,
    /// A caption that says where in the image the scale is true. `None` if it is true everywhere.
    pub place: Option<&'static str>,
}

impl Decorations {
    /// Whether no decoration is turned on.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Renders the decorations that are turned on, and positions them in an image of `size` pixels.
    pub fn render(&self, data: &DecorationData, size: UVec2) -> Vec<OverlayBox> {
        let size = size.as_vec2();
        // The unit shrinks in a narrow or short image, so that the decorations still fit.
        let unit = (size.element_product().sqrt() / 1200.0).min(size.x / 900.0).min(size.y / 400.0);
        let painter = DecorationPainter { unit };
        let mut bounds = [Vec2::splat(MARGIN * unit), size - MARGIN * unit];
        let available = bounds[1] - bounds[0];
        let mut boxes = Vec::new();
        if !self.title.trim().is_empty() {
            let title = painter.text_box(self.title.trim(), 36.0, available.x * 0.8, 1.4 * PADDING);
            boxes.push(title.aligned_in(bounds, Vec2::ZERO));
        }
        if self.north {
            boxes.push(painter.north_arrow(data.north as f32).aligned_in(bounds, Vec2::X));
        }
        if self.legend && !data.legend.is_empty() {
            boxes.push(painter.legend(data.legend, available * Vec2::new(0.48, 0.72)).aligned_in(bounds, Vec2::Y));
        }
        if self.credits && !data.credits.is_empty() {
            let credits =
                painter.text_box(data.credits, 12.0, available.x * 0.48, PADDING / 2.0).aligned_in(bounds, Vec2::ONE);
            // The scale bar goes above the credits.
            bounds[1].y -= credits.size().y + 8.0 * unit;
            boxes.push(credits);
        }
        if let Some(scale) = data.ruler.as_ref().filter(|_| self.scale_bar) {
            boxes.push(painter.scale_bar(scale, data.units).aligned_in(bounds, Vec2::ONE));
        }
        boxes
    }
}

/// Renders the decorations of one image.
struct DecorationPainter {
    /// The size of one layout unit, in pixels.
    unit: f32,
}

impl DecorationPainter {
    fn empty_box(&self, size: Vec2) -> OverlayBox {
        OverlayBox::new(size, CORNER_RADIUS * self.unit)
    }

    fn small_text(&self, text: &str) -> RasterizedText {
        RasterizedText::new(text, SMALL_FONT_SIZE * self.unit, 260.0 * self.unit, 2)
    }

    /// A box of wrapped text. `font_size` and `padding` are in layout units.
    fn text_box(&self, text: &str, font_size: f32, max_width_px: f32, padding: f32) -> OverlayBox {
        let padding = Vec2::new(1.3, 0.8) * padding * self.unit;
        let text = RasterizedText::new(text, font_size * self.unit, max_width_px - 2.0 * padding.x, 6);
        let mut overlay = self.empty_box(text.size + 2.0 * padding);
        overlay.draw_text(&text, padding);
        overlay
    }

    fn north_arrow(&self, degrees: f32) -> OverlayBox {
        let radius = 38.0 * self.unit;
        let letter = RasterizedText::new("N", 16.0 * self.unit, 99.0 * self.unit, 1);
        let mut overlay = OverlayBox::new(Vec2::splat(2.0 * radius), radius);
        let rotation = Vec2::from_angle(degrees.to_radians());
        let point = |x: f32, y: f32| radius + rotation.rotate(Vec2::new(x, y)) * self.unit;
        overlay.fill_polygon(&[point(0.0, -15.0), point(12.0, 26.0), point(0.0, 17.0), point(-12.0, 26.0)], FOREGROUND);
        overlay.fill_polygon(&[point(0.0, -10.0), point(9.4, 22.3), point(0.0, 15.3)], WHITE);
        overlay.draw_text(&letter, point(0.0, -25.5) - letter.size / 2.0);
        overlay
    }

    fn scale_bar(&self, scale: &ScaleBar, units: Units) -> OverlayBox {
        let (length_m, segment_count, label) =
            round_length(MAX_SCALE_BAR_LENGTH * f64::from(self.unit) * scale.m_per_px, units);
        let zero_label = self.small_text("0");
        let end_label = self.small_text(&label);
        let caption = self.small_text(scale.place.unwrap_or(""));
        let bar_size = Vec2::new((length_m / scale.m_per_px) as f32, 7.0 * self.unit);
        let padding = PADDING * self.unit;
        let bar_corner =
            Vec2::new(padding + zero_label.size.x / 2.0, 0.7 * padding + end_label.size.y + 3.0 * self.unit);
        let caption_corner = bar_corner + Vec2::Y * (bar_size.y + 5.0 * self.unit);
        let width = (bar_size.x + end_label.size.x / 2.0).max(caption.size.x);
        let caption_height = scale.place.map_or(0.0, |_| caption.size.y);
        let mut overlay = self.empty_box(caption_corner + Vec2::new(width + padding, caption_height + 0.6 * padding));
        overlay.fill_rect(bar_corner, bar_size, FOREGROUND);
        // Every second segment is white, inside a dark border.
        let segment = Vec2::X * bar_size.x / segment_count as f32;
        let border = self.unit;
        for index in (1..segment_count).step_by(2) {
            let end_border = if index + 1 == segment_count { border } else { 0.0 };
            overlay.fill_rect(
                bar_corner + segment * index as f32 + Vec2::Y * border,
                Vec2::new(segment.x - end_border, bar_size.y - 2.0 * border),
                WHITE,
            );
        }
        overlay.draw_text(&zero_label, Vec2::new(padding, 0.7 * padding));
        overlay.draw_text(&end_label, Vec2::new(bar_corner.x + bar_size.x - end_label.size.x / 2.0, 0.7 * padding));
        overlay.draw_text(&caption, caption_corner);
        overlay
    }

    /// The legend. Its rows flow into as many columns as fit in `max_size`, and "and more" replaces the rest.
    fn legend(&self, entries: &[LegendEntry], max_size: Vec2) -> OverlayBox {
        let padding = PADDING * self.unit;
        let indent = (SWATCH_SIZE.x + 8.0) * self.unit;
        // A title line has no swatch.
        let lines = entries.iter().flat_map(|entry| {
            let rows = entry.rows.iter().map(|(color, label)| (Some((entry.sign, *color)), label));
            let lines = entry.title.iter().map(|title| (None, title)).chain(rows);
            lines.enumerate().map(|(index, (swatch, label))| (index == 0, swatch, label))
        });
        let mut cursor = Vec2::splat(padding);
        let mut content_max = Vec2::ZERO;
        let mut placed_lines = Vec::new();
        for (starts_entry, swatch, label) in lines {
            let text = self.small_text(label);
            let size = text.size + Vec2::X * swatch.map_or(0.0, |_| indent);
            if starts_entry && swatch.is_none() && cursor.y > padding {
                cursor.y += 8.0 * self.unit;
            }
            let is_column_full = cursor.y + size.y > max_size.y;
            if is_column_full && content_max.x + padding + size.x > max_size.x {
                let more = self.small_text("and more");
                content_max = content_max.max(cursor + more.size);
                placed_lines.push((cursor, None, more));
                break;
            } else if is_column_full {
                cursor = Vec2::new(content_max.x + 1.5 * padding, padding);
            }
            placed_lines.push((cursor, swatch, text));
            content_max = content_max.max(cursor + size);
            cursor += Vec2::Y * (size.y + 4.0 * self.unit);
        }
        let mut overlay = self.empty_box(content_max + padding);
        for (corner, swatch, text) in placed_lines {
            if let Some((symbol, color)) = swatch {
                self.draw_swatch(&mut overlay, corner + Vec2::Y * self.unit, symbol, color);
            }
            overlay.draw_text(&text, corner + Vec2::X * swatch.map_or(0.0, |_| indent));
        }
        overlay
    }

    /// Draws a legend symbol: first in the border colour, then slightly smaller in its own colour.
    fn draw_swatch(&self, overlay: &mut OverlayBox, corner: Vec2, symbol: LegendSymbol, color: [u8; 3]) {
        let center = corner + SWATCH_SIZE * self.unit / 2.0;
        let size = if symbol == LegendSymbol::Line { SWATCH_SIZE.with_y(5.0) } else { SWATCH_SIZE };
        for (inset, color) in [(0.0, SWATCH_BORDER_COLOR), (0.8, color)] {
            let half_size = (size / 2.0 - inset) * self.unit;
            let circle_point =
                |step: u8| center + Vec2::from_angle(f32::from(step) * TAU / 24.0) * (half_size.y - self.unit);
            match symbol {
                LegendSymbol::Dot => overlay.fill_polygon(&(0..24).map(circle_point).collect::<Vec<_>>(), color),
                LegendSymbol::Fill | LegendSymbol::Line => {
                    overlay.fill_rect(center - half_size, 2.0 * half_size, color)
                }
            }
        }
    }
}

/// The longest round length (1, 2 or 5 times a power of ten) up to `max_m`. Returns the length in metres, the number of
/// segments to divide it into, and its label.
fn round_length(max_m: f64, units: Units) -> (f64, u32, String) {
    let unit_choice_m = if units == Units::Metric { 10.0 * max_m } else { max_m };
    let (unit_m, suffix, _) = units.unit(Quantity::Distance, unit_choice_m);
    let power = (max_m / unit_m).log10().floor();
    let fits = |(digit, _): &(f64, u32)| digit * 10_f64.powf(power) * unit_m <= max_m;
    let (digit, segment_count) = [(5.0, 5), (2.0, 4)].into_iter().find(fits).unwrap_or((1.0, 5));
    let length = digit * 10_f64.powf(power);
    let decimals = -power.min(0.0) as usize;
    (length * unit_m, segment_count, format!("{length:.decimals$}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scale_bar_has_a_round_length() {
        assert_eq!(round_length(2900.0, Units::Metric), (2000.0, 4, "2 km".into()));
        assert_eq!(round_length(980.0, Units::Metric), (500.0, 5, "500 m".into()));
        assert_eq!(round_length(0.7, Units::Metric).2, "0.5 m");
        assert_eq!(round_length(2900.0, Units::Imperial), (1609.344, 5, "1 mi".into()));
        assert_eq!(round_length(100.0, Units::Imperial).2, "200 ft");
    }
}
