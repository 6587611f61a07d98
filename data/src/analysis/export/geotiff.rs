//! Writes a result raster as a GeoTIFF, one row of blocks at a time. Samples that are unknown or outside the analysed
//! area become nodata.

use std::path::Path;

use escarp_core::{Progress, Result};
use gdal::raster::{Buffer, GdalType, RasterCreationOptions};
use gdal::{Dataset, Metadata};
use glam::IVec2;
use rayon::prelude::*;

use super::gdal_write_error;
use crate::analysis::ResultRaster;
use crate::analysis::count_grid::{OUTSIDE, UNKNOWN};
use crate::analysis::sample_grid::{BLOCK_SIDE, SampleGrid};
use crate::driver;
use crate::space::LocalFrame;

const FLOAT_NODATA: f32 = -99_999.0;

/// Writes counts as bytes, and other values as 32-bit floats.
pub fn write(
    raster: &ResultRaster,
    frame: &LocalFrame,
    metadata: &[(&str, &str)],
    path: &Path,
    progress: &Progress,
) -> Result<()> {
    let Some(counts) = &raster.counts else {
        let or_nodata = |value: f32| if value.is_finite() { value } else { FLOAT_NODATA };
        let values = |block| Ok(raster.block(block)?.into_iter().map(or_nodata).collect());
        return write_blocks(
            raster.sample_grid,
            FLOAT_NODATA,
            values,
            create::<f32>(raster, frame, metadata, path)?,
            path,
            progress,
        );
    };
    let or_nodata = |count: u8| if count == UNKNOWN { OUTSIDE } else { count };
    let values = |block| Ok(counts.block(block).into_iter().map(or_nodata).collect());
    write_blocks(raster.sample_grid, OUTSIDE, values, create::<u8>(raster, frame, metadata, path)?, path, progress)
}

fn create<T: GdalType>(
    raster: &ResultRaster,
    frame: &LocalFrame,
    metadata: &[(&str, &str)],
    path: &Path,
) -> Result<Dataset> {
    let sample_grid = raster.sample_grid;
    let spatial_ref = frame.crs.to_spatial_ref()?;
    let size = sample_grid.size().as_usizevec2();
    let unit_m = frame.crs.metres_per_unit().unwrap_or(1.0);
    let corner = sample_grid.to_scene(sample_grid.first.as_dvec2() - 0.5) / unit_m;
    let cell = sample_grid.cell_m() / unit_m;
    let compression: &[_] =
        if raster.counts.is_some() { &["COMPRESS=PACKBITS"] } else { &["COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3"] };
    let options = ["TILED=YES", "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS"].iter().chain(compression).copied();
    let create = || {
        let options = RasterCreationOptions::from_iter(options);
        let mut file = driver::create_tiff(path, [size.x, size.y, 1], T::datatype(), &options)?;
        file.set_geo_transform(&[corner.x, cell, 0.0, corner.y, 0.0, -cell])?;
        file.set_spatial_ref(&spatial_ref)?;
        metadata.iter().try_for_each(|(key, value)| file.set_metadata_item(key, &value.replace('\0', ""), ""))?;
        Ok(file)
    };
    create().map_err(gdal_write_error(path))
}

fn write_blocks<T: GdalType + Copy + Into<f64> + Send + Sync>(
    sample_grid: SampleGrid,
    nodata: T,
    block_values: impl Fn(IVec2) -> Result<Vec<T>> + Sync,
    mut file: Dataset,
    path: &Path,
    progress: &Progress,
) -> Result<()> {
    /// The height of the file's tiles. A tile written in parts would be compressed and stored again for each part.
    const TILE_ROWS: usize = 256;
    let blocks = sample_grid.blocks();
    let width = sample_grid.size().x as usize;
    let mut pending_rows = Vec::new();
    let mut rows_written = 0;
    progress.begin(blocks.len());
    file.rasterband(1)
        .and_then(|mut band| band.set_no_data_value(Some(nodata.into())))
        .map_err(gdal_write_error(path))?;
    for block_row in blocks.chunk_by(|a, b| a.y == b.y) {
        let values = block_row
            .par_iter()
            .map(|&block| progress.step().and_then(|()| block_values(block)))
            .collect::<Result<Vec<_>>>()?;
        let first_row = sample_grid.first.y.max(block_row[0].y * BLOCK_SIDE);
        let last_row = sample_grid.last.y.min((block_row[0].y + 1) * BLOCK_SIDE - 1);
        for y in first_row..=last_row {
            for (block, values) in block_row.iter().zip(&values) {
                let column_in_block = |x: i32| (x - block.x * BLOCK_SIDE).clamp(0, BLOCK_SIDE - 1) as usize;
                let columns = column_in_block(sample_grid.first.x)..=column_in_block(sample_grid.last.x);
                pending_rows.extend_from_slice(&values[(y % BLOCK_SIDE * BLOCK_SIDE) as usize..][columns]);
            }
            if pending_rows.len() == TILE_ROWS * width || y == sample_grid.last.y {
                let row_count = pending_rows.len() / width;
                let size = (width, row_count);
                let mut buffer = Buffer::new(size, pending_rows);
                let written = file.rasterband(1).and_then(|mut band| band.write((0, rows_written), size, &mut buffer));
                written.and_then(|()| file.flush_cache()).map_err(gdal_write_error(path))?;
                rows_written += row_count as isize;
                pending_rows = buffer.into_shape_and_vec().1;
                pending_rows.clear();
            }
        }
    }
    super::close(file, path)
}
