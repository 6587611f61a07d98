//! Computes a missing orthographic height (the distance that the image covers from top to bottom) from the DEM.
//!
//! Project formats 1 and 2 store an orthographic view as a narrow lens far above the ground, with no such height. See
//! [`Lens::needs_orthographic_height`](escarp_scene::Lens::needs_orthographic_height).

use escarp_core::{Progress, Result, ScenePos};
use escarp_data::site::Site;
use escarp_scene::ViewState;
use glam::DVec2;

/// Sets the view's orthographic height, if it needs one, so that the ground at the centre keeps its scale.
/// This reads the DEM.
pub fn resolve_orthographic_height(view: &mut ViewState, site: &Site, progress: &Progress) -> Result<()> {
    if let Some(position) = position_to_probe(view) {
        view.resolve_orthographic_height(ground_height_m(site, position, progress)?);
    }
    Ok(())
}

/// The point below the eye, if the view needs the height of the ground there.
pub(crate) fn position_to_probe(view: &ViewState) -> Option<ScenePos<DVec2>> {
    view.pose.filter(|_| view.lens.needs_orthographic_height()).map(|pose| ScenePos(pose.eye.truncate()))
}

/// The height at a point, or at the nearest edge of the terrain. In a void, this is the middle of the height range.
pub(crate) fn ground_height_m(site: &Site, position: ScenePos<DVec2>, progress: &Progress) -> Result<f64> {
    match site.probe(site.extent().nearest(position.0))? {
        Some(height_m) => Ok(height_m),
        None => site.read_height_range(progress).map(|bounds| bounds.low.midpoint(bounds.high).into()),
    }
}
