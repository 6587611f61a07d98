//! The skyline of the ground that has been selected so far, and so what lies hidden behind it.
//!
//! Everything is projected onto an upright plane ahead of the eye, where straight lines stay straight. A ray
//! that passes under any line on the ground has already met the ground, unless it slipped in through a void.
//! Blocks come nearest first, so each is tested against nearer ground alone. Objects come later, and are
//! tested against the skyline as it stood at their distance.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec2};

use crate::viewpoint::{Extent, NEAR_M, Viewpoint};

/// The skyline is known along this many bearings, which span the piece.
const BEARINGS: usize = 256;
const RINGS: usize = 80;
const RINGS_PER_DOUBLING: f64 = 4.0;
const OPEN: Skyline = [f32::MIN; BEARINGS];

/// Rise over distance ahead.
type Skyline = [f32; BEARINGS];

pub struct Horizon {
    /// `None` if nothing counts as hidden.
    plane: Option<Plane>,
    skyline: Skyline,
    /// Past a void, a bearing's skyline rises no more.
    is_breached: [bool; BEARINGS],
    /// The skyline of the ground within each distance.
    rings: Vec<Skyline>,
}

#[derive(Clone, Copy)]
struct Plane {
    ahead: DVec2,
    /// Its product with a place, over the distance ahead, is the bearing.
    across: DVec2,
    /// The rise of the piece's top, and how far below the skyline a hidden thing must be.
    top: f64,
    margin: f64,
}

/// Where a box lies on the plane.
struct Outline {
    bearings: [f64; 2],
    distances: [f64; 2],
}

/// It allocates nothing until it is begun.
impl Default for Horizon {
    fn default() -> Self {
        Self { plane: None, skyline: OPEN, is_breached: [false; BEARINGS], rings: Vec::new() }
    }
}

impl Horizon {
    /// With an eye under the ground, or a view that reaches straight down or up, nothing is hidden.
    pub fn begin(&mut self, viewpoint: &Viewpoint, margin_px: f64, is_above_ground: bool) {
        let right = viewpoint.camera.right().truncate();
        let (ahead, rays) = (right.perp(), viewpoint.piece.rect().grown(2.0).corners().map(|it| viewpoint.ray(it)));
        let looks_out = rays.iter().all(|ray| ray.truncate().dot(ahead) > 0.1);
        let rays = rays.map(|ray| ray / ray.truncate().dot(ahead));
        let [left, far_right] = span(rays.map(|ray| ray.truncate().dot(right)));
        let across = (right - ahead * left) * ((BEARINGS - 1) as f64 / (far_right - left));
        let (top, margin) = (span(rays.map(|ray| ray.z))[1], margin_px / viewpoint.focal_px);
        self.plane = (looks_out && is_above_ground).then_some(Plane { ahead, across, top, margin });
        (self.skyline, self.is_breached) = (OPEN, [false; BEARINGS]);
        self.rings.clear();
        self.rings.resize(RINGS, OPEN);
    }

    /// Adds lines through relative points on the ground, all of which lie within `extent`.
    pub fn raise<const N: usize>(&mut self, extent: &Extent, lines: impl Iterator<Item = [DVec3; N]>) {
        let Some((plane, outline)) = self.plane.and_then(|it| Some((it, it.outline(extent)?))) else { return };
        for line in lines {
            let line = line.map(|point| plane.project(point));
            for &[a, b] in line.array_windows() {
                let (left, right) = if a.x < b.x { (a, b) } else { (b, a) };
                let rate = (right.y - left.y) / (right.x - left.x).max(1e-6);
                for bearing in between(left.x, right.x).filter(|&it| !self.is_breached[it]) {
                    let rise = left.y + (bearing as f32 - left.x) * rate;
                    if rise > self.skyline[bearing] {
                        // A notch between two bearings lowers both.
                        let beside = line.iter().filter(|point| (point.x - bearing as f32).abs() < 1.0);
                        self.skyline[bearing] = self.skyline[bearing].max(beside.fold(rise, |low, it| low.min(it.y)));
                    }
                }
            }
        }
        if let Some(ring) = self.rings.get_mut(ring_of(outline.distances[1]) + 1) {
            let [left, right] = outline.bearings.map(|it| it as f32);
            between(left, right).for_each(|bearing| ring[bearing] = ring[bearing].max(self.skyline[bearing]));
        }
    }

