//! What a layer can add to a site, and what it knows about the site while it does so.

use std::sync::Arc;

use escarp_core::{Diagnostic, Error, Progress, Rect, Result, ScenePos};
use escarp_scene::Placement;
use glam::DVec2;

use super::{LayerInfo, PlacedModel};
use crate::cache::Cache;
use crate::source::{FileVersions, Mosaic};
use crate::space::{Crs, LocalFrame, MapTransform};
use crate::vector::{FeatureSource, ModelSymbol, ResolvedStyle, VectorLayer};

/// Something that a site can draw. One layer may provide several.
#[non_exhaustive]
pub(crate) enum LayerContent {
    /// Heights, which are blended with those of the other DEMs into the terrain.
    Elevation(Arc<Mosaic>),
    /// Colours, which are draped over the terrain with the layer's opacity.
    Imagery(Arc<Mosaic>),
    /// Points, lines and polygons.
    Vectors(Box<PlacedFeatures>),
    /// Meshes, which are drawn once for each of the layer's placements.
    Model(Box<PlacedModel>),
}

/// A layer's features in scene coordinates, and how to draw them.
pub(crate) struct PlacedFeatures {
    pub features: FeatureSource,
    pub style: ResolvedStyle,
    /// The 3D model to put at each point, if the style names one.
    pub symbol: Option<ModelSymbol>,
}

/// What a layer knows about the site in which it is being placed.
///
/// The DEM layers are placed first, and make the terrain. The other layers are then placed on it, bottom first.
pub(crate) struct PlaceContext<'a> {
    pub frame: &'a LocalFrame,
    /// `None` for a DEM layer, because there is no terrain yet.
    pub terrain: Option<TerrainArea<'a>>,
    /// Reads the terrain's height from the DEMs' files. `None` where there is no terrain.
    pub terrain_height: &'a dyn Fn(ScenePos<DVec2>) -> Option<f64>,
    /// This layer's vectors in the previous site, from which unchanged data can be reused.
    pub previous_vectors: Option<&'a VectorLayer>,
    /// This layer's model in the previous site.
    pub previous_model: Option<&'a PlacedModel>,
    pub cache: &'a Cache,
    pub progress: &'a Progress,
    /// The layer's notes and warnings. The layer adds any about its position here.
    pub diagnostics: &'a mut Vec<Diagnostic>,
    /// The layer adds any file that it reads while it is placed, and is placed again when that file changes.
    pub file_versions: &'a mut FileVersions,
}

impl<'a> PlaceContext<'a> {
    /// The terrain. A DEM layer must not ask for it.
    pub fn terrain(&self) -> Result<TerrainArea<'a>> {
        self.terrain.ok_or(Error::Bug("placing a DEM on the terrain that it is part of"))
    }
}

/// Where a site's terrain is.
#[derive(Clone, Copy)]
pub(crate) struct TerrainArea<'a> {
    pub frame: &'a LocalFrame,
    /// In scene coordinates.
    pub extent: Rect,
    /// Converts between scene coordinates and the base DEM's own CRS.
    pub coords: &'a MapTransform,
}

impl TerrainArea<'_> {
    /// Where a model stands if it has no position.
    pub fn center_placement(&self) -> Placement {
        Placement::at(self.coords.to_map(self.extent.center()))
    }

    /// Whether a rectangle in the CRS of `coords` overlaps the terrain.
    pub fn overlaps(&self, coords: &MapTransform, in_map: Rect) -> bool {
        let terrain = Rect::bounding(self.extent.ring(8).into_iter().map(|point| coords.to_map(point)));
        // Longitudes that differ by 360° are the same meridian.
        let mut turns = if coords.is_geographic { -1..=1 } else { 0..=0 };
        let overlaps_after = |turn: i32| {
            let shift = DVec2::X * 360.0 * f64::from(turn);
            !Rect { min: terrain.min + shift, max: terrain.max + shift }.intersection(in_map).is_empty()
        };
        // A flat map of the world always counts as overlapping, because its edges may not exist in the other CRS.
        !self.frame.is_true_to_scale || turns.any(overlaps_after)
    }
}

/// The flat terrain that one layer needs under it, in a site with no DEM.
pub(crate) struct FlatTerrainRequest {
    pub crs: Crs,
    /// The area to cover, in the coordinates of `crs`.
    pub extent: Rect,
    /// The layer's lowest height, if it has heights of its own.
    pub lowest_m: Option<f64>,
}

impl FlatTerrainRequest {
    /// Covers exactly the layer's extent. A layer with no CRS gets a local CRS in metres.
    pub fn covering(info: &LayerInfo) -> Result<Self> {
        let crs = info.crs.clone().map_or_else(|| Crs::parse(Crs::UNREFERENCED_WKT), Ok)?;
        Ok(Self { crs, extent: info.extent, lowest_m: None })
    }

    /// The length of one unit of the CRS. For a degree, that is its length along a meridian.
    pub fn unit_m(&self) -> f64 {
        self.crs.metres_per_unit().unwrap_or_else(|| self.crs.body_radius_m().to_radians())
    }

    /// Adds a margin of an eighth of the extent's longer side, and of at least `min_m`.
    pub fn with_margin(self, min_m: f64) -> Self {
        let margin = (self.extent.size().max_element() / 8.0).max(min_m / self.unit_m());
        Self { extent: self.extent.grown(margin), ..self }
    }
}
