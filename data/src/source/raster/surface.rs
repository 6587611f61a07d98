//! A DEM made from contour lines, spot heights or the faces of a CAD surface.
//!
//! Faces keep their own planes, and the highest wins. Points and lines are interpolated between their
//! natural neighbours, which passes through every one and keeps an even slope even.

use std::sync::Arc;

use glam::{DAffine2, DVec2, DVec3, UVec2};
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::mosaic::Traits;
use super::survey::void_mark;
use super::{Content, Mosaic, Pixels, Position, Raster};
use crate::scene::Layer;
use crate::source::{Feature, Findings, Part, Stamps};
use crate::space::{Crs, EARTH_RADIUS_M, Rect};
use crate::{Error, Result, in_parallel};

const DEFAULT_SIDE: f64 = 768.0;
const LONGEST_SIDE: f64 = 4096.0;
/// A line gets a vertex at least once in this many cells, so that no neighbour is found across it.
const LINE_STEP: f64 = 2.0;

/// In map coordinates, with heights in units of `unit_m`.
pub struct Shapes {
    /// A spot height is a line of one vertex.
    lines: Vec<Vec<DVec3>>,
    pub faces: Vec<[DVec3; 3]>,
    unit_m: f64,
}

impl Shapes {
    pub fn new(unit_m: f64) -> Self {
        Self { lines: Vec::new(), faces: Vec::new(), unit_m }
    }

    pub fn add(&mut self, feature: Feature, may_be_faces: bool) {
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

    pub fn into_mosaic(
        mut self,
        layer: &Layer,
        crs: Option<Crs>,
        origin: &str,
        mut findings: Findings,
        stamps: Stamps,
    ) -> Result<Mosaic> {
        let suspect = self.calibrate(layer);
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
        let origin = format!("{origin} {:?}", [layer.nodata, layer.height_scale, layer.height_offset]);
        let raster = Raster::new(&layer.path, crs, map_from_pixel, size, &origin, content);
        suspect.map(|mark| raster.suspect.set(mark));
        Ok(Mosaic { rasters: vec![Arc::new(raster)], position, traits: Traits::default(), findings, stamps })
    }

    /// Drops the voids and turns heights into metres. Gives a height that looks like the mark of a void.
    fn calibrate(&mut self, layer: &Layer) -> Option<f32> {
        let is_height = |at: &DVec3| layer.nodata.is_none_or(|mark| at.z as f32 != mark as f32);
        self.lines.iter_mut().for_each(|line| line.retain(is_height));
        self.lines.retain(|line| !line.is_empty());
        self.faces.retain(|face| face.iter().all(is_height));
        let (scale, offset, unit_m) =
            (layer.height_scale.unwrap_or(1.0), layer.height_offset.unwrap_or(0.0), self.unit_m);
        let numbers: Vec<_> = self.vertices().map(|at| at.z as f32).collect();
        self.vertices().for_each(|at| at.z = (at.z * scale + offset) * unit_m);
        void_mark(&numbers, scale * unit_m)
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
