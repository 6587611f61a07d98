//! Horizon occlusion culling: tracks the skyline of the terrain selected so far, and tests boxes against it.
//!
//! Points are projected onto a vertical plane ahead of the eye, where straight lines stay straight. On that plane, x
//! is a *bearing* (a column of the skyline), and y is a *slope* (height over distance ahead). A ray that passes under
//! any line on the terrain has already hit the terrain, unless it went below the surface through a void.
//!
//! Blocks are added nearest first, so each block is tested only against nearer terrain. Objects are tested
//! afterwards, against the skyline of the terrain that is nearer than they are.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec2};

use crate::viewpoint::{NEAR_M, RelativeAabb, Viewpoint};

/// The number of columns in the skyline. They span the width of the drawn region.
const BEARINGS: usize = 256;
/// The number of distance rings, each of which stores a skyline. Their radii grow geometrically from one metre.
const RINGS: usize = 80;
const RINGS_PER_DOUBLING: f64 = 4.0;
/// A skyline that hides nothing.
const EMPTY_SKYLINE: Skyline = [f32::MIN; BEARINGS];

/// For each bearing, the greatest slope from the eye to the terrain.
type Skyline = [f32; BEARINGS];

pub struct Horizon {
    /// `None` if occlusion culling is disabled for this view.
    plane: Option<HorizonPlane>,
    skyline: Skyline,
    /// Whether each bearing has crossed a void. The skyline of such a bearing is not raised again.
    has_void: [bool; BEARINGS],
    /// For each ring, the skyline of the terrain inside its radius. Complete only after [`Self::finish`].
    rings: Vec<Skyline>,
    /// Scratch space: for each bearing from -1, the slope of a polyline's lowest point within one bearing of it.
    lowest_nearby: [f32; BEARINGS + 2],
    /// Scratch space: for each bearing, the number of a polyline's points that are left of it, or zero if that number
    /// is the same as at the previous bearing.
    passed_points: [u8; BEARINGS + 1],
}

/// The vertical plane that points are projected onto.
#[derive(Clone, Copy)]
struct HorizonPlane {
    /// The camera's horizontal forward direction, as a unit vector.
    ahead: DVec2,
    /// A point's bearing is its dot product with this vector, divided by its distance ahead.
    across: DVec2,
    /// The slope of the top of the drawn region.
    top_slope: f64,
    /// How far below the skyline a box must be to count as hidden, in radians.
    margin: f64,
}

/// The range of bearings and the range of distances ahead that a box covers, each as a minimum and a maximum.
struct HorizonFootprint {
    bearings: [f64; 2],
    distances: [f64; 2],
}

/// The default horizon allocates nothing, so `std::mem::take` is cheap. [`Horizon::begin`] allocates the rings.
impl Default for Horizon {
    fn default() -> Self {
        Self {
            plane: None,
            skyline: EMPTY_SKYLINE,
            has_void: [false; BEARINGS],
            rings: Vec::new(),
            lowest_nearby: [0.0; BEARINGS + 2],
            passed_points: [0; BEARINGS + 1],
        }
    }
}

impl Horizon {
    /// Clears the horizon for a new view. Culling is disabled if the eye is under the terrain, or if the view is
    /// orthographic or includes nearly vertical rays.
    pub fn begin(&mut self, viewpoint: &Viewpoint, margin_px: f64, is_above_terrain: bool) {
        // The skyline's columns are vertical in the scene, so they follow the camera's axes without its roll.
        let right = viewpoint.camera.right().truncate();
        let ahead = right.perp();
        let corner_rays = viewpoint.piece.rect().grown(2.0).corners().map(|corner| viewpoint.ray(corner));
        let all_rays_point_ahead = corner_rays.iter().all(|ray| ray.truncate().dot(ahead) > 0.1);
        let corners_on_plane = corner_rays.map(|ray| ray / ray.truncate().dot(ahead));
        let [left_edge, right_edge] = min_max(corners_on_plane.map(|corner| corner.truncate().dot(right)));
        let across = (right - ahead * left_edge) * ((BEARINGS - 1) as f64 / (right_edge - left_edge));
        let [_, top_slope] = min_max(corners_on_plane.map(|corner| corner.z));
        let margin = margin_px / viewpoint.focal_px;
        let is_enabled = all_rays_point_ahead && is_above_terrain && !viewpoint.is_orthographic();
        self.plane = is_enabled.then_some(HorizonPlane { ahead, across, top_slope, margin });
        self.skyline = EMPTY_SKYLINE;
        self.has_void = [false; BEARINGS];
        self.rings.clear();
        self.rings.resize(RINGS, EMPTY_SKYLINE);
    }

