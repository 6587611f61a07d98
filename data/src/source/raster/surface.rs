//! A DEM made from contour lines, spot heights or the faces of a CAD surface.
//!
//! Faces keep their own planes, and the highest wins. Points and lines are interpolated between their
//! natural neighbours, which passes through every one and keeps an even slope even.

use std::sync::Arc;

use glam::{DAffine2, DAffine3, DVec2, DVec3, UVec2};
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::mosaic::Traits;
use super::{Content, Mosaic, Pixels, Position, Raster};
use crate::scene::{Layer, Unit};
use crate::source::{Feature, Findings, Model, Part, Stamps, Table};
use crate::space::{Crs, EARTH_RADIUS_M, Rect};
use crate::{Error, Result, in_parallel};

const HEIGHT_FIELDS: [&str; 11] =
    ["elevation", "elev", "ele", "contour", "contourele", "altitude", "alt", "level", "height", "hoehe", "z"];
const MOST_VERTICES: usize = 5_000_000;
const DEFAULT_SIDE: f64 = 768.0;
const LONGEST_SIDE: f64 = 4096.0;
/// A line gets a vertex at least once in this many cells, so that no neighbour is found across it.
const LINE_STEP: f64 = 2.0;

/// In map coordinates, with heights in metres.
#[derive(Default)]
struct Shapes {
    /// A spot height is a line of one vertex.
    lines: Vec<Vec<DVec3>>,
    faces: Vec<[DVec3; 3]>,
}

impl Mosaic {
    pub(crate) fn of_table(table: &Table, layer: &Layer) -> Result<Self> {
        let key = layer.key();
        let has_z = table.sample.iter().flat_map(Feature::points).any(|at| at.z != 0.0 && at.z.abs() < 1e9);
        let usual = HEIGHT_FIELDS.iter().find_map(|name| table.field(name)).filter(|_| !has_z);
        let field = layer.style.height_field.as_deref().map_or(usual, |name| table.field(name));
        if field.is_none() && (!has_z || layer.style.height_field.as_ref().is_some_and(|name| !name.is_empty())) {
            let names: Vec<_> = table.fields.iter().map(|field| field.name.as_str()).collect();
            let cause = format!("set {key}.height_field to the field that holds its heights: {}", names.join(", "));
            return Err(Error::unsettled(&layer.path, cause));
        }
        let unit_m = layer.height_unit.map(Unit::metres).or(table.crs.as_ref().and_then(Crs::metres_per_unit));
        let (unit_m, mut shapes, mut unread, mut count) = (unit_m.unwrap_or(1.0), Shapes::default(), 0, 0);
        for feature in table.features(layer.style.filter.as_deref().unwrap_or_default(), field.as_slice())? {
            let mut feature = feature?;
            let height = feature.number(field);
            if field.is_some() && height.is_none() {
                unread += 1;
                continue;
            }
            feature.points_mut().for_each(|at| at.z = height.unwrap_or(at.z) * unit_m);
            count += feature.points().count();
            if count > MOST_VERTICES {
                return Err(Error::file(
                    &layer.path,
                    format!("a DEM can be made from at most {MOST_VERTICES} vertices"),
                ));
            }
            shapes.add(feature, field.is_none());
        }
        let mut findings = Findings { notes: Vec::new(), warnings: table.findings.warnings.clone() };
        let from = field.map_or("their Z".into(), |field| format!("the field {}", table.fields[field].name));
        findings.notes.push(format!("heights are from {from}, in units of {unit_m:.7} m"));
        findings.warnings.extend((unread > 0).then(|| format!("{unread} of its features have no number in {from}")));
        let origin = format!("{} {field:?} {unit_m} {:?}", table.fingerprint, layer.style.filter);
        shapes.into_mosaic(layer, table.crs.clone(), &origin, findings, table.stamps.clone())
    }

