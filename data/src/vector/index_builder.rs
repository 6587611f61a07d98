//! Builds a layer's primitive index in one pass over its features. The resolved style decides which primitives each
//! feature becomes.

use std::sync::atomic::Ordering::Relaxed;

use escarp_core::{Rect, Result};
use escarp_scene::{Altitude, Style, Symbol};
use escarp_tiles::{Aabb, CullMargin, Pen};
use geo::{InteriorPoint, LineString, Polygon};
use glam::{DVec2, DVec3};
use rustc_hash::FxHashMap;

use super::file_style::opacity_of;
use super::footprint_parts::{MAX_WHOLE_VERTICES, cut_into_parts};
use super::generalization::vertex_count;
use super::index_warnings::FeatureProblems;
use super::primitives::{FilledArea, LabelAnchor, Polyline, Primitive, Solid, SolidShape, random_from_position};
use super::solids::{ASSUMED_MODEL_HEIGHT_M, POINT_BUILDING_SIZE_M, draped_heights};
use super::spool::SpoolWriter;
use super::{Legend, PrimitiveIndex, ResolvedStyle, StyledFeatures};
use crate::pyramid::{CancelCheck, Sources};
use crate::source::{Feature, FeatureStyle, Geometry};

/// Long lines are split into polylines of this many segments, so that a small tile reads little data.
const MAX_POLYLINE_SEGMENTS: usize = 128;
/// The approximate distance between the label anchors along a line.
const LABEL_SPACING_M: f64 = 400.0;
const DEFAULT_BUILDING_HEIGHT_M: f64 = 6.4;
const DEFAULT_TREE_HEIGHT_M: f64 = 11.0;
/// A footprint that is cut into parts takes its heights from the terrain at this many of its corners.
const SAMPLED_CORNERS: usize = 256;

/// Reads every feature and builds the index, with warnings about any problems in the data.
pub fn build_index(vectors: &StyledFeatures, check: CancelCheck) -> Result<PrimitiveIndex> {
    let StyledFeatures { features, cache, heights, .. } = vectors;
    let style = &vectors.rules;
    let colored_field = features.table().zip(style.color_by);
    let legend = colored_field.map(|(table, (field, palette))| Legend::from_table(table, field, palette, check));
    let mut builder = PrimitiveIndexBuilder {
        style,
        legend: legend.transpose()?,
        terrain: &heights.sources,
        terrain_bounds: vectors.grid().rect_to_scene(vectors.grid().rect()),
        problems: FeatureProblems::default(),
        cull_margin: CullMargin { heights: [f32::INFINITY, f32::NEG_INFINITY], lift_m: 0.0, overhang_m: 0.0 },
        pens: FxHashMap::default(),
        polylines: SpoolWriter::new(cache)?,
        areas: SpoolWriter::new(cache)?,
        labels: SpoolWriter::new(cache)?,
        solids: SpoolWriter::new(cache)?,
    };
    features.for_each(&style.filter, &style.fields(), |row, feature, file_style| {
        check()?;
        vectors.indexed_count.store(row.saturating_add(1), Relaxed);
        builder.problems.count_feature(&feature);
        if feature.is_damaged { Ok(()) } else { builder.add_feature(row, feature, style.file_style.filter(file_style)) }
    })?;
    let highest = builder.cull_margin.heights[1];
    builder.problems.is_below_terrain =
        highest.is_finite() && highest < heights.tile(heights.coverage().root)?.surface.tile_bounds().low;
    let diagnostics = builder.problems.into_warnings(features.table());
    Ok(PrimitiveIndex {
        legend: builder.legend,
        warnings: diagnostics.iter().map(|warning| warning.message.clone()).collect(),
        diagnostics,
        cull_margin: builder.cull_margin,
        pens: builder.pens,
        polylines: builder.polylines.finish(check)?,
        areas: builder.areas.finish(check)?,
        labels: builder.labels.finish(check)?,
        solids: builder.solids.finish(check)?,
    })
}

