//! Where the copies of a CAD drawing or 3D model stand in a site.

use escarp_scene::{Layer, Placement};
use glam::{DAffine3, DVec2};

use super::{PlacedModel, Site};

impl PlacedModel {
    /// The layer's placements. If none are set, one placement at the model's own position or at the site's centre.
    pub fn placements(&self, layer: &Layer, site: &Site) -> Vec<Placement> {
        layer.placements.clone().unwrap_or_else(|| match self.own_place {
            None => vec![site.terrain_area().center_placement()],
            Some(transform) => {
                let heading = transform.y_axis.x.atan2(transform.y_axis.y).to_degrees() - site.frame.true_north;
                vec![Placement { heading, ..Placement::at(site.coords.to_map(transform.translation.truncate())) }]
            }
        })
    }

    /// The transform from the group to the scene for each copy of the model.
    /// `None` for a copy with no terrain under it.
    pub fn copy_transforms(
        &self,
        layer: &Layer,
        site: &Site,
        mut terrain_height: impl FnMut(DVec2) -> Option<f64>,
    ) -> Vec<Option<DAffine3>> {
        self.transforms_on(site.terrain_area(), layer, |point| terrain_height(point.0))
    }

    /// The transform from the group to the scene for one placement. The model rests on the lowest terrain under its
    /// support points, so that it never floats. `None` if there is no terrain under it.
    pub fn placement_transform(
        &self,
        placement: Placement,
        site: &Site,
        mut terrain_height: impl FnMut(DVec2) -> Option<f64>,
    ) -> Option<DAffine3> {
        self.transform_on(site.terrain_area(), placement, |point| terrain_height(point.0))
    }
}