    pub(crate) fn of_model(model: &Model, layer: &Layer) -> Result<Self> {
        let map_unit_m = model.crs.as_ref().and_then(Crs::metres_per_unit).unwrap_or(1.0);
        let unit_m = layer.unit.map(Unit::metres).or(model.unit_m).unwrap_or(map_unit_m);
        // A drawing calls feet and survey feet alike.
        let across = Some(unit_m / map_unit_m).filter(|ratio| (ratio - 1.0).abs() > 1e-5).unwrap_or(1.0);
        let map_from_model = model.map_from_model.unwrap_or(DAffine3::from_scale(DVec3::new(across, across, unit_m)));
        let saved_off = || model.layers.iter().filter(|it| !it.is_on).map(|it| it.name.clone()).collect();
        let hidden: Vec<String> = layer.hidden_layers.clone().unwrap_or_else(saved_off);
        let mut shapes = Shapes::default();
        for piece in model.pieces.iter().filter(|piece| hidden.iter().all(|name| *name != *piece.layer)) {
            let map_from_mesh = map_from_model * piece.model_from_mesh;
            shapes
                .faces
                .extend(piece.mesh.faces().map(|face| face.map(|at| map_from_mesh.transform_point3(at.as_dvec3()))));
        }
        // What lies wholly at zero is the drawing's frame and notes.
        let is_raised =
            |feature: &&Feature| feature.points().any(|at| at.z != 0.0) && !hidden.contains(&feature.values[0]);
        for mut feature in model.linework.iter().filter(is_raised).cloned() {
            feature.points_mut().for_each(|at| *at = map_from_model.transform_point3(*at));
            shapes.add(feature, false);
        }
        let findings =
            Findings { notes: vec![format!("one unit is {unit_m} m")], warnings: model.findings.warnings.clone() };
        let origin = format!("{} {map_from_model} {hidden:?}", model.fingerprint);
        let mut mosaic = shapes.into_mosaic(layer, model.crs.clone(), &origin, findings, model.stamps.clone())?;
        mosaic.traits.drawing_unit_m = Some(unit_m).filter(|_| layer.unit.is_none());
        Ok(mosaic)
    }
}

impl Shapes {
    fn add(&mut self, feature: Feature, may_be_faces: bool) {
        for part in feature.parts.into_iter().filter(|part| part.points().all(|at| at.abs().max_element() < 1e9)) {
            match part {
                Part::Point(point) => self.lines.push(vec![point]),
                Part::Line(line) => self.lines.push(line),
                Part::Polygon(rings) => match rings[0][..] {
                    [a, b, c, _] if may_be_faces => self.faces.push([a, b, c]),
                    _ => self.lines.extend(rings),
                },
                Part::Hatch(_) | Part::Text(_) => {}
            }
        }
    }