    /// Raises the skyline by polylines on the terrain. Their points are in relative coordinates, inside `aabb`.
    /// Each polyline is straight on the map, so it crosses a bearing only once.
    pub fn raise<const N: usize>(&mut self, aabb: &RelativeAabb, polylines: impl IntoIterator<Item = [DVec3; N]>) {
        let Some(plane) = self.plane else { return };
        let Some(footprint) = plane.footprint(aabb) else { return };
        for polyline in polylines {
            let mut projected = polyline.map(|point| plane.project(point));
            if projected[0].x > projected[N - 1].x {
                projected.reverse();
            }
            self.raise_by_profile(&projected);
        }
        if let Some(ring) = self.rings.get_mut(ring_of(footprint.distances[1]) + 1) {
            let [left, right] = footprint.bearings.map(|bearing| bearing as f32);
            bearings_between(left, right).for_each(|bearing| ring[bearing] = ring[bearing].max(self.skyline[bearing]));
        }
    }

    /// Raises the skyline by a projected polyline that runs from left to right.
    fn raise_by_profile<const N: usize>(&mut self, points: &[Vec2; N]) {
        let bearings = bearings_between(points[0].x, points[N - 1].x);
        let Self { lowest_nearby: lowest, passed_points: passed, .. } = self;
        lowest[bearings.start..bearings.end + 2].fill(f32::MAX);
        passed[bearings.clone()].fill(0);
        for (count, point) in (1..).zip(points) {
            let after = bearing_after(point.x);
            passed[after] = count;
            // A notch between two bearings must lower both, or the view through it would be culled.
            if point.x > -1.0 && point.x < BEARINGS as f32 {
                lowest[after] = lowest[after].min(point.y);
                lowest[after + 1] = lowest[after + 1].min(point.y);
            }
        }
        let mut next = 1;
        for bearing in bearings {
            next = next.max(usize::from(passed[bearing])).min(N - 1);
            let [left, right] = [points[next - 1], points[next]];
            let fraction = (f32::from(bearing as u16) - left.x) / (right.x - left.x).max(1e-6);
            let slope = (left.y + fraction * (right.y - left.y)).min(lowest[bearing + 1]);
            if !self.has_void[bearing] {
                self.skyline[bearing] = self.skyline[bearing].max(slope);
            }
        }
    }

    /// Raises the skyline by the two diagonals of the bottom of a box. This is used for terrain outside the frustum:
    /// terrain that is above the top of the view hides everything behind it.
    pub fn raise_by_box(&mut self, aabb: &RelativeAabb) {
        let corners = aabb.area().corners().map(|corner| corner.extend(aabb.min.z));
        let diagonals = [[corners[0], corners[2]], [corners[1], corners[3]]];
        self.raise(aabb, diagonals);
    }

    /// Stops the skyline from rising along the bearings of a box that contains a void.
    pub fn add_void(&mut self, aabb: &RelativeAabb) {
        let Some(plane) = self.plane else { return };
        let bearings = plane.footprint(aabb).map_or(0..BEARINGS, |footprint| footprint.padded_bearings());
        self.has_void[bearings].fill(true);
    }

    /// During the traversal: whether the terrain added so far hides a box. All of that terrain must be nearer.
    pub fn occludes_next_block(&self, aabb: &RelativeAabb) -> bool {
        self.is_below_skyline(aabb, |_| &self.skyline)
    }

    /// Ends the traversal, and merges each ring's skyline into the farther rings. Afterwards the skyline cannot be
    /// raised, and [`Self::occludes_next_block`] returns false.
    pub fn finish(&mut self) {
        let mut nearer = EMPTY_SKYLINE;
        for ring in &mut self.rings {
            nearer.iter_mut().zip(&*ring).for_each(|(nearer, own)| *nearer = nearer.max(*own));
            *ring = nearer;
        }
        self.skyline = EMPTY_SKYLINE;
        self.has_void = [true; BEARINGS];
    }

