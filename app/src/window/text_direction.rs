//! Puts the words of right-to-left text, such as Arabic or Hebrew, in the order in which they are read.
//!
//! egui shapes each word correctly, but lays out the words of a line from left to right. So the text that it is given
//! has its words reordered by the Unicode bidirectional algorithm, and its lines already wrapped.

use eframe::egui::{self, Color32, TextStyle};
use itertools::Itertools;
use unicode_bidi::{Level, ParagraphBidiInfo};

/// One line with its words in order from left to right.
pub fn visual_line(line: &str) -> String {
    reorder(line, None)
}

/// Text for a label as wide as `ui`. A paragraph with no right-to-left words is left for egui to wrap.
pub fn visual_text(ui: &egui::Ui, text: &str) -> String {
    let font = TextStyle::Body.resolve(ui.style());
    let width_of = |word: &str| ui.painter().layout_no_wrap(word.into(), font.clone(), Color32::WHITE).size().x;
    text.split('\n').map(|paragraph| wrap_and_reorder(paragraph, ui.available_width(), &width_of)).join("\n")
}

fn wrap_and_reorder(paragraph: &str, max_width: f32, width_of: &impl Fn(&str) -> f32) -> String {
    let info = ParagraphBidiInfo::new(paragraph, None);
    if !info.has_rtl() {
        return paragraph.into();
    }
    let mut lines: Vec<(String, f32)> = Vec::new();
    for word in paragraph.split_inclusive(' ') {
        let word_width = width_of(word);
        match lines.last_mut().filter(|(_, width)| width + word_width <= max_width) {
            Some((line, width)) => {
                line.push_str(word);
                *width += word_width;
            }
            None => lines.push((word.into(), word_width)),
        }
    }
    lines.iter().map(|(line, _)| reorder(line.trim_end(), Some(info.paragraph_level))).join("\n")
}

fn reorder(line: &str, paragraph_level: Option<Level>) -> String {
    let info = ParagraphBidiInfo::new(line, paragraph_level);
    if !info.has_rtl() {
        return line.into();
    }
    let (levels, runs) = info.visual_runs(0..line.len());
    runs.into_iter()
        .map(|run| if levels[run.start].is_rtl() { reverse_words(&line[run]) } else { line[run].into() })
        .collect()
}

/// Reverses a right-to-left run, except within each word. ASCII comes from another font, so it is no part of a word.
fn reverse_words(run: &str) -> String {
    let chars: Vec<_> = run.chars().collect();
    let mirror = |c: char| "()[]{}<>".chars().zip(")(][}{><".chars()).find(|pair| pair.0 == c).map_or(c, |pair| pair.1);
    chars.chunk_by(|a, b| !a.is_ascii() && !b.is_ascii()).rev().flatten().copied().map(mirror).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_of_hebrew_is_at_the_right_of_the_first_line() {
        let [one, two, three] = ["אחת", "שתיים", "שלוש"];
        assert_eq!(visual_line(&format!("{one} ({two}) 12 km.")), format!(".km 12 ({two}) {one}"));
        assert_eq!(visual_line(&format!("See {one} {two} here")), format!("See {two} {one} here"));
        assert_eq!(wrap_and_reorder(&format!("{one} {two} {three}"), 2.0, &|_| 1.0), format!("{two} {one}\n{three}"));
        assert_eq!(visual_line(""), "");
    }
}
