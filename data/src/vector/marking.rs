//! The one pass over a layer's features, which turns them into marks.

use geo::{InteriorPoint, LineString, Polygon};
use glam::{DVec2, DVec3};
use rustc_hash::FxHashMap;

use super::marks::{Area, Form, Mark, Run, Solid, Tag, luck};
use super::spool::SpoolWriter;
use super::{Catalog, Fringe, Legend, Rules, Vectors, lettering};
use crate::Result;
use crate::objects::Bounds3;
use crate::scene::{Altitude, Style, Symbol};
use crate::source::{Feature, Part};
use crate::space::Rect;

/// Long lines are cut into runs of this many segments, so that a small tile reads little.
const RUN_SEGMENTS: usize = 128;
/// A line may be labelled once in this distance.
const LABEL_SPACING_M: f64 = 400.0;
const BUILDING_HEIGHT_M: f64 = 6.4;
const TREE_HEIGHT_M: f64 = 11.0;
/// What a model of unknown height is allowed for.
const MODEL_HEIGHT_M: f64 = 20.0;

pub fn catalog(vectors: &Vectors) -> Result<Catalog> {
    let Vectors { rules, features, cache, heights, .. } = vectors;
    let legend =
        features.table().zip(rules.color_by).map(|(table, (field, palette))| Legend::survey(table, field, palette));
    let mut pass = Pass {
        rules,
        legend: legend.transpose()?,
        ground: vectors.grid().rect_to_scene(vectors.grid().rect()),
        without_height: 0,
        without_shape: 0,
        scripts: FxHashMap::default(),
        fringe: Fringe { heights: [f32::INFINITY, f32::NEG_INFINITY], lift_m: 0.0, overhang_m: 0.0 },
        runs: SpoolWriter::new(cache)?,
        areas: SpoolWriter::new(cache)?,
        tags: SpoolWriter::new(cache)?,
        solids: SpoolWriter::new(cache)?,
    };
    let (mut count, mut damaged, mut is_garbled) = (0, 0, false);
    features.for_each(&rules.filter, &rules.fields(), |row, feature| {
        (count, damaged) = (count + 1, damaged + usize::from(feature.is_damaged));
        is_garbled |= feature.is_garbled();
        if feature.is_damaged { Ok(()) } else { pass.add(row, feature) }
    })?;
    let Pass { legend, without_height, without_shape, scripts, fringe, runs, areas, tags, solids, .. } = pass;
    let highest = fringe.heights[1];
    let is_buried = highest.is_finite() && highest < heights.tile(heights.coverage().root)?.surface.whole_bounds().low;
    let (runs, areas, tags, solids) = (runs.finish()?, areas.finish()?, tags.finish()?, solids.finish()?);
    let warnings = [
        (damaged > 0).then(|| {
            format!(
                "it is damaged or cut short: {} of its {count} records were read, and {damaged} were not",
                count - damaged
            )
        }),
        (is_garbled
            && features.table().is_some_and(|it| !it.findings.warnings.iter().any(|it| it.contains("encoding"))))
        .then(|| "some of its letters cannot be read; set its encoding".into()),
        (without_shape > 0)
            .then(|| format!("{without_shape} of its features are not drawn, since their coordinates are missing")),
        (without_height > 0).then(|| {
            format!("{without_height} of its objects have no usable height in their field, and take height_m")
        }),
        is_buried
            .then(|| "its own heights lie below all of the ground; set its altitude to draped or above_ground".into()),
        scripts
            .into_values()
            .filter(|text| !lettering::can_letter(text))
            .min()
            .map(|text| format!("no font here has the letters of \"{text}\"; install one that does, such as Noto")),
    ];
    Ok(Catalog { legend, warnings: warnings.into_iter().flatten().collect(), fringe, runs, areas, tags, solids })
}

struct Pass<'a> {
    rules: &'a Rules,
    legend: Option<Legend>,
    ground: Rect,
    /// How many objects took the constant, for want of a number in the height field.
    without_height: usize,
    without_shape: usize,
    /// A label for each block of Unicode that any uses.
    scripts: FxHashMap<u32, String>,
    fringe: Fringe,
    runs: SpoolWriter<Mark<Run>>,
    areas: SpoolWriter<Mark<Area>>,
    tags: SpoolWriter<Mark<Tag>>,
    solids: SpoolWriter<Mark<Solid>>,
}

/// What all marks of one feature share.
struct Stamp<'a> {
    row: u32,
    color: Option<[u8; 3]>,
    altitude: Altitude,
    label: Option<&'a str>,
}

impl Stamp<'_> {
    fn on<T>(&self, shape: T) -> Mark<T> {
        Mark { row: self.row, color: self.color, altitude: self.altitude, shape }
    }
}

fn flat(points: &[DVec3]) -> Vec<DVec2> {
    points.iter().map(|at| at.truncate()).collect()
}

