//! A site of rolling hills, 10 km wide, whose tiles are made as they are requested.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use escarp_core::{Error, Grid, PyramidId, Result, ScenePos, TileKey};
use escarp_scene::{CameraPose, Document, Preset, ViewState};
use escarp_tiles::{Coverage, HeightTile, ImageTile, SiteContent, Texels, Tile, TileSet, TileSource};
use glam::{DVec2, DVec3, UVec2};

use super::FakeBackend;
use crate::{FrameRenderer, FrameRequest, Quality, Viewpoint};

pub const GRID: Grid = Grid { origin: DVec2::new(4e5, 5e6), cell_m: 10.0, size: DVec2::splat(1024.0) };

/// The true height at a position in grid coordinates.
pub fn height_m(grid_pos: DVec2) -> f64 {
    500.0 + 100.0 * (grid_pos.x / 90.0).sin() * (grid_pos.y / 70.0).cos()
}

/// A source that makes each tile by calling a function.
pub struct FakeSource {
    id: PyramidId,
    make_tile: Box<dyn Fn(TileKey) -> Tile + Send + Sync>,
    pub load_count: AtomicUsize,
    pub is_failing: AtomicBool,
    pub is_provisional: AtomicBool,
}

impl TileSource for FakeSource {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, _: TileKey) -> bool {
        !self.is_provisional.load(Ordering::Relaxed)
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.load_count.fetch_add(1, Ordering::Relaxed);
        if self.is_failing.load(Ordering::Relaxed) { Err(Error::NoElevation) } else { Ok((self.make_tile)(key)) }
    }
}

/// The inputs of a frame. The look is hillshade, which needs no material textures.
pub struct FakeSite {
    pub content: SiteContent,
    pub document: Document,
    pub view: ViewState,
    pub heights: Arc<FakeSource>,
}

impl FakeSite {
    pub fn new() -> Self {
        Self::with_heights(height_m)
    }

    /// A site of the same size, whose heights are a function of grid coordinates.
    pub fn with_heights(height_m: fn(DVec2) -> f64) -> Self {
        let (tile_set, heights) = Self::tile_set(1, move |key| Tile::Heights(height_tile(key, height_m)));
        let mut content = SiteContent::new(GRID, tile_set);
        let image_tile = |_| Tile::Image { tile: ImageTile(Texels::filled([90, 120, 60, 255])), is_even: false };
        content.imagery = Some(Self::tile_set(2, image_tile).0);
        let mut document = Document::default();
        document.look.preset = Preset::Hillshade;
        let mut view = ViewState::default();
        view.curvature = false;
        Self { content, document, view, heights }
    }

    /// A pyramid that covers the whole grid down to level 0, and its source.
    pub fn tile_set(
        id: u64,
        make_tile: impl Fn(TileKey) -> Tile + Send + Sync + 'static,
    ) -> (TileSet, Arc<FakeSource>) {
        let source = Arc::new(FakeSource {
            id: PyramidId(id),
            make_tile: Box::new(make_tile),
            load_count: AtomicUsize::new(0),
            is_failing: AtomicBool::new(false),
            is_provisional: AtomicBool::new(false),
        });
        (TileSet::new(source.clone(), Coverage { root: GRID.root(), footprints: vec![(GRID.rect(), 0)] }), source)
    }

    /// The point of the terrain at a position in grid coordinates.
    pub fn terrain_point(grid_pos: DVec2) -> ScenePos {
        ScenePos(GRID.to_scene(grid_pos).extend(height_m(grid_pos)))
    }

    /// A steep view from `altitude_m` above a position in grid coordinates, with that position at its centre.
    pub fn viewpoint(&self, grid_pos: DVec2, altitude_m: f64, size: UVec2) -> Viewpoint {
        let target = Self::terrain_point(grid_pos).0;
        let eye = target + DVec3::new(0.0, -0.2, 1.0) * altitude_m;
        Viewpoint::from_pose(CameraPose { eye, heading: 0.0, pitch: 0.0, roll: 0.0 }, &self.view, size)
            .looking_at(target)
    }

    pub fn request(&self, viewpoint: Viewpoint) -> FrameRequest<'_> {
        FrameRequest::new(&self.content, &self.document, &self.view, viewpoint, Quality::highest(1.0))
    }
}

impl FrameRenderer<FakeBackend> {
    /// Selects and receives until no admitted tile is missing.
    pub fn load(&mut self, request: &FrameRequest) {
        self.select(request);
        while self.stats().missing_tiles > 0 {
            assert_eq!(self.receive(Duration::from_millis(50)).failures, []);
            self.select(request);
        }
    }
}

fn height_tile(key: TileKey, height_m: fn(DVec2) -> f64) -> HeightTile {
    if key.level == 0 {
        return HeightTile::from_fn(key, GRID.cell_m, |grid_pos| height_m(grid_pos) as f32);
    }
    let mut tile = HeightTile::empty();
    key.children().into_iter().for_each(|child| tile.merge_child(child.quadrant(), &height_tile(child, height_m)));
    tile.finish_merge()
}
