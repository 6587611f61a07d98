//! Text shaped and rasterised, with its halo.
//!
//! DejaVu Sans is built in, and the system's fonts serve the scripts that it lacks.

use std::sync::{Arc, LazyLock};

use cosmic_text::{Align, Attrs, Buffer, Family, FontSystem, Metrics, Shaping, SwashCache, Weight, fontdb};
use glam::{IVec2, UVec2, Vec2};
use parking_lot::Mutex;

const MOST_CHARACTERS: usize = 120;
/// Lines wrap at this many times the size of the type.
const WIDEST: f32 = 16.0;
/// A halo costs the fourth power of the size of its type.
const LARGEST_PX: f32 = 400.0;
const LEADING: f32 = 1.15;

pub struct Sprite {
    pub size: UVec2,
    /// Rows of how fully the letters cover each pixel, and how fully the halo does.
    pub texels: Vec<[u8; 2]>,
    text: String,
    size_px: f32,
}

impl Sprite {
    pub(crate) fn of(text: &str, size_px: f32) -> Self {
        let text: String =
            text.chars().take(MOST_CHARACTERS).chain(text.chars().nth(MOST_CHARACTERS).map(|_| '…')).collect();
        let (ink, _) = ink(&text, label_block(size_px));
        let radius = 0.6 * (size_px / 12.0).min(1.0) + size_px / 13.0;
        let reach = radius.ceil() as i32 + 1;
        let corners = ink.iter().map(|&(at, _)| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (min, max) = corners.unwrap_or_default();
        let size = max - min + 2 * reach + 1;
        let mut texels = vec![[0_u8; 2]; size.element_product() as usize];
        let pen: Vec<_> = (-reach..=reach)
            .flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y)))
            .map(|by| (by.y * size.x + by.x, (radius + 1.0 - by.as_vec2().length()).min(1.0)))
            .filter(|&(_, strength)| strength > 0.0)
            .collect();
        for (at, alpha) in ink {
            let index = (at - min + reach).dot(IVec2::new(1, size.x));
            texels[index as usize][0] = texels[index as usize][0].saturating_add(alpha);
            for &(by, strength) in &pen {
                let halo = &mut texels[(index + by) as usize][1];
                *halo = (*halo).max((f32::from(alpha.saturating_mul(2)) * strength) as u8);
            }
        }
        Self { size: size.as_uvec2(), texels, text, size_px }
    }

    /// The same text, lettered anew.
    pub fn scaled(&self, scale: f32) -> Self {
        Self::of(&self.text, self.scaled_px(scale))
    }

    /// Whether it is what [`Self::scaled`] would make of another.
    pub fn is_scaled(&self, other: &Self, scale: f32) -> bool {
        self.size_px == other.scaled_px(scale) && self.text == other.text
    }

    fn scaled_px(&self, scale: f32) -> f32 {
        (self.size_px * scale).min(LARGEST_PX)
    }
}

/// How text is set.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub size_px: f32,
    /// Lines wrap at this width.
    pub width_px: f32,
    pub most_lines: u8,
    pub is_centred: bool,
}

fn label_block(size_px: f32) -> Block {
    Block { size_px, width_px: WIDEST * size_px, most_lines: 5, is_centred: true }
}

static FONTS: LazyLock<Mutex<(FontSystem, SwashCache)>> = LazyLock::new(|| {
    let own = fontdb::Source::Binary(Arc::new(dejavu::sans_condensed::regular()));
    Mutex::new((FontSystem::new_with_fonts([own]), SwashCache::new()))
});

/// Finds the system's fonts now, so that the first label need not wait for that.
pub fn load_fonts() {
    LazyLock::force(&FONTS);
}

/// Whether some font has each of its letters.
pub(super) fn can_letter(text: &str) -> bool {
    let text: String = text.chars().take(MOST_CHARACTERS).collect();
    let buffer = shaped(&text, label_block(16.0), &mut FONTS.lock().0);
    buffer.layout_runs().flat_map(|run| run.glyphs).all(|glyph| glyph.glyph_id != 0)
}

fn shaped(text: &str, block: Block, fonts: &mut FontSystem) -> Buffer {
    let line_px = block.size_px * LEADING;
    let mut buffer = Buffer::new_empty(Metrics::new(block.size_px, line_px));
    buffer.set_size(Some(block.width_px), Some((f32::from(block.most_lines) + 0.2) * line_px));
    let face = Attrs::new()
        .family(Family::Name("DejaVu Sans"))
        .stretch(cosmic_text::Stretch::SemiCondensed)
        .weight(Weight::NORMAL);
    buffer.set_text(text, &face, Shaping::Advanced, Some(if block.is_centred { Align::Center } else { Align::Left }));
    buffer.shape_until_scroll(fonts, false);
    buffer
}

/// The pixels that the letters cover, and the size of their lines.
pub(crate) fn ink(text: &str, block: Block) -> (Vec<(IVec2, u8)>, Vec2) {
    let ((fonts, glyphs), mut ink) = (&mut *FONTS.lock(), Vec::new());
    let mut buffer = shaped(text, block, fonts);
    buffer.draw(fonts, glyphs, cosmic_text::Color::rgb(255, 255, 255), |x, y, _, _, color| {
        ink.extend((color.a() > 0).then_some((IVec2::new(x, y), color.a())));
    });
    let ends = buffer.layout_runs().map(|run| Vec2::new(run.line_w, run.line_top + run.line_height));
    (ink, ends.fold(Vec2::ZERO, Vec2::max))
}
