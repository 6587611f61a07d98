//! Films that are laid out from something else: a line, a point, the bookmarks or one view.

use glam::{DVec2, DVec3};

use super::curve::smoothed;
use crate::scene::{Bookmark, Camera, Film, Keyframe, Scene};
use crate::site::Site;
use crate::{Error, Result};

const KEYFRAMES_PER_SEC: f64 = 4.0;
const SECS_PER_BOOKMARK: f64 = 5.0;

/// The line of the item of this name, or the longest of the layer, in scene coordinates.
pub fn line_named(name: &str, scene: &Scene, site: &Site) -> Result<Vec<DVec2>> {
    let item = scene.items.iter().find(|item| item.name == name && item.points.len() > 1).map(|item| item.path());
    let layer = scene.layers.iter().find(|layer| layer.name == name).and_then(|layer| site.vector_layer(layer.id));
    let longest = layer.filter(|_| item.is_none()).map(|layer| layer.vectors.longest_path()).transpose()?.flatten();
    item.or(longest).ok_or_else(|| {
        let layers = scene.layers.iter().filter(|it| site.vector_layer(it.id).is_some()).map(|it| it.name.as_str());
        let items = scene.items.iter().filter(|item| item.points.len() > 1).map(|item| item.name.as_str());
        let names = layers.chain(items).collect::<Vec<_>>().join(", ");
        Error::Analysis(format!("no layer or item called {name} shows a line; there are: {names}"))
    })
}

/// At a steady pace and `height_m` above the ground, looking at the line ahead. Bends that are smaller than the
/// height are cut. With no time given, the pace is half of the height each second, or a jog.
pub fn follow(line: &[DVec2], site: &Site, height_m: f64, secs: Option<f64>, fov: f64) -> Result<Film> {
    let legs: Vec<_> = line.windows(2).filter_map(|ends| site.extent().clip([ends[0], ends[1]])).collect();
    let length_m: f64 = legs.iter().map(|[from, to]| from.distance(*to)).sum();
    let secs = secs.unwrap_or((length_m / (height_m / 2.0).max(3.0)).clamp(4.0, *Film::SECS.end()));
    let count = ((secs * KEYFRAMES_PER_SEC) as usize).clamp(16, Film::MOST_KEYFRAMES - 1);
    let places = evenly(&legs, length_m / count as f64, count);
    let heights = places.iter().map(|&at| site.probe(at)).collect::<Result<Vec<_>>>()?;
    let nowhere = || Error::Analysis("the line does not run over the ground".into());
    let mut known_m = heights.iter().flatten().copied().next().filter(|_| length_m > 0.0).ok_or_else(nowhere)?;
    // Over a void the last height holds.
    let mut seat = |(at, height): (&DVec2, &Option<f64>)| {
        known_m = height.unwrap_or(known_m);
        at.extend(known_m)
    };
    let steps = |reach_m: f64| ((reach_m * count as f64 / length_m) as usize).min(count / 4);
    let points = places.iter().zip(&heights).map(&mut seat).collect::<Vec<_>>();
    let (reach, ahead) = (steps(height_m), steps(3.0 * height_m).max(KEYFRAMES_PER_SEC as usize));
    // Mirrored about its ends, the line keeps its pace there, and gives the last frames something to look at.
    let (margin, first, last) = (reach + ahead, points[0], points[count]);
    let before = points[1..=margin].iter().rev().map(|at| 2.0 * first - at);
    let after = points[count - margin..count].iter().rev().map(|at| 2.0 * last - at);
    let points = smoothed(&before.chain(points.iter().copied()).chain(after).collect::<Vec<_>>(), reach);
    let outlooks: Vec<_> = (margin..=margin + count).map(|index| points[index + ahead] - points[index]).collect();
    let keyframe = |(index, outlook): (usize, DVec3)| {
        let eye = points[margin + index] + DVec3::Z * height_m;
        let level = outlook.truncate().normalize_or_zero() * (outlook.truncate().length()).max(3.0 * height_m);
        let camera = Camera { eye, heading: 0.0, pitch: 0.0 }.facing(level.extend(outlook.z / 2.0 - 0.8 * height_m));
        Keyframe { secs: secs * (index as f64 / count as f64), fov, camera, sun: None }
    };
    let keyframes = smoothed(&smoothed(&outlooks, 2), 2).into_iter().enumerate().map(keyframe).collect();
    Ok(Film { keyframes, clearance_m: height_m / 2.0, eases: false, moves_sun: false })
}

/// The start of some legs, and so many places after it that lie `step_m` apart along them.
fn evenly(legs: &[[DVec2; 2]], step_m: f64, count: usize) -> Vec<DVec2> {
    let (mut places, mut start_m) = (Vec::new(), 0.0);
    for &[from, to] in legs {
        while places.len() < count && places.len() as f64 * step_m <= start_m + from.distance(to) {
            places.push(from.move_towards(to, places.len() as f64 * step_m - start_m));
        }
        start_m += from.distance(to);
    }
    places.into_iter().chain(legs.last().map(|[_, end]| *end)).collect()
}

/// Once round a point from where the camera is, so that the point stays where it is in the picture.
pub fn orbit(from: Camera, about: DVec2, secs: f64, fov: f64) -> Film {
    const PARTS: u32 = 36;
    let keyframe = |part: u32| {
        let share = f64::from(part) / f64::from(PARTS);
        let at = about + DVec2::from_angle(-share * std::f64::consts::TAU).rotate(from.eye.truncate() - about);
        let camera = Camera { eye: at.extend(from.eye.z), heading: (from.heading + 360.0 * share) % 360.0, ..from };
        Keyframe { secs: secs * share, fov, camera, sun: None }
    };
    Film { keyframes: (0..=PARTS).map(keyframe).collect(), eases: false, ..Film::default() }
}

/// Through the bookmarks that are not top-down.
pub fn tour(bookmarks: &[Bookmark]) -> Film {
    let keyframe = |(index, it): (u32, &Bookmark)| Keyframe {
        secs: f64::from(index) * SECS_PER_BOOKMARK,
        fov: it.fov,
        camera: it.camera,
        sun: None,
    };
    Film {
        keyframes: (0..).zip(bookmarks.iter().filter(|it| !it.orthographic)).map(keyframe).collect(),
        ..Film::default()
    }
}

/// One view, for a film in which only the sun moves.
pub fn hold(camera: Camera, secs: f64, fov: f64) -> Film {
    Film { keyframes: [0.0, secs].map(|secs| Keyframe { secs, fov, camera, sun: None }).into(), ..Film::default() }
}
