//! The tile grid of web maps, and where a site lies on it.
//!
//! *Mercator coordinates* run from (0, 0) at the north-west corner of the Web Mercator square to (1, 1). A site that
//! crosses the antimeridian has bounds that reach below 0 or above 1.

use std::f64::consts::{PI, TAU};

use escarp_core::{Grid, Rect};
use glam::{DVec2, UVec2};
use serde::Serialize;

use crate::space::MapTransform;

/// The number of pixels along a tile's side.
pub const WEB_TILE_PIXELS: usize = 256;
/// The bounds of a site are found from a lattice with this many steps along each side.
const BOUNDS_STEPS: u32 = 32;
/// Bounds that are wider than this fraction of the world go all the way round it.
const NEARLY_WHOLE_WORLD: f64 = 0.95;

/// A tile of a web map, in the XYZ scheme: `x` counts from the antimeridian and `y` from the north.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct XyzTile {
    zoom: u8,
    index: UVec2,
}

impl XyzTile {
    /// At this zoom level a pixel is under a millimetre wide.
    pub const MAX_ZOOM: u8 = 28;

    /// `None` if the scheme has no such tile.
    pub fn new(zoom: u8, x: u32, y: u32) -> Option<Self> {
        (zoom <= Self::MAX_ZOOM && x.max(y) < 1 << zoom).then_some(Self { zoom, index: UVec2::new(x, y) })
    }

    pub(super) fn zoom(self) -> u8 {
        self.zoom
    }

    /// The width of a pixel, in Mercator coordinates.
    pub(super) fn pixel_size(self) -> f64 {
        1.0 / (f64::from(1_u32 << self.zoom) * WEB_TILE_PIXELS as f64)
    }

    /// The Mercator coordinates of a position that is given in pixels from the tile's corner.
    pub(super) fn point(self, in_pixels: DVec2) -> DVec2 {
        (self.index.as_dvec2() * WEB_TILE_PIXELS as f64 + in_pixels) * self.pixel_size()
    }

    pub(super) fn rect(self) -> Rect {
        Rect { min: self.point(DVec2::ZERO), max: self.point(DVec2::splat(WEB_TILE_PIXELS as f64)) }
    }
}

/// Converts Mercator coordinates to longitude and latitude, in degrees.
pub(super) fn to_degrees(point: DVec2) -> DVec2 {
    DVec2::new(360.0 * (point.x - 0.5), (PI - TAU * point.y).sinh().atan().to_degrees())
}

/// The inverse of [`to_degrees`]. A latitude beyond the square is moved to its edge.
pub(super) fn from_degrees(degrees: DVec2) -> DVec2 {
    let y = 0.5 - degrees.y.clamp(-89.0, 89.0).to_radians().tan().asinh() / TAU;
    DVec2::new(degrees.x / 360.0 + 0.5, y.clamp(0.0, 1.0))
}

/// Whether two rectangles overlap, on a world that repeats to the east and the west.
pub(super) fn overlaps_wrapped(first: Rect, second: Rect) -> bool {
    let shift = wrapped_near(first.center(), second.center()) - first.center();
    Rect { min: first.min + shift, max: first.max + shift }.overlaps(second)
}

/// The copy of `point` that is nearest to `center`, on a world that repeats to the east and the west.
pub(super) fn wrapped_near(point: DVec2, center: DVec2) -> DVec2 {
    point.with_x(point.x - (point.x - center.x).round())
}

/// Converts between Mercator coordinates and a site's grid coordinates.
#[derive(Clone)]
pub(super) struct MercatorTransform {
    /// Between the scene and WGS 84.
    pub geographic: MapTransform,
    pub grid: Grid,
}

impl MercatorTransform {
    /// Converts points in place. A point that cannot be converted becomes NaN.
    pub fn all_to_grid(&self, points: &mut [DVec2]) {
        points.iter_mut().for_each(|point| *point = to_degrees(*point));
        self.geographic.all_to_scene(points);
        points.iter_mut().for_each(|point| *point = self.grid.to_grid(*point));
    }

    /// The number of base cells that one unit of Mercator coordinates spans at a point, along the axis that spans more.
    pub fn cells_per_unit(&self, point: DVec2) -> f64 {
        const STEP: f64 = 1e-8;
        let mut points = [point, point + DVec2::X * STEP, point - DVec2::X * STEP, point + DVec2::Y * STEP];
        self.all_to_grid(&mut points);
        let [east, west, south] = [1, 2, 3].map(|index| points[index].distance(points[0]) / STEP);
        // On a map of the whole world, one of the steps in longitude may cross the map's edge.
        east.min(west).max(south)
    }

    /// The Mercator bounds of a rectangle in grid coordinates. They are empty if none of it can be converted.
    pub fn bounds(&self, in_grid: Rect) -> Rect {
        let lattice = (0..=BOUNDS_STEPS).flat_map(|y| (0..=BOUNDS_STEPS).map(move |x| UVec2::new(x, y).as_dvec2()));
        let in_scene = |step: DVec2| self.grid.to_scene(in_grid.min + in_grid.size() * step / f64::from(BOUNDS_STEPS));
        let mut points: Vec<_> = lattice.map(in_scene).collect();
        self.geographic.all_to_map(&mut points);
        let center = from_degrees(points[points.len() / 2]);
        let mut bounds = Rect::bounding(points.into_iter().map(|point| wrapped_near(from_degrees(point), center)));
        for pole in [DVec2::new(0.0, 90.0), DVec2::new(0.0, -90.0)] {
            if in_grid.contains(self.grid.to_grid(self.geographic.to_scene(pole))) {
                let y = from_degrees(pole).y;
                bounds = bounds.union(Rect { min: DVec2::new(0.0, y), max: DVec2::new(1.0, y) });
            }
        }
        match bounds.size().x > NEARLY_WHOLE_WORLD {
            true => Rect { min: bounds.min.with_x(0.0), max: bounds.max.with_x(1.0) },
            false => bounds,
        }
    }
}