impl Pass<'_> {
    fn add(&mut self, row: u32, mut feature: Feature) -> Result<()> {
        let rules = self.rules;
        let named = feature.text(rules.symbol_field).and_then(Symbol::named);
        let symbol = named.or(feature.height_m.map(|_| Symbol::Building)).unwrap_or(rules.symbol);
        // A surveyed Z seldom meets the DEM, so objects stand on the ground unless told otherwise.
        let altitude =
            rules.altitude.or(feature.altitude.filter(|_| symbol == Symbol::Flat)).unwrap_or(Altitude::Draped);
        feature
            .points_mut()
            .for_each(|at| at.z = if altitude == Altitude::Draped { 0.0 } else { at.z + rules.offset_m });
        let mut parts = std::mem::take(&mut feature.parts);
        parts.retain(|part| part.points().all(|at| at.is_finite()));
        self.without_shape += usize::from(parts.is_empty());
        let reach = self.ground.grown(self.ground.size().max_element() / 16.0);
        parts.retain(|part| !Rect::around(part.points().map(DVec3::truncate)).intersection(reach).is_empty());
        if parts.is_empty() {
            return Ok(());
        }
        let bounds = Bounds3::around(parts.iter().flat_map(Part::points));
        self.allow_for(altitude, bounds);

        let by_field = self
            .legend
            .as_ref()
            .zip(rules.color_by)
            .map(|(legend, (field, _))| legend.color(feature.values[field].trim()));
        let stamp =
            Stamp { row, color: by_field.or(feature.color.map(|it| it.0)), altitude, label: feature.text(rules.label) };
        let height_m = if symbol == Symbol::Flat { None } else { self.height_m(&feature) };
        let mut faces = Vec::new();
        for part in parts {
            match part {
                Part::Point(at) if symbol != Symbol::Flat => {
                    self.symbol(&stamp, at, symbol, height_m, feature.number(rules.heading_field))?
                }
                Part::Point(at) => self.line(&stamp, &[at], false).and_then(|()| self.tag(&stamp, at, 0.0, true))?,
                Part::Text(at) => self.tag(&stamp, at, 0.0, false)?,
                Part::Line(points) => {
                    self.line(&stamp, &points, false).and_then(|()| self.tags_along(&stamp, &points))?
                }
                Part::Polygon(rings) if symbol == Symbol::Building => {
                    self.footprint(&stamp, &rings, height_m.unwrap_or(BUILDING_HEIGHT_M))?
                }
                Part::Polygon(rings) if altitude == Altitude::Draped => self.polygon(&stamp, &rings)?,
                Part::Polygon(rings) => faces.push(rings),
                Part::Hatch(corners) if altitude == Altitude::Draped => {
                    self.area(&stamp, corners.chunks(3).map(flat).collect(), true)?
                }
                Part::Hatch(corners) => {
                    faces.extend(corners.as_chunks().0.iter().map(|&[a, b, c]| vec![vec![a, b, c, a]]))
                }
            }
        }
        if faces.is_empty() {
            return Ok(());
        }
        let at = self.ground.nearest(bounds.center().truncate()).extend(bounds.min.z);
        self.tag(&stamp, at.with_z(bounds.max.z), bounds.size().length(), true)?;
        self.solid(&stamp, Solid { at, form: Form::Faces(faces) }, bounds.size())
    }

    fn allow_for(&mut self, altitude: Altitude, bounds: Bounds3) {
        let (Fringe { heights: [low, high], lift_m, .. }, min, max) =
            (&mut self.fringe, bounds.min.z as f32, bounds.max.z as f32);
        match altitude {
            Altitude::Absolute => (*low, *high) = (low.min(min), high.max(max)),
            Altitude::AboveGround | Altitude::Draped => *lift_m = lift_m.max(max).max(-min),
        }
    }

    fn height_m(&mut self, feature: &Feature) -> Option<f64> {
        let stated =
            feature.number(self.rules.height_field).map(|it| it * self.rules.height_factor).or(feature.height_m);
        let stated = stated.filter(|height_m| Style::HEIGHT_M.contains(height_m));
        self.without_height += usize::from(stated.is_none() && self.rules.height_field.is_some());
        stated.or(self.rules.height_m)
    }

    fn line(&mut self, stamp: &Stamp, points: &[DVec3], is_outline: bool) -> Result<()> {
        let size_m = if points.len() == 1 {
            f64::INFINITY
        } else {
            Bounds3::around(points.iter().copied()).size().max_element()
        };
        let mut along_m = 0.0;
        for first in (0..points.len().max(2) - 1).step_by(RUN_SEGMENTS) {
            let points = points[first..points.len().min(first + RUN_SEGMENTS + 1)].to_vec();
            let (envelope, length_m) = (Rect::around(flat(&points)), length(&points));
            self.runs.put(envelope, size_m, &stamp.on(Run { points, along_m, is_outline }))?;
            along_m += length_m;
        }
        Ok(())
    }

    fn area(&mut self, stamp: &Stamp, rings: Vec<Vec<DVec2>>, is_hatch: bool) -> Result<()> {
        let envelope = Rect::around(rings.iter().flatten().copied());
        self.areas.put(envelope, envelope.size().max_element(), &stamp.on(Area { rings, is_hatch }))
    }

    fn polygon(&mut self, stamp: &Stamp, rings: &[Vec<DVec3>]) -> Result<()> {
        rings.iter().try_for_each(|ring| self.line(stamp, ring, true))?;
        self.area(stamp, rings.iter().map(|ring| flat(ring)).collect(), false)?;
        let ring = |ring: &Vec<DVec3>| ring.iter().map(|at| [at.x, at.y]).collect::<LineString>();
        let inside = stamp
            .label
            .and_then(|_| Polygon::new(ring(&rings[0]), rings[1..].iter().map(ring).collect()).interior_point());
        inside.into_iter().try_for_each(|at| self.tag(stamp, DVec3::new(at.x(), at.y(), 0.0), length(&rings[0]), false))
    }

    fn tag(&mut self, stamp: &Stamp, at: DVec3, rank: f64, is_raised: bool) -> Result<()> {
        let Some(text) = stamp.label.map(shortened) else { return Ok(()) };
        text.chars()
            .filter(|it| !it.is_ascii())
            .for_each(|it| _ = self.scripts.entry(u32::from(it) / 128).or_insert_with(|| text.clone()));
        let mut mark = stamp.on(Tag { at, text, rank: rank as f32, is_raised });
        mark.altitude = if stamp.altitude == Altitude::Absolute { Altitude::Absolute } else { Altitude::AboveGround };
        self.tags.put(Rect::around([at.truncate()]), 0.0, &mark)
    }

    /// The middle outranks the quarters, and those the eighths, so that more appear as the eye comes near.
    fn tags_along(&mut self, stamp: &Stamp, points: &[DVec3]) -> Result<()> {
        let length_m = if stamp.label.is_some() { length(points) } else { return Ok(()) };
        let count = ((length_m / LABEL_SPACING_M) as u32).clamp(2, 256).next_power_of_two();
        let (mut segments, mut passed_m) = (points.windows(2).peekable(), 0.0);
        for index in 1..count {
            let along_m = length_m * f64::from(index) / f64::from(count);
            while let Some(ends) = segments.next_if(|ends| passed_m + length(ends) < along_m) {
                passed_m += length(ends);
            }
            let Some(ends) = segments.peek() else { break };
            let rank = length_m * f64::from(1 << index.trailing_zeros()) / f64::from(count);
            self.tag(stamp, ends[0].move_towards(ends[1], along_m - passed_m), rank, false)?;
        }
        Ok(())
    }

    fn solid(&mut self, stamp: &Stamp, solid: Solid, size: DVec3) -> Result<()> {
        self.fringe.lift_m = self
            .fringe
            .lift_m
            .max((size.z + if stamp.altitude == Altitude::Absolute { 0.0 } else { solid.at.z }) as f32);
        self.fringe.overhang_m = self.fringe.overhang_m.max(size.truncate().max_element() as f32);
        self.solids.put(Rect::around([solid.at.truncate()]), size.max_element(), &stamp.on(solid))
    }

    fn symbol(
        &mut self,
        stamp: &Stamp,
        at: DVec3,
        symbol: Symbol,
        height_m: Option<f64>,
        heading: Option<f64>,
    ) -> Result<()> {
        let height_m = height_m.or(match symbol {
            Symbol::Tree | Symbol::Conifer => Some(TREE_HEIGHT_M * (0.75 + 0.5 * luck(at.truncate(), 0))),
            Symbol::Building => Some(BUILDING_HEIGHT_M),
            Symbol::Model | Symbol::Flat => None,
        });
        let (heading, size_m) = (heading.unwrap_or(0.0) + self.rules.true_north, height_m.unwrap_or(MODEL_HEIGHT_M));
        self.tag(stamp, at + DVec3::Z * height_m.unwrap_or(0.0), size_m, true)?;
        let width_m = if symbol == Symbol::Building { super::solids::BOX_SIZE_M.y } else { size_m };
        self.solid(
            stamp,
            Solid { at, form: Form::Symbol { symbol, height_m, heading } },
            DVec2::splat(width_m).extend(size_m),
        )
    }

    fn footprint(&mut self, stamp: &Stamp, rings: &[Vec<DVec3>], height_m: f64) -> Result<()> {
        let bounds = Bounds3::around(rings[0].iter().copied());
        let at = bounds.center().with_z(bounds.min.z);
        self.tag(stamp, at + DVec3::Z * height_m, bounds.size().length(), true)?;
        let form = Form::Footprint { rings: rings.iter().map(|ring| flat(ring)).collect(), height_m };
        self.solid(stamp, Solid { at, form }, bounds.size().with_z(height_m))
    }
}

/// A number with a long tail, as single precision leaves one, is cut to seven digits.
fn shortened(label: &str) -> String {
    let has_tail = label.split_once('.').is_some_and(|(whole, tail)| whole.len() < 7 && tail.len() > 8);
    label.parse::<f32>().ok().filter(|_| has_tail).map_or_else(|| label.to_owned(), |number| number.to_string())
}

fn length(points: &[DVec3]) -> f64 {
    points.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
}
