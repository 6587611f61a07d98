//! Builds a layer's primitive index in one pass over its features. The resolved style decides which primitives each
//! feature becomes.

use geo::{InteriorPoint, LineString, Polygon};
use glam::{DVec2, DVec3};
use rustc_hash::FxHashMap;

use super::marks::{Area, Form, Mark, Run, Solid, Tag, luck};
use super::spool::SpoolWriter;
use super::{Catalog, Fringe, Legend, Rules, Vectors, lettering};
use crate::Result;
use crate::objects::Bounds3;
use crate::scene::{Altitude, Style, Symbol};
use crate::source::{Feature, Part, Table};
use crate::space::Rect;

/// Long lines are split into polylines of this many segments, so that a small tile reads little data.
const RUN_SEGMENTS: usize = 128;
/// The approximate distance between the label anchors along a line.
const LABEL_SPACING_M: f64 = 400.0;
const BUILDING_HEIGHT_M: f64 = 6.4;
const TREE_HEIGHT_M: f64 = 11.0;
/// The height assumed for culling and label ranking when a model symbol has no stated height.
const MODEL_HEIGHT_M: f64 = 20.0;

/// Reads every feature and builds the index, with warnings about any problems in the data.
pub fn catalog(vectors: &Vectors) -> Result<Catalog> {
    let Vectors { rules: style, features, cache, heights, .. } = vectors;
    let legend =
        features.table().zip(style.color_by).map(|(table, (field, palette))| Legend::survey(table, field, palette));
    let mut builder = Pass {
        rules: style,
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
    let mut count = 0;
    let mut damaged = 0;
    let mut is_garbled = false;
    features.for_each(&style.filter, &style.fields(), |row, feature| {
        count += 1;
        damaged += usize::from(feature.is_damaged);
        is_garbled |= feature.is_garbled();
        if feature.is_damaged { Ok(()) } else { builder.add(row, feature) }
    })?;
    let highest = builder.fringe.heights[1];
    let is_buried = highest.is_finite() && highest < heights.tile(heights.coverage().root)?.surface.whole_bounds().low;
    let has_encoding_warning =
        |table: &Table| table.findings.warnings.iter().any(|warning| warning.contains("encoding"));
    let without_shape = builder.without_shape;
    let without_height = builder.without_height;
    let warnings = [
        (damaged > 0).then(|| {
            format!(
                "it is damaged or cut short: {} of its {count} records were read, and {damaged} were not",
                count - damaged
            )
        }),
        (is_garbled && features.table().is_some_and(|table| !has_encoding_warning(table)))
            .then(|| "some of its letters cannot be read; set its encoding".into()),
        (without_shape > 0)
            .then(|| format!("{without_shape} of its features are not drawn, since their coordinates are missing")),
        (without_height > 0).then(|| {
            format!("{without_height} of its objects have no usable height in their field, and take height_m")
        }),
        is_buried
            .then(|| "its own heights lie below all of the ground; set its altitude to draped or above_ground".into()),
        builder
            .scripts
            .into_values()
            .filter(|text| !lettering::can_letter(text))
            .min()
            .map(|text| format!("no font here has the letters of \"{text}\"; install one that does, such as Noto")),
    ];
    Ok(Catalog {
        legend: builder.legend,
        warnings: warnings.into_iter().flatten().collect(),
        fringe: builder.fringe,
        runs: builder.runs.finish()?,
        areas: builder.areas.finish()?,
        tags: builder.tags.finish()?,
        solids: builder.solids.finish()?,
    })
}

struct Pass<'a> {
    rules: &'a Rules,
    legend: Option<Legend>,
    /// The bounds of the terrain in scene coordinates.
    ground: Rect,
    /// The number of objects that have no usable number in the height field.
    without_height: usize,
    /// The number of features that have no valid geometry.
    without_shape: usize,
    /// One sample label for each range of 128 non-ASCII code points in use, for checking that a font has the glyphs.
    scripts: FxHashMap<u32, String>,
    fringe: Fringe,
    runs: SpoolWriter<Mark<Run>>,
    areas: SpoolWriter<Mark<Area>>,
    tags: SpoolWriter<Mark<Tag>>,
    solids: SpoolWriter<Mark<Solid>>,
}

