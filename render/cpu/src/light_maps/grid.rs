//! Where the light maps lie.
//!
//! A map on the terrain has 32x32 of the samples of one level of the height pyramid. It shares its last column and row
//! with its neighbours, so a pixel reads one map, and four maps cover their parent exactly.

use escarp_core::{TILE_CELLS, TileKey};
use escarp_plan::TerrainPlan;
use glam::{DVec2, IVec2, UVec2, Vec2};

use crate::simd::*;

pub const MAP_SAMPLES: usize = 32;
pub const MAP_CELLS: i32 = MAP_SAMPLES as i32 - 1;
pub const MAP_LENGTH: usize = MAP_SAMPLES * MAP_SAMPLES;

/// The column and the row of the sample with this index in its map.
pub fn sample_at(index: usize) -> IVec2 {
    IVec2::new((index % MAP_SAMPLES) as i32, (index / MAP_SAMPLES) as i32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapKey {
    pub level: i32,
    pub xy: IVec2,
}

impl MapKey {
    /// The north-west sample, counted in this level's cells from the grid's corner.
    pub fn first_sample(self) -> IVec2 {
        self.xy * MAP_CELLS
    }

    pub fn cell_m(self, terrain: &TerrainPlan) -> f64 {
        TileKey { level: self.level, x: 0, y: 0 }.cell() * terrain.grid.cell_m
    }

    pub fn ancestor(self, level: i32) -> Self {
        Self { level, xy: self.xy >> (level - self.level).min(31) }
    }

    /// The tiles of this level that are under the map's corners.
    pub fn tiles(self) -> impl Iterator<Item = TileKey> {
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].into_iter().map(move |corner| {
            let tile = (self.first_sample() + corner * MAP_CELLS).div_euclid(IVec2::splat(TILE_CELLS as i32));
            TileKey { level: self.level, x: tile.x, y: tile.y }
        })
    }

    /// The positions in the ancestor at `level` of the 16 samples from the index `first`.
    #[inline(always)]
    pub fn positions_in_ancestor<S: Simd>(self, simd: S, level: i32, first: usize) -> GridPosition<S> {
        let scale = f64::from(self.level - level).exp2();
        let corner = self.first_sample().as_dvec2() * scale - self.ancestor(level).first_sample().as_dvec2();
        let sample =
            Vector([lane_indices(simd) + (first % MAP_SAMPLES) as f32, splat(simd, (first / MAP_SAMPLES) as f32)]);
        GridPosition::clamped(
            sample * scale as f32 + Vector::splat(simd, corner.as_vec2()),
            UVec2::splat(MAP_SAMPLES as u32),
        )
    }
}

/// Finds the maps that hold points, at each of a range of levels. Points are given from the eye, so they stay precise.
pub struct MapGrid {
    pub first_level: i32,
    samples: u32,
    levels: Vec<GridLevel>,
}

#[derive(Clone, Copy)]
struct GridLevel {
    cells_per_unit: f32,
    /// The map that holds the eye, and the eye's position in its cells.
    eye_map: IVec2,
    eye_in_map: Vec2,
}

/// The maps that the points in a packet are in.
pub struct MapPositions<S: Simd> {
    level: i32,
    eye_map: IVec2,
    /// Each point's map, as signed offsets from the eye's.
    from_eye_map: [Words<S>; 2],
    pub in_map: GridPosition<S>,
}

impl MapGrid {
    /// The cells of level 0 are one unit wide, and `eye` is in that unit. A map has `samples` along a side.
    pub fn new(eye: DVec2, levels: std::ops::RangeInclusive<i32>, samples: usize) -> Self {
        let cells = (samples - 1) as f64;
        let level = |level: i32| {
            let cells_per_unit = f64::from(-level).exp2();
            let eye_map = (eye * cells_per_unit / cells).floor();
            let eye_in_map = (eye * cells_per_unit - eye_map * cells).as_vec2();
            GridLevel { cells_per_unit: cells_per_unit as f32, eye_map: eye_map.as_ivec2(), eye_in_map }
        };
        Self { first_level: *levels.start(), samples: samples as u32, levels: levels.map(level).collect() }
    }

    pub fn last_level(&self) -> i32 {
        self.first_level + self.levels.len() as i32 - 1
    }

    #[inline(always)]
    pub fn locate<S: Simd>(&self, level: i32, from_eye: Vector<S, 2>) -> MapPositions<S> {
        let GridLevel { cells_per_unit, eye_map, eye_in_map } = self.levels[(level - self.first_level) as usize];
        let cells = (self.samples - 1) as f32;
        let position = from_eye * cells_per_unit + Vector::splat(from_eye.token(), eye_in_map);
        let from_eye_map = (position * cells.recip()).floor();
        let in_map = GridPosition::clamped(position - from_eye_map * cells, UVec2::splat(self.samples));
        MapPositions {
            level,
            eye_map,
            from_eye_map: [words_from_floats(from_eye_map[0]), words_from_floats(from_eye_map[1])],
            in_map,
        }
    }
}

impl<S: Simd> MapPositions<S> {
    #[inline(always)]
    pub fn origin(simd: S) -> Self {
        Self {
            level: 0,
            eye_map: IVec2::ZERO,
            from_eye_map: [Words::splat(simd, 0); 2],
            in_map: GridPosition::origin(simd),
        }
    }

    /// Removes from `pending` the lanes that are in the same map as its first lane. Returns that map and those lanes.
    #[inline(always)]
    pub fn take_map(&self, pending: &mut Mask<S>) -> Option<(MapKey, Mask<S>)> {
        let lane = set_lanes(*pending).next()?;
        let [x, y] = &self.from_eye_map;
        let lanes = *pending & x.simd_eq(x[lane]) & y.simd_eq(y[lane]);
        *pending &= !lanes;
        let offset = IVec2::new(x[lane] as i32, y[lane] as i32);
        Some((MapKey { level: self.level, xy: self.eye_map.wrapping_add(offset) }, lanes))
    }
}
