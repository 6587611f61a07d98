//! Shapes and rasterises text, and adds a halo for labels.
//!
//! DejaVu Sans is built in. The system's fonts are the fallback for scripts that DejaVu Sans lacks.

use std::sync::{Arc, LazyLock};

use cosmic_text::{Align, Attrs, Buffer, Family, FontSystem, Metrics, Shaping, SwashCache, Weight, fontdb};
use glam::{IVec2, UVec2, Vec2};
use parking_lot::Mutex;

/// Longer labels are truncated and end in an ellipsis.
const MAX_CHARACTERS: usize = 120;
/// Labels wrap at this multiple of the font size.
const WRAP_WIDTH_EM: f32 = 16.0;
/// The limit on a scaled font size. The cost of drawing a halo grows with the fourth power of the font size.
const MAX_FONT_SIZE_PX: f32 = 400.0;
/// The line height as a multiple of the font size.
const LINE_HEIGHT_EM: f32 = 1.15;

/// A rasterised label with its halo.
pub struct Sprite {
    pub size: UVec2,
    /// The glyph coverage and the halo coverage of each pixel, row by row.
    pub texels: Vec<[u8; 2]>,
    text: String,
    size_px: f32,
}

impl Sprite {
    /// Rasterises a label with a font size of `size_px`.
    pub fn new(text: &str, size_px: f32) -> Self {
        let text: String =
            text.chars().take(MAX_CHARACTERS).chain(text.chars().nth(MAX_CHARACTERS).map(|_| '…')).collect();
        let (glyph_pixels, _) = rasterize_text(&text, label_layout(size_px));
        let halo_radius = 0.6 * (size_px / 12.0).min(1.0) + size_px / 13.0;
        let padding = halo_radius.ceil() as i32 + 1;
        let pixel_bounds = glyph_pixels.iter().map(|&(pixel, _)| (pixel, pixel));
        let (min, max) = pixel_bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let size = max - min + 2 * padding + 1;
        let mut texels = vec![[0_u8; 2]; size.element_product() as usize];
        // An antialiased disc, as pairs of an index offset and a weight. The halo is the text dilated by this disc.
        let halo_kernel: Vec<_> = (-padding..=padding)
            .flat_map(|y| (-padding..=padding).map(move |x| IVec2::new(x, y)))
            .map(|offset| (offset.y * size.x + offset.x, (halo_radius + 1.0 - offset.as_vec2().length()).min(1.0)))
            .filter(|&(_, weight)| weight > 0.0)
            .collect();
        for (pixel, alpha) in glyph_pixels {
            let index = (pixel - min + padding).dot(IVec2::new(1, size.x));
            texels[index as usize][0] = texels[index as usize][0].saturating_add(alpha);
            for &(offset, weight) in &halo_kernel {
                let halo = &mut texels[(index + offset) as usize][1];
                *halo = (*halo).max((f32::from(alpha.saturating_mul(2)) * weight) as u8);
            }
        }
        Self { size: size.as_uvec2(), texels, text, size_px }
    }

    /// The text, truncated as it is drawn.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The font size.
    pub fn size_px(&self) -> f32 {
        self.size_px
    }

    /// Rasterises the same text again, with the font size multiplied by `scale`.
    pub fn scaled(&self, scale: f32) -> Self {
        Self::new(&self.text, self.scaled_px(scale))
    }

    /// Whether this sprite equals `other.scaled(scale)`. This check does no rasterising.
    pub fn is_scaled(&self, other: &Self, scale: f32) -> bool {
        self.size_px == other.scaled_px(scale) && self.text == other.text
    }

    fn scaled_px(&self, scale: f32) -> f32 {
        (self.size_px * scale).min(MAX_FONT_SIZE_PX)
    }
}

/// The font size, wrapping and alignment of a piece of text.
#[derive(Clone, Copy)]
pub struct TextLayout {
    pub size_px: f32,
    /// Lines wrap at this width.
    pub width_px: f32,
    pub max_lines: u8,
    pub is_centred: bool,
}

fn label_layout(size_px: f32) -> TextLayout {
    TextLayout { size_px, width_px: WRAP_WIDTH_EM * size_px, max_lines: 5, is_centred: true }
}

static FONTS: LazyLock<Mutex<(FontSystem, SwashCache)>> = LazyLock::new(|| {
    let built_in = fontdb::Source::Binary(Arc::new(dejavu::sans_condensed::regular()));
    Mutex::new((FontSystem::new_with_fonts([built_in]), SwashCache::new()))
});

/// Loads the system's fonts in advance, so that the first label does not wait for them.
pub fn load_fonts() {
    LazyLock::force(&FONTS);
}

/// Whether the available fonts have a glyph for every character of a label.
pub fn has_glyphs_for(text: &str) -> bool {
    let text: String = text.chars().take(MAX_CHARACTERS).collect();
    let buffer = shape_text(&text, label_layout(16.0), &mut FONTS.lock().0);
    buffer.layout_runs().flat_map(|run| run.glyphs).all(|glyph| glyph.glyph_id != 0)
}

/// The file of a font that has the first character of `text`, with the font's name and its index in that file.
pub fn font_for(text: &str) -> Option<(String, Vec<u8>, u32)> {
    let fonts = &mut FONTS.lock().0;
    let buffer = shape_text(text, label_layout(16.0), fonts);
    let id = buffer.layout_runs().flat_map(|run| run.glyphs).next().filter(|glyph| glyph.glyph_id != 0)?.font_id;
    let name = fonts.db().face(id)?.post_script_name.clone();
    fonts.db().with_face_data(id, |data, index| (name, data.to_vec(), index))
}

fn shape_text(text: &str, layout: TextLayout, fonts: &mut FontSystem) -> Buffer {
    let line_px = layout.size_px * LINE_HEIGHT_EM;
    let mut buffer = Buffer::new_empty(Metrics::new(layout.size_px, line_px));
    buffer.set_size(Some(layout.width_px), Some((f32::from(layout.max_lines) + 0.2) * line_px));
    let font = Attrs::new()
        .family(Family::Name("DejaVu Sans"))
        .stretch(cosmic_text::Stretch::SemiCondensed)
        .weight(Weight::NORMAL);
    buffer.set_text(text, &font, Shaping::Advanced, Some(if layout.is_centred { Align::Center } else { Align::Left }));
    buffer.shape_until_scroll(fonts, false);
    buffer
}

/// Rasterises text. Returns the position and alpha of each covered pixel, and the size of the laid-out text in pixels.
pub fn rasterize_text(text: &str, layout: TextLayout) -> (Vec<(IVec2, u8)>, Vec2) {
    let (fonts, glyph_cache) = &mut *FONTS.lock();
    let mut pixels = Vec::new();
    let mut buffer = shape_text(text, layout, fonts);
    buffer.draw(fonts, glyph_cache, cosmic_text::Color::rgb(255, 255, 255), |x, y, _, _, color| {
        pixels.extend((color.a() > 0).then_some((IVec2::new(x, y), color.a())));
    });
    let line_ends = buffer.layout_runs().map(|run| Vec2::new(run.line_w, run.line_top + run.line_height));
    (pixels, line_ends.fold(Vec2::ZERO, Vec2::max))
}