struct PrimitiveIndexBuilder<'a> {
    style: &'a ResolvedStyle,
    legend: Option<Legend>,
    terrain: &'a Sources,
    /// The bounds of the terrain in scene coordinates.
    terrain_bounds: Rect,
    problems: FeatureProblems,
    cull_margin: CullMargin,
    pens: FxHashMap<u32, Pen>,
    polylines: SpoolWriter<Primitive<Polyline>>,
    areas: SpoolWriter<Primitive<FilledArea>>,
    labels: SpoolWriter<Primitive<LabelAnchor>>,
    solids: SpoolWriter<Primitive<Solid>>,
}

/// The attributes that all the primitives of one feature share.
#[derive(Clone, Copy)]
struct SharedAttributes<'a> {
    row: u32,
    color: Option<[u8; 3]>,
    altitude: Altitude,
    label: Option<&'a str>,
    file_style: FeatureStyle,
}

impl SharedAttributes<'_> {
    /// The same attributes with a colour from the file's style, if that has one.
    fn colored(self, file_color: Option<[u8; 4]>) -> Self {
        Self { color: file_color.map(|[red, green, blue, _]| [red, green, blue]).or(self.color), ..self }
    }

    fn with_shape<T>(&self, shape: T) -> Primitive<T> {
        Primitive { row: self.row, color: self.color, altitude: self.altitude, shape }
    }
}

fn to_2d(points: &[DVec3]) -> Vec<DVec2> {
    points.iter().map(|point| point.truncate()).collect()
}

