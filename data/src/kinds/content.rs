//! What a layer can add to a site, and what it knows about the site while it does so.

use std::sync::Arc;

use escarp_core::{Diagnostic, EARTH_RADIUS_M, Error, Progress, Rect, Result};

use super::LayerInfo;
use crate::site::{PlacedModel, Site};
use crate::source::Mosaic;
use crate::space::{Crs, LocalFrame};
use crate::vector::{FeatureSource, ModelSymbol, ResolvedStyle};

/// Something that a site can draw. A layer may give several.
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

/// The site in which a layer is being placed.
///
/// The DEM layers are placed first, and make the terrain. The other layers are then placed on it, bottom first.
pub(crate) struct PlaceContext<'a> {
    pub frame: &'a LocalFrame,
    /// The site so far. `None` for a DEM layer, because there is no terrain yet.
    pub site: Option<&'a Site>,
    /// The site of the previous load, from which unchanged data can be reused.
    pub previous: Option<&'a Site>,
    pub progress: &'a Progress,
    /// The layer's notes and warnings. Add those about its position.
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> PlaceContext<'a> {
    /// The site, with its terrain complete. A DEM layer must not ask for it.
    pub fn terrain(&self) -> Result<&'a Site> {
        self.site.ok_or(Error::Bug("placing a DEM on the terrain that it is part of"))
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
    /// Exactly the layer's extent. A layer with no CRS is taken to be in metres, with no place on Earth.
    pub fn covering(info: &LayerInfo) -> Result<Self> {
        let crs = info.crs.clone().map_or_else(|| Crs::parse(Crs::UNREFERENCED_WKT), Ok)?;
        Ok(Self { crs, extent: info.extent, lowest_m: None })
    }

    /// The length of one unit of the CRS. For a degree, that is its length along a meridian.
    pub fn unit_m(&self) -> f64 {
        self.crs.metres_per_unit().unwrap_or(EARTH_RADIUS_M.to_radians())
    }

    /// Adds a margin of an eighth of the extent's longer side, and of at least `min_m`.
    pub fn with_margin(self, min_m: f64) -> Self {
        let margin = (self.extent.size().max_element() / 8.0).max(min_m / self.unit_m());
        Self { extent: self.extent.grown(margin), ..self }
    }
}
