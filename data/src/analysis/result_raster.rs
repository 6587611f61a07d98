//! The raster result of an analysis. Its values are computed one block at a time, when it is drawn or exported.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use escarp_core::{CacheKey, Progress, PyramidId, Rect, Result, TileKey};
use escarp_tiles::Texels;
use glam::{IVec2, UVec2};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Classification;
use super::count_grid::{self, CountGrid};
use super::sample_grid::{BLOCK_SAMPLES, BLOCK_SIDE, SampleGrid, block_of, block_samples, index_in_block};
use crate::pyramid::PointGrid;
use crate::vector::OverlayPainter;

/// The value of a sample outside the analysed area. An unknown value is NaN.
pub const OUTSIDE: f32 = f32::NEG_INFINITY;
/// The largest number of samples along a side of the overview.
const MAX_OVERVIEW_SIDE: u32 = 2048;
/// Painted tiles go this many levels finer than the samples, which keeps the edges of the cells sharp.
const FINER_LEVELS: i32 = 2;

type BlockValuesFn = dyn Fn(IVec2) -> Result<Vec<f32>> + Send + Sync;

/// A raster with one value for each sample of an analysis.
pub struct ResultRaster {
    pub(super) sample_grid: SampleGrid,
    /// The values as bytes, if they are counts.
    pub(super) counts: Option<Arc<CountGrid>>,
    /// The only blocks that have values, if the raster spans the gaps between DEMs.
    data_blocks: Option<FxHashSet<IVec2>>,
    /// A number that is unique to this raster, for the cache key of its painted tiles.
    serial: u64,
    values: Box<BlockValuesFn>,
    /// For each block, every nth sample in each direction. The samples are not averaged.
    overview: OnceLock<FxHashMap<IVec2, Vec<f32>>>,
}

impl ResultRaster {
    pub(super) fn new(
        sample_grid: SampleGrid,
        values: impl Fn(IVec2) -> Result<Vec<f32>> + Send + Sync + 'static,
    ) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        Self {
            sample_grid,
            counts: None,
            data_blocks: None,
            serial,
            values: Box::new(values),
            overview: OnceLock::new(),
        }
    }

    pub(super) fn from_counts(sample_grid: SampleGrid, counts: CountGrid) -> Self {
        let counts = Arc::new(counts);
        Self { counts: Some(counts.clone()), ..Self::from_scaled_counts(sample_grid, counts, 1.0) }
    }

    /// A raster whose values are the counts times `scale`.
    pub(super) fn from_scaled_counts(sample_grid: SampleGrid, counts: Arc<CountGrid>, scale: f32) -> Self {
        let mut value_of_count: [f32; 256] = std::array::from_fn(|count| count as f32 * scale);
        value_of_count[usize::from(count_grid::UNKNOWN)] = f32::NAN;
        value_of_count[usize::from(count_grid::OUTSIDE)] = OUTSIDE;
        Self::new(sample_grid, move |block| {
            Ok(counts.block(block).into_iter().map(|count| value_of_count[usize::from(count)]).collect())
        })
    }

    /// Limits the raster to some of its blocks. The others are outside the analysed area, and cost nothing.
    pub(super) fn with_data_blocks(self, blocks: FxHashSet<IVec2>) -> Self {
        Self { data_blocks: Some(blocks), ..self }
    }

    /// The blocks that may have values, in no particular order.
    pub(super) fn blocks(&self) -> Vec<IVec2> {
        self.data_blocks.as_ref().map_or_else(|| self.sample_grid.blocks(), |blocks| blocks.iter().copied().collect())
    }

    pub(super) fn block(&self, block: IVec2) -> Result<Vec<f32>> {
        let has_values = self.data_blocks.as_ref().is_none_or(|blocks| blocks.contains(&block));
        if has_values { (self.values)(block) } else { Ok(vec![OUTSIDE; BLOCK_SAMPLES]) }
    }

    pub(super) fn value(&self, sample: IVec2) -> Result<f32> {
        Ok(self.block(block_of(sample))?[index_in_block(sample)])
    }

    /// The number of columns and of rows.
    pub fn size(&self) -> UVec2 {
        self.sample_grid.size().as_uvec2()
    }

    /// The area that the cells cover, in scene coordinates.
    pub fn extent(&self) -> Rect {
        let SampleGrid { first, last, .. } = self.sample_grid;
        Rect::bounding([first.as_dvec2() - 0.5, last.as_dvec2() + 0.5].map(|corner| self.sample_grid.to_scene(corner)))
    }

    /// Every value, in rows from the north. One that is unknown or outside the analysed area is NaN. Check
    /// [`Self::size`] first, since a raster can be larger than memory.
    pub fn read_all(&self, progress: &Progress) -> Result<Vec<f32>> {
        let size = self.size().as_usizevec2();
        let all_values = Mutex::new(vec![f32::NAN; size.element_product()]);
        let blocks = self.blocks();
        progress.begin(blocks.len());
        blocks.par_iter().try_for_each(|&block| -> Result<()> {
            progress.step()?;
            let samples = block_samples(block).zip(self.block(block)?);
            let mut all_values = all_values.lock();
            for (sample, value) in
                samples.filter(|(sample, value)| self.sample_grid.contains(*sample) && value.is_finite())
            {
                let cell = (sample - self.sample_grid.first).as_usizevec2();
                all_values[cell.y * size.x + cell.x] = value;
            }
            Ok(())
        })?;
        Ok(all_values.into_inner())
    }

    /// The spacing of the overview's samples, in full-resolution samples. It is a power of two.
    fn overview_stride(&self) -> i32 {
        ((self.sample_grid.size().max_element() as u32 - 1).div_ceil(MAX_OVERVIEW_SIDE).next_power_of_two() as i32)
            .min(BLOCK_SIDE)
    }

    /// Computes the whole raster once and keeps an overview, so that coarse tiles are quick to paint.
    pub(super) fn build_overview(&self, progress: &Progress) -> Result<()> {
        let blocks = self.blocks();
        let stride = self.overview_stride();
        let subsample = |&block: &IVec2| {
            progress.step()?;
            let samples = block_samples(block).zip(self.block(block)?);
            let kept = samples.filter(|(sample, _)| *sample & (stride - 1) == IVec2::ZERO);
            Ok((block, kept.map(|(_, value)| value).collect()))
        };
        progress.begin(blocks.len());
        let overview = blocks.par_iter().map(subsample).collect::<Result<_>>()?;
        self.overview.get_or_init(|| overview);
        Ok(())
    }

    /// The value of the nearest sample to each point. The overview is used if the points are at least half its spacing
    /// apart, or if it holds every sample.
    fn sample_nearest(&self, points: PointGrid) -> Result<Vec<f32>> {
        let sample_grid = self.sample_grid;
        let is_sparse = 2.0 * points.step / sample_grid.cell_in_base_cells() >= self.overview_stride().into()
            || self.overview_stride() == 1;
        let overview = self.overview.get().filter(|_| is_sparse);
        let stride = if overview.is_some() { self.overview_stride() } else { 1 };
        // The nearest sample's coordinate on one axis for each column or row of points. `None` is outside the raster.
        let nearest = |axis: usize| -> Vec<Option<i32>> {
            let position = |index: usize| points.point(index, index)[axis] / sample_grid.cell_in_base_cells();
            let range = sample_grid.first[axis]..=sample_grid.last[axis];
            let is_inside = |position: &f64| range.contains(&(position.round() as i32));
            let last_kept = sample_grid.last[axis] & -stride;
            let snap = |position: f64| ((position / f64::from(stride)).round() as i32 * stride).min(last_kept);
            (0..points.side).map(|index| Some(position(index)).filter(is_inside).map(snap)).collect()
        };
        let columns = nearest(0);
        let mut values = Vec::with_capacity(points.side * points.side);
        // Without the overview, the current row of full-resolution blocks is cached here.
        let mut cached_blocks = FxHashMap::default();
        for y in nearest(1) {
            for run in columns.chunk_by(|a, b| a.map(|x| x / BLOCK_SIDE) == b.map(|x| x / BLOCK_SIDE)) {
                let block = run[0].zip(y).map(|(x, y)| block_of(IVec2::new(x, y)));
                if let Some(block) = block.filter(|block| overview.is_none() && !cached_blocks.contains_key(block)) {
                    cached_blocks.retain(|cached: &IVec2, _| cached.y == block.y);
                    cached_blocks.insert(block, self.block(block)?);
                }
                let block_values = block.and_then(|block| overview.unwrap_or(&cached_blocks).get(&block));
                let row_start = |y: i32| (y % BLOCK_SIDE / stride * (BLOCK_SIDE / stride)) as usize;
                let row = block_values.zip(y).map(|(block_values, y)| &block_values[row_start(y)..]);
                values.extend(
                    run.iter().map(|x| row.zip(*x).map_or(OUTSIDE, |(row, x)| row[(x % BLOCK_SIDE / stride) as usize])),
                );
            }
        }
        Ok(values)
    }
}

