//! Everything about a site that a renderer reads: plain values, and the interfaces that supply tiles and textures.

mod fleet;
mod model;

use std::path::Path;
use std::sync::Arc;

use escarp_core::{Grid, GridPos, LayerId, MapPos, PyramidId, Rect, Result, ScenePos};
use escarp_scene::{Color, Style};
pub use fleet::{Fleet, FleetShape, MovingObject};
use glam::DVec2;
pub use model::ModelContent;

use crate::{Coverage, ItemOverlay, TileSource};

/// Converts a position in the base DEM's CRS to the scene. The result is NaN if the position cannot be converted.
pub type MapToScene = Arc<dyn Fn(MapPos) -> ScenePos<DVec2> + Send + Sync>;

/// The terrain's materials. A user's texture is named after one, and its normal map is that with `_normal` added.
pub const MATERIAL_NAMES: [&str; 5] = ["grass", "soil", "scree", "rock", "snow"];

/// Supplies the images that a user has chosen as textures for the terrain's materials.
pub trait MaterialSource: Send + Sync {
    /// Decodes the image in `folder` that has the file stem `stem`, resampled to `side` x `side` pixels. The pixels are
    /// sRGB values from 0 to 1, with the top row first. `None` if the folder has no such image.
    ///
    /// `folder` is the setting `look.materials`. This call blocks, so make it from a background task. Every failure is
    /// an `Error::Materials`.
    fn read_image(&self, folder: &Path, stem: &str, side: usize) -> Result<Option<Vec<[f32; 3]>>>;
}

/// One pyramid as a renderer sees it: which tiles exist, and the source that loads them.
#[derive(Clone)]
#[non_exhaustive]
pub struct TileSet {
    pub source: Arc<dyn TileSource>,
    pub coverage: Coverage,
}

impl TileSet {
    pub fn new(source: Arc<dyn TileSource>, coverage: Coverage) -> Self {
        Self { source, coverage }
    }

    pub fn id(&self) -> PyramidId {
        self.source.id()
    }
}

/// The tiles and the style of one vector layer. Its fills and its lines with a width in metres are in
/// [`SiteContent::paint`].
#[derive(Clone)]
#[non_exhaustive]
pub struct VectorContent {
    pub id: LayerId,
    pub style: Style,
    /// The layer's line colour.
    pub color: Color,
    /// Whether an attribute field sets each feature's colour.
    pub is_colored_by_field: bool,
    /// The widths and opacities of single features, if the file gives any.
    pub pens: Option<Arc<dyn crate::FeaturePens>>,
    pub lines: TileSet,
    pub labels: Option<TileSet>,
    pub solids: Option<TileSet>,
}

impl VectorContent {
    /// A layer that has only lines and dots.
    pub fn new(id: LayerId, style: Style, color: Color, lines: TileSet) -> Self {
        Self { id, style, color, is_colored_by_field: false, pens: None, lines, labels: None, solids: None }
    }
}

/// All that can be drawn of a site. It holds no file and no CRS, so it can be built without GDAL.
#[derive(Clone)]
#[non_exhaustive]
pub struct SiteContent {
    pub grid: Grid,
    /// The terrain's outer boundary in grid coordinates. Seen from above, the terrain is to the right of each segment.
    pub edge: Vec<[GridPos; 2]>,
    /// The longitude and latitude of the site's centre, in degrees. `None` for a local CRS.
    pub place: Option<[f64; 2]>,
    /// The direction of true north, in degrees clockwise from the scene's y axis.
    pub true_north: f64,
    pub heights: TileSet,
    /// The coarsest step that any DEM's heights are rounded to.
    pub height_step_m: f64,
    /// All the imagery layers, blended into one.
    pub imagery: Option<TileSet>,
    /// The offset of the imagery's tiles from the positions that their keys give, in base cells.
    pub texel_shift: DVec2,
    /// The vector layers that are styled as water, rasterised into tiles.
    pub water: Option<TileSet>,
    /// The other fills, wide lines and analysis rasters, rasterised into tiles that are draped over the imagery.
    pub paint: Option<TileSet>,
    /// The vector layers, bottom first. They include the linework of CAD drawings.
    pub vectors: Vec<VectorContent>,
    /// The 3D models and CAD drawings.
    pub models: Vec<ModelContent>,
    /// The moving objects.
    pub fleets: Vec<Arc<Fleet>>,
    /// The content that [`Self::with_fleets`] made this one from.
    base: Option<Arc<Self>>,
    /// The lines and labels of the scene's items.
    pub overlay: ItemOverlay,
    /// The factor by which a style's sizes in pixels are multiplied in the output image.
    pub pixel_scale: f64,
    /// Converts the models' placements, which are in the base DEM's CRS.
    pub map_to_scene: MapToScene,
    /// `None` if the user's material textures are not available, so that the built-in textures must be used.
    pub materials: Option<Arc<dyn MaterialSource>>,
}

