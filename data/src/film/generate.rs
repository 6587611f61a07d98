//! Generates a film's keyframes: along a line, around a point, through the bookmarks, or at one fixed view.

use glam::{DVec2, DVec3};

use super::spline::moving_average;
use crate::scene::{Bookmark, Camera, Film, Keyframe, Scene};
use crate::site::Site;
use crate::{Error, Result};

const KEYFRAMES_PER_SEC: f64 = 4.0;
const SECS_PER_BOOKMARK: f64 = 5.0;

/// Finds a line by name, in scene coordinates: the path of the item with that name, or else the longest line of the
/// layer with that name.
pub fn find_line(name: &str, scene: &Scene, site: &Site) -> Result<Vec<DVec2>> {
    let item_line = scene.items.iter().find(|item| item.name == name && item.points.len() > 1).map(|item| item.path());
    let layer = scene.layers.iter().find(|layer| layer.name == name).and_then(|layer| site.vector_layer(layer.id));
    let layer_line =
        layer.filter(|_| item_line.is_none()).map(|layer| layer.vectors.longest_path()).transpose()?.flatten();
    item_line.or(layer_line).ok_or_else(|| {
        let layers =
            scene.layers.iter().filter(|layer| site.vector_layer(layer.id).is_some()).map(|layer| layer.name.as_str());
        let items = scene.items.iter().filter(|item| item.points.len() > 1).map(|item| item.name.as_str());
        let names = layers.chain(items).collect::<Vec<_>>().join(", ");
        Error::Analysis(format!("no layer or item called {name} shows a line; there are: {names}"))
    })
}

/// A film that follows `line` at a constant speed, `height_m` above the terrain, and looks ahead along the line.
/// Bends smaller than the height are smoothed away. If `secs` is `None`, the speed is half the height per second, and
/// at least 3 m/s.
pub fn follow_line(line: &[DVec2], site: &Site, height_m: f64, secs: Option<f64>, fov: f64) -> Result<Film> {
    let segments: Vec<_> = line.windows(2).filter_map(|ends| site.extent().clip([ends[0], ends[1]])).collect();
    let length_m: f64 = segments.iter().map(|[from, to]| from.distance(*to)).sum();
    let default_speed = (height_m / 2.0).max(3.0);
    let secs = secs.unwrap_or((length_m / default_speed).clamp(4.0, *Film::SECS.end()));
    let step_count = ((secs * KEYFRAMES_PER_SEC) as usize).clamp(16, Film::MOST_KEYFRAMES - 1);
    let positions = resample_evenly(&segments, length_m / step_count as f64, step_count);
    let heights = positions.iter().map(|&position| site.probe(position)).collect::<Result<Vec<_>>>()?;
    let off_terrain = || Error::Analysis("the line does not run over the ground".into());
    let mut terrain_m = heights.iter().flatten().copied().next().filter(|_| length_m > 0.0).ok_or_else(off_terrain)?;
    // Over a void, the last valid height is used.
    let mut drape = |(position, height): (&DVec2, &Option<f64>)| {
        terrain_m = height.unwrap_or(terrain_m);
        position.extend(terrain_m)
    };
    let points = positions.iter().zip(&heights).map(&mut drape).collect::<Vec<_>>();
    let steps_in = |distance_m: f64| ((distance_m * step_count as f64 / length_m) as usize).min(step_count / 4);
    let smoothing_steps = steps_in(height_m);
    let look_ahead_steps = steps_in(3.0 * height_m).max(KEYFRAMES_PER_SEC as usize);
    // Extend the line by reflecting it through each end point. Smoothing then does not slow the camera at the ends, and
    // the last keyframes have a point ahead to look at.
    let margin = smoothing_steps + look_ahead_steps;
    let first = points[0];
    let last = points[step_count];
    let before = points[1..=margin].iter().rev().map(|point| 2.0 * first - point);
    let after = points[step_count - margin..step_count].iter().rev().map(|point| 2.0 * last - point);
    let extended: Vec<_> = before.chain(points.iter().copied()).chain(after).collect();
    let points = moving_average(&extended, smoothing_steps);
    let look_aheads: Vec<_> =
        (margin..=margin + step_count).map(|index| points[index + look_ahead_steps] - points[index]).collect();
    let keyframe = |(index, look_ahead): (usize, DVec3)| {
        let eye = points[margin + index] + DVec3::Z * height_m;
        let horizontal = look_ahead.truncate().normalize_or_zero() * look_ahead.truncate().length().max(3.0 * height_m);
        let direction = horizontal.extend(look_ahead.z / 2.0 - 0.8 * height_m);
        let camera = Camera { eye, heading: 0.0, pitch: 0.0 }.facing(direction);
        Keyframe { secs: secs * (index as f64 / step_count as f64), fov, camera, sun: None }
    };
    let keyframes = moving_average(&moving_average(&look_aheads, 2), 2).into_iter().enumerate().map(keyframe).collect();
    Ok(Film { keyframes, clearance_m: height_m / 2.0, eases: false, moves_sun: false })
}

/// Up to `count` points that are `step_m` apart along the segments, from their start, followed by their end point.
fn resample_evenly(segments: &[[DVec2; 2]], step_m: f64, count: usize) -> Vec<DVec2> {
    let mut points = Vec::new();
    let mut start_m = 0.0;
    for &[from, to] in segments {
        while points.len() < count && points.len() as f64 * step_m <= start_m + from.distance(to) {
            points.push(from.move_towards(to, points.len() as f64 * step_m - start_m));
        }
        start_m += from.distance(to);
    }
    points.into_iter().chain(segments.last().map(|[_, end]| *end)).collect()
}

/// A film that circles `center` once, clockwise from the camera `start`. The centre stays fixed in the image.
pub fn orbit(start: Camera, center: DVec2, secs: f64, fov: f64) -> Film {
    const ORBIT_STEPS: u32 = 36;
    let keyframe = |step: u32| {
        let fraction = f64::from(step) / f64::from(ORBIT_STEPS);
        let offset = DVec2::from_angle(-fraction * std::f64::consts::TAU).rotate(start.eye.truncate() - center);
        let eye = (center + offset).extend(start.eye.z);
        let camera = Camera { eye, heading: (start.heading + 360.0 * fraction) % 360.0, ..start };
        Keyframe { secs: secs * fraction, fov, camera, sun: None }
    };
    Film { keyframes: (0..=ORBIT_STEPS).map(keyframe).collect(), eases: false, ..Film::default() }
}

/// A film that passes through the bookmarks in order. Orthographic bookmarks are skipped.
pub fn tour(bookmarks: &[Bookmark]) -> Film {
    let keyframe = |(index, bookmark): (u32, &Bookmark)| Keyframe {
        secs: f64::from(index) * SECS_PER_BOOKMARK,
        fov: bookmark.fov,
        camera: bookmark.camera,
        sun: None,
    };
    Film {
        keyframes: (0..).zip(bookmarks.iter().filter(|bookmark| !bookmark.orthographic)).map(keyframe).collect(),
        ..Film::default()
    }
}

/// A film with a fixed camera, for animations in which only the sun moves.
pub fn fixed_camera(camera: Camera, secs: f64, fov: f64) -> Film {
    Film { keyframes: [0.0, secs].map(|secs| Keyframe { secs, fov, camera, sun: None }).into(), ..Film::default() }
}
