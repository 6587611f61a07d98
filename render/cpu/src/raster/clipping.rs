//! Clips the few triangles that cross the near plane or reach far beyond a band, by Sutherland and Hodgman's method.

use escarp_plan::NEAR_M;
use glam::{DVec4, Vec4};

use super::BandArea;

/// The part of a triangle that is in front of the near plane and within a pixel of the band, as a fan of triangles.
pub fn clip_triangle(corners: [[f32; 4]; 3], band: BandArea) -> Vec<[[f32; 4]; 3]> {
    let [top, bottom, right] = [band.top, band.top + band.rows, band.width].map(|edge| edge as f64);
    // A point is inside a plane if its product with the vector is at least the number.
    let planes = [
        (DVec4::W, 1.001 * NEAR_M),
        (DVec4::new(0.0, 1.0, 0.0, 1.0 - top), 0.0),
        (DVec4::new(0.0, -1.0, 0.0, 1.0 + bottom), 0.0),
        (DVec4::new(1.0, 0.0, 0.0, 1.0), 0.0),
        (DVec4::new(-1.0, 0.0, 0.0, 1.0 + right), 0.0),
    ];
    let corners = corners.map(|corner| Vec4::from(corner).as_dvec4());
    if planes.iter().any(|&(normal, least)| corners.iter().all(|corner| corner.dot(normal) < least)) {
        return Vec::new();
    }
    let polygon = planes.into_iter().fold(corners.to_vec(), |polygon, (normal, least)| {
        let mut inside = Vec::with_capacity(polygon.len() + 1);
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let [before, after] = [from, to].map(|point| point.dot(normal) - least);
            inside.extend((before >= 0.0).then_some(from));
            inside.extend(((before >= 0.0) != (after >= 0.0)).then(|| from.lerp(to, before / (before - after))));
        }
        inside
    });
    let fan = polygon.windows(2).skip(1).map(|edge| [polygon[0], edge[0], edge[1]]);
    fan.map(|piece| piece.map(|corner| corner.as_vec4().to_array())).collect()
}
