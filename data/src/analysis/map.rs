//! A result with a value for each sample, which is made a block at a time as it is drawn or exported.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::Key;
use super::cells::{self, Cells};
use super::net::{Net, SIDE, block_of, index_of, samples_of};
use crate::pyramid::{Lattice, Progress, Texels};
use crate::space::{Rect, TileKey};
use crate::vector::Wash;
use crate::{Result, in_parallel};

/// The value of a sample that nothing was asked of. NaN is one that is unknown.
pub const OUTSIDE: f32 = f32::NEG_INFINITY;
/// The most samples along a side of an overview.
const OVERVIEW_SIDE: u32 = 2048;
/// Tiles go this many levels below the samples, which keeps their edges crisp.
const FINER_LEVELS: i32 = 2;

type Values = dyn Fn(IVec2) -> Result<Vec<f32>> + Send + Sync;

pub struct Map {
    pub(super) net: Net,
    /// Its values, if they are counts.
    pub(super) counts: Option<Arc<Cells>>,
    serial: u64,
    values: Box<Values>,
    /// Every nth sample each way, unchanged.
    overview: OnceLock<FxHashMap<IVec2, Vec<f32>>>,
}

impl Map {
    pub(super) fn new(net: Net, values: impl Fn(IVec2) -> Result<Vec<f32>> + Send + Sync + 'static) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        Self { net, counts: None, serial, values: Box::new(values), overview: OnceLock::new() }
    }

    pub(super) fn of_counts(net: Net, cells: Cells) -> Self {
        let cells = Arc::new(cells);
        Self { counts: Some(cells.clone()), ..Self::of_amounts(net, cells, 1.0) }
    }

    /// Each count stands for this much.
    pub(super) fn of_amounts(net: Net, cells: Arc<Cells>, each: f32) -> Self {
        let mut amounts: [f32; 256] = std::array::from_fn(|count| count as f32 * each);
        (amounts[usize::from(cells::UNKNOWN)], amounts[usize::from(cells::OUTSIDE)]) = (f32::NAN, OUTSIDE);
        Self::new(net, move |block| {
            Ok(cells.block(block).into_iter().map(|count| amounts[usize::from(count)]).collect())
        })
    }

    pub(super) fn block(&self, block: IVec2) -> Result<Vec<f32>> {
        (self.values)(block)
    }

    pub(super) fn value(&self, sample: IVec2) -> Result<f32> {
        Ok(self.block(block_of(sample))?[index_of(sample)])
    }

    /// How many samples apart the overview's are.
    fn stride(&self) -> i32 {
        ((self.net.size().max_element() as u32 - 1).div_ceil(OVERVIEW_SIDE).next_power_of_two() as i32).min(SIDE)
    }

    /// Reads all of it once, so that its coarse tiles are quick to paint.
    pub(super) fn survey(&self, progress: &Progress) -> Result<()> {
        let (blocks, stride) = (self.net.blocks(), self.stride());
        let thinned = |&block: &IVec2| {
            progress.step()?;
            let kept = samples_of(block).zip(self.block(block)?).filter(|(at, _)| *at & (stride - 1) == IVec2::ZERO);
            Ok((block, kept.map(|(_, value)| value).collect()))
        };
        progress.begin(blocks.len());
        let overview = in_parallel(&blocks, thinned).into_iter().collect::<Result<_>>()?;
        self.overview.get_or_init(|| overview);
        Ok(())
    }

    /// The value of the sample that is nearest to each point, or of the overview's if the points are as far apart.
    fn sample(&self, points: Lattice) -> Result<Vec<f32>> {
        let (net, mut read) = (self.net, FxHashMap::default());
        let is_sparse = 2.0 * points.step / net.cell() >= self.stride().into() || self.stride() == 1;
        let overview = self.overview.get().filter(|_| is_sparse);
        let stride = if overview.is_some() { self.stride() } else { 1 };
        let nearest = |axis: usize| -> Vec<Option<i32>> {
            let at = |index: usize| points.point(index, index)[axis] / net.cell();
            let is_on = |at: &f64| (net.first[axis]..=net.last[axis]).contains(&(at.round() as i32));
            let snapped = |at: f64| ((at / f64::from(stride)).round() as i32 * stride).min(net.last[axis] & -stride);
            (0..points.side).map(|index| Some(at(index)).filter(is_on).map(snapped)).collect()
        };
        let (columns, mut values) = (nearest(0), Vec::with_capacity(points.side * points.side));
        for y in nearest(1) {
            for run in columns.chunk_by(|a, b| a.map(|x| x / SIDE) == b.map(|x| x / SIDE)) {
                let block = run[0].zip(y).map(|(x, y)| block_of(IVec2::new(x, y)));
                if let Some(block) = block.filter(|block| overview.is_none() && !read.contains_key(block)) {
                    read.retain(|held: &IVec2, _| held.y == block.y);
                    read.insert(block, self.block(block)?);
                }
                let held = block.and_then(|block| overview.unwrap_or(&read).get(&block));
                let row = held.zip(y).map(|(held, y)| &held[(y % SIDE / stride * (SIDE / stride)) as usize..]);
                values.extend(
                    run.iter().map(|x| row.zip(*x).map_or(OUTSIDE, |(row, x)| row[(x % SIDE / stride) as usize])),
                );
            }
        }
        Ok(values)
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serial.fmt(f)
    }
}

/// A map in the colours of a key.
#[derive(Debug)]
pub struct Tinted {
    pub map: Arc<Map>,
    pub key: Key,
    pub opacity: f64,
}

impl Wash for Tinted {
    fn footprint(&self) -> (Rect, i32) {
        let Net { grid, level, first, last } = self.map.net;
        let cell = self.map.net.cell();
        let rect = Rect { min: first.as_dvec2() * cell, max: last.as_dvec2() * cell }.grown(cell / 2.0);
        (rect.intersection(grid.rect()), (level - FINER_LEVELS).max(grid.finest_level()))
    }

    /// Each texel is the mean of the colours at four points. A mean of values would be in no class that is there.
    fn paint(&self, _: TileKey, texels: Lattice) -> Result<(Vec<[u8; 4]>, bool)> {
        let points =
            Lattice { first: texels.first - texels.step / 4.0, step: texels.step / 2.0, side: 2 * texels.side };
        let colors = self.map.sample(points)?.into_iter().map(self.key.painter(self.opacity)).collect();
        Ok((Texels { side: points.side, values: colors }.halved().values, true))
    }
}
