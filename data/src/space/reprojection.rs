//! Reprojects a document's points, placements and camera poses to another frame, so that they keep their places on Earth.

use escarp_scene::{CameraPose, Document, Layer};
use glam::DVec2;

use super::{LocalFrame, MapTransform, Transform};

/// Converts scene coordinates from one frame to another. A point that cannot be transformed is left unchanged.
pub struct Reprojection {
    to_new_crs: MapTransform,
    metres_per_new_unit: f64,
}

impl Reprojection {
    /// `None` if the two frames have the same CRS, or if there is no transform between them.
    pub fn between(old: &LocalFrame, new: &LocalFrame) -> Option<Self> {
        let to_new_crs = (old.crs != new.crs).then(|| MapTransform::new(old, &new.crs))?.ok()?;
        Some(Self { to_new_crs, metres_per_new_unit: new.crs.metres_per_unit().unwrap_or(1.0) })
    }

    pub fn point(&self, point: DVec2) -> DVec2 {
        let moved = self.to_new_crs.to_map(point) * self.metres_per_new_unit;
        if moved.is_finite() { moved } else { point }
    }

    /// The heading changes by the angle between the two frames' y axes at the eye.
    pub fn pose(&self, pose: CameraPose) -> CameraPose {
        let eye = self.point(pose.eye.truncate());
        let old_y_axis = self.point(pose.eye.truncate() + DVec2::Y) - eye;
        let heading = pose.heading + old_y_axis.x.atan2(old_y_axis.y).to_degrees();
        CameraPose { eye: eye.extend(pose.eye.z), heading, ..pose }
    }
}

/// Converts the placements of models, which are in the base DEM's own CRS. That can change while the scene's does not.
pub(crate) fn reproject_placements<'a>(
    layers: impl Iterator<Item = &'a mut Layer>,
    old: &LocalFrame,
    new: &LocalFrame,
) {
    let mut placements = layers.flat_map(|layer| layer.placements.iter_mut().flatten()).peekable();
    let Some(Ok(transform)) = placements.peek().map(|_| Transform::new(&old.map_crs, &new.map_crs)) else { return };
    for placement in placements {
        placement.at =
            Some(transform.point(placement.at.into())).filter(|at| at.is_finite()).map_or(placement.at, Into::into);
    }
}

/// Gives a document this frame, and reprojects its placements, items, saved views and keyframes. Returns the
/// reprojection of scene coordinates, if one was needed, so that the caller can apply it to the view's pose.
pub fn set_frame(document: &mut Document, frame: &LocalFrame) -> Option<Reprojection> {
    let old = LocalFrame::from(&document.frame.replace(frame.into())?);
    reproject_placements(document.layers.iter_mut().map(|entry| &mut entry.layer), &old, frame);
    let reprojection = Reprojection::between(&old, frame)?;
    let points = document.items.iter_mut().flat_map(|item| &mut item.points);
    points.for_each(|point| *point = reprojection.point(*point));
    let saved_view_poses = document.saved_views.iter_mut().map(|view| &mut view.pose);
    let keyframe_poses = document.camera_path.keyframes.iter_mut().map(|keyframe| &mut keyframe.pose);
    let comment_poses = document.comments.iter_mut().filter_map(|comment| comment.pose.as_mut());
    saved_view_poses.chain(keyframe_poses).chain(comment_poses).for_each(|pose| *pose = reprojection.pose(*pose));
    let places = document.comments.iter_mut().filter_map(|comment| comment.place.as_mut());
    places.for_each(|place| *place = reprojection.point(place.truncate()).extend(place.z));
    Some(reprojection)
}
