//! Draws a pale box with text and shapes on it, and composites it over the rows of an exported image.

use escarp_tiles::{TextLayout, blend_over, rasterize_text};
use glam::{IVec2, UVec2, Vec2};
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Transform};

pub(super) const FOREGROUND: [u8; 3] = [28, 32, 38];
const BACKGROUND: [u8; 4] = [250, 250, 247, 228];

/// One rendered map decoration, such as the legend, with its position in the image.
pub struct OverlayBox {
    /// The top left corner, in image pixels.
    corner: IVec2,
    pixels: Pixmap,
}

/// Text that has been laid out and rasterised.
pub(super) struct RasterizedText {
    /// Each pixel that the glyphs cover, with its alpha.
    pixels: Vec<(IVec2, u8)>,
    pub size: Vec2,
}

impl RasterizedText {
    pub fn new(text: &str, size_px: f32, width_px: f32, max_lines: u8) -> Self {
        let (pixels, size) = rasterize_text(text, TextLayout { size_px, width_px, max_lines, is_centred: false });
        Self { pixels, size }
    }
}

impl OverlayBox {
    /// An empty box, with corners rounded to `radius` pixels.
    pub(super) fn new(size: Vec2, radius: f32) -> Self {
        let size_px = size.ceil().as_uvec2().max(UVec2::ONE);
        let pixels = Pixmap::new(size_px.x, size_px.y).expect("the box is at least one pixel wide and high");
        let mut overlay = Self { corner: IVec2::ZERO, pixels };
        // Each corner is a quarter circle of 8 segments, which is 9 points.
        let outline_point = |index: u32| {
            let quadrant = index / 9;
            let angle = (quadrant * 8 + index % 9) as f32 * std::f32::consts::TAU / 32.0;
            let unit_corner = [Vec2::ONE, Vec2::Y, Vec2::ZERO, Vec2::X][quadrant as usize];
            let arc_center = radius + unit_corner * (size - 2.0 * radius);
            arc_center + Vec2::from_angle(angle) * radius
        };
        overlay.fill_rgba(&(0..36).map(outline_point).collect::<Vec<_>>(), BACKGROUND);
        overlay
    }

    pub(super) fn size(&self) -> Vec2 {
        UVec2::new(self.pixels.width(), self.pixels.height()).as_vec2()
    }

    /// Positions the box in a rectangle: at the top left for an `align` of (0, 0), and at the bottom right for (1, 1).
    pub(super) fn aligned_in(self, [min, max]: [Vec2; 2], align: Vec2) -> Self {
        Self { corner: (min + (max - min - self.size()) * align).round().as_ivec2(), ..self }
    }

    fn fill_rgba(&mut self, corners: &[Vec2], [red, green, blue, alpha]: [u8; 4]) {
        let mut outline = PathBuilder::new();
        let mut paint = Paint::default();
        outline.move_to(corners[0].x, corners[0].y);
        corners[1..].iter().for_each(|corner| outline.line_to(corner.x, corner.y));
        paint.set_color_rgba8(red, green, blue, alpha);
        if let Some(path) = outline.finish() {
            self.pixels.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        }
    }

    pub(super) fn fill_polygon(&mut self, corners: &[Vec2], [red, green, blue]: [u8; 3]) {
        self.fill_rgba(corners, [red, green, blue, 255]);
    }

    pub(super) fn fill_rect(&mut self, min: Vec2, size: Vec2, color: [u8; 3]) {
        self.fill_polygon(&[Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| min + corner * size), color);
    }

    pub(super) fn draw_text(&mut self, text: &RasterizedText, corner: Vec2) {
        let size = self.size().as_ivec2();
        let pixels = self.pixels.data_mut().as_chunks_mut().0;
        for &(offset, alpha) in &text.pixels {
            let pixel = offset + corner.round().as_ivec2();
            if pixel.min_element() >= 0 && pixel.cmplt(size).all() {
                let [red, green, blue] = FOREGROUND.map(|channel| (u32::from(channel) * u32::from(alpha) / 255) as u8);
                let below = &mut pixels[(pixel.y * size.x + pixel.x) as usize];
                *below = blend_over([red, green, blue, alpha], *below);
            }
        }
    }

    /// Composites the box over row `y` of the image. The row is premultiplied sRGB.
    pub fn composite_row(&self, row: &mut [[u8; 4]], y: u32) {
        self.composite_row_from(row, 0, y);
    }

    /// Like [`Self::composite_row`], for the part of a row that starts at column `x`.
    pub fn composite_row_from(&self, row: &mut [[u8; 4]], x: u32, y: u32) {
        let left = self.corner.x - x as i32;
        let mut box_rows = self.pixels.data().as_chunks().0.chunks(self.pixels.width() as usize);
        let box_row = usize::try_from(y as i32 - self.corner.y).ok().and_then(|index| box_rows.nth(index));
        let box_pixels = box_row.into_iter().flatten().skip(-left.min(0) as usize);
        let image_pixels = row.iter_mut().skip(left.max(0) as usize);
        box_pixels.zip(image_pixels).for_each(|(&top, below)| *below = blend_over(top, *below));
    }
}
