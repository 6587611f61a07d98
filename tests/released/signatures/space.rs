//! The items of `escarp_data::space` in release 0.1.

use std::fmt::Debug;
use std::hash::Hash;

use escarp_data::Result;
use escarp_data::source::Raster;
use escarp_data::space::{
    BLOCK_CELLS, BLOCK_TIERS, Crs, EARTH_RADIUS_M, Frame, Grid, MapCoords, Rect, TILE_CELLS, TileKey, Transform,
    WIDEST_SCENE_M,
};
use glam::{DAffine2, DVec2, IVec2};
use serde::Serialize;
use serde::de::DeserializeOwned;

const _: usize = BLOCK_CELLS;

const _: i32 = BLOCK_TIERS;

const _: fn(&Crs) -> &str = Crs::wkt;
const _: fn(&str) -> Result<Crs> = Crs::parse;
const _: fn(&Crs) -> String = Crs::label;
const _: fn(&Crs) -> bool = Crs::is_geographic;
const _: fn(&Crs) -> Option<f64> = Crs::metres_per_unit;
const _: fn(&Crs) -> Option<Crs> = Crs::geographic;
implements!(Crs: Clone, Debug, DeserializeOwned, Eq, Hash, PartialEq, Send, Serialize, Sync);

const _: f64 = EARTH_RADIUS_M;

const _: fn(Crs, Crs, [f64; 2], f64, f64, Option<[f64; 2]>, bool) -> Frame =
    |crs, map_crs, sample, cell_m, true_north, place, is_true_to_scale| Frame {
        crs,
        map_crs,
        sample,
        cell_m,
        true_north,
        place,
        is_true_to_scale,
    };
const _: fn(&Raster) -> Result<Frame> = Frame::of;
implements!(Frame: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(DVec2, f64, DVec2) -> Grid = |origin, cell_m, size| Grid { origin, cell_m, size };
const _: fn(&Frame, Rect) -> Grid = Grid::covering;
const _: fn(&Grid, DVec2) -> DVec2 = Grid::to_grid;
const _: fn(&Grid, DVec2) -> DVec2 = Grid::to_scene;
const _: fn(&Grid, Rect) -> Rect = Grid::rect_to_scene;
const _: fn(&Grid) -> Rect = Grid::rect;
const _: fn(&Grid) -> TileKey = Grid::root;
const _: fn(&Grid, f64) -> i32 = Grid::level_for;
const _: fn(&Grid) -> i32 = Grid::finest_level;
implements!(Grid: Clone, Copy, Debug, PartialEq, Send, Sync);

const _: fn(&MapCoords) -> &Crs = |value| &value.crs;
const _: fn(&MapCoords) -> &String = |value| &value.label;
const _: fn(&MapCoords) -> &bool = |value| &value.is_geographic;
const _: fn(&Frame, &Crs) -> Result<MapCoords> = MapCoords::new;
const _: fn(&MapCoords, DVec2) -> DVec2 = MapCoords::to_scene;
const _: fn(&MapCoords, DVec2) -> DVec2 = MapCoords::to_map;
const _: fn(&MapCoords, &mut [DVec2]) = MapCoords::all_to_scene;
const _: fn(&MapCoords, &mut [DVec2]) = MapCoords::all_to_map;
implements!(MapCoords: Clone, Send, Sync);

const _: fn(DVec2, DVec2) -> Rect = |min, max| Rect { min, max };
const _: Rect = Rect::EMPTY;
fn rect_around(points: impl IntoIterator<Item = DVec2>) -> Rect {
    Rect::around(points)
}
const _: fn(Rect, Rect) -> Rect = Rect::union;
const _: fn(Rect, Rect) -> Rect = Rect::intersection;
const _: fn(Rect, f64) -> Rect = Rect::grown;
const _: fn(Rect) -> bool = Rect::is_empty;
const _: fn(Rect, Rect) -> bool = Rect::overlaps;
const _: fn(Rect, DVec2) -> bool = Rect::contains;
const _: fn(Rect) -> DVec2 = Rect::size;
const _: fn(Rect) -> f64 = Rect::area;
const _: fn(Rect, DAffine2) -> Rect = Rect::mapped;
const _: fn(Rect) -> DVec2 = Rect::center;
const _: fn(Rect, DVec2) -> DVec2 = Rect::nearest;
const _: fn(Rect) -> [DVec2; 4] = Rect::corners;
const _: fn(Rect, usize) -> Vec<DVec2> = Rect::ring;
const _: fn(Rect, &[DVec2]) -> Vec<DVec2> = Rect::clip_ring;
const _: fn(Rect, [DVec2; 2]) -> Option<[DVec2; 2]> = Rect::clip;
const _: fn(Rect, [DVec2; 2]) -> Option<[f64; 2]> = Rect::clip_shares;
implements!(Rect: Clone, Copy, Debug, PartialEq, Send, Sync);

const _: usize = TILE_CELLS;

const _: fn(i32, i32, i32) -> TileKey = |level, x, y| TileKey { level, x, y };
const _: fn(i32, DVec2) -> TileKey = TileKey::containing;
const _: fn(TileKey) -> IVec2 = TileKey::xy;
const _: fn(TileKey) -> f64 = TileKey::cell;
const _: fn(TileKey) -> f64 = TileKey::span;
const _: fn(TileKey) -> DVec2 = TileKey::corner;
const _: fn(TileKey) -> Rect = TileKey::rect;
const _: fn(TileKey, IVec2) -> TileKey = TileKey::offset;
const _: fn(TileKey, i32) -> TileKey = TileKey::ancestor;
const _: fn(TileKey) -> TileKey = TileKey::parent;
const _: fn(TileKey) -> [TileKey; 4] = TileKey::children;
const _: fn(TileKey) -> usize = TileKey::quadrant;
implements!(TileKey: Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Send, Sync);

const _: fn(&Crs, &Crs) -> Result<Transform> = Transform::new;
const _: fn(&Transform, &mut [DVec2]) = Transform::apply;
const _: fn(&Transform, DVec2) -> DVec2 = Transform::point;
implements!(Transform: Clone, Send, Sync);

const _: f64 = WIDEST_SCENE_M;