    fn into_mosaic(
        mut self,
        layer: &Layer,
        crs: Option<Crs>,
        origin: &str,
        mut findings: Findings,
        stamps: Stamps,
    ) -> Result<Mosaic> {
        if !self.faces.is_empty() {
            self.lines.clear();
        }
        let extent = Rect::around(self.vertices().map(|at| at.truncate()));
        if extent.area() == 0.0 {
            return Err(Error::file(&layer.path, "a DEM needs heights at three places that are not in line"));
        }
        let unit_m = match crs.as_ref().map(Crs::metres_per_unit) {
            Some(None) => DVec2::new(extent.center().y.to_radians().cos(), 1.0) * EARTH_RADIUS_M.to_radians(),
            stated => DVec2::splat(stated.flatten().unwrap_or(1.0)),
        };
        let width_m = (extent.size() * unit_m).max_element();
        let cell_m = layer.cell_size_m.unwrap_or(width_m / DEFAULT_SIDE);
        if width_m / cell_m > LONGEST_SIDE {
            let least_m = width_m / LONGEST_SIDE;
            return Err(Error::file(&layer.path, format!("its cells can be no smaller than {least_m:.3} m")));
        }
        let (pixel, size) =
            (cell_m / unit_m * DVec2::new(1.0, -1.0), (extent.size() * unit_m / cell_m + 1.001).as_uvec2());
        let map_from_sample = DAffine2::from_scale_angle_translation(pixel, 0.0, extent.corners()[3]);
        let sample_from_map = map_from_sample.inverse();
        self.vertices().for_each(|at| *at = sample_from_map.transform_point2(at.truncate()).extend(at.z));
        let (heights, from) = match self.faces.len() {
            0 => (self.interpolated(size).map_err(|cause| Error::file(&layer.path, cause))?, "points and lines"),
            _ => (self.rasterised(size), "faces"),
        };
        findings
            .notes
            .insert(0, format!("elevation, made from its {from} in cells of {cell_m:.3} m, because that role was set"));
        let position = if crs.is_some() { Position::Known } else { Position::Unstated };
        let (crs, content) =
            (crs.map_or_else(|| Crs::parse(Crs::UNPLACED), Ok)?, Content::Heights(Pixels::held(heights, size)));
        let map_from_pixel = map_from_sample * DAffine2::from_translation(DVec2::splat(-0.5));
        let raster = Raster::new(&layer.path, crs, map_from_pixel, size, origin, content);
        let traits = Traits { bits: 32, states_height_unit: true, ..Traits::default() };
        Ok(Mosaic { rasters: vec![Arc::new(raster)], position, traits, findings, stamps })
    }

    fn vertices(&mut self) -> impl Iterator<Item = &mut DVec3> {
        self.lines.iter_mut().flatten().chain(self.faces.as_flattened_mut())
    }

    fn rasterised(&self, size: UVec2) -> Vec<f32> {
        let mut heights = vec![f32::NAN; size.element_product() as usize];
        for face in &self.faces {
            let [a, b, c] = face.map(|at| at.truncate());
            let (bounds, area) = (Rect::around([a, b, c]).grown(1e-3), (b - a).perp_dot(c - a));
            let (first, last) = (bounds.min.ceil().as_uvec2(), bounds.max.as_uvec2().min(size - 1));
            for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
                let at = UVec2::new(x, y).as_dvec2();
                let weights =
                    DVec3::new((b - at).perp_dot(c - at), (c - at).perp_dot(a - at), (a - at).perp_dot(b - at)) / area;
                if area.abs() > 1e-9 && weights.min_element() > -1e-6 {
                    let height = &mut heights[(y * size.x + x) as usize];
                    *height = height.max(weights.dot(face.map(|at| at.z).into()) as f32);
                }
            }
        }
        heights
    }

    fn interpolated(&self, size: UVec2) -> Result<Vec<f32>, spade::InsertionError> {
        let mut spots: Vec<_> = self.lines.iter().filter_map(|line| line.last().copied().map(Spot::new)).collect();
        for ends in self.lines.iter().flat_map(|line| line.windows(2)) {
            let steps = (ends[0].truncate().distance(ends[1].truncate()) / LINE_STEP).ceil();
            spots.extend((0..steps as u32).map(|step| Spot::new(ends[0].lerp(ends[1], f64::from(step) / steps))));
        }
        let triangles = DelaunayTriangulation::<Spot>::bulk_load(spots)?;
        let row = |&y: &u32| {
            let neighbours = triangles.natural_neighbor();
            let height = |x: u32| neighbours.interpolate(|spot| spot.data().0.z, Point2::new(x.into(), y.into()));
            (0..size.x).map(|x| height(x).map_or(f32::NAN, |it| it as f32)).collect::<Vec<_>>()
        };
        Ok(in_parallel(&(0..size.y).collect::<Vec<_>>(), row).concat())
    }
}

struct Spot(DVec3);

impl Spot {
    /// Rounded, so that what lies on the lattice's edge is not a hair inside it.
    fn new(at: DVec3) -> Self {
        Self(((at.truncate() * 4096.0).round() / 4096.0).extend(at.z))
    }
}

impl HasPosition for Spot {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        Point2::new(self.0.x, self.0.y)
    }
}
