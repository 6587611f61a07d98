//! Cuts a footprint with very many vertices into parts, so that each tile holds only the parts in its own area.

use escarp_core::Rect;
use geo::{BooleanOps, LineString, Polygon};
use glam::DVec2;

use super::generalization::{simplify_ring, vertex_count};
use super::primitives::Rings;

/// A footprint with more vertices than this is cut into parts.
pub const MAX_WHOLE_VERTICES: usize = 4096;
/// A part is halved until it has no more vertices than this.
const MAX_PART_VERTICES: usize = 1024;
/// Details with less area than a square of this size are removed, and no shorter side of a part is halved.
const TOLERANCE_M: f64 = 0.005;
/// A cut adds vertices where it crosses the rings. It is not made if it would multiply them by more than this.
const MAX_VERTEX_GROWTH: f64 = 1.1;

/// The polygons of each part. Together they cover the footprint, and they do not overlap.
pub fn cut_into_parts(rings: Rings) -> Vec<Vec<Rings>> {
    let rings: Rings = rings.into_iter().map(|ring| simplify_ring(&ring, TOLERANCE_M * TOLERANCE_M)).collect();
    let Some(halves) = halve(&rings) else { return vec![vec![rings]] };
    let mut pending = Vec::from(halves);
    let mut parts = Vec::new();
    while let Some(clipped) = pending.pop() {
        match halve(&clipped) {
            Some(halves) => pending.extend(halves),
            None => parts.extend(Some(valid_polygons(&clipped)).filter(|polygons| !polygons.is_empty())),
        }
    }
    parts
}

/// Clips the rings to each half of their bounds. `None` if they have few vertices, or if a cut would add too many.
fn halve(rings: &Rings) -> Option<[Rings; 2]> {
    let count = Some(vertex_count(rings)).filter(|&count| count > MAX_PART_VERTICES)?;
    let bounds = Rect::bounding(rings.iter().flatten().copied());
    let cut_across = |axis: usize| {
        let mut halves = [bounds; 2];
        halves[0].max[axis] = bounds.center()[axis];
        halves[1].min[axis] = bounds.center()[axis];
        halves.map(|half| rings.iter().map(|ring| half.clip_ring(ring)).filter(|ring| ring.len() > 2).collect())
    };
    let adds_few_vertices =
        |halves: &[Rings; 2]| halves.iter().map(vertex_count).sum::<usize>() as f64 <= MAX_VERTEX_GROWTH * count as f64;
    let longer_axis = bounds.size().max_position();
    let axes = [longer_axis, 1 - longer_axis].into_iter().filter(|&axis| bounds.size()[axis] > TOLERANCE_M);
    axes.map(cut_across).find(adds_few_vertices)
}

/// The area inside clipped rings, by the even-odd rule. Clipping joins the pieces of a ring by edges along the cut,
/// which would become walls outside the footprint. This removes them.
fn valid_polygons(rings: &Rings) -> Vec<Rings> {
    let line_string = |ring: &[DVec2]| ring.iter().map(DVec2::to_array).collect::<LineString>();
    let Some((exterior, holes)) = rings.split_first() else { return Vec::new() };
    let polygon = Polygon::new(line_string(exterior), holes.iter().map(|hole| line_string(hole)).collect());
    let surroundings = Rect::bounding(rings.iter().flatten().copied()).grown(1.0);
    let to_ring = |line: &LineString| line.coords().map(|point| DVec2::new(point.x, point.y)).collect();
    let to_rings = |part: Polygon| [part.exterior()].into_iter().chain(part.interiors()).map(to_ring).collect();
    polygon
        .intersection(&Polygon::new(line_string(&surroundings.corners()), Vec::new()))
        .into_iter()
        .map(to_rings)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::vector::generalization::ring_area_m2;

    /// A closed ring around a point in UTM coordinates, whose radius varies by 3 m in 300 waves.
    fn wavy_ring(radius_m: f64, vertex_count: u32) -> Vec<DVec2> {
        let point = |index: u32| {
            let angle = TAU * f64::from(index % vertex_count) / f64::from(vertex_count);
            DVec2::new(5e5, 5e6) + DVec2::from_angle(angle) * (radius_m + 3.0 * (300.0 * angle).sin())
        };
        (0..=vertex_count).map(point).collect()
    }

    fn area_m2(rings: &Rings) -> f64 {
        ring_area_m2(&rings[0]) - rings[1..].iter().map(|hole| ring_area_m2(hole)).sum::<f64>()
    }

    #[test]
    fn the_parts_of_a_footprint_with_a_courtyard_are_small_and_have_its_area() {
        let footprint = vec![wavy_ring(500.0, 20_000), wavy_ring(400.0, 10_000)];
        let parts = cut_into_parts(footprint.clone()).concat();
        assert!(parts.len() > 10 && parts.iter().all(|part| vertex_count(part) <= MAX_PART_VERTICES + 2));
        assert!((parts.iter().map(area_m2).sum::<f64>() / area_m2(&footprint) - 1.0).abs() < 1e-4);
        let radii_m = parts.iter().flatten().flatten().map(|point| point.distance(DVec2::new(5e5, 5e6)));
        assert!(radii_m.into_iter().all(|radius_m| (396.9..503.1).contains(&radius_m)));
    }

    #[test]
    fn a_smooth_footprint_loses_the_vertices_that_add_no_shape() {
        let square = Rect { min: DVec2::ZERO, max: DVec2::splat(100.0) }.ring(25_000);
        let parts = cut_into_parts(vec![square]).concat();
        assert!(parts.len() == 1 && vertex_count(&parts[0]) == 5 && (area_m2(&parts[0]) - 1e4).abs() < 0.01);
    }
}