    /// Adds ground that is out of the picture, by the floor of its box. Where that is above the view, it hides all.
    pub fn raise_over(&mut self, extent: &Extent) {
        let [a, b, c, d] = extent.area().corners().map(|at| at.extend(extent.min.z));
        self.raise(extent, [[a, c], [b, d]].into_iter());
    }

    pub fn breach(&mut self, extent: &Extent) {
        let Some(plane) = self.plane else { return };
        self.is_breached[plane.outline(extent).map_or(0..BEARINGS, |it| it.about())].fill(true);
    }

    /// Whether a box is behind all that has been added, which must be nearer.
    pub fn hides_next(&self, extent: &Extent) -> bool {
        self.hides_behind(extent, |_| &self.skyline)
    }

    /// From here on, nothing raises it and no block is hidden.
    pub fn end(&mut self) {
        let mut nearer = OPEN;
        for ring in &mut self.rings {
            nearer.iter_mut().zip(&*ring).for_each(|(nearer, own)| *nearer = nearer.max(*own));
            *ring = nearer;
        }
        (self.skyline, self.is_breached) = (OPEN, [true; BEARINGS]);
    }

    /// Whether a box at any distance is hidden, once the selection has ended.
    pub fn hides(&self, extent: &Extent) -> bool {
        self.hides_behind(extent, |distance| &self.rings[ring_of(distance).min(RINGS - 1)])
    }

    fn hides_behind<'a>(&self, extent: &Extent, skyline_at: impl FnOnce(f64) -> &'a Skyline) -> bool {
        let Some((plane, outline)) = self.plane.and_then(|it| Some((it, it.outline(extent)?))) else { return false };
        let [near, far] = outline.distances;
        let top = (extent.max.z / near).max(extent.max.z / far).min(plane.top);
        let needed = (top + plane.margin * (1.0 + top * top)) as f32;
        let bearings = outline.about();
        !bearings.is_empty() && skyline_at(near)[bearings].iter().all(|&rise| rise > needed)
    }
}

impl Plane {
    /// The bearing and the rise.
    fn project(&self, point: DVec3) -> Vec2 {
        (DVec2::new(point.truncate().dot(self.across), point.z) / point.truncate().dot(self.ahead)).as_vec2()
    }

    /// `None` unless all of the box is ahead.
    fn outline(&self, extent: &Extent) -> Option<Outline> {
        let corners = extent.area().corners();
        let distances = Some(span(corners.map(|at| at.dot(self.ahead)))).filter(|[near, _]| *near > NEAR_M)?;
        Some(Outline { bearings: span(corners.map(|at| at.dot(self.across) / at.dot(self.ahead))), distances })
    }
}

impl Outline {
    /// The bearings that cross it, and one more on each side.
    fn about(&self) -> Range<usize> {
        between(self.bearings[0] as f32 - 1.0, self.bearings[1] as f32 + 1.0)
    }
}

fn between(left: f32, right: f32) -> Range<usize> {
    let after = |bearing: f32| ((bearing + 1.0) as usize).min(BEARINGS);
    after(left)..after(right)
}

fn ring_of(distance: f64) -> usize {
    (distance.log2() * RINGS_PER_DOUBLING) as usize
}

fn span(values: [f64; 4]) -> [f64; 2] {
    [values.into_iter().fold(f64::MAX, f64::min), values.into_iter().fold(f64::MIN, f64::max)]
}

#[cfg(test)]
mod tests {
    use escarp_data::scene::{Camera, View};
    use glam::UVec2;

    use super::*;

    #[test]
    fn a_slit_narrower_than_a_bearing_shows_what_is_behind_it() {
        let camera = Camera { eye: DVec3::ZERO, heading: 0.0, pitch: 0.0 };
        let (viewpoint, mut horizon) =
            (Viewpoint::new(camera, &View::default(), UVec2::splat(4000)), Horizon::default());
        horizon.begin(&viewpoint, 2.0, true);
        let wall = [(-90.0, 30.0), (10.0, 30.0), (10.01, 0.0), (10.02, 30.0), (90.0, 30.0)]
            .map(|(x, z)| DVec3::new(x, 100.0, z));
        horizon.raise(
            &Extent { min: DVec3::new(-90.0, 100.0, 0.0), max: DVec3::new(90.0, 100.0, 30.0) },
            [wall].into_iter(),
        );
        let post = |x: f64| Extent { min: DVec3::new(x - 0.1, 1000.0, 0.0), max: DVec3::new(x + 0.1, 1001.0, 50.0) };
        assert!(horizon.hides_next(&post(-100.0)) && !horizon.hides_next(&post(100.1)));
    }
}
