//! Finds the building or the model at which an observer or a target stands, so that it can be left out of the surface.
//!
//! One model may be a single wind turbine or a whole estate. Of an estate, only the building at the point is left out.

use escarp_core::Rect;
use escarp_tiles::Aabb;
use geo::{ConvexHull, Distance, Euclidean, LineString, Point};
use glam::{DVec2, DVec3};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::buildings::{Face, MIN_OBJECT_HEIGHT_M, face_height_at};

/// A point this close to an object stands at it, as does a point that was clicked on a wall.
pub const TOLERANCE_M: f64 = 0.25;
/// Faces are connected if they have corners that round to the same multiple of this length.
const WELD_DISTANCE_M: f64 = 0.001;
/// The silhouette of an open structure fills less than this fraction of the side of its box.
const MAX_OPEN_FRACTION: f64 = 0.15;

/// The box around those `faces` of one feature or one copy of a model that stand at `point`. `None` if none do.
pub fn bounds_at(point: DVec2, faces: &[Face], ground_m: impl Fn(DVec2) -> f64) -> Option<Aabb> {
    let bounds = Aabb::around(faces.iter().flatten().copied());
    if !plan_of(bounds).grown(TOLERANCE_M).contains(point) {
        return None;
    }
    // The middle of a turbine or of a lattice mast may be under none of its faces.
    if bounds.size().z > bounds.size().truncate().max_element() {
        let corners: LineString = faces.iter().flatten().map(|corner| (corner.truncate() - point).to_array()).collect();
        return (Euclidean.distance(&corners.convex_hull(), &Point::new(0.0, 0.0)) <= TOLERANCE_M).then_some(bounds);
    }
    let lowest_roof_m = ground_m(point) + MIN_OBJECT_HEIGHT_M;
    let probes = [DVec2::ZERO, DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y].map(|offset| point + offset * TOLERANCE_M);
    let is_overhead = |face: &Face| probes.iter().any(|&probe| face_height_at(*face, probe) >= Some(lowest_roof_m));
    let overhead: Vec<_> = faces.iter().positions(is_overhead).collect();
    if overhead.is_empty() {
        return None;
    }
    let part_of_face = connected_parts(faces);
    let mut parts: FxHashMap<usize, Aabb> = FxHashMap::default();
    for (face, &part) in faces.iter().zip(&part_of_face) {
        let face_bounds = Aabb::around(*face);
        parts.entry(part).and_modify(|bounds| *bounds = union(*bounds, face_bounds)).or_insert(face_bounds);
    }
    let mut own = overhead.iter().filter_map(|&face| parts.remove(&part_of_face[face])).reduce(union)?;
    // A part that touches the object and does not reach the ground, such as a blade or a chimney, belongs to it.
    let is_raised = |part: Aabb| part.min.z >= ground_m(part.center().truncate()) + MIN_OBJECT_HEIGHT_M;
    while let Some(attached) = {
        let touching = parts.extract_if(|_, part| touches(*part, own)).map(|(_, part)| part);
        touching.filter(|&part| is_raised(part)).reduce(union)
    } {
        own = union(own, attached);
    }
    Some(own)
}

/// Whether the faces are an open structure, such as a wind turbine or a pylon, which hides little of its `bounds`.
pub fn is_open(faces: impl Iterator<Item = Face>, bounds: Aabb) -> bool {
    // By Cauchy's formula, the mean silhouette of a convex body is a quarter of its surface.
    let silhouette_m2 = faces.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum::<f64>() / 4.0;
    silhouette_m2 < MAX_OPEN_FRACTION * bounds.size().z * bounds.size().truncate().max_element()
}

/// A box as it is seen from above.
pub fn plan_of(bounds: Aabb) -> Rect {
    Rect { min: bounds.min.truncate(), max: bounds.max.truncate() }
}

fn union(a: Aabb, b: Aabb) -> Aabb {
    Aabb { min: a.min.min(b.min), max: a.max.max(b.max) }
}

fn touches(a: Aabb, b: Aabb) -> bool {
    (a.min - b.max).max(b.min - a.max).max_element() <= TOLERANCE_M
}

/// For each face, a number that it shares with the faces that are connected to it. This is a union-find.
fn connected_parts(faces: &[Face]) -> Vec<usize> {
    fn root(parents: &mut [usize], mut index: usize) -> usize {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    }
    let weld_key = |corner: &DVec3| (corner / WELD_DISTANCE_M).round().as_i64vec3();
    let mut parents: Vec<_> = (0..faces.len()).collect();
    let mut first_face_at = FxHashMap::default();
    for (index, face) in faces.iter().enumerate() {
        for corner in face {
            let neighbour = *first_face_at.entry(weld_key(corner)).or_insert(index);
            let own_root = root(&mut parents, index);
            parents[own_root] = root(&mut parents, neighbour);
        }
    }
    (0..faces.len()).map(|index| root(&mut parents, index)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cuboid(min: [f64; 3], max: [f64; 3]) -> Vec<Face> {
        let corners = Aabb { min: min.into(), max: max.into() }.corners();
        let sides = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
        let triangles = sides.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        triangles.map(|triangle| triangle.map(|corner| corners[corner])).collect()
    }

    #[test]
    fn of_an_estate_only_the_house_at_the_point_and_its_chimney_are_found() {
        let paving = cuboid([-50.0, -50.0, 0.0], [50.0, 50.0, 0.2]);
        let house = cuboid([0.0, 0.0, 0.0], [10.0, 10.0, 6.0]);
        let chimney = cuboid([8.0, 8.0, 6.0], [9.0, 9.0, 8.0]);
        let neighbour = cuboid([10.1, 0.0, 0.0], [20.0, 10.0, 6.0]);
        let estate = [paving, house, chimney, neighbour].concat();
        let found = |x, y| bounds_at(DVec2::new(x, y), &estate, |_| 0.0);
        let own = Some(Aabb { min: DVec3::ZERO, max: DVec3::new(10.0, 10.0, 8.0) });
        assert_eq!([found(3.0, 3.0), found(-0.1, 3.0), found(-1.0, 3.0)], [own, own, None]);
    }

    #[test]
    fn a_mast_is_found_between_its_legs_and_not_beside_them() {
        let leg = |[x, y]: [f64; 2]| cuboid([x, y, 0.0], [x + 0.2, y + 0.2, 40.0]);
        let mast = [[0.0, 0.0], [8.0, 0.0], [0.0, 8.0]].map(leg).concat();
        assert!(bounds_at(DVec2::splat(3.0), &mast, |_| 0.0).is_some());
        assert_eq!(bounds_at(DVec2::splat(7.0), &mast, |_| 0.0), None);
    }
}
