//! Generates a film's camera path: along a line, around a point, through the saved views, or at one fixed view.
//!
//! The keyframes get their ids when the path is put in a document.

use escarp_core::{Error, LayerId, Progress, Result, ScenePos};
use escarp_scene::{CameraPath, CameraPose, Document, PathKeyframe, SavedView};
use glam::{DVec2, DVec3};

use super::spline::moving_average;
use crate::site::Site;

const KEYFRAMES_PER_SEC: f64 = 4.0;
const SECS_PER_SAVED_VIEW: f64 = 5.0;

/// Finds a line by name, in scene coordinates: the path of the item with that name, or else the longest line of the
/// layer with that name.
pub fn find_line(name: &str, document: &Document, site: &Site, progress: &Progress) -> Result<Vec<DVec2>> {
    let items = || document.items.iter().filter(|item| item.points.len() > 1);
    let layers = || document.layers.iter().filter(|layer| site.vector_layer(layer.id).is_some());
    if let Some(item) = items().find(|item| item.name == name) {
        return Ok(item.path());
    }
    let layer = layers().find(|layer| layer.name == name);
    layer.map_or(Ok(None), |layer| line_of_layer(layer.id, site, progress))?.ok_or_else(|| {
        let names = layers().map(|layer| layer.name.as_str()).chain(items().map(|item| item.name.as_str()));
        let names = names.collect::<Vec<_>>().join(", ");
        Error::Analysis(format!("no layer or item called {name} shows a line; there are: {names}"))
    })
}

/// The longest line of a layer, in scene coordinates. `None` if the layer is not shown, or has no lines.
pub fn line_of_layer(id: LayerId, site: &Site, progress: &Progress) -> Result<Option<Vec<DVec2>>> {
    site.vector_layer(id).map_or(Ok(None), |layer| layer.vectors.longest_path_with(progress))
}

/// A path that follows `line` at a constant speed, `height_m` above the terrain, and looks ahead along the line.
/// Bends smaller than the height are smoothed away. If `secs` is `None`, the speed is half the height per second, and
/// at least 3 m/s.
pub fn follow_line(
    line: &[DVec2],
    site: &Site,
    height_m: f64,
    secs: Option<f64>,
    fov: f64,
    progress: &Progress,
) -> Result<CameraPath> {
    let segments: Vec<_> = line.windows(2).filter_map(|ends| site.extent().clip([ends[0], ends[1]])).collect();
    let length_m: f64 = segments.iter().map(|[from, to]| from.distance(*to)).sum();
    let default_speed_m_per_s = (height_m / 2.0).max(3.0);
    let secs = secs.unwrap_or((length_m / default_speed_m_per_s).clamp(4.0, *CameraPath::SECS.end()));
    let step_count = ((secs * KEYFRAMES_PER_SEC) as usize).clamp(16, CameraPath::MAX_KEYFRAMES - 1);
    let positions = resample_evenly(&segments, length_m / step_count as f64, step_count);
    let heights = positions
        .iter()
        .map(|&position| progress.check().and_then(|()| site.probe(position)))
        .collect::<Result<Vec<_>>>()?;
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
        let pose = CameraPose { eye, ..CameraPose::default() }.facing(direction);
        PathKeyframe::new(secs * (index as f64 / step_count as f64), fov, pose)
    };
    let mut path = path_of(moving_average(&moving_average(&look_aheads, 2), 2).into_iter().enumerate().map(keyframe));
    path.clearance_m = height_m / 2.0;
    path.eases = false;
    Ok(path)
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

/// A path that circles `center` once, clockwise from `start`. The centre stays fixed in the image.
pub fn orbit_around(start: CameraPose, center: ScenePos<DVec2>, secs: f64, fov: f64) -> CameraPath {
    const ORBIT_STEPS: u32 = 36;
    let ScenePos(center) = center;
    let keyframe = |step: u32| {
        let fraction = f64::from(step) / f64::from(ORBIT_STEPS);
        let offset = DVec2::from_angle(-fraction * std::f64::consts::TAU).rotate(start.eye.truncate() - center);
        let eye = (center + offset).extend(start.eye.z);
        let pose = CameraPose { eye, heading: (start.heading + 360.0 * fraction) % 360.0, ..start };
        PathKeyframe::new(secs * fraction, fov, pose)
    };
    let mut path = path_of((0..=ORBIT_STEPS).map(keyframe));
    path.eases = false;
    path
}

/// A path that passes through the saved views in order. Orthographic views are skipped.
pub fn tour_views(views: &[SavedView]) -> CameraPath {
    let keyframe = |(index, view): (u32, &SavedView)| {
        PathKeyframe::with_lens(f64::from(index) * SECS_PER_SAVED_VIEW, &view.lens, view.pose)
    };
    path_of((0..).zip(views.iter().filter(|view| !view.lens.orthographic)).map(keyframe))
}

/// A path with a fixed camera, for films in which only the sun moves.
pub fn fixed_camera(pose: CameraPose, secs: f64, fov: f64) -> CameraPath {
    path_of([0.0, secs].map(|secs| PathKeyframe::new(secs, fov, pose)))
}

pub(super) fn path_of(keyframes: impl IntoIterator<Item = PathKeyframe>) -> CameraPath {
    let mut path = CameraPath::default();
    path.keyframes.extend(keyframes);
    path
}
