//! The released names of `escarp_data::site`.

use escarp_core::{Progress, Result, renamed};
use escarp_scene::{Layer, Placement};
use escarp_tiles::{HeightBounds, TileSource};
use glam::{DAffine3, DVec2};

use super::scene::Scene;
use crate::cache::Cache;
use crate::site::{LoadRequest, LoadedLayers, PlacedModel, Site};
use crate::space::MapTransform;

#[doc(hidden)]
pub use crate::site::{ElevationStatus as Heights, SkipReason as Aside};

renamed_structs! {
    Opened = LoadedLayers;
    SitedModel = PlacedModel;
}

const NEVER_CANCELLED: &str = "a load fails only if it is cancelled";

#[doc(hidden)]
impl LoadedLayers {
    #[deprecated(note = "use `load`")]
    pub fn new(scene: &Scene, cache: &Cache, earlier: &Self) -> Self {
        let document = scene.to_document();
        Self::load(LoadRequest::new(&document, cache).with_previous(earlier), &Progress::default())
            .expect(NEVER_CANCELLED)
    }

    #[deprecated(note = "use `load_with_height_range`")]
    pub fn surveyed(scene: &Scene, cache: &Cache, earlier: &Self) -> (Self, Option<HeightBounds>) {
        let document = scene.to_document();
        let request = LoadRequest::new(&document, cache).with_previous(earlier);
        Self::load_with_height_range(request, &Progress::default()).expect(NEVER_CANCELLED)
    }

    #[deprecated(note = "use `is_current_for`")]
    pub fn is_current(&self, scene: &Scene) -> bool {
        self.is_current_for(&scene.to_document())
    }
}

#[doc(hidden)]
impl Site {
    renamed!(fn degrees(self: &Self) -> Option<&MapTransform> = geographic_coords);
    renamed!(fn address(self: &Self, at: DVec2) -> String = format_position);
    renamed!(fn sounding(self: &Self, in_scene: DVec2) -> Result<Option<(f64, bool)>> = sample_height);
    renamed!(fn preparation(self: &Self) -> Option<f32> = preparation_progress);

    #[deprecated(note = "use `read_height_range`")]
    pub fn survey(&self) -> Result<HeightBounds> {
        self.read_height_range(&Progress::default())
    }

    #[deprecated(note = "use `build_pyramids`")]
    pub fn prepare(&self) -> Result<()> {
        self.build_pyramids(&Progress::default())
    }

    /// Stops the passes for good, except for the pyramids that `successor` shares.
    #[deprecated(note = "cancel the `Progress` that `build_pyramids` was given")]
    pub fn cancel_preparation(&self, successor: Option<&Self>) {
        let is_dropped = |id| successor.is_none_or(|site| site.pyramids().iter().all(|kept| kept.id() != id));
        if is_dropped(self.heights.id()) {
            self.heights.progress.cancel();
        }
        self.imagery.iter().filter(|imagery| is_dropped(imagery.id())).for_each(|imagery| imagery.progress.cancel());
    }
}

#[doc(hidden)]
impl PlacedModel {
    renamed!(fn stances(self: &Self, layer: &Layer, site: &Site, ground: impl FnMut(DVec2) -> Option<f64>) -> Vec<Option<DAffine3>> = copy_transforms);
    renamed!(fn stance(self: &Self, placement: Placement, site: &Site, ground: impl FnMut(DVec2) -> Option<f64>) -> Option<DAffine3> = placement_transform);
}
