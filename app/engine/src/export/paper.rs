//! Paper sizes for printed images, and their conversion to pixels.

use std::str::FromStr;

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

const MM_PER_INCH: f64 = 25.4;

/// A paper's width and height in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaperSize([f64; 2]);

impl PaperSize {
    /// The standard sizes, in landscape orientation.
    pub const NAMED: [(Self, &str); 9] = [
        (Self([210.0, 148.0]), "A5"),
        (Self([297.0, 210.0]), "A4"),
        (Self([420.0, 297.0]), "A3"),
        (Self([594.0, 420.0]), "A2"),
        (Self([841.0, 594.0]), "A1"),
        (Self([1189.0, 841.0]), "A0"),
        (Self([279.4, 215.9]), "Letter"),
        (Self([355.6, 215.9]), "Legal"),
        (Self([431.8, 279.4]), "Tabloid"),
    ];
    /// The resolution of a print, if the user gives none.
    pub const DEFAULT_DPI: u16 = 300;

    /// The paper's size in pixels. With `is_portrait`, the shorter side becomes the width.
    pub fn pixels(self, dpi: u16, is_portrait: bool) -> UVec2 {
        let size = (DVec2::from(self.0) / MM_PER_INCH * f64::from(dpi)).round().as_uvec2();
        if is_portrait { UVec2::new(size.min_element(), size.max_element()) } else { size }
    }
}

impl FromStr for PaperSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let parse_in_unit = |(suffix, unit_mm): (&str, f64)| {
            let (width, height) = text.strip_suffix(suffix)?.split_once('x')?;
            let side = |number: &str| number.trim().parse().ok().filter(|side: &f64| side.is_normal() && *side > 0.0);
            Some(Self([side(width)? * unit_mm, side(height)? * unit_mm]))
        };
        let named = Self::NAMED.iter().find(|(_, name)| name.eq_ignore_ascii_case(&text)).map(|&(paper, _)| paper);
        let paper =
            named.or_else(|| [("mm", 1.0), ("cm", 10.0), ("in", MM_PER_INCH)].into_iter().find_map(parse_in_unit));
        paper.ok_or("give A0 to A5, letter, legal or tabloid, or a size like 600x400mm or 36x24in")
    }
}
