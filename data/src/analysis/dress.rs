//! A site with the scene's items on it: maps and fills as paint, and all else as a sketch.

use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::contours::Contours;
use super::map::Tinted;
use super::outline::{Fill, Outline};
use super::{Key, Outcome, Seen, Sightline, Station};
use crate::scene::{Item, Quantity, Style, Tool, Units};
use crate::site::Site;
use crate::space::Grid;
use crate::vector::{Label, PaintPyramid, Segment, Sketch, Sprite, Trace, Wash};

const WIDTH_PX: f64 = 3.0;
const DASH_PX: f64 = 7.0;
/// A ray is drawn in this many parts, so that it can curve.
const RAY_PARTS: u32 = 32;

/// An item with no outcome yet shows what it can without one. `scale` is the picture's pixels for each of a style's.
pub fn dress(site: &Site, items: &[(&Item, Option<&Outcome>)], units: Units, scale: f64) -> Site {
    let (mut dressed, mut washes) = (site.clone(), Vec::new());
    // A mast shows over the observer that stands on it.
    let (drawings, others): (Vec<_>, Vec<_>) =
        items.iter().filter(|(item, _)| item.visible).partition(|(item, _)| item.tool.is_drawing());
    for &(item, outcome) in others.into_iter().chain(drawings) {
        washes.extend(wash(site, item, outcome, units, scale).map(|wash| (item.tool.is_closed(), item, wash)));
        Pencil { sketch: &mut dressed.sketch, grid: site.grid, item }.draw(outcome, units);
    }
    // A map of the whole site would hide what came before it.
    washes.sort_by_key(|(is_closed, item, _)| {
        (matches!(item.tool, Tool::Contours { .. }), *is_closed, !item.points.is_empty())
    });
    let washes = washes.into_iter().map(|(.., wash)| wash).collect();
    dressed.paint = PaintPyramid::new(&site.vectors, washes, false, site.grid).map(Arc::new);
    dressed.pixel_scale = scale;
    dressed
}

fn wash(site: &Site, item: &Item, outcome: Option<&Outcome>, units: Units, scale: f64) -> Option<Box<dyn Wash>> {
    let (color, opacity) = (item.color.0, item.opacity);
    Some(match item.tool {
        Tool::Polygon | Tool::Area if item.points.len() > 2 => {
            Box::new(Fill { outline: Outline::new(site.grid, &item.points), color, opacity })
        }
        Tool::Contours { interval_m, index_every } if outcome.is_some() => {
            let intervals_m = [interval_m, interval_m * f64::from(index_every)];
            Box::new(Contours { heights: site.heights.clone(), intervals_m, color, opacity, scale })
        }
        _ => Box::new(Tinted { map: outcome?.map.clone()?, key: Key::of(item, outcome?, units)?, opacity }),
    })
}

/// Adds one item's lines and labels to a sketch.
struct Pencil<'a> {
    sketch: &'a mut Sketch,
    grid: Grid,
    item: &'a Item,
}

