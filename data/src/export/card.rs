//! A pale plate with lettering and shapes on it, which is laid over a picture's rows.

use glam::{IVec2, UVec2, Vec2};
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Transform};

use crate::pyramid::over;
use crate::vector::{Block, ink};

pub(super) const INK: [u8; 3] = [28, 32, 38];
const PLATE: [u8; 4] = [250, 250, 247, 228];

pub struct Card {
    corner: IVec2,
    pixels: Pixmap,
}

/// Text that has been set.
pub(super) struct Text {
    ink: Vec<(IVec2, u8)>,
    pub size: Vec2,
}

impl Text {
    pub fn new(text: &str, size_px: f32, width_px: f32, most_lines: u8) -> Self {
        let (ink, size) = ink(text, Block { size_px, width_px, most_lines, is_centred: false });
        Self { ink, size }
    }
}

impl Card {
    /// A blank one, with corners rounded to `radius`.
    pub(super) fn new(size: Vec2, radius: f32) -> Self {
        let whole = size.ceil().as_uvec2().max(UVec2::ONE);
        let mut card = Self { corner: IVec2::ZERO, pixels: Pixmap::new(whole.x, whole.y).expect("it has an area") };
        let arc = |index: u32| {
            let (quarter, angle) = (index / 9, (index / 9 * 8 + index % 9) as f32 * std::f32::consts::TAU / 32.0);
            let inward = [Vec2::ONE, Vec2::Y, Vec2::ZERO, Vec2::X][quarter as usize];
            radius + inward * (size - 2.0 * radius) + Vec2::from_angle(angle) * radius
        };
        card.fill(&(0..36).map(arc).collect::<Vec<_>>(), PLATE);
        card
    }

    pub(super) fn size(&self) -> Vec2 {
        UVec2::new(self.pixels.width(), self.pixels.height()).as_vec2()
    }

    /// Puts it in a rectangle: at the top left for an `align` of zero, and at the bottom right for one.
    pub(super) fn within(self, [min, max]: [Vec2; 2], align: Vec2) -> Self {
        Self { corner: (min + (max - min - self.size()) * align).round().as_ivec2(), ..self }
    }

    fn fill(&mut self, corners: &[Vec2], [red, green, blue, alpha]: [u8; 4]) {
        let (mut outline, mut paint) = (PathBuilder::new(), Paint::default());
        outline.move_to(corners[0].x, corners[0].y);
        corners[1..].iter().for_each(|at| outline.line_to(at.x, at.y));
        paint.set_color_rgba8(red, green, blue, alpha);
        if let Some(path) = outline.finish() {
            self.pixels.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        }
    }

    pub(super) fn polygon(&mut self, corners: &[Vec2], [red, green, blue]: [u8; 3]) {
        self.fill(corners, [red, green, blue, 255]);
    }

    pub(super) fn rect(&mut self, min: Vec2, size: Vec2, color: [u8; 3]) {
        self.polygon(&[Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| min + corner * size), color);
    }

    pub(super) fn write(&mut self, text: &Text, corner: Vec2) {
        let size = self.size().as_ivec2();
        let pixels = self.pixels.data_mut().as_chunks_mut().0;
        for &(at, alpha) in &text.ink {
            let at = at + corner.round().as_ivec2();
            if at.min_element() >= 0 && at.cmplt(size).all() {
                let [red, green, blue] = INK.map(|it| (u32::from(it) * u32::from(alpha) / 255) as u8);
                let below = &mut pixels[(at.y * size.x + at.x) as usize];
                *below = over([red, green, blue, alpha], *below);
            }
        }
    }

    /// The row is of premultiplied sRGB.
    pub fn lay_on(&self, row: &mut [[u8; 4]], y: u32) {
        let mut lines = self.pixels.data().as_chunks().0.chunks(self.pixels.width() as usize);
        let line = usize::try_from(y as i32 - self.corner.y).ok().and_then(|index| lines.nth(index));
        let own = line.into_iter().flatten().skip(-self.corner.x.min(0) as usize);
        own.zip(row.iter_mut().skip(self.corner.x.max(0) as usize))
            .for_each(|(&top, below)| *below = over(top, *below));
    }
}
