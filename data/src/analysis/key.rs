//! The classes that a map is drawn in, which are also its legend.

use super::Outcome;
use super::map::OUTSIDE;
use super::slope::LEVEL;
use crate::scene::{Item, Measure, Palette, Quantity, Tool, Units};

const CUT: [u8; 3] = [214, 48, 39];
const FILL: [u8; 3] = [38, 110, 220];
const SHADE: [u8; 3] = [20, 14, 44];
const WINDS: [&str; 8] = ["North", "North-east", "East", "South-east", "South", "South-west", "West", "North-west"];

#[derive(Debug)]
pub struct Key {
    /// The lowest first.
    pub classes: Vec<Class>,
}

#[derive(Debug)]
pub struct Class {
    /// It holds the values from the last class's end up to this.
    pub below: f64,
    pub color: [u8; 3],
    /// A share of the item's opacity.
    pub strength: f64,
    pub label: String,
}

impl Key {
    pub const UNKNOWN: [u8; 3] = [150, 150, 156];

    /// `None` if the item has no map.
    pub fn of(item: &Item, outcome: &Outcome, units: Units) -> Option<Self> {
        let class = |below, color, strength, label: &str| Class { below, color, strength, label: label.into() };
        let figure = |key| outcome.figure(key).filter(|value| *value > 0.0).unwrap_or(1.0);
        let classes = match &item.tool {
            Tool::Viewshed { .. } => {
                let count = item.points.len();
                let seen = |by: usize| match count {
                    1 => class(1.5, item.color.0, 1.0, "Visible"),
                    _ => class(
                        by as f64 + 0.5,
                        Palette::Viridis.at(0.55 + 0.45 * (by - 1) as f64 / (count - 1) as f64),
                        1.3,
                        &format!("Seen by {by}"),
                    ),
                };
                [class(0.5, SHADE, 0.75, "Hidden")].into_iter().chain((1..=count).map(seen)).collect()
            }
            Tool::Coloring { measure: Measure::Aspect, breaks, .. } => {
                let level = class(f64::from(LEVEL) / 2.0, [225; 3], 1.0, "Level");
                [level].into_iter().chain(sectors(breaks)).collect()
            }
            Tool::Coloring { measure, breaks, palette } => {
                let quantity = if *measure == Measure::Slope { Quantity::Angle } else { Quantity::Height };
                steps(breaks, units, quantity, |share| palette.at(share))
            }
            Tool::Flood { .. } => {
                let step_m = units.round(figure("deepest_m") / 4.0);
                let breaks: Vec<_> =
                    (1..8).map(|it| f64::from(it) * step_m).filter(|it| *it < figure("deepest_m")).collect();
                let deepening = |share: f64| mixed([190, 232, 255], item.color.0, 0.35 + share);
                [class(1e-30, [0; 3], 0.0, "Dry")]
                    .into_iter()
                    .chain(steps(&breaks, units, Quantity::Height, deepening))
                    .collect()
            }
            Tool::CutFill { .. } => {
                let step_m = units.round(figure("deepest_m") / 3.0);
                let side = |sign: f64, index: i32| {
                    let [low, high] = [index, index + 1].map(|it| f64::from(it) * step_m);
                    let (word, color) = if sign < 0.0 { ("Cut", CUT) } else { ("Fill", FILL) };
                    let range = span(
                        Some(low).filter(|_| index > 0),
                        Some(high).filter(|_| index < 2),
                        units,
                        Quantity::Height,
                    );
                    let below = if sign < 0.0 {
                        -low
                    } else if index < 2 {
                        high
                    } else {
                        f64::INFINITY
                    };
                    class(
                        below,
                        mixed([255; 3], color, f64::from(index + 1) / 3.0),
                        1.2,
                        &format!("{word} {}", range.to_lowercase()),
                    )
                };
                (0..3).rev().map(|index| side(-1.0, index)).chain((0..3).map(|index| side(1.0, index))).collect()
            }
            Tool::SunHours { .. } => {
                let step_h = (figure("daylight_h") / 9.0).ceil();
                let breaks: Vec<_> =
                    (1..9).map(|it| f64::from(it) * step_h).filter(|it| *it < figure("daylight_h")).collect();
                steps(&breaks, units, Quantity::Hours, |share| Palette::Magma.at(0.12 + 0.86 * share))
            }
            _ => return None,
        };
        Some(Self { classes })
    }

