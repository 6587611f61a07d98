//! A raster set into the scene's frame.

use std::sync::Arc;

use glam::{DAffine2, DVec2};

use super::{Raster, Sampling};
use crate::space::{Frame, MapCoords, Rect, cell_for, slope_of};
use crate::{Error, Result};

/// Segments along each side of an outline, which is curved in another CRS.
const OUTLINE_STEPS: usize = 64;

pub struct Placed {
    pub raster: Arc<Raster>,
    /// The ring through the outermost samples, in scene coordinates. Parts that the frame cannot
    /// hold, as of a picture of the whole world, are NaN.
    pub outline: Vec<DVec2>,
    /// What the ground spans, in pixel coordinates. A raster that goes round a pole has no edge there, nor at its seam.
    pub(crate) solid: Rect,
    /// A flat map of the whole world would repeat past this, in scene coordinates.
    limit: Option<Rect>,
    coords: MapCoords,
    pixel_from_map: DAffine2,
}

impl Placed {
    pub fn new(raster: Arc<Raster>, frame: &Frame) -> Result<Self> {
        let placed = Self::by(raster.map_from_pixel, raster, frame)?;
        Ok(Self { limit: (!frame.is_true_to_scale).then(|| placed.extent().grown(frame.cell_m / 4.0)), ..placed })
    }

    /// A picture in its own place or, if it is bare, stretched over the ground's outer edge.
    pub fn draped(raster: Arc<Raster>, frame: &Frame, ground: Rect) -> Result<Self> {
        let pixel = ground.size() / raster.size.as_dvec2() * DVec2::new(1.0, -1.0);
        let stretch = DAffine2::from_scale_angle_translation(pixel, 0.0, ground.min.with_y(ground.max.y));
        Self::by(if raster.is_bare { stretch } else { raster.map_from_pixel }, raster, frame)
    }

    fn by(map_from_pixel: DAffine2, raster: Arc<Raster>, frame: &Frame) -> Result<Self> {
        let coords = MapCoords::new(frame, &raster.crs).map_err(|error| Error::file(&raster.path, error))?;
        let (mut solid, in_map) = (raster.sample_rect(), raster.pixel_rect().mapped(map_from_pixel));
        let mut outline = solid.ring(OUTLINE_STEPS);
        if coords.is_geographic && frame.is_true_to_scale && in_map.size().x > 359.999 {
            let is_pole = |row: f64| map_from_pixel.transform_point2(DVec2::new(0.0, row)).y.abs() > 89.999;
            let open_at = |row: f64, sign: f64| if is_pole(row) { sign * 1e9 } else { row - sign * 0.5 };
            solid = Rect {
                min: DVec2::new(-1e9, open_at(0.0, -1.0)),
                max: DVec2::new(1e9, open_at(raster.size.y.into(), 1.0)),
            };
        }
        outline.iter_mut().for_each(|point| *point = map_from_pixel.transform_point2(*point));
        coords.all_to_scene(&mut outline);
        Ok(Self { pixel_from_map: map_from_pixel.inverse(), raster, outline, solid, limit: None, coords })
    }

    /// The bounds of the outline, in scene coordinates.
    pub fn extent(&self) -> Rect {
        Rect::around(self.outline.iter().copied())
    }

    pub fn all_to_pixels(&self, in_scene: &mut [DVec2]) {
        if let Some(limit) = self.limit {
            in_scene.iter_mut().filter(|point| !limit.contains(**point)).for_each(|point| *point = DVec2::NAN);
        }
        self.coords.all_to_map(in_scene);
        let middle = self.raster.map_from_pixel.transform_point2(self.raster.pixel_rect().center());
        for point in in_scene {
            if self.coords.is_geographic {
                // A file may count longitudes from 0 to 360, or run on past the antimeridian.
                point.x -= ((point.x - middle.x) / 360.0).round() * 360.0;
            }
            *point = self.pixel_from_map.transform_point2(*point);
        }
    }

    pub fn to_pixel(&self, in_scene: DVec2) -> DVec2 {
        let mut points = [in_scene];
        self.all_to_pixels(&mut points);
        points[0]
    }

    /// The cell that loses none of the detail at a place.
    pub fn cell_m(&self, in_scene: DVec2) -> f64 {
        let at = |in_scene| slope_of(|point| self.to_pixel(point), in_scene).inverse();
        // The place may lie on the seam or the pole of a raster in degrees.
        let cells = [0.0, 3.0, 1000.0].map(|step| cell_for(at(in_scene + step), self.coords.is_geographic));
        cells.into_iter().fold(0.0, f64::max)
    }

    /// The bounds of the part of `area` that the raster covers, in scene coordinates.
    pub fn footprint(&self, area: Rect) -> Rect {
        // The outline alone would miss a raster that surrounds the area.
        let covered = area.ring(8).into_iter().filter(|&point| self.raster.pixel_rect().contains(self.to_pixel(point)));
        let near = area.grown(area.size().max_element());
        let crossing = self.outline.windows(2).filter(|ends| ends[0].is_finite() && ends[1].is_finite());
        let crossing = crossing.filter_map(|ends| near.clip([ends[0], ends[1]]));
        Rect::around(covered.chain(crossing.flatten())).intersection(area)
    }

    /// The file's own samples, interpolated bilinearly; `None` in a void or outside.
    pub fn height(&self, in_scene: DVec2) -> Result<Option<f64>> {
        let pixel = self.to_pixel(in_scene);
        if !self.raster.pixel_rect().contains(pixel) {
            return Ok(None);
        }
        let patch = self.raster.heights(Rect::around([pixel]).grown(1.0), Sampling::EVERY_PIXEL)?;
        Ok(patch.map(|patch| patch.bilinear(patch.locate(pixel))).filter(|height| !height.is_nan()))
    }
}
