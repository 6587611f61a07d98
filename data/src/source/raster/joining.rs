//! Setting sheets side by side on the lattices that they share.

use glam::{DAffine2, DVec2, UVec2};

use super::patch::Window;
use super::sheet::LONGEST_SIDE;
use crate::space::{Crs, Rect};

/// How far a sheet's corners may lie from a lattice's, in pixels.
const ALIGNED: f64 = 0.02;
/// A lattice is split until its sheets fill this much of it, so that the gaps cost little.
const LEAST_FILL: f64 = 1.0 / 8.0;

pub struct Outline {
    pub crs: Crs,
    pub is_geographic: bool,
    pub map_from_pixel: DAffine2,
    pub size: UVec2,
}

pub struct Joined {
    pub crs: Crs,
    pub map_from_pixel: DAffine2,
    pub size: UVec2,
    /// Each sheet's index and its place.
    pub windows: Vec<(usize, Window)>,
}

type Member = (usize, Rect);

/// The one with the most pixels comes first.
pub fn join(outlines: &[Outline]) -> Vec<Joined> {
    let mut lattices: Vec<(&Outline, Vec<Member>)> = Vec::new();
    for (index, outline) in outlines.iter().enumerate() {
        match lattices.iter_mut().find_map(|(first, members)| Some((first.place_of(outline)?, members))) {
            Some((place, members)) => members.push((index, place)),
            None => lattices.push((outline, vec![(index, Rect { min: DVec2::ZERO, max: outline.size.as_dvec2() })])),
        }
    }
    let mut joined = Vec::new();
    while let Some((first, mut members)) = lattices.pop() {
        let bounds = members.iter().map(|it| it.1).fold(Rect::EMPTY, Rect::union);
        let is_dense = members.iter().map(|it| it.1.area()).sum::<f64>() >= LEAST_FILL * bounds.area();
        if members.len() > 1 && (!is_dense || bounds.size().max_element() > f64::from(LONGEST_SIDE)) {
            let axis = bounds.size().max_position();
            members.sort_by(|a, b| a.1.min[axis].total_cmp(&b.1.min[axis]));
            let cut = members.partition_point(|it| it.1.min[axis] < bounds.center()[axis]).clamp(1, members.len() - 1);
            lattices.extend([(first, members.split_off(cut)), (first, members)]);
            continue;
        }
        members.sort_by_key(|it| it.0);
        let window =
            |place: Rect| Window { corner: (place.min - bounds.min).as_uvec2(), size: place.size().as_uvec2() };
        joined.push(Joined {
            crs: first.crs.clone(),
            map_from_pixel: first.map_from_pixel * DAffine2::from_translation(bounds.min),
            size: bounds.size().as_uvec2(),
            windows: members.into_iter().map(|(index, place)| (index, window(place))).collect(),
        });
    }
    joined.sort_by_key(|it| (std::cmp::Reverse(it.size.as_u64vec2().element_product()), it.windows[0].0));
    joined
}

impl Outline {
    /// Another's place in this one's pixels, if they share a lattice.
    fn place_of(&self, other: &Self) -> Option<Rect> {
        let mut map_from_other = other.map_from_pixel;
        if self.is_geographic {
            // Its neighbour may lie across the antimeridian.
            let east = &mut map_from_other.translation.x;
            *east -= ((*east - self.map_from_pixel.translation.x) / 360.0).round() * 360.0;
        }
        let from_other = self.map_from_pixel.inverse() * map_from_other;
        let (own, corner) = (Rect { min: DVec2::ZERO, max: other.size.as_dvec2() }, from_other.translation.round());
        let is_aligned =
            own.corners().iter().all(|&at| from_other.transform_point2(at).abs_diff_eq(corner + at, ALIGNED));
        (is_aligned && self.crs == other.crs).then(|| Rect { min: corner, max: corner + own.max })
    }
}