    /// From a value to its premultiplied colour.
    pub(super) fn painter(&self, opacity: f64) -> impl Fn(f32) -> [u8; 4] {
        let ends: Vec<_> = self.classes.iter().map(|class| class.below as f32).collect();
        let colors: Vec<_> = self.classes.iter().map(|it| premultiplied(it.color, opacity * it.strength)).collect();
        let unknown = premultiplied(Self::UNKNOWN, opacity.max(0.7));
        move |value| match value {
            OUTSIDE => [0; 4],
            _ if value.is_nan() => unknown,
            _ => colors[ends.partition_point(|&end| end <= value).min(ends.len() - 1)],
        }
    }
}

/// A class below each break and one above the last. `shade` takes a class's share of the way through them.
fn steps(breaks: &[f64], units: Units, quantity: Quantity, shade: impl Fn(f64) -> [u8; 3]) -> Vec<Class> {
    let class = |index: usize| {
        let (from, to) = (index.checked_sub(1).map(|before| breaks[before]), breaks.get(index).copied());
        let color = shade(index as f64 / breaks.len().max(1) as f64);
        Class { below: to.unwrap_or(f64::INFINITY), color, strength: 1.0, label: span(from, to, units, quantity) }
    };
    (0..=breaks.len()).map(class).collect()
}

/// The same round a circle, where the first and the last are one.
fn sectors(breaks: &[f64]) -> Vec<Class> {
    let [first, last] = [breaks.first(), breaks.last()].map(|it| it.copied().unwrap_or(0.0));
    let class = |index: usize| {
        let is_wrapped = index == 0 || index == breaks.len();
        let [from, to] = if is_wrapped { [last, first + 360.0] } else { [breaks[index - 1], breaks[index]] };
        let middle = from.midpoint(to).rem_euclid(360.0);
        let label = match to - from == 45.0 && middle % 45.0 == 0.0 {
            true => WINDS[(middle / 45.0) as usize].into(),
            false => span(Some(from), Some(to.rem_euclid(360.0)), Units::Metric, Quantity::Angle),
        };
        let hue = colorous::RAINBOW.eval_continuous((middle / 360.0 + 0.92).fract());
        let color = mixed([190; 3], hue.as_array(), 0.72);
        Class { below: breaks.get(index).copied().unwrap_or(f64::INFINITY), color, strength: 1.0, label }
    };
    (0..=breaks.len()).map(class).collect()
}

fn span(from: Option<f64>, to: Option<f64>, units: Units, quantity: Quantity) -> String {
    let (size, suffix, _) = units.unit(quantity, 0.0);
    match [from, to].map(|it| it.map(|it| (it / size * 100.0).round() / 100.0)) {
        [Some(from), Some(to)] => format!("{from} to {to}{suffix}"),
        [None, Some(to)] => format!("Under {to}{suffix}"),
        [Some(from), None] => format!("Over {from}{suffix}"),
        [None, None] => "All".into(),
    }
}

/// A share above one goes on toward black.
fn mixed(from: [u8; 3], to: [u8; 3], share: f64) -> [u8; 3] {
    [0, 1, 2].map(|it| (f64::from(from[it]) + (f64::from(to[it]) - f64::from(from[it])) * share) as u8)
}

pub(super) fn premultiplied([red, green, blue]: [u8; 3], opacity: f64) -> [u8; 4] {
    [red, green, blue, 255].map(|channel| (f64::from(channel) * opacity.min(1.0) + 0.5) as u8)
}