impl Pencil<'_> {
    fn draw(&mut self, outcome: Option<&Outcome>, units: Units) {
        let (item, color) = (self.item, self.item.color.0);
        let Some(&first) = item.points.first() else { return };
        let figure = |key, quantity| Some(units.show(quantity, outcome?.figure(key)?));
        let middle = item.points.iter().sum::<DVec2>() / item.points.len() as f64;
        match &item.tool {
            Tool::Mast { height_m } => {
                self.pole(first, *height_m, color);
                self.label(first.extend(*height_m), &item.name, true);
            }
            Tool::Viewshed { sighting, .. } => {
                item.points.iter().for_each(|&at| self.pole(at, sighting.observer_m, [255; 3]))
            }
            Tool::Point | Tool::Flood { .. } | Tool::SunHours { .. } => {
                self.pole(first, 0.0, color);
                self.label(first.extend(0.0), if item.tool == Tool::Point { &item.name } else { "" }, true);
            }
            Tool::Sight(sighting) => {
                match outcome.and_then(|it| Some((&it.section, it.sightline.as_ref()?))) {
                    Some((section, sightline)) => self.sight(section, sightline),
                    None => self.draped(&item.points, Seen::Unknown.color()),
                }
                let heights = [sighting.observer_m, sighting.target_m];
                item.points.iter().zip(heights).for_each(|(&at, height_m)| self.pole(at, height_m, [255; 3]));
            }
            tool => {
                self.draped(&item.path(), color);
                let (at, text) = match tool {
                    Tool::Distance => (halfway(&item.points), figure("map_m", Quantity::Distance)),
                    Tool::Area => (middle, figure("plan_m2", Quantity::Area)),
                    _ => (if tool.is_closed() { middle } else { halfway(&item.points) }, Some(item.name.clone())),
                };
                self.label(at.extend(0.0), &text.unwrap_or_default(), !tool.is_closed());
            }
        }
    }

    /// Heights of NaN drape it.
    fn trace(&mut self, points: &[DVec3], color: [u8; 3], is_seated: bool, dash_px: f64) {
        let mut along_m = 0.0;
        let segment = |ends: &[DVec3]| {
            let start_m = along_m;
            along_m += ends[0].truncate().distance(ends[1].truncate());
            Segment {
                ends: [ends[0], ends[1]].map(|at| self.grid.to_grid(at.truncate())),
                heights: [ends[0].z as f32, ends[1].z as f32],
                along_m: [start_m as f32, along_m as f32],
                row: 0,
                color: Some(color),
                is_dot: points.len() == 2 && ends[0] == ends[1],
            }
        };
        let segments = points.windows(2).map(segment).collect();
        self.sketch.traces.push(Trace { item: self.item.id, segments, is_seated, width_px: WIDTH_PX, dash_px });
    }

    fn draped(&mut self, points: &[DVec2], color: [u8; 3]) {
        self.trace(&points.iter().map(|at| at.extend(f64::NAN)).collect::<Vec<_>>(), color, false, 0.0);
    }

    /// With a dot at its top.
    fn pole(&mut self, at: DVec2, height_m: f64, color: [u8; 3]) {
        self.trace(&[at.extend(0.0), at.extend(height_m)], color, true, 0.0);
        self.trace(&[at.extend(height_m); 2], color, true, 0.0);
    }

    /// The ground in the colours of what is seen, and the ray: solid as far as it is clear.
    fn sight(&mut self, section: &[Station], sightline: &Sightline) {
        let mut first = 0;
        for run in sightline.ground.chunk_by(|a, b| a == b) {
            let last = (first + run.len()).min(section.len() - 1);
            self.draped(&[section[first].at, section[last].at], run[0].color());
            first = last;
        }
        let [eye, target] = sightline.ends;
        let ray = |from: f64, to: f64| {
            let shares = (0..=RAY_PARTS).map(|part| from + (to - from) * f64::from(part) / f64::from(RAY_PARTS));
            shares.map(|share| eye.lerp(target, share).with_z(sightline.height_m(share))).collect::<Vec<_>>()
        };
        if !target.z.is_nan() {
            self.trace(&ray(0.0, sightline.clear_share), [255; 3], false, 0.0);
            self.trace(&ray(sightline.clear_share, 1.0), [255; 3], false, DASH_PX);
        }
    }

    /// Its height counts from the ground.
    fn label(&mut self, at: DVec3, text: &str, is_raised: bool) {
        if !text.trim().is_empty() {
            let sprite = Arc::new(Sprite::of(text, Style::DEFAULT_LABEL_PX as f32));
            self.sketch.labels.push(Label { at, is_seated: true, is_raised, rank: 0.0, row: self.item.id.0, sprite });
        }
    }
}

fn halfway(points: &[DVec2]) -> DVec2 {
    let mut left_m = points.windows(2).map(|ends| ends[0].distance(ends[1])).sum::<f64>() / 2.0;
    let reach = |ends: &[DVec2]| {
        left_m -= ends[0].distance(ends[1]);
        (left_m <= 0.0).then(|| ends[1].move_towards(ends[0], -left_m))
    };
    points.windows(2).find_map(reach).unwrap_or(points[0])
}