impl PrimitiveIndexBuilder<'_> {
    fn add_feature(&mut self, row: u32, mut feature: Feature, file_style: FeatureStyle) -> Result<()> {
        let style = self.style;
        let symbol_from_field = feature.text(style.symbol_field).and_then(Symbol::from_name);
        let symbol = symbol_from_field.or(feature.height_m.map(|_| Symbol::Building)).unwrap_or(style.symbol);
        // Surveyed Z values seldom match the DEM, so objects are placed on the terrain unless the style sets a mode.
        let altitude =
            style.altitude.or(feature.altitude.filter(|_| symbol == Symbol::Flat)).unwrap_or(Altitude::Draped);
        for point in feature.points_mut() {
            point.z = if altitude == Altitude::Draped { 0.0 } else { point.z + style.offset_m };
        }
        let mut parts = std::mem::take(&mut feature.parts);
        parts.retain(|part| part.points().all(|point| point.is_finite()));
        self.problems.missing_geometry_count += usize::from(parts.is_empty());
        let near_terrain = self.terrain_bounds.grown(self.terrain_bounds.size().max_element() / 16.0);
        parts.retain(|part| !Rect::bounding(part.points().map(DVec3::truncate)).intersection(near_terrain).is_empty());
        if parts.is_empty() {
            return Ok(());
        }
        let bounds = Aabb::around(parts.iter().flat_map(Geometry::points));
        self.extend_cull_margin(altitude, bounds);

        let color_from_field = self
            .legend
            .as_ref()
            .zip(style.color_by)
            .map(|(legend, (field, _))| legend.color(feature.values[field].trim()));
        let color = color_from_field.or(feature.color.map(|color| color.0));
        let shared = SharedAttributes { row, color, altitude, label: feature.text(style.label), file_style };
        let as_dot = shared.colored(file_style.dot_color);
        let as_solid = shared.colored(file_style.fill_color);
        let pen = Pen::new(file_style.line_width_px, file_style.line_color.map(opacity_of));
        self.pens.extend((pen != Pen::default()).then_some((row, pen)));
        let height_m = if symbol == Symbol::Flat { None } else { self.object_height_m(&feature) };
        // Polygons that are not draped are collected into a single solid.
        let mut faces = Vec::new();
        for part in parts {
            match part {
                Geometry::Point(point) if symbol != Symbol::Flat => {
                    self.add_symbol(&shared, point, symbol, height_m, feature.number(style.heading_field))?
                }
                Geometry::Point(point) => {
                    self.add_line(&as_dot, &[point], false)?;
                    self.add_label(&shared, point, 0.0, true)?;
                }
                Geometry::Text(point) => self.add_label(&shared, point, 0.0, false)?,
                Geometry::Line(points) => {
                    self.add_line(&shared.colored(file_style.line_color), &points, false)?;
                    self.add_labels_along(&shared, &points)?;
                }
                Geometry::Polygon(rings) if symbol == Symbol::Building => {
                    self.add_footprint(&as_solid, &rings, height_m.unwrap_or(DEFAULT_BUILDING_HEIGHT_M))?
                }
                Geometry::Polygon(rings) if altitude == Altitude::Draped => self.add_polygon(&shared, &rings)?,
                Geometry::Polygon(rings) => faces.push(rings),
                Geometry::Hatch(corners) if altitude == Altitude::Draped => {
                    self.add_area(&shared, corners.chunks(3).map(to_2d).collect(), Some(1.0))?
                }
                Geometry::Hatch(corners) => {
                    faces.extend(corners.as_chunks().0.iter().map(|&[a, b, c]| vec![vec![a, b, c, a]]))
                }
            }
        }
        if faces.is_empty() {
            return Ok(());
        }
        let base = self.terrain_bounds.nearest(bounds.center().truncate()).extend(bounds.min.z);
        self.add_label(&shared, base.with_z(bounds.max.z), bounds.size().length(), true)?;
        self.add_solid(&as_solid, Solid { position: base, geometry: SolidShape::Faces(faces) }, bounds.size())
    }

    /// Extends the layer's culling margin to include the vertical range of `bounds`.
    fn extend_cull_margin(&mut self, altitude: Altitude, bounds: Aabb) {
        let CullMargin { heights: [low, high], lift_m, .. } = &mut self.cull_margin;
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
    fn object_height_m(&mut self, feature: &Feature) -> Option<f64> {
        let from_field = feature.number(self.style.height_field).map(|value| value * self.style.height_factor);
        let stated = from_field.or(feature.height_m).filter(|height_m| Style::HEIGHT_M.contains(height_m));
        self.problems.missing_height_count += usize::from(stated.is_none() && self.style.height_field.is_some());
        stated.or(self.style.height_m)
    }

    /// Adds a line, or a dot if `points` holds one point. A dot has an infinite size, so it is never too small.
    fn add_line(&mut self, shared: &SharedAttributes, points: &[DVec3], is_outline: bool) -> Result<()> {
        let size_m =
            if points.len() == 1 { f64::INFINITY } else { Aabb::around(points.iter().copied()).size().max_element() };
        let mut along_m = 0.0;
        for first in (0..points.len().max(2) - 1).step_by(MAX_POLYLINE_SEGMENTS) {
            let points = points[first..points.len().min(first + MAX_POLYLINE_SEGMENTS + 1)].to_vec();
            let envelope = Rect::bounding(to_2d(&points));
            let length_m = length(&points);
            self.polylines.put(envelope, size_m, &shared.with_shape(Polyline { points, along_m, is_outline }))?;
            along_m += length_m;
        }
        Ok(())
    }

    fn add_area(&mut self, shared: &SharedAttributes, rings: Vec<Vec<DVec2>>, opacity: Option<f32>) -> Result<()> {
        let envelope = Rect::bounding(rings.iter().flatten().copied());
        self.areas.put(envelope, envelope.size().max_element(), &shared.with_shape(FilledArea { rings, opacity }))
    }

    /// Adds a draped polygon's outlines and fill, and a label anchor at an interior point.
    fn add_polygon(&mut self, shared: &SharedAttributes, rings: &[Vec<DVec3>]) -> Result<()> {
        let FeatureStyle { line_color, fill_color, is_outlined, .. } = shared.file_style;
        if is_outlined != Some(false) {
            rings.iter().try_for_each(|ring| self.add_line(&shared.colored(line_color.or(fill_color)), ring, true))?;
        }
        let opacity = self.style.file_style.fill_opacity(shared.file_style);
        self.add_area(&shared.colored(fill_color), rings.iter().map(|ring| to_2d(ring)).collect(), opacity)?;
        if shared.label.is_none() {
            return Ok(());
        }
        let line_string = |ring: &Vec<DVec3>| ring.iter().map(|point| [point.x, point.y]).collect::<LineString>();
        let polygon = Polygon::new(line_string(&rings[0]), rings[1..].iter().map(line_string).collect());
        let Some(interior) = polygon.interior_point() else { return Ok(()) };
        self.add_label(shared, DVec3::new(interior.x(), interior.y(), 0.0), length(&rings[0]), false)
    }

    /// Adds a label anchor, if the feature has label text.
    fn add_label(&mut self, shared: &SharedAttributes, position: DVec3, rank: f64, is_raised: bool) -> Result<()> {
        let Some(text) = shared.label.map(trim_float_noise) else { return Ok(()) };
        self.problems.sample_label(&text);
        let mut primitive = shared.with_shape(LabelAnchor { position, text, rank: rank as f32, is_raised });
        primitive.altitude =
            if shared.altitude == Altitude::Absolute { Altitude::Absolute } else { Altitude::AboveGround };
        self.labels.put(Rect::bounding([position.truncate()]), 0.0, &primitive)
    }

    /// Adds evenly spaced label anchors along a line. The midpoint has the highest rank, then the quarter points, then
    /// the eighths, and so on. More labels therefore appear as the camera approaches.
    fn add_labels_along(&mut self, shared: &SharedAttributes, points: &[DVec3]) -> Result<()> {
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
            self.add_label(shared, ends[0].move_towards(ends[1], along_m - passed_m), rank, false)?;
        }
        Ok(())
    }

    fn add_solid(&mut self, shared: &SharedAttributes, solid: Solid, size: DVec3) -> Result<()> {
        let base_above_ground_m = if shared.altitude == Altitude::Absolute { 0.0 } else { solid.position.z };
        self.cull_margin.lift_m = self.cull_margin.lift_m.max((size.z + base_above_ground_m) as f32);
        self.cull_margin.overhang_m = self.cull_margin.overhang_m.max(size.truncate().max_element() as f32);
        self.solids.put(Rect::bounding([solid.position.truncate()]), size.max_element(), &shared.with_shape(solid))
    }

    /// Adds a tree, building or model at a point, with a label above it. `heading` is in degrees from true north.
    fn add_symbol(
        &mut self,
        shared: &SharedAttributes,
        point: DVec3,
        symbol: Symbol,
        height_m: Option<f64>,
        heading: Option<f64>,
    ) -> Result<()> {
        let height_m = height_m.or(match symbol {
            Symbol::Tree | Symbol::Conifer => {
                Some(DEFAULT_TREE_HEIGHT_M * (0.75 + 0.5 * random_from_position(point.truncate(), 0)))
            }
            Symbol::Building => Some(DEFAULT_BUILDING_HEIGHT_M),
            Symbol::Model | Symbol::Flat => None,
        });
        let heading = heading.unwrap_or(0.0) + self.style.true_north;
        let size_m = height_m.unwrap_or(ASSUMED_MODEL_HEIGHT_M);
        self.add_label(shared, point + DVec3::Z * height_m.unwrap_or(0.0), size_m, true)?;
        let width_m = if symbol == Symbol::Building { POINT_BUILDING_SIZE_M.y } else { size_m };
        let solid = Solid { position: point, geometry: SolidShape::Symbol { symbol, height_m, heading } };
        self.add_solid(shared, solid, DVec2::splat(width_m).extend(size_m))
    }

    /// Adds a building that is extruded from a footprint, with a label above the roof.
    fn add_footprint(&mut self, shared: &SharedAttributes, rings: &[Vec<DVec3>], height_m: f64) -> Result<()> {
        let bounds = Aabb::around(rings[0].iter().copied());
        let base = bounds.center().with_z(bounds.min.z);
        self.add_label(shared, base + DVec3::Z * height_m, bounds.size().length(), true)?;
        let rings: Vec<_> = rings.iter().map(|ring| to_2d(ring)).collect();
        let is_large = vertex_count(&rings) > MAX_WHOLE_VERTICES;
        let heights = if is_large { self.footprint_heights(shared, &rings[0], base, height_m)? } else { None };
        let Some(heights @ [_, base_m, roof_m]) = heights else {
            let outline = Rect::bounding(rings[0].iter().copied());
            return self.add_extruded(shared, SolidShape::Footprint { rings, height_m }, outline, base.z, height_m);
        };
        self.extend_cull_margin(Altitude::Absolute, Aabb::around([base.with_z(base_m), base.with_z(roof_m)]));
        cut_into_parts(rings).into_iter().try_for_each(|polygons| {
            let outline = Rect::bounding(polygons.iter().flatten().flatten().copied());
            let part = SolidShape::FootprintPart { polygons, heights, building_center: base.truncate() };
            self.add_extruded(shared, part, outline, base.z, height_m)
        })
    }

    /// Adds a footprint or a part of one, whose bounds are `outline`.
    fn add_extruded(
        &mut self,
        shared: &SharedAttributes,
        geometry: SolidShape,
        outline: Rect,
        base_z: f64,
        height_m: f64,
    ) -> Result<()> {
        // A building across the terrain's edge belongs to a tile of the terrain.
        let position = self.terrain_bounds.nearest(outline.center());
        let size = outline.union(Rect::bounding([position])).size().extend(height_m);
        self.add_solid(shared, Solid { position: position.extend(base_z), geometry }, size)
    }

    /// The heights of a building's wall bottom, base and roof, from the DEMs' own samples. `base` is the centre of the
    /// building's base. `None` if they depend on the terrain, and there is none.
    fn footprint_heights(
        &self,
        shared: &SharedAttributes,
        outline: &[DVec2],
        base: DVec3,
        height_m: f64,
    ) -> Result<Option<[f64; 3]>> {
        let terrain_height = |point: DVec2| self.terrain.unfilled_height(point);
        let above = |zero_m: f64| [0.0, 0.0, height_m].map(|above_base_m| zero_m + base.z + above_base_m);
        match shared.altitude {
            Altitude::Absolute => Ok(Some(above(0.0))),
            Altitude::AboveGround => Ok(terrain_height(base.truncate())?.map(above)),
            Altitude::Draped => {
                let corners = outline.iter().step_by(outline.len().div_ceil(SAMPLED_CORNERS));
                let corner_heights: Vec<_> =
                    corners.filter_map(|&corner| terrain_height(corner).transpose()).collect::<Result<_>>()?;
                let width_m = Rect::bounding(outline.iter().copied()).size().max_element();
                Ok(draped_heights(&corner_heights, height_m, width_m, 0.0))
            }
        }
    }
}

/// Rounds a numeric label with many decimals to about seven digits. Such decimals are usually noise from a
/// single-precision value. Other labels are returned unchanged.
fn trim_float_noise(label: &str) -> String {
    let has_noise = label.split_once('.').is_some_and(|(integer, decimals)| integer.len() < 7 && decimals.len() > 8);
    label.parse::<f32>().ok().filter(|_| has_noise).map_or_else(|| label.to_owned(), |number| number.to_string())
}

fn length(points: &[DVec3]) -> f64 {
    points.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
}
