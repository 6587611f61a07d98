//! Relates a raster's pixel coordinates to scene coordinates.

use std::sync::Arc;

use escarp_core::{Error, Rect, Result};
use glam::{DAffine2, DVec2};

use super::{Raster, Sampling};
use crate::space::{LocalFrame, MapTransform, cell_size_for_pixel, jacobian};

/// The number of segments on each side of an outline. A straight edge becomes curved in another CRS.
const OUTLINE_SEGMENTS: usize = 64;

/// A raster with the transform from scene coordinates to its pixel coordinates.
pub struct ProjectedRaster {
    pub raster: Arc<Raster>,
    /// The ring through the outermost samples, in scene coordinates. Points that cannot be projected into the scene's
    /// frame, as on an image of the whole world, are NaN.
    pub outline: Vec<DVec2>,
    /// The area that has terrain, in pixel coordinates. For a raster that spans all longitudes, the area is unbounded
    /// at the east-west seam and at any pole that the raster reaches, so that the terrain has no edge there.
    pub(crate) terrain_rect: Rect,
    /// Points outside these bounds, in scene coordinates, have no pixel. A flat map of the world would repeat there.
    valid_bounds: Option<Rect>,
    coords: MapTransform,
    pixel_from_map: DAffine2,
}

impl ProjectedRaster {
    /// Projects a raster by its own georeferencing.
    pub fn new(raster: Arc<Raster>, frame: &LocalFrame) -> Result<Self> {
        let projected = Self::with_geotransform(raster.map_from_pixel, raster, frame)?;
        let limit = (!frame.is_true_to_scale).then(|| projected.extent().grown(frame.cell_m / 4.0));
        Ok(Self { valid_bounds: limit, ..projected })
    }

    /// Projects imagery by its own georeferencing. Imagery with no georeferencing is stretched over `terrain_extent`.
    pub fn draped(raster: Arc<Raster>, frame: &LocalFrame, terrain_extent: Rect) -> Result<Self> {
        let pixel_size = terrain_extent.size() / raster.size.as_dvec2() * DVec2::new(1.0, -1.0);
        let top_left = terrain_extent.min.with_y(terrain_extent.max.y);
        let stretch = DAffine2::from_scale_angle_translation(pixel_size, 0.0, top_left);
        Self::with_geotransform(if raster.is_bare { stretch } else { raster.map_from_pixel }, raster, frame)
    }

    fn with_geotransform(map_from_pixel: DAffine2, raster: Arc<Raster>, frame: &LocalFrame) -> Result<Self> {
        let coords = MapTransform::new(frame, &raster.crs).map_err(|error| Error::file(&raster.path, error))?;
        let mut terrain_rect = raster.sample_rect();
        let in_map = raster.pixel_rect().transformed(map_from_pixel);
        let mut outline = terrain_rect.ring(OUTLINE_SEGMENTS);
        if coords.is_geographic && frame.is_true_to_scale && in_map.size().x > 359.999 {
            let is_pole = |row: f64| map_from_pixel.transform_point2(DVec2::new(0.0, row)).y.abs() > 89.999;
            let edge_y = |row: f64, outward: f64| if is_pole(row) { outward * 1e9 } else { row - outward * 0.5 };
            terrain_rect = Rect {
                min: DVec2::new(-1e9, edge_y(0.0, -1.0)),
                max: DVec2::new(1e9, edge_y(raster.size.y.into(), 1.0)),
            };
        }
        outline.iter_mut().for_each(|point| *point = map_from_pixel.transform_point2(*point));
        coords.all_to_scene(&mut outline);
        Ok(Self { pixel_from_map: map_from_pixel.inverse(), raster, outline, terrain_rect, valid_bounds: None, coords })
    }

    /// The geotransform with which the raster is placed.
    pub(crate) fn map_from_pixel(&self) -> DAffine2 {
        self.pixel_from_map.inverse()
    }

    /// The bounds of the outline, in scene coordinates.
    pub fn extent(&self) -> Rect {
        Rect::bounding(self.outline.iter().copied())
    }

    /// Converts points from scene coordinates to pixel coordinates, in place.
    pub fn all_to_pixels(&self, points: &mut [DVec2]) {
        if let Some(limit) = self.valid_bounds {
            points.iter_mut().filter(|point| !limit.contains(**point)).for_each(|point| *point = DVec2::NAN);
        }
        self.coords.all_to_map(points);
        let centre = self.raster.map_from_pixel.transform_point2(self.raster.pixel_rect().center());
        for point in points {
            if self.coords.is_geographic {
                // A file may have longitudes from 0 to 360, or extend past the antimeridian.
                point.x -= ((point.x - centre.x) / 360.0).round() * 360.0;
            }
            *point = self.pixel_from_map.transform_point2(*point);
        }
    }

    /// Converts a point from scene coordinates to pixel coordinates.
    pub fn to_pixel(&self, in_scene: DVec2) -> DVec2 {
        let mut points = [in_scene];
        self.all_to_pixels(&mut points);
        points[0]
    }

    /// The largest grid cell, in metres, that keeps all of the raster's detail at a point.
    pub fn cell_m(&self, in_scene: DVec2) -> f64 {
        let scene_from_pixel = |in_scene| jacobian(|point| self.to_pixel(point), in_scene).inverse();
        // Nearby points are tested too, because the point may be on the seam or the pole of a geographic raster.
        let offsets_m = [0.0, 3.0, 1000.0];
        let cells_m = offsets_m
            .map(|offset_m| cell_size_for_pixel(scene_from_pixel(in_scene + offset_m), self.coords.is_geographic));
        cells_m.into_iter().fold(0.0, f64::max)
    }

    /// The bounds of the part of `area` that the raster covers, in scene coordinates.
    pub fn footprint(&self, area: Rect) -> Rect {
        // Points on the edge of the area are tested too, because the outline misses an area that it surrounds.
        let covered = area.ring(8).into_iter().filter(|&point| self.raster.pixel_rect().contains(self.to_pixel(point)));
        let surroundings = area.grown(area.size().max_element());
        let segments = self.outline.windows(2).filter(|ends| ends[0].is_finite() && ends[1].is_finite());
        let clipped = segments.filter_map(|ends| surroundings.clip([ends[0], ends[1]]));
        Rect::bounding(covered.chain(clipped.flatten())).intersection(area)
    }

    /// The height at a point, interpolated bilinearly at full resolution. `None` in a void or outside the raster.
    pub fn height(&self, in_scene: DVec2) -> Result<Option<f64>> {
        let pixel = self.to_pixel(in_scene);
        if !self.raster.pixel_rect().contains(pixel) {
            return Ok(None);
        }
        let patch = self.raster.read_heights(Rect::bounding([pixel]).grown(1.0), Sampling::EVERY_PIXEL)?;
        Ok(patch.map(|patch| patch.bilinear(patch.to_patch_coords(pixel))).filter(|height| !height.is_nan()))
    }
}