impl fmt::Debug for ResultRaster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serial.fmt(f)
    }
}

/// Paints a result raster in the colours of its classification.
pub struct ClassifiedRaster {
    pub raster: Arc<ResultRaster>,
    pub classification: Classification,
    pub opacity: f64,
}

#[derive(Serialize)]
struct ClassifiedRasterKey {
    raster_serial: u64,
    /// Each class's upper bound, colour and strength.
    classes: Vec<(f64, [u8; 3], f64)>,
    opacity: f64,
}

impl CacheKey for ClassifiedRasterKey {
    const KIND: &'static str = "classified raster";
    const VERSION: u32 = 1;
}

impl OverlayPainter for ClassifiedRaster {
    fn id(&self) -> PyramidId {
        let classes =
            self.classification.classes.iter().map(|class| (class.below, class.color, class.strength)).collect();
        ClassifiedRasterKey { raster_serial: self.raster.serial, classes, opacity: self.opacity }.cache_id()
    }

    fn footprint(&self) -> (Rect, i32) {
        let SampleGrid { grid, level, first, last } = self.raster.sample_grid;
        let cell = self.raster.sample_grid.cell_in_base_cells();
        let rect = Rect { min: first.as_dvec2() * cell, max: last.as_dvec2() * cell }.grown(cell / 2.0);
        (rect.intersection(grid.rect()), (level - FINER_LEVELS).max(grid.finest_level()))
    }

    /// Each texel is the mean of the colours at four points. Averaging the values instead could give a class that none
    /// of the four is in.
    fn paint(&self, _: TileKey, texels: PointGrid) -> Result<(Vec<[u8; 4]>, bool)> {
        let points =
            PointGrid { origin: texels.origin - texels.step / 4.0, step: texels.step / 2.0, side: 2 * texels.side };
        let colors = self
            .raster
            .sample_nearest(points)?
            .into_iter()
            .map(self.classification.color_function(self.opacity))
            .collect();
        Ok((Texels { side: points.side, values: colors }.next_mip().values, true))
    }
}
