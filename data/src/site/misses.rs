//! Saying how far from the ground a layer lies.

use geo::{Bearing, Distance, Haversine, Point};
use glam::DVec2;

use super::OpenLayer;
use crate::space::{Crs, Frame, MapCoords, Rect, Transform, WIDEST_SCENE_M};

const COMPASS: [&str; 8] = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

/// `in_map` is the layer's bounds in `crs`.
pub fn warn(open: &mut OpenLayer, frame: &Frame, ground: Rect, crs: &Crs, in_map: Rect) {
    let way = nearby(frame, ground, crs, in_map).or_else(|| round_the_earth(frame, crs, in_map.center()));
    let whereabouts =
        way.map_or(format!("at coordinates that {} does not have", crs.label()), |(distance_m, bearing)| {
            let distance = match distance_m {
                ..1000.0 => format!("{distance_m:.0} m"),
                ..100_000.0 => format!("{:.1} km", distance_m / 1000.0),
                _ => format!("{:.0} km", distance_m / 1000.0),
            };
            format!("{distance} to the {}", COMPASS[(bearing / 45.0).round().rem_euclid(8.0) as usize])
        });
    let key = open.layer.key();
    open.findings.warnings.push(format!(
        "it lies outside the ground, {whereabouts}, so nothing of it shows; if it should not, set {key}.crs"
    ));
}

/// The gap between their edges, and its bearing.
fn nearby(frame: &Frame, ground: Rect, crs: &Crs, in_map: Rect) -> Option<(f64, f64)> {
    let coords = MapCoords::new(frame, crs).ok()?;
    let bounds = Rect::around(in_map.ring(4).into_iter().map(|at| coords.to_scene(at)));
    let nearest = bounds.nearest(ground.center());
    let gap = nearest - ground.nearest(nearest);
    let is_measurable = gap.length() < WIDEST_SCENE_M / 4.0 || (frame.place.is_none() && gap.is_finite());
    is_measurable.then(|| (gap.length(), gap.x.atan2(gap.y).to_degrees() - frame.true_north))
}

fn round_the_earth(frame: &Frame, crs: &Crs, middle: DVec2) -> Option<(f64, f64)> {
    let there = Transform::new(crs, &Crs::parse("EPSG:4326").ok()?).ok()?.point(middle);
    let (here, there) = (Point::from(frame.place?), (there.y.abs() <= 90.0).then(|| Point::new(there.x, there.y))?);
    Some((Haversine.distance(here, there), Haversine.bearing(here, there)))
}