    /// After [`Self::finish`]: whether the terrain hides a box, which may be at any distance.
    pub fn occludes(&self, aabb: &RelativeAabb) -> bool {
        self.is_below_skyline(aabb, |distance| &self.rings[ring_of(distance).min(RINGS - 1)])
    }

    /// Whether a box is entirely below the skyline that `skyline_at` returns for the box's nearest distance.
    fn is_below_skyline<'a>(&self, aabb: &RelativeAabb, skyline_at: impl FnOnce(f64) -> &'a Skyline) -> bool {
        let Some(plane) = self.plane else { return false };
        let Some(footprint) = plane.footprint(aabb) else { return false };
        let [near, far] = footprint.distances;
        let top_slope = (aabb.max.z / near).max(aabb.max.z / far).min(plane.top_slope);
        // The margin is an angle. The derivative of the tangent converts it to a slope.
        let required_slope = (top_slope + plane.margin * (1.0 + top_slope * top_slope)) as f32;
        let bearings = footprint.padded_bearings();
        !bearings.is_empty() && skyline_at(near)[bearings].iter().all(|&slope| slope > required_slope)
    }
}

impl HorizonPlane {
    /// The bearing (x) and the slope (y) of a point in relative coordinates.
    fn project(&self, point: DVec3) -> Vec2 {
        (DVec2::new(point.truncate().dot(self.across), point.z) / point.truncate().dot(self.ahead)).as_vec2()
    }

    /// The bearings and distances that a box covers. `None` unless the whole box is ahead of the eye.
    fn footprint(&self, aabb: &RelativeAabb) -> Option<HorizonFootprint> {
        let corners = aabb.area().corners();
        let distances =
            Some(min_max(corners.map(|corner| corner.dot(self.ahead)))).filter(|[near, _]| *near > NEAR_M)?;
        let bearings = min_max(corners.map(|corner| corner.dot(self.across) / corner.dot(self.ahead)));
        Some(HorizonFootprint { bearings, distances })
    }
}

impl HorizonFootprint {
    /// The bearings that cross the box, and one more on each side.
    fn padded_bearings(&self) -> Range<usize> {
        bearings_between(self.bearings[0] as f32 - 1.0, self.bearings[1] as f32 + 1.0)
    }
}

/// The whole-number bearings that are greater than `left` and at most `right`, clamped to the skyline.
fn bearings_between(left: f32, right: f32) -> Range<usize> {
    bearing_after(left)..bearing_after(right)
}

/// The least whole-number bearing that is greater than `bearing`, clamped to the skyline and its end.
fn bearing_after(bearing: f32) -> usize {
    ((bearing + 1.0) as i32).clamp(0, BEARINGS as i32) as usize
}

fn ring_of(distance: f64) -> usize {
    (distance.log2() * RINGS_PER_DOUBLING) as usize
}

fn min_max(values: [f64; 4]) -> [f64; 2] {
    [values.into_iter().fold(f64::MAX, f64::min), values.into_iter().fold(f64::MIN, f64::max)]
}

#[cfg(test)]
mod tests {
    use escarp_scene::{CameraPose, ViewState};
    use glam::UVec2;

    use super::*;

    #[test]
    fn a_box_behind_a_slit_narrower_than_one_bearing_is_not_culled() {
        let viewpoint = Viewpoint::from_pose(CameraPose::default(), &ViewState::default(), UVec2::splat(4000));
        let mut horizon = Horizon::default();
        horizon.begin(&viewpoint, 2.0, true);
        let wall = [(-90.0, 30.0), (10.0, 30.0), (10.01, 0.0), (10.02, 30.0), (90.0, 30.0)]
            .map(|(x, z)| DVec3::new(x, 100.0, z));
        let wall_aabb = RelativeAabb { min: DVec3::new(-90.0, 100.0, 0.0), max: DVec3::new(90.0, 100.0, 30.0) };
        horizon.raise(&wall_aabb, [wall]);
        let post =
            |x: f64| RelativeAabb { min: DVec3::new(x - 0.1, 1000.0, 0.0), max: DVec3::new(x + 0.1, 1001.0, 50.0) };
        assert!(horizon.occludes_next_block(&post(-100.0)) && !horizon.occludes_next_block(&post(100.1)));
    }
}
