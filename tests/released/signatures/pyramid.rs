//! The items of `escarp_data::pyramid` in release 0.1.

use std::fmt::Debug;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use bytemuck::Zeroable;
use escarp_data::Result;
use escarp_data::pyramid::{
    BORDER, Bounds, Cache, CacheUsage, Coverage, HeightTile, ImageTile, Laid, MIP_COUNT, Progress, Pyramid, PyramidId,
    RasterTile, SLOPE_SOFTNESS, Surface, TEXELS, TILE_SAMPLES, Texels, Tile, TileId, TileSource,
};
use escarp_data::source::Placed;
use escarp_data::space::{Rect, TileKey};
use escarp_data::vector::VectorTile;
use glam::DVec2;

const _: usize = BORDER;

const _: fn(&Bounds) -> &f32 = |value| &value.low;
const _: fn(&Bounds) -> &f32 = |value| &value.high;
const _: fn(&Bounds) -> &f32 = |value| &value.error;
const _: Bounds = Bounds::EMPTY;
const _: fn(&Bounds) -> bool = Bounds::is_empty;
const _: fn(&Bounds) -> bool = Bounds::has_voids;
const _: fn(&Bounds) -> f32 = Bounds::parent_error;
implements!(Bounds: Clone, Copy, Debug, PartialEq, Pod, Send, Sync, Zeroable);

const _: fn(&Cache) -> std::io::Result<CacheUsage> = Cache::usage;
const _: fn(&Cache) -> std::io::Result<u64> = Cache::clear;
const _: u64 = Cache::LIMIT_BYTES;
fn cache_at(folder: impl Into<PathBuf>) -> Cache {
    Cache::at(folder)
}
const _: fn() -> Cache = Cache::of_user;
const _: fn(&Cache) -> &Path = Cache::folder;
const _: fn(&Cache) -> std::io::Result<()> = Cache::check;
implements!(Cache: Clone, Debug, Send, Sync);

const _: fn(usize, u64, u64) -> CacheUsage = |files, bytes, bytes_in_use| CacheUsage { files, bytes, bytes_in_use };
implements!(CacheUsage: Clone, Copy, Debug, Default, PartialEq, Send, Sync);

const _: fn(TileKey, Vec<(Rect, i32)>) -> Coverage = |root, footprints| Coverage { root, footprints };
const _: fn(&Coverage) -> i32 = Coverage::finest;
const _: fn(&Coverage, TileKey) -> Option<i32> = Coverage::finest_level;
const _: fn(&Coverage, TileKey) -> i32 = Coverage::depth;
const _: fn(&Coverage, TileKey) -> bool = Coverage::has;
fn coverage_children(this: &Coverage, key: TileKey) -> impl Iterator<Item = TileKey> {
    Coverage::children(this, key)
}
const _: fn(&Coverage) -> Vec<TileKey> = Coverage::leaves;
implements!(Coverage: Clone, Debug, Send, Sync);

const _: fn(Surface, Texels) -> HeightTile = |surface, relief| HeightTile { surface, relief };
fn height_tile_from_fn(key: TileKey, cell_m: f64, height: impl Fn(DVec2) -> f32) -> HeightTile {
    HeightTile::from_fn(key, cell_m, height)
}
implements!(HeightTile: RasterTile, Send, Sync);

const _: fn(Texels) -> ImageTile = ImageTile;
implements!(ImageTile: RasterTile, Send, Sync);

const _: fn(Arc<Placed>, Rect, f64, usize, f64, Vec<Arc<Placed>>) -> Laid =
    |placed, footprint, opacity, tier, blend_m, fillers| Laid { placed, footprint, opacity, tier, blend_m, fillers };
implements!(Laid: Clone, Send, Sync);

const _: usize = MIP_COUNT;

const _: fn(&Progress) -> f32 = Progress::share;
const _: fn(&Progress) = Progress::cancel;
const _: fn(&Progress, usize) = Progress::begin;
const _: fn(&Progress, usize) = Progress::advance;
const _: fn(&Progress) -> Result<()> = Progress::check;
implements!(Progress: Default, Send, Sync);

const _: for<'s> fn(&'s Pyramid<HeightTile>) -> &'s Progress = |value| &value.progress;
fn pyramid_coverage<T: RasterTile>(this: &Pyramid<T>) -> &Coverage {
    <Pyramid<T>>::coverage(this)
}
fn pyramid_is_prepared<T: RasterTile>(this: &Pyramid<T>) -> bool {
    <Pyramid<T>>::is_prepared(this)
}
fn pyramid_prepare<T: RasterTile>(this: &Pyramid<T>) -> Result<()> {
    <Pyramid<T>>::prepare(this)
}
fn pyramid_tile<T: RasterTile>(this: &Pyramid<T>, key: TileKey) -> Result<T> {
    <Pyramid<T>>::tile(this, key)
}
implements!(Pyramid<HeightTile>: Send, Sync, TileSource);

const _: fn(u64) -> PyramidId = PyramidId;
implements!(PyramidId: Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Send, Sync);

// Only escarp-data can implement `RasterTile`, because `read` takes a type that has no exported name.
fn raster_tile_methods<T: RasterTile>(pyramid: &Pyramid<T>, key: TileKey) -> Result<Option<Tile>> {
    let mut parent = T::blank();
    parent.absorb(0_usize, &T::read(&pyramid.sources, key)?);
    let bytes: Vec<u8> = parent.finished().to_bytes();
    Ok(T::from_bytes(&bytes).map(T::into_tile))
}

const _: f32 = SLOPE_SOFTNESS;

const _: usize = Surface::BYTES;
const _: fn(&Surface) -> usize = Surface::bytes;
const _: fn(&Surface, usize) -> &[f32] = Surface::row;
const _: fn(&Surface, DVec2) -> f64 = Surface::height;
const _: fn(&Surface, DVec2) -> bool = Surface::is_ground;
const _: fn(&Surface) -> Bounds = Surface::whole_bounds;
const _: fn(&Surface, TileKey, TileKey) -> Bounds = Surface::bounds;
implements!(Surface: Clone, PartialEq, Send, Sync);

const _: usize = TEXELS;

const _: usize = TILE_SAMPLES;

const _: fn(usize, Vec<[u8; 4]>) -> Texels = |side, values| Texels { side, values };
const _: usize = Texels::MIPPED_BYTES;
const _: fn(&Texels) -> Texels = Texels::halved;
implements!(Texels: Clone, PartialEq, Send, Sync);

const _: fn(HeightTile) -> Tile = Tile::Heights;
const _: fn(ImageTile, bool) -> Tile = |tile, is_even| Tile::Image { tile, is_even };
const _: fn(VectorTile) -> Tile = Tile::Vector;
variants!(Tile: Heights(..), Image { .. }, Vector(..));
implements!(Tile: Send, Sync);

const _: fn(PyramidId, TileKey) -> TileId = |pyramid, key| TileId { pyramid, key };
implements!(TileId: Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Send, Sync);

struct OutsideTileSource;

impl TileSource for OutsideTileSource {
    fn id(&self) -> PyramidId {
        unreachable!()
    }

    fn is_final(&self, _: TileKey) -> bool {
        unreachable!()
    }

    fn load(&self, _: TileKey) -> Result<Tile> {
        unreachable!()
    }
}
