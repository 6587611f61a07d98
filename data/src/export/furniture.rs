//! What a picture carries in its corners: a title, a north arrow, a legend, and a scale bar over the credits.
//!
//! Sizes are in units, of which a picture is 1,600 by 900, or as many in another shape.

use std::f32::consts::TAU;

use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::card::{INK, Text};
use super::{Card, Entry};
use crate::scene::{Quantity, Units};
use crate::vector::Sign;

const MARGIN: f32 = 24.0;
const PADDING: f32 = 12.0;
const RADIUS: f32 = 5.0;
const SMALL_TYPE: f32 = 14.0;
const SWATCH: Vec2 = Vec2::new(22.0, 14.0);
const LONGEST_BAR: f64 = 300.0;
const RIM: [u8; 3] = [110; 3];
const WHITE: [u8; 3] = [255; 3];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Furniture {
    pub title: String,
    pub legend: bool,
    pub north: bool,
    pub scale_bar: bool,
    pub credits: bool,
}

/// What the furniture tells of one picture.
pub struct Notes<'a> {
    pub legend: &'a [Entry],
    /// Degrees clockwise from the top of the picture.
    pub north: f64,
    pub ruler: Option<Ruler>,
    pub credits: &'a str,
    pub units: Units,
}

pub struct Ruler {
    pub m_per_px: f64,
    /// Where that is so, unless it is everywhere.
    pub place: Option<&'static str>,
}

impl Furniture {
    pub fn is_bare(&self) -> bool {
        *self == Self::default()
    }

    pub fn set(&self, notes: &Notes, size: UVec2) -> Vec<Card> {
        let size = size.as_vec2();
        // A narrow picture must still hold them.
        let unit = (size.element_product().sqrt() / 1200.0).min(size.x / 900.0).min(size.y / 400.0);
        let (mut room, press) = ([Vec2::splat(MARGIN * unit), size - MARGIN * unit], Press { unit });
        let (space, mut cards) = (room[1] - room[0], Vec::new());
        if !self.title.trim().is_empty() {
            cards.push(press.words(self.title.trim(), 36.0, space.x * 0.8, 1.4 * PADDING).within(room, Vec2::ZERO));
        }
        if self.north {
            cards.push(press.north(notes.north as f32).within(room, Vec2::X));
        }
        if self.legend && !notes.legend.is_empty() {
            cards.push(press.legend(notes.legend, space * Vec2::new(0.48, 0.72)).within(room, Vec2::Y));
        }
        if self.credits && !notes.credits.is_empty() {
            let card = press.words(notes.credits, 12.0, space.x * 0.48, PADDING / 2.0).within(room, Vec2::ONE);
            room[1].y -= card.size().y + 8.0 * unit;
            cards.push(card);
        }
        let ruler = notes.ruler.as_ref().filter(|_| self.scale_bar);
        cards.extend(ruler.map(|ruler| press.scale_bar(ruler, notes.units).within(room, Vec2::ONE)));
        cards
    }
}

/// Makes the cards of one picture.
struct Press {
    /// In pixels.
    unit: f32,
}

impl Press {
    fn card(&self, size: Vec2) -> Card {
        Card::new(size, RADIUS * self.unit)
    }

    fn small(&self, text: &str) -> Text {
        Text::new(text, SMALL_TYPE * self.unit, 260.0 * self.unit, 2)
    }

    fn words(&self, words: &str, size: f32, width_px: f32, padding: f32) -> Card {
        let padding = Vec2::new(1.3, 0.8) * padding * self.unit;
        let text = Text::new(words, size * self.unit, width_px - 2.0 * padding.x, 6);
        let mut card = self.card(text.size + 2.0 * padding);
        card.write(&text, padding);
        card
    }

    fn north(&self, degrees: f32) -> Card {
        let (radius, letter) = (38.0 * self.unit, Text::new("N", 16.0 * self.unit, 99.0 * self.unit, 1));
        let mut card = Card::new(Vec2::splat(2.0 * radius), radius);
        let at = |x: f32, y: f32| radius + Vec2::from_angle(degrees.to_radians()).rotate(Vec2::new(x, y)) * self.unit;
        card.polygon(&[at(0.0, -15.0), at(12.0, 26.0), at(0.0, 17.0), at(-12.0, 26.0)], INK);
        card.polygon(&[at(0.0, -10.0), at(9.4, 22.3), at(0.0, 15.3)], WHITE);
        card.write(&letter, at(0.0, -25.5) - letter.size / 2.0);
        card
    }

