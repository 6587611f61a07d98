//! Updates the document's coordinate frame to that of a newly loaded site, and keeps the site in view.
//!
//! Only a user's action may change the frame. The new frame is known once the layers have loaded, so it joins that
//! action's undo step afterwards.

use std::mem::take;

use escarp_core::{Rect, Result};
use escarp_data::site::{ElevationStatus, LoadedLayers, OpenLayer, Site};
use escarp_data::space::{Reprojection, set_frame};
use escarp_scene::{Document, FrameDefinition, LayerEntry, Transaction};
use glam::UVec2;

use super::Session;

/// Whether the frame of `loaded` differs from the document's only because a layer has failed. `frame_sources` are the
/// layers that the document's frame may have come from.
pub(super) fn is_frame_lost_to_failure(
    document: &Document,
    frame_sources: &[LayerEntry],
    loaded: &LoadedLayers,
) -> bool {
    let Some((frame, site)) = document.frame.as_ref().zip(loaded.site.as_ref()) else { return false };
    let is_source =
        |entry: &LayerEntry| frame_sources.iter().any(|old| old.id == entry.id && old.has_same_source(entry));
    let has_failed = |source: &LayerEntry| loaded.layer(source.id).is_some_and(|layer| layer.failure().is_some());
    let has_new_dem = loaded.layers.iter().any(|layer| layer.dem().is_some() && !is_source(layer.entry()));
    let has_removed_source = frame_sources.iter().any(|source| document.layer(source.id).is_none());
    FrameDefinition::from(&site.frame) != *frame
        && frame_sources.iter().any(has_failed)
        && !has_new_dem
        && !has_removed_source
}

impl Session {
    /// Updates the document's frame and the view for the site that has just replaced `previous`. Returns true if the
    /// camera was moved to fit the new site.
    pub(super) fn align_with_site(&mut self, previous: Option<&Site>, has_chosen_frame: bool, size: UVec2) -> bool {
        let Some(site) = self.site().cloned() else {
            self.loader.site_frame = None;
            return false;
        };
        let is_new_scene = take(&mut self.loader.is_new_scene);
        let has_new_files = take(&mut self.loader.has_new_files);
        // After undo or redo of a change of frame, the pose has already been reprojected to the new frame.
        let is_reprojected = self.document().frame.is_some() && self.document().frame != self.loader.site_frame;
        let has_grown = previous.is_none_or(|old| old.extent().union(site.extent()) != old.extent());
        // A project that has just been opened brings its own camera, which must be kept.
        let is_out_of_view =
            !is_new_scene && previous.is_some_and(|old| may_be_out_of_view(old, &site, is_reprojected));
        let must_fit_camera = is_out_of_view || (has_new_files && has_grown) || self.view().pose.is_none();

        self.loader.site_frame = Some(FrameDefinition::from(&site.frame));
        self.change_without_marking_unsaved(|session| {
            let curvature_result = session.match_curvature(previous, &site);
            let frame_result = if has_chosen_frame { session.adopt_site_frame(&site) } else { Ok(()) };
            if let Err(error) = curvature_result.and(frame_result) {
                session.report(error);
            }
        });
        if must_fit_camera {
            // A new scene with an orthographic height and no pose was given that height on purpose.
            let has_given_height = is_new_scene && self.view().pose.is_none();
            self.fit_camera_to_site(size, self.view().lens.orthographic_height_m.filter(|_| has_given_height));
        }
        must_fit_camera
    }

    /// Turns curvature off for a site that is shown as a flat map, and on again for the next that is not. The radius is
    /// that of the site's body.
    fn match_curvature(&mut self, previous: Option<&Site>, site: &Site) -> Result<()> {
        let mut view = self.view().clone();
        view.body_radius_m = site.frame.body_radius_m();
        if previous.is_none_or(|old| old.frame.is_true_to_scale) != site.frame.is_true_to_scale {
            view.curvature = site.frame.is_true_to_scale;
        }
        self.scene.editor.set_view(view)
    }

    /// Sets the document's frame and reprojects its points and poses, as part of the user's last step.
    fn adopt_site_frame(&mut self, site: &Site) -> Result<()> {
        let layers = &self.loaded.layers;
        let has_dem = layers.iter().any(|layer| layer.dem().is_some());
        let is_source = |layer: &&OpenLayer| if has_dem { layer.dem().is_some() } else { layer.is_shown() };
        self.scene.frame_sources = layers.iter().filter(is_source).map(|layer| layer.entry().clone()).collect();
        let before = self.document().clone();
        if before.frame == self.loader.site_frame {
            return Ok(());
        }
        let editor = &mut self.scene.editor;
        if editor.has_preview() {
            // The user's step is a drag that has not ended.
            editor.preview(&editor.transaction(|draft| _ = set_frame(draft, &site.frame))?)?;
        } else {
            let mut reprojected = editor.document().clone();
            set_frame(&mut reprojected, &site.frame);
            editor.amend(&Transaction::between(editor.document(), &reprojected)?)?;
        }
        self.reproject_pose(&before);
        // A drawing's linework is positioned as it is loaded, and its placements may have been reprojected.
        self.loader.must_load |= !self.loaded.is_current_for(self.document());
        Ok(())
    }
}

/// Whether a camera that suited the `old` site may not show the `new` one. `is_reprojected` says that the camera has
/// been reprojected between their frames.
fn may_be_out_of_view(old: &Site, new: &Site, is_reprojected: bool) -> bool {
    let is_flat = |site: &Site| site.heights_are == ElevationStatus::Absent;
    let has_moved = match is_reprojected.then(|| Reprojection::between(&old.frame, &new.frame)).flatten() {
        Some(reprojection) => {
            !Rect::bounding(old.extent().corners().map(|corner| reprojection.point(corner))).overlaps(new.extent())
        }
        None => old.frame.crs != new.frame.crs || !old.extent().overlaps(new.extent()),
    };
    // A DEM that goes missing and comes back keeps the frame, and the camera was placed for that DEM.
    has_moved || (is_flat(old) != is_flat(new) && old.frame != new.frame)
}