/// The attributes that all the primitives of one feature share.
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
    points.iter().map(|point| point.truncate()).collect()
}

impl Pass<'_> {
    fn add(&mut self, row: u32, mut feature: Feature) -> Result<()> {
        let style = self.rules;
        let symbol_from_field = feature.text(style.symbol_field).and_then(Symbol::named);
        let symbol = symbol_from_field.or(feature.height_m.map(|_| Symbol::Building)).unwrap_or(style.symbol);
        // Surveyed Z values seldom match the DEM, so objects are placed on the terrain unless the style sets a mode.
        let altitude =
            style.altitude.or(feature.altitude.filter(|_| symbol == Symbol::Flat)).unwrap_or(Altitude::Draped);
        for point in feature.points_mut() {
            point.z = if altitude == Altitude::Draped { 0.0 } else { point.z + style.offset_m };
        }
        let mut parts = std::mem::take(&mut feature.parts);
        parts.retain(|part| part.points().all(|point| point.is_finite()));
        self.without_shape += usize::from(parts.is_empty());
        let near_terrain = self.ground.grown(self.ground.size().max_element() / 16.0);
        parts.retain(|part| !Rect::around(part.points().map(DVec3::truncate)).intersection(near_terrain).is_empty());
        if parts.is_empty() {
            return Ok(());
        }
        let bounds = Bounds3::around(parts.iter().flat_map(Part::points));
        self.allow_for(altitude, bounds);

        let color_from_field = self
            .legend
            .as_ref()
            .zip(style.color_by)
            .map(|(legend, (field, _))| legend.color(feature.values[field].trim()));
        let color = color_from_field.or(feature.color.map(|color| color.0));
        let shared = Stamp { row, color, altitude, label: feature.text(style.label) };
        let height_m = if symbol == Symbol::Flat { None } else { self.height_m(&feature) };
        // Polygons that are not draped are collected into a single solid.
        let mut faces = Vec::new();
        for part in parts {
            match part {
                Part::Point(point) if symbol != Symbol::Flat => {
                    self.symbol(&shared, point, symbol, height_m, feature.number(style.heading_field))?
                }
                Part::Point(point) => {
                    self.line(&shared, &[point], false)?;
                    self.tag(&shared, point, 0.0, true)?;
                }
                Part::Text(point) => self.tag(&shared, point, 0.0, false)?,
                Part::Line(points) => {
                    self.line(&shared, &points, false)?;
                    self.tags_along(&shared, &points)?;
                }
                Part::Polygon(rings) if symbol == Symbol::Building => {
                    self.footprint(&shared, &rings, height_m.unwrap_or(BUILDING_HEIGHT_M))?
                }
                Part::Polygon(rings) if altitude == Altitude::Draped => self.polygon(&shared, &rings)?,
                Part::Polygon(rings) => faces.push(rings),
                Part::Hatch(corners) if altitude == Altitude::Draped => {
                    self.area(&shared, corners.chunks(3).map(flat).collect(), true)?
                }
                Part::Hatch(corners) => {
                    faces.extend(corners.as_chunks().0.iter().map(|&[a, b, c]| vec![vec![a, b, c, a]]))
                }
            }
        }
        if faces.is_empty() {
            return Ok(());
        }
        let base = self.ground.nearest(bounds.center().truncate()).extend(bounds.min.z);
        self.tag(&shared, base.with_z(bounds.max.z), bounds.size().length(), true)?;
        self.solid(&shared, Solid { at: base, form: Form::Faces(faces) }, bounds.size())
    }

    /// Extends the layer's culling margin to include the vertical range of `bounds`.
    fn allow_for(&mut self, altitude: Altitude, bounds: Bounds3) {
        let Fringe { heights: [low, high], lift_m, .. } = &mut self.fringe;
        let min_z = bounds.min.z as f32;
        let max_z = bounds.max.z as f32;
        match altitude {
            Altitude::Absolute => {
                *low = low.min(min_z);
                *high = high.max(max_z);
            }
            Altitude::AboveGround | Altitude::Draped => *lift_m = lift_m.max(max_z).max(-min_z),
        }
    }

    /// An object's height, from the height field or else the feature's own height. If that is missing or out of range,
    /// the style's constant height is used.
    fn height_m(&mut self, feature: &Feature) -> Option<f64> {
        let from_field = feature.number(self.rules.height_field).map(|value| value * self.rules.height_factor);
        let stated = from_field.or(feature.height_m).filter(|height_m| Style::HEIGHT_M.contains(height_m));
        self.without_height += usize::from(stated.is_none() && self.rules.height_field.is_some());
        stated.or(self.rules.height_m)
    }

    /// Adds a line, or a dot if `points` holds one point. A dot has an infinite size, so it is never too small.
    fn line(&mut self, shared: &Stamp, points: &[DVec3], is_outline: bool) -> Result<()> {
        let size_m = if points.len() == 1 {
            f64::INFINITY
        } else {
            Bounds3::around(points.iter().copied()).size().max_element()
        };
        let mut along_m = 0.0;
        for first in (0..points.len().max(2) - 1).step_by(RUN_SEGMENTS) {
            let points = points[first..points.len().min(first + RUN_SEGMENTS + 1)].to_vec();
            let envelope = Rect::around(flat(&points));
            let length_m = length(&points);
            self.runs.put(envelope, size_m, &shared.on(Run { points, along_m, is_outline }))?;
            along_m += length_m;
        }
        Ok(())
    }

    fn area(&mut self, shared: &Stamp, rings: Vec<Vec<DVec2>>, is_hatch: bool) -> Result<()> {
        let envelope = Rect::around(rings.iter().flatten().copied());
        self.areas.put(envelope, envelope.size().max_element(), &shared.on(Area { rings, is_hatch }))
    }

    /// Adds a draped polygon's outlines and fill, and a label anchor at an interior point.
    fn polygon(&mut self, shared: &Stamp, rings: &[Vec<DVec3>]) -> Result<()> {
        rings.iter().try_for_each(|ring| self.line(shared, ring, true))?;
        self.area(shared, rings.iter().map(|ring| flat(ring)).collect(), false)?;
        if shared.label.is_none() {
            return Ok(());
        }
        let line_string = |ring: &Vec<DVec3>| ring.iter().map(|point| [point.x, point.y]).collect::<LineString>();
        let polygon = Polygon::new(line_string(&rings[0]), rings[1..].iter().map(line_string).collect());
        let Some(interior) = polygon.interior_point() else { return Ok(()) };
        self.tag(shared, DVec3::new(interior.x(), interior.y(), 0.0), length(&rings[0]), false)
    }

    /// Adds a label anchor, if the feature has label text.
    fn tag(&mut self, shared: &Stamp, point: DVec3, rank: f64, is_raised: bool) -> Result<()> {
        let Some(text) = shared.label.map(shortened) else { return Ok(()) };
        for character in text.chars().filter(|character| !character.is_ascii()) {
            self.scripts.entry(u32::from(character) / 128).or_insert_with(|| text.clone());
        }
        let mut primitive = shared.on(Tag { at: point, text, rank: rank as f32, is_raised });
        primitive.altitude =
            if shared.altitude == Altitude::Absolute { Altitude::Absolute } else { Altitude::AboveGround };
        self.tags.put(Rect::around([point.truncate()]), 0.0, &primitive)
    }

    /// Adds evenly spaced label anchors along a line. The midpoint has the highest rank, then the quarter points, then
    /// the eighths, and so on. More labels therefore appear as the camera approaches.
    fn tags_along(&mut self, shared: &Stamp, points: &[DVec3]) -> Result<()> {
        let length_m = if shared.label.is_some() { length(points) } else { return Ok(()) };
        let count = ((length_m / LABEL_SPACING_M) as u32).clamp(2, 256).next_power_of_two();
        let mut segments = points.windows(2).peekable();
        let mut passed_m = 0.0;
        for index in 1..count {
            let along_m = length_m * f64::from(index) / f64::from(count);
            while let Some(ends) = segments.next_if(|ends| passed_m + length(ends) < along_m) {
                passed_m += length(ends);
            }
            let Some(ends) = segments.peek() else { break };
            let rank = length_m * f64::from(1 << index.trailing_zeros()) / f64::from(count);
            self.tag(shared, ends[0].move_towards(ends[1], along_m - passed_m), rank, false)?;
        }
        Ok(())
    }

    fn solid(&mut self, shared: &Stamp, solid: Solid, size: DVec3) -> Result<()> {
        let base_above_ground_m = if shared.altitude == Altitude::Absolute { 0.0 } else { solid.at.z };
        self.fringe.lift_m = self.fringe.lift_m.max((size.z + base_above_ground_m) as f32);
        self.fringe.overhang_m = self.fringe.overhang_m.max(size.truncate().max_element() as f32);
        self.solids.put(Rect::around([solid.at.truncate()]), size.max_element(), &shared.on(solid))
    }

    /// Adds a tree, building or model at a point, with a label above it. `heading` is in degrees from true north.
    fn symbol(
        &mut self,
        shared: &Stamp,
        point: DVec3,
        symbol: Symbol,
        height_m: Option<f64>,
        heading: Option<f64>,
    ) -> Result<()> {
        let height_m = height_m.or(match symbol {
            Symbol::Tree | Symbol::Conifer => Some(TREE_HEIGHT_M * (0.75 + 0.5 * luck(point.truncate(), 0))),
            Symbol::Building => Some(BUILDING_HEIGHT_M),
            Symbol::Model | Symbol::Flat => None,
        });
        let heading = heading.unwrap_or(0.0) + self.rules.true_north;
        let size_m = height_m.unwrap_or(MODEL_HEIGHT_M);
        self.tag(shared, point + DVec3::Z * height_m.unwrap_or(0.0), size_m, true)?;
        let width_m = if symbol == Symbol::Building { super::solids::BOX_SIZE_M.y } else { size_m };
        let solid = Solid { at: point, form: Form::Symbol { symbol, height_m, heading } };
        self.solid(shared, solid, DVec2::splat(width_m).extend(size_m))
    }

    /// Adds a building that is extruded from a footprint, with a label above the roof.
    fn footprint(&mut self, shared: &Stamp, rings: &[Vec<DVec3>], height_m: f64) -> Result<()> {
        let bounds = Bounds3::around(rings[0].iter().copied());
        let base = bounds.center().with_z(bounds.min.z);
        self.tag(shared, base + DVec3::Z * height_m, bounds.size().length(), true)?;
        let footprint = Form::Footprint { rings: rings.iter().map(|ring| flat(ring)).collect(), height_m };
        self.solid(shared, Solid { at: base, form: footprint }, bounds.size().with_z(height_m))
    }
}

/// Rounds a numeric label with many decimals to about seven digits. Such decimals are usually noise from a
/// single-precision value. Other labels are returned unchanged.
fn shortened(label: &str) -> String {
    let has_noise = label.split_once('.').is_some_and(|(integer, decimals)| integer.len() < 7 && decimals.len() > 8);
    label.parse::<f32>().ok().filter(|_| has_noise).map_or_else(|| label.to_owned(), |number| number.to_string())
}

fn length(points: &[DVec3]) -> f64 {
    points.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
}