    fn scale_bar(&self, ruler: &Ruler, units: Units) -> Card {
        let (length_m, parts, label) = round_length(LONGEST_BAR * f64::from(self.unit) * ruler.m_per_px, units);
        let [zero, end, place] = ["0", &label, ruler.place.unwrap_or("")].map(|text| self.small(text));
        let (bar, padding) = (Vec2::new((length_m / ruler.m_per_px) as f32, 7.0 * self.unit), PADDING * self.unit);
        let corner = Vec2::new(padding + zero.size.x / 2.0, 0.7 * padding + end.size.y + 3.0 * self.unit);
        let below = corner + Vec2::Y * (bar.y + 5.0 * self.unit);
        let width = (bar.x + end.size.x / 2.0).max(place.size.x);
        let height = ruler.place.map_or(0.0, |_| place.size.y);
        let mut card = self.card(below + Vec2::new(width + padding, height + 0.6 * padding));
        card.rect(corner, bar, INK);
        let (part, rim) = (Vec2::X * bar.x / parts as f32, self.unit);
        for index in (1..parts).step_by(2) {
            let end_rim = if index + 1 == parts { rim } else { 0.0 };
            card.rect(
                corner + part * index as f32 + Vec2::Y * rim,
                Vec2::new(part.x - end_rim, bar.y - 2.0 * rim),
                WHITE,
            );
        }
        card.write(&zero, Vec2::new(padding, 0.7 * padding));
        card.write(&end, Vec2::new(corner.x + bar.x - end.size.x / 2.0, 0.7 * padding));
        card.write(&place, below);
        card
    }

    /// Rows flow into as many columns as there is room for.
    fn legend(&self, entries: &[Entry], room: Vec2) -> Card {
        let (padding, indent) = (PADDING * self.unit, (SWATCH.x + 8.0) * self.unit);
        let lines = entries.iter().flat_map(|entry| {
            let rows = entry.rows.iter().map(|(color, label)| (Some((entry.sign, *color)), label));
            let lines = entry.title.iter().map(|title| (None, title)).chain(rows);
            lines.enumerate().map(|(index, (color, label))| (index == 0, color, label))
        });
        let (mut at, mut end, mut set) = (Vec2::splat(padding), Vec2::ZERO, Vec::new());
        for (is_first, color, label) in lines {
            let text = self.small(label);
            let size = text.size + Vec2::X * color.map_or(0.0, |_| indent);
            at.y += if is_first && color.is_none() && at.y > padding { 8.0 * self.unit } else { 0.0 };
            if at.y + size.y > room.y && end.x + padding + size.x > room.x {
                let more = self.small("and more");
                end = end.max(at + more.size);
                set.push((at, None, more));
                break;
            } else if at.y + size.y > room.y {
                at = Vec2::new(end.x + 1.5 * padding, padding);
            }
            set.push((at, color, text));
            (end, at) = (end.max(at + size), at + Vec2::Y * (size.y + 4.0 * self.unit));
        }
        let mut card = self.card(end + padding);
        for (at, color, text) in set {
            color.into_iter().for_each(|(sign, color)| self.swatch(&mut card, at + Vec2::Y * self.unit, sign, color));
            card.write(&text, at + Vec2::X * color.map_or(0.0, |_| indent));
        }
        card
    }

    fn swatch(&self, card: &mut Card, corner: Vec2, sign: Sign, color: [u8; 3]) {
        let middle = corner + SWATCH * self.unit / 2.0;
        for (inset, color) in [(0.0, RIM), (0.8, color)] {
            let half = (if sign == Sign::Line { SWATCH.with_y(5.0) } else { SWATCH } / 2.0 - inset) * self.unit;
            let round = |step: u8| middle + Vec2::from_angle(f32::from(step) * TAU / 24.0) * (half.y - self.unit);
            match sign {
                Sign::Dot => card.polygon(&(0..24).map(round).collect::<Vec<_>>(), color),
                Sign::Fill | Sign::Line => card.rect(middle - half, 2.0 * half, color),
            }
        }
    }
}

/// The longest round length within one: in metres, the parts that it divides into, and in words.
fn round_length(longest_m: f64, units: Units) -> (f64, u32, String) {
    let probe_m = if units == Units::Metric { 10.0 * longest_m } else { longest_m };
    let (unit_m, suffix, _) = units.unit(Quantity::Distance, probe_m);
    let power = (longest_m / unit_m).log10().floor();
    let fits = |(step, _): &(f64, u32)| step * 10_f64.powf(power) * unit_m <= longest_m;
    let (step, parts) = [(5.0, 5), (2.0, 4)].into_iter().find(fits).unwrap_or((1.0, 5));
    let (length, decimals) = (step * 10_f64.powf(power), -power.min(0.0) as usize);
    (length * unit_m, parts, format!("{length:.decimals$}{suffix}"))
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
