//! Converts a site to the [`SiteContent`] that renderers read, which holds no file and no CRS.

use std::path::Path;
use std::sync::Arc;

use escarp_core::{GridPos, MapPos, Result, ScenePos};
use escarp_tiles::{MaterialSource, SiteContent};
use glam::DVec2;

use super::Site;
use crate::source::{
    find_material_texture, read_material_texture, read_served_material_texture, served_material_textures,
};
use crate::vector::VectorLayer;

impl Site {
    /// Everything that can be drawn of the site. It shares the site's pyramids and meshes, so it is cheap to make.
    pub fn content(&self) -> SiteContent {
        let coords = self.coords.clone();
        let mut content = SiteContent::new(self.grid, self.heights.tile_set());
        content.edge = self.edge.iter().map(|segment| segment.map(GridPos)).collect();
        content.place = self.frame.place;
        content.true_north = self.frame.true_north;
        content.height_step_m = self.height_step_m();
        content.imagery = self.imagery.as_ref().map(|imagery| imagery.tile_set());
        content.texel_shift = self.imagery.as_ref().map_or(DVec2::ZERO, |imagery| imagery.sources.texel_shift);
        content.water = self.water.as_ref().map(|water| water.tile_set());
        content.paint = self.paint.as_ref().map(|paint| paint.tile_set());
        content.vectors = self.vectors.iter().map(VectorLayer::content).collect();
        content.models = self.models.iter().map(|model| model.content(self.terrain_area())).collect();
        content.overlay = self.sketch.clone();
        content.pixel_scale = self.pixel_scale;
        content.map_to_scene = Arc::new(move |MapPos(in_map)| ScenePos(coords.to_scene(in_map)));
        content.materials = Some(Arc::new(MaterialFiles));
        content
    }
}

/// Reads material textures from the files on this machine, or from a served scene.
struct MaterialFiles;

impl MaterialSource for MaterialFiles {
    fn read_image(&self, folder: &Path, stem: &str, side: usize) -> Result<Option<Vec<[f32; 3]>>> {
        if let Some(sets) = served_material_textures(folder) {
            return sets.get(stem).map(|set| read_served_material_texture(set, side)).transpose();
        }
        find_material_texture(folder, stem)?.map(|path| read_material_texture(&path, side)).transpose()
    }
}