impl SiteContent {
    /// A site with only heights, whose map coordinates equal its scene coordinates.
    pub fn new(grid: Grid, heights: TileSet) -> Self {
        Self {
            grid,
            edge: Vec::new(),
            place: None,
            true_north: 0.0,
            heights,
            height_step_m: 0.0,
            imagery: None,
            texel_shift: DVec2::ZERO,
            water: None,
            paint: None,
            vectors: Vec::new(),
            models: Vec::new(),
            fleets: Vec::new(),
            base: None,
            overlay: ItemOverlay::default(),
            pixel_scale: 1.0,
            map_to_scene: Arc::new(|in_map| ScenePos(in_map.0)),
            materials: None,
        }
    }

    /// The same site with these moving objects.
    pub fn with_fleets(self: &Arc<Self>, fleets: Vec<Arc<Fleet>>) -> Arc<Self> {
        Arc::new(Self { fleets, base: Some(self.without_fleets().clone()), ..Self::clone(self) })
    }

    /// The content that [`Self::with_fleets`] was called on, or else this one. It stays the same while objects move.
    pub fn without_fleets(self: &Arc<Self>) -> &Arc<Self> {
        self.base.as_ref().unwrap_or(self)
    }

    /// The bounds of the terrain, in scene coordinates.
    pub fn extent(&self) -> Rect {
        self.grid.rect_to_scene(self.grid.rect())
    }

    /// Whether every tile of heights and imagery is final. This becomes true when their build passes end.
    pub fn is_prepared(&self) -> bool {
        self.raster_tile_sets().all(|tiles| tiles.source.is_final(tiles.coverage.root))
    }

    /// The source of the heights, and the source of the imagery if there is one.
    pub fn raster_sources(&self) -> Vec<Arc<dyn TileSource>> {
        self.raster_tile_sets().map(|tiles| tiles.source.clone()).collect()
    }

    /// Every source of tiles: raster, paint, vector and model.
    pub fn sources(&self) -> Vec<Arc<dyn TileSource>> {
        let vectors =
            self.vectors.iter().flat_map(|layer| [&layer.lines].into_iter().chain(&layer.labels).chain(&layer.solids));
        let all = self.raster_tile_sets().chain(&self.water).chain(&self.paint).chain(vectors);
        let models = self.models.iter().filter_map(|model| model.finer_meshes.clone());
        all.map(|tiles| tiles.source.clone()).chain(models).collect()
    }

    pub fn model(&self, id: LayerId) -> Option<&ModelContent> {
        self.models.iter().find(|model| model.layer == id)
    }

    fn raster_tile_sets(&self) -> impl Iterator<Item = &TileSet> {
        [&self.heights].into_iter().chain(&self.imagery)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use escarp_core::TileKey;
    use escarp_scene::Placement;
    use glam::DVec3;

    use super::*;
    use crate::{HeightTile, InstanceGroup, Tile};

    const GRID: Grid = Grid { origin: DVec2::ZERO, cell_m: 1.0, size: DVec2::splat(256.0) };

    struct FlatSource {
        is_final: AtomicBool,
    }

    impl TileSource for FlatSource {
        fn id(&self) -> PyramidId {
            PyramidId(0)
        }

        fn is_final(&self, _: TileKey) -> bool {
            self.is_final.load(Relaxed)
        }

        fn load(&self, key: TileKey) -> Result<Tile> {
            Ok(Tile::Heights(HeightTile::from_fn(key, GRID.cell_m, |_| 0.0)))
        }
    }

    fn flat_site() -> (SiteContent, Arc<FlatSource>) {
        let source = Arc::new(FlatSource { is_final: false.into() });
        let coverage = Coverage { root: GRID.root(), footprints: vec![(GRID.rect(), 0)] };
        (SiteContent::new(GRID, TileSet::new(source.clone(), coverage)), source)
    }

    #[test]
    fn a_site_is_prepared_as_soon_as_its_sources_are_final() {
        let (site, source) = flat_site();
        assert!(!site.is_prepared());
        source.is_final.store(true, Relaxed);
        assert!(site.is_prepared());
    }

    #[test]
    fn a_model_follows_its_placements_and_rests_on_the_lowest_terrain_under_it() {
        let (mut site, _) = flat_site();
        site.map_to_scene = Arc::new(|in_map| ScenePos(in_map.0 - 1000.0));
        let mut model = ModelContent::new(LayerId(1), Arc::new(InstanceGroup::new(Vec::new())));
        model.support_points[0] = DVec3::new(-2.0, 0.0, 0.0);
        model.default_placement = Placement::at(DVec2::splat(1010.0));
        let slope = |point: ScenePos<DVec2>| (point.0.x < 100.0).then_some(point.0.x);
        let origins = |placements| -> Vec<_> {
            let transforms = model.copy_transforms(placements, &site, slope);
            transforms.into_iter().map(|transform| Some(transform?.translation)).collect()
        };
        assert_eq!(origins(None), [Some(DVec3::new(10.0, 10.0, 8.0))]);
        let placements = [1050.0, 1200.0].map(|x| Placement::at(DVec2::new(x, 1000.0)));
        assert_eq!(origins(Some(&placements)), [Some(DVec3::new(50.0, 0.0, 48.0)), None]);
    }
}
